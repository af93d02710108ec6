"""Compare an edited case with the one that its graph was fitted around."""

from collections.abc import Callable
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.inputs.tabular.schema import Case
from sparx_widgets.methods.sparx.record import SparxRecord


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
