"""Bring a file of an earlier format version up to the present one."""

from dataclasses import replace
from typing import Any, TypeVar

from sparx_widgets.arrays import frozen
from sparx_widgets.data.schema import Case
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.neurons.network import Network

Record = TypeVar("Record")
_ADDED: dict[int, dict[str, dict[str, Any]]] = {
    2: {
        "link": {"threshold": 0.5},
        "held_out": {"reasons": None, "by_output": []},
        "levels": {"date": False, "identifier": False},
        "reference": {"medium": "columns", "shape": [], "spans": []},
        "schema": {"findings": [], "reasons": None},
        "reconstruction_error": {"rule_error": None},
        "photo": {"regression": False, "guessed": False},
    },
    3: {
        "threshold": {"smoothing": 0.0},
        "standing": {"times": []},
        "spans": {"variables_first": False},
        "labels": {"head_name": "", "guessed": False},
        "filled": {"logits": []},
        "cast": {"other_evidence": {}, "activities": {}, "carriers": {}},
        "components": {"held": {}, "responses": {}, "rules": {}},
    },
    4: {"head_name": {"cutoff": None}, "filled": {"verdict": None}, "predicted": {"levels": []}},
}
"""The fields that each version added, by a key that only objects of their kind have."""
_USERS_KEYS = ("names", "overrides")


def with_later_fields(content: Any, version: int) -> Any:
    """Return the content of a file of this version, with the fields that later ones added."""
    for later, added in _ADDED.items():
        content = _with_fields(content, added) if later > version else content
    if version < 4 and content["kind"] == "reasons" and isinstance(content.get("model"), dict):
        # Version 3 saved a stand-in for the network of a model that has none.
        model = content["model"]
        content = content | {"head": model.get("head"), "no_neurons_note": model.get("because")}
    return content


def _with_fields(part: Any, added: dict[str, dict[str, Any]]) -> Any:
    if isinstance(part, list) and part and isinstance(part[0], dict):
        return [_with_fields(each, added) for each in part]
    if not isinstance(part, dict):
        return part
    new = {name: value for key in part for name, value in added.get(key, {}).items()}
    if isinstance(alone := part.get("alone"), float) and "explained" in part:
        # Version 3 called a model additive by the share of its variance that curves account for.
        new["additive"] = alone >= 0.9
    return new | {
        key: each if key in _USERS_KEYS else _with_fields(each, added) for key, each in part.items()
    }


def with_logits(record: Record) -> Record:
    """Before version 3, the outputs that were shown for a case were those of the saved network."""
    if isinstance(record, RelevanceRecord):
        return replace(record, case=_run(record.mlp, record.case))
    if isinstance(record, SparxRecord):
        case, unedited = (
            each and _run(record.neurons, each) for each in (record.case, record.unedited)
        )
        return replace(record, case=case, unedited=unedited)
    return record


def _run(network: Network, case: Case) -> Case:
    return replace(case, logits=frozen(network.head.linked(network.logits(case.encoded))[0]))
