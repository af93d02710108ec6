"""Edit the case, and compare. The graph stays as it was fitted."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from sparx_widgets.arrays import Array
from sparx_widgets.inputs.tabular.edits import changed, edited
from sparx_widgets.inputs.tabular.schema import Case
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord

Record = TypeVar("Record", bound=ReasonsRecord)


def with_edits(record: Record, snapshot: Snapshot, edits: Mapping[str, Any]) -> Record:
    """Return the same graph on the case with these edits, in place of any earlier ones."""
    if record.case is None and not edits:
        return record
    before = record.unedited or record.require_case()
    after = edited(snapshot, before, edits)
    if not changed(before.codes, after.codes):
        return replace(record, case=before, unedited=None)
    return replace(record, case=after, unedited=before)


def comparison(record: SparxRecord) -> dict[str, Any]:
    """Return the outputs and each argument's strength, before and after the edits."""
    after = record.require_case()
    graph, cases = record.graph, {"before": record.unedited or after, "after": after}
    strengths = {when: graph.network.activations(case.encoded) for when, case in cases.items()}
    outputs: dict[str, Callable[[Case], Array]] = {
        "model": record.outputs_at,
        "graph": lambda case: graph.network.predict(case.encoded)[0],
    }
    data: dict[str, Any] = {
        key: {when: float(output(case)[record.target]) for when, case in cases.items()}
        for key, output in outputs.items()
    }
    data["arguments"] = {
        name: {when: float(layers[layer][0, row]) for when, layers in strengths.items()}
        for layer, ids in enumerate(record.naming.ids)
        for row, name in enumerate(ids)
    }
    return data
