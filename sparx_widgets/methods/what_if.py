"""Compare an edited case with the one that its graph was fitted around."""

from typing import Any

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord


def comparison(record: ReasonsRecord) -> dict[str, Any]:
    """Return the outputs and each argument's strength, before and after the edits."""
    after, target = record.require_case(), record.target
    cases = {"before": record.unedited or after, "after": after}
    model = {when: float(record.outputs_at(case)[target]) for when, case in cases.items()}
    if not isinstance(record, SparxRecord):
        return {"model": model, "graph": {}, "arguments": {}}
    network = record.graph.network
    graph = {when: float(network.predict(case.encoded)[0, target]) for when, case in cases.items()}
    strengths = {when: network.activations(case.encoded) for when, case in cases.items()}
    arguments = {
        name: {when: float(layers[layer][0, row]) for when, layers in strengths.items()}
        for layer, ids in enumerate(record.naming.ids)
        for row, name in enumerate(ids)
    }
    return {"model": model, "graph": graph, "arguments": arguments}
