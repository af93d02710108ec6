"""The fields of a saved explanation, each with the reader that checks it.

They are listed one by one, so that no change to a class can alter the format unseen.
"""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from sparx_widgets.arrays import frozen
from sparx_widgets.errors import cause, listing
from sparx_widgets.inputs.base import Finding, Medium, Span
from sparx_widgets.inputs.image.pictures import JPEG, from_uri
from sparx_widgets.inputs.tabular.rows import Source
from sparx_widgets.inputs.tabular.schema import Case, Feature, Schema
from sparx_widgets.methods.evidence import Condition, Evidence
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.image.groups import Group
from sparx_widgets.methods.image.relevance import ImageGroups
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.effects import Effects, SavedReasons
from sparx_widgets.methods.reasons.groups import Flows
from sparx_widgets.methods.reasons.trends import Shape, Trend
from sparx_widgets.methods.sparx.clustered import ArgumentStats, ClusteredMLP
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.naming import Naming
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.network.activations import FUNCTIONS, Activation
from sparx_widgets.network.head import Head, HeadKind
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.network.recording import Pass, Recording
from sparx_widgets.options import IMAGE_GROUPING, METHOD, RULE
from sparx_widgets.text.templates import TEMPLATES
from sparx_widgets.text.wording import Wording

Read = Callable[[Any], Any]
_KEYS = {"naming": "cast", "stats": "habits", "none_faithful": "hopeless", "watched": "layer"}
"""The fields that are spelt otherwise in a file."""
_CHECKS = [key.removeprefix("check.") for key in TEMPLATES if key.startswith("check.")]
_NOT_FINITE = ("nan", "inf", "-inf")


class FieldError(ValueError):
    """What is wrong with a field, and the way to it from the top of the content."""

    def __init__(self, problem: str, *path: object) -> None:
        super().__init__(f"the field {'.'.join(map(str, ('content', *path)))} {problem}")
        self.problem, self.path = problem, path


def _at(key: object, read: Read, value: Any) -> Any:
    try:
        return read(value)
    except FieldError as error:
        raise FieldError(error.problem, key, *error.path) from None
    except (ValueError, TypeError, OverflowError, OSError) as error:
        raise FieldError(f"cannot be read ({cause(error)})", key) from None


def _typed(what: str, *kinds: type) -> Read:
    def read(value: Any) -> Any:
        if type(value) not in kinds:
            raise FieldError(f"must be {what}")
        return value

    return read


_text, _flag, _whole = _typed("text", str), _typed("true or false", bool), _typed("whole", int)
_list, _object = _typed("a list", list), _typed("an object", dict)
_scalar = _typed("text or a number", str, int, float, bool)


def _number(value: Any) -> float:
    return float(value if value in _NOT_FINITE else _typed("a number", int, float)(value))


def _one_of(*choices: str) -> Read:
    def read(value: Any) -> Any:
        if value not in choices:
            raise FieldError(f"must be one of {listing(choices)}")
        return value

    return read


def _array(*ranks: int) -> Read:
    def read(value: Any) -> Any:
        array = np.asarray(value)
        if array.dtype.kind not in "ifU" or array.ndim not in ranks:
            raise FieldError(f"must be an array of numbers, of rank {ranks[-1]}")
        return frozen(array.astype(float))

    return read


_vector = _array(1)


def _indices(value: Any) -> Any:
    return frozen(_each(_whole)(value), np.intp)


def _each(read: Read) -> Read:
    return lambda values: tuple(_at(i, read, value) for i, value in enumerate(_list(values)))


def _by_key(read: Read) -> Read:
    return lambda values: {key: _at(key, read, value) for key, value in _object(values).items()}


def _optional(read: Read) -> Read:
    return lambda value: None if value is None else read(value)


def _record(kind: type) -> Read:
    def read(data: Any) -> Any:
        keys = {name: _KEYS.get(name, name) for name in _FIELDS[kind]}
        if missing := [key for key in keys.values() if key not in _object(data)]:
            raise FieldError("is missing", missing[0])
        return kind(**{n: _at(key, _FIELDS[kind][n], data[key]) for n, key in keys.items()})

    return read


def _picture(uri: Any) -> str:
    """Take only pictures that are in the file itself, so that showing one fetches nothing."""
    if _text(uri) and not (uri.startswith(JPEG) and from_uri(uri).size):
        raise FieldError("must be a JPEG data URI")
    return str(uri)


def _original(data: Any) -> Any:
    return _record(Recording if "passes" in _object(data) else MLP)(data)


def _all(read: Read, names: str) -> dict[str, Read]:
    return dict.fromkeys(names.split(), read)


_FIELDS: dict[type, dict[str, Read]] = {
    Activation: {"name": _one_of(*FUNCTIONS), "parameter": _array(0, 1, 2)},
    Head: {"kind": _one_of(*get_args(HeadKind)), "link": _record(Activation), "threshold": _number},
    MLP: {"weights": _each(_array(2)), "biases": _each(_array(1))}
    | {"functions": _each(_record(Activation)), "head": _record(Head)},
    Faithfulness: _all(_number, "input_output structural intervention agreement explained")
    | _all(_whole, "complexity rows")
    | _all(_optional(_number), "baseline reasons")
    | {"held_out": _flag, "by_output": _each(_number)},
    ArgumentStats: _all(_vector, "mean spread slope energy error"),
    Pass: _all(_vector, "row hidden logits") | {"silenced": _indices},
    Recording: {"head": _record(Head), "watched": _text, "sizes": _each(_whole)}
    | {"passes": _each(_record(Pass))},
    ClusteredMLP: {"original": _original, "network": _record(MLP)}
    | _all(_vector, "output_mean output_spread")
    | {
        "clusters": _each(_indices),
        "method": _one_of(*METHOD.choices),
        "faithfulness": _record(Faithfulness),
        "stats": _each(_record(ArgumentStats)),
    },
    Feature: {"name": _text, "kind": _one_of("number", "category", "component")}
    | _all(_flag, "used integer guessed date identifier")
    | _all(_number, "mean spread low high")
    | _all(_array(1), "frequencies shares")
    | {"profile": _array(1, 2)}
    | {"encoded": _each(_whole), "levels": _each(_text)},
    Schema: {
        "features": _each(_record(Feature)),
        "reference": _vector,
        "source": _one_of("data", "pipeline", "default"),
        "medium": _one_of(*get_args(Medium)),
        "shape": _each(_whole),
        "spans": _each(_record(Span)),
    },
    Span: {"text": _text, "feature": _whole},
    Outputs: {"labels": _each(_scalar), "names": _each(_text)}
    | {"head_name": _text, "guessed": _flag},
    Case: _all(_vector, "codes encoded filled logits"),
    Naming: _all(_each(_each(_text)), "ids order") | {"names": _by_key(_text)},
    Wording: {"overrides": _by_key(_text)},
    Finding: {"key": _one_of(*_CHECKS), "values": _by_key(_text)},
    Condition: _all(_text, "node name value") | {"relation": _one_of("is", "at_least", "at_most")},
    Evidence: _all(_whole, "cases total")
    | _all(_vector, "observed spread predicted overall")
    | {"conditions": _each(_record(Condition))},
    Trend: _all(_vector, "values means spreads shares") | {"shape": _one_of(*get_args(Shape))},
    Effects: _all(_array(2), "values errors")
    | _all(_vector, "typical standing")
    | _all(_each(_whole), "features rows")
    | {"trends": _each(_record(Trend)), "against": _each(_text)}
    | {"source": _one_of(*get_args(Source)), "shared": _flag, "skipped": _number},
    Flows: {"values": _array(1, 2), "groups": _indices, "remainder": _vector},
    SavedReasons: _all(_by_key(_record(Effects)), "columns components")
    | {"values": _each(_optional(_scalar)), "groups": _by_key(_record(Flows))},
    SparxRecord: _all(_optional(_record(Case)), "case unedited")
    | {
        "graph": _record(ClusteredMLP),
        "schema": _record(Schema),
        "outputs": _record(Outputs),
        "target": _whole,
        "naming": _record(Naming),
        "notes": _each(_text),
        "findings": _each(_record(Finding)),
        "rows": _optional(_each(_whole)),
        "none_faithful": _flag,
        "row": _optional(_whole),
        "evidence": _by_key(_record(Evidence)),
        "reasons": _optional(_record(SavedReasons)),
    },
    RelevanceRecord: _all(_whole, "target size")
    | {
        "mlp": _record(MLP),
        "schema": _record(Schema),
        "outputs": _record(Outputs),
        "case": _record(Case),
        "rule": _one_of(*RULE.choices),
        "clusters": _optional(_each(_indices)),
        "ids": _each(_each(_text)),
        "notes": _each(_text),
        "findings": _each(_record(Finding)),
    },
    Group: _all(_number, "strength effect")
    | {"mask": _array(2), "direction": _vector}
    | {"number": _whole, "icon": _picture},
    ImageGroups: {"grouping": _one_of(*IMAGE_GROUPING.choices), "rule": _one_of(*RULE.choices)}
    | {
        "target": _whole,
        "score": _number,
        "groups": _each(_record(Group)),
        "reconstruction_error": _optional(_number),
        "rule_error": _optional(_number),
    },
    ImageRecord: {
        "grouped": _record(ImageGroups),
        "photo": _picture,
        "logits": _vector,
        "exclusive": _flag,
        "regression": _flag,
        "guessed": _flag,
        "outputs": _record(Outputs),
    },
}


def from_plain(kind: type, content: Any) -> tuple[Any, Wording]:
    """Return the record and the templates in a file's content, or name the field at fault."""
    return _record(kind)(content), _at("say", _record(Wording), content.get("say"))


def to_plain(value: Any) -> Any:
    """Return a record, or a part of one, as JSON has it."""
    if type(value) in _FIELDS:
        return {_KEYS.get(n, n): to_plain(getattr(value, n)) for n in _FIELDS[type(value)]}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else to_plain(value.tolist())
    if isinstance(value, dict):
        return {key: to_plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(to_plain, value))
    # JSON has no NaN or infinity, so they are written as text, like labels of other types.
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, bool | int | str | None) else str(value)
