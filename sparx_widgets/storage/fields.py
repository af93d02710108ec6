"""Turn records into JSON's types, and back. The schema is that of the records' own dataclasses.

A test compares the fields with those of the sample files, so that no change to a class can alter
the format unseen.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args

import msgspec
import numpy as np

from sparx_widgets.arrays import Indices, frozen
from sparx_widgets.data.schema import Case, Feature
from sparx_widgets.data.snapshot import Finding
from sparx_widgets.errors import listing
from sparx_widgets.methods.image.relevance import ImageGroups
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.effects import Reasons, SavedReasons
from sparx_widgets.methods.reasons.evidence import Claim
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.narration.templates.common import TEMPLATES
from sparx_widgets.narration.wording import Wording
from sparx_widgets.neurons.activations import FUNCTIONS, Activation
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.neurons.recording import Recording
from sparx_widgets.options import IMAGE_GROUPING, METHOD, RULE

_NEVER_SAVED = ("neurons", "most_groups", "rewritten", "rules_pending", "done")
_UNSAVED: dict[type, tuple[str, ...]] = {
    Case: ("same",),
    Faithfulness: ("target",),
    Feature: ("columns", "nameable", "private_name", "shown", "prose"),
    Outputs: ("other_heads",),
    ReasonsRecord: _NEVER_SAVED,
    SparxRecord: (*_NEVER_SAVED, "head", "no_neurons_note"),
    Wording: ("medium",),
}
_KEYS = {"naming": "cast", "stats": "habits", "none_faithful": "hopeless", "watched": "layer"}
"""The fields that are spelt otherwise in a file."""
_CHOICES: dict[tuple[type, str], Collection[str]] = {
    (Activation, "name"): FUNCTIONS,
    (ClusteredMLP, "method"): METHOD.choices,
    (Claim, "relation"): ("is", "at_least", "at_most"),
    (Finding, "key"): [key.removeprefix("check.") for key in TEMPLATES if key.startswith("check.")],
    (ImageGroups, "grouping"): IMAGE_GROUPING.choices,
    (ImageGroups, "rule"): RULE.choices,
    (RelevanceRecord, "rule"): RULE.choices,
}


class FieldError(ValueError):
    """What is wrong with a field, and the way to it from the top of the content."""

    def __init__(self, problem: str, *path: object) -> None:
        super().__init__(f"the field {'.'.join(map(str, ('content', *path)))} {problem}")


def to_plain(value: Any) -> Any:
    """Return a record, or a part of one, as JSON has it."""
    if is_dataclass(value):
        return {key: to_plain(getattr(value, name)) for name, key in _saved_fields(value).items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else to_plain(value.tolist())
    if isinstance(value, dict):
        return {key: to_plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(to_plain, value))
    # JSON has no NaN or infinity, so they are written as text, like labels of other types.
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, bool | int | str | None) else str(value)


def from_plain(kind: type, content: Any, *path: str) -> Any:
    """Return the record of this kind in a file's content, or name the field at fault."""
    try:
        record = _converted(content, kind)
    except msgspec.ValidationError as error:
        # A part that was converted on its own adds its path, so the outermost path comes last.
        problem, *places = str(error).split(" - at ")
        names = re.findall(r"\w+", " ".join(reversed(places)))
        missing = re.findall(r"missing required field `(\w+)`", problem)
        way = [*path, *(_KEYS.get(name, name) for name in (*names, *missing))]
        raise FieldError("is missing" if missing else f"cannot be read ({problem})", *way) from None
    _check(record, content, path)
    return record


def _saved_fields(record: Any) -> dict[str, str]:
    """Return the name of each field that a file holds, with its key there."""
    names = (each.name for each in fields(record))
    return {n: _KEYS.get(n, n) for n in names if n not in _UNSAVED.get(type(record), ())}


def _converted(content: Any, kind: Any) -> Any:
    if isinstance(content, dict):
        content = _renamed(content)
        if isinstance(content.get("graph"), dict):
            content["graph"] = _renamed(content["graph"])
    # Only a lax conversion takes "nan" and "inf" for numbers.
    return msgspec.convert(content, kind, strict=False, dec_hook=_decoded)


def _renamed(content: dict[str, Any]) -> dict[str, Any]:
    names = {key: name for name, key in _KEYS.items()}
    return {names.get(key, key): each for key, each in content.items()}


def _decoded(kind: Any, value: Any) -> Any:
    try:
        return _custom(kind, value)
    except (msgspec.ValidationError, OverflowError) as error:
        # msgspec adds the way to the field only to other errors than its own.
        raise ValueError(str(error)) from None


def _custom(kind: Any, value: Any) -> Any:
    """Read what msgspec does not know: arrays, and the classes that stand for an interface."""
    if kind is Network:
        keys = value if isinstance(value, dict) else {}
        return _converted(value, Recording if "passes" in keys else MLP)
    if kind is Reasons:
        return None if value is None else _converted(value, SavedReasons)
    if not get_args(kind):
        return msgspec.convert(value, str | int | float | bool)
    if kind == Indices:
        return frozen(msgspec.convert(value, list[int]), np.intp)
    if np.asarray(value).dtype.kind not in "ifU":
        raise TypeError("it is no array of numbers")
    return frozen(value)


def _check(value: Any, content: Any, path: tuple[object, ...]) -> None:
    """Refuse a field that is missing although its class has a default, or that is no choice."""
    if is_dataclass(value):
        for name, key in _saved_fields(value).items():
            if key not in content:
                raise FieldError("is missing", *path, key)
            if (choices := _CHOICES.get((type(value), name))) and content[key] not in choices:
                raise FieldError(f"must be one of {listing(choices)}", *path, key)
            _check(getattr(value, name), content[key], (*path, key))
    elif isinstance(value, Mapping | tuple | list):
        for place, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            _check(each, content[place], (*path, place))
