"""Bring a file of an earlier format version up to the present one, once, when it is loaded.

Fields that were only added need nothing here, since the schema has defaults for them.
"""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.schema import Case
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.reasons.effects import StoredReasons
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.neurons.network import Network

AnyRecord = TypeVar("AnyRecord")
_ADDITIVE = 0.9
"""Version 3 called a model additive if curves accounted for this share of its variance."""
_RETIRED_WARNINGS = {
    "forecast": (
        "The model’s raw outputs are read as the logits of classes. If they are the steps of a "
        "forecast, pass task='regression', and if not, task='classification'."
    ),
    "outlier": (
        "Row {row} of the data is left out, since its {name} is far beyond all others: correct "
        "it, or mark it as missing."
    ),
    "outliers": (
        "{count} rows of the data are left out, from row {row} on, since their {name} is far "
        "beyond all others: correct them, or mark them as missing."
    ),
}
"""Warnings that no check gives any more. A file that has one gets it as finished text."""


def content_of_version_4(content: dict[str, Any]) -> dict[str, Any]:
    """Rename the fields of versions 1 to 3, in place. The schema reports whatever is damaged."""
    _move(_part(content, "say"), "overrides", content, "templates")
    _move(content, "cast", content, "naming")
    _move(content, "hopeless", content, "none_faithful")
    _move(_part(content, "model"), "head", content, "head")
    _move(_part(content, "model"), "because", content, "no_neurons_note")
    graph = _part(content, "graph")
    _move(graph, "habits", graph, "stats")
    _move(graph, "original", graph, "recording" if "passes" in _part(graph, "original") else "mlp")
    by_output = _part(_part(content, "reasons"), "rules")
    for key in by_output:
        rules = _part(_part(by_output, key), "rules")
        if isinstance(share := rules.get("alone"), float):
            rules["additive"] = share >= _ADDITIVE
    return content


def _part(whole: dict[str, Any], key: str) -> dict[str, Any]:
    part = whole.get(key)
    return part if isinstance(part, dict) else {}


def _move(source: dict[str, Any], old: str, target: dict[str, Any], new: str) -> None:
    if old in source:
        target[new] = source.pop(old)


def word_retired_warnings(content: Any) -> None:
    """Write out the warnings whose templates are gone, in the file's own words if it has any."""
    for key, template in _RETIRED_WARNINGS.items():
        template = content.templates.pop(f"check.{key}", template)
        for finding in getattr(content, "findings", ()):
            if finding.key == key:
                finding.key = "saved"
                finding.values = {"text": template.format_map(finding.values)}


def record_of_version_3(record: AnyRecord) -> AnyRecord:
    """Versions 1 and 2 left it to the saved network to give a case's outputs."""
    if isinstance(record, RelevanceRecord):
        return replace(record, case=_with_logits(record.mlp, record.case))
    if not (isinstance(record, SparxRecord) and record.case):
        return record
    case = _with_logits(record.neurons, record.case)
    unedited = record.unedited and _with_logits(record.neurons, record.unedited)
    reasons = record.reasons
    if isinstance(reasons, StoredReasons):
        held = {
            key: _with_each_group_at_zero(record.neurons, case, flows.groups)[:, int(key)]
            for key, flows in reasons.groups.items()
        }
        reasons = replace(reasons, held=held, held_at="zero")
    return replace(record, case=case, unedited=unedited, reasons=reasons)


def _with_logits(network: Network, case: Case) -> Case:
    return replace(case, logits=frozen(network.head.linked(network.logits(case.encoded))[0]))


def _with_each_group_at_zero(network: Network, case: Case, groups: Any) -> Array:
    """Return the outputs as they are, and then with each group silenced."""
    layers = network.forward(case.encoded[None])
    silenced = [network.held(layers, 0, groups == label) for label in np.unique(groups)]
    return frozen(network.head(np.vstack([layers[-1], *silenced])))
