"""The saved form of an explanation: versioned JSON, described in ``docs/saving.md``.

The fields are listed here one by one, so that no change to a class can alter the format unseen.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import frozen
from sparx_widgets.errors import FileError, cause
from sparx_widgets.inputs.image.pictures import JPEG
from sparx_widgets.inputs.tabular.schema import Case, Feature, Schema
from sparx_widgets.methods.evidence import Condition, Evidence
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.image.groups import Group
from sparx_widgets.methods.image.relevance import ImageGroups
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.attributor import Attributor
from sparx_widgets.methods.reasons.effects import Effects, SavedReasons
from sparx_widgets.methods.reasons.groups import Flows
from sparx_widgets.methods.reasons.trends import Trend
from sparx_widgets.methods.sparx.clustered import ArgumentStats, ClusteredMLP
from sparx_widgets.methods.sparx.faithfulness import Faithfulness
from sparx_widgets.methods.sparx.naming import Naming
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.network.activations import Activation
from sparx_widgets.network.mlp import MLP, Head
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.text.image import narrate_image
from sparx_widgets.text.relevance import narrate_relevance
from sparx_widgets.text.sparx.story import narrate_sparx
from sparx_widgets.text.wording import Wording

FORMAT = "sparx_widgets.explanation"
VERSION = 2
_MOST_OUTPUTS = 32

Read = Callable[[Any], Any]
_KEYS = {"naming": "cast", "stats": "habits", "none_faithful": "hopeless"}
"""The fields that are spelt otherwise in a file."""


def _same(value: Any) -> Any:
    return value


def _each(read: Read) -> Read:
    return lambda values: tuple(map(read, values))


def _by_key(read: Read) -> Read:
    return lambda values: {key: read(value) for key, value in values.items()}


def _optional(read: Read) -> Read:
    return lambda value: None if value is None else read(value)


def _record(kind: type) -> Read:
    return lambda data: kind(
        **{n: read(data[_KEYS.get(n, n)]) for n, read in _FIELDS[kind].items()}
    )


def _picture(uri: str) -> str:
    """Take only pictures that are in the file itself, so that showing one fetches nothing."""
    if uri and not uri.startswith(JPEG):
        raise ValueError("a picture is not a JPEG data URI")
    return uri


def _all(read: Read, names: str) -> dict[str, Read]:
    return dict.fromkeys(names.split(), read)


_FIELDS: dict[type, dict[str, Read]] = {
    Activation: {"name": str, "parameter": frozen},
    Head: {"kind": str, "link": _record(Activation)},
    MLP: _all(_each(frozen), "weights biases")
    | {"functions": _each(_record(Activation)), "head": _record(Head)},
    Faithfulness: _all(float, "input_output structural intervention agreement explained")
    | _all(int, "complexity rows")
    | _all(_optional(float), "baseline reasons")
    | {"held_out": bool},
    ArgumentStats: _all(frozen, "mean spread slope energy error"),
    ClusteredMLP: _all(_record(MLP), "original network")
    | _all(frozen, "output_mean output_spread")
    | {
        "clusters": _each(lambda labels: frozen(labels, np.intp)),
        "method": str,
        "faithfulness": _record(Faithfulness),
        "stats": _each(_record(ArgumentStats)),
    },
    Feature: _all(str, "name kind")
    | _all(bool, "used integer guessed")
    | _all(float, "mean spread low high")
    | _all(frozen, "frequencies profile shares")
    | {"encoded": _each(int), "levels": _each(str)},
    Schema: {"features": _each(_record(Feature)), "reference": frozen, "source": str},
    Outputs: {"labels": _each(_same), "names": _each(str)},
    Case: _all(frozen, "codes encoded filled"),
    Naming: _all(_each(_each(str)), "ids order") | {"names": _by_key(str)},
    Wording: {"overrides": _by_key(str)},
    Condition: _all(str, "node name relation value"),
    Evidence: _all(int, "cases total")
    | _all(frozen, "observed spread predicted overall")
    | {"conditions": _each(_record(Condition))},
    Trend: _all(frozen, "values means spreads shares") | {"shape": str},
    Effects: _all(frozen, "values errors typical standing")
    | _all(_each(int), "features rows")
    | {"trends": _each(_record(Trend)), "against": _each(str)}
    | {"source": str, "shared": bool, "skipped": float},
    Flows: {"values": frozen, "groups": lambda labels: frozen(labels, np.intp)},
    SavedReasons: _all(_by_key(_record(Effects)), "columns components")
    | {"values": _each(_same), "groups": _by_key(_record(Flows))},
    SparxRecord: _all(_optional(_record(Case)), "case unedited")
    | {
        "graph": _record(ClusteredMLP),
        "schema": _record(Schema),
        "outputs": _record(Outputs),
        "target": int,
        "naming": _record(Naming),
        "notes": _each(str),
        "rows": _optional(_each(int)),
        "none_faithful": bool,
        "row": _optional(int),
        "evidence": _by_key(_record(Evidence)),
        "reasons": _optional(_record(SavedReasons)),
    },
    RelevanceRecord: _all(int, "target size")
    | {
        "mlp": _record(MLP),
        "schema": _record(Schema),
        "outputs": _record(Outputs),
        "case": _record(Case),
        "rule": str,
        "clusters": _optional(_each(lambda labels: frozen(labels, np.intp))),
        "ids": _each(_each(str)),
        "notes": _each(str),
    },
    Group: _all(float, "strength effect")
    | _all(frozen, "mask direction")
    | {"number": int, "icon": _picture},
    ImageGroups: _all(str, "grouping rule")
    | {
        "target": int,
        "score": float,
        "groups": _each(_record(Group)),
        "reconstruction_error": _optional(float),
    },
    ImageRecord: {
        "grouped": _record(ImageGroups),
        "photo": _picture,
        "logits": frozen,
        "exclusive": bool,
        "outputs": _record(Outputs),
    },
}
_KINDS: dict[str, tuple[type, Callable[[Any, Wording], object]]] = {
    "sparx": (SparxRecord, narrate_sparx),
    "relevance": (RelevanceRecord, narrate_relevance),
    "image": (ImageRecord, narrate_image),
}
Record = SparxRecord | RelevanceRecord | ImageRecord


def to_bytes(record: Record, say: Wording) -> bytes:
    """Return the file for a record and its templates."""
    kind = next(name for name, (each, _) in _KINDS.items() if isinstance(record, each))
    if isinstance(record, SparxRecord) and isinstance(record.reasons, Attributor):
        record = replace(record, reasons=record.reasons.saved(_kept(record), record.most_groups))
    content = {"kind": kind, "say": _plain(say)} | _plain(
        record if isinstance(record, ImageRecord) else _without_rare_levels(record)
    )
    document = {
        "format": FORMAT,
        "version": VERSION,
        "sha256": _digest(content),
        "content": content,
    }
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode()


def from_bytes(text: bytes, name: str) -> tuple[Record, Wording]:
    """Return the record and the templates in a file, or say what is wrong with it."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{name} is damaged, or no JSON file ({cause(error)}).") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FileError(f"{name} is not a saved explanation. Write one with explanation.save().")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise FileError(
            f"{name} has format version {version}, but this sparx_widgets reads up to {VERSION}. "
            "Upgrade it to open the file."
        )
    if version not in range(1, VERSION + 1) or document.get("sha256") != _digest(
        document.get("content")
    ):
        raise FileError(f"{name} is damaged or was edited: it does not match its checksum.")
    try:
        content = _from_version_1(document["content"]) if version == 1 else document["content"]
        kind, narrate = _KINDS[content["kind"]]
        record: Record = _record(kind)(content)
        say = _record(Wording)(content["say"])
        narrate(record, say)
    except (ValueError, LookupError, TypeError, AttributeError, OSError, StopIteration) as error:
        raise FileError(f"{name} is damaged: its parts do not fit ({cause(error)}).") from error
    return record, say


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has no reasons, nor the graph's distance from them."""
    if content["kind"] == "sparx":
        content["reasons"] = content["graph"]["faithfulness"]["reasons"] = None
    return content


def _kept(record: SparxRecord) -> list[int]:
    """Return the outputs whose reasons are saved: the target and the likeliest."""
    answers = record.answers()
    order = np.argsort(-(answers[0] if answers else record.graph.output_mean), kind="stable")
    return sorted({record.target, *order[:_MOST_OUTPUTS].tolist()})


def _plain(value: Any) -> Any:
    if type(value) in _FIELDS:
        return {_KEYS.get(n, n): _plain(getattr(value, n)) for n in _FIELDS[type(value)]}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    # JSON has no NaN or infinity, so they are written as text, like labels of other types.
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, bool | int | str | None) else str(value)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _without_rare_levels(record: SparxRecord | RelevanceRecord) -> SparxRecord | RelevanceRecord:
    """Blank the values of columns like ids and free text, which would be the rows themselves."""
    cases, features = (
        [case for case in (record.case, getattr(record, "unedited", None)) if case],
        [],
    )
    for position, feature in enumerate(record.schema.features):
        keep = set(feature.common_levels)
        if feature.used and feature.levels:
            keep |= {int(codes[position]) for case in cases for codes in (case.codes, case.filled)}
        levels = tuple(level if i in keep else f"#{i}" for i, level in enumerate(feature.levels))
        features.append(replace(feature, levels=levels))
    return replace(record, schema=replace(record.schema, features=tuple(features)))
