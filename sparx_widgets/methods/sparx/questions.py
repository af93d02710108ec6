"""The numbers behind questions about a graph that its edges cannot answer."""

from typing import Any, Literal

import numpy as np

from sparx_widgets.arrays import Mask
from sparx_widgets.data.checks import require_layers
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.faithfulness import TOLERANCE
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample, observe
from sparx_widgets.neurons.network import Network

NEEDS_DATA = "Silencing across all cases needs the data, which a file does not hold."
_FAR = 0.1
"""A graph is far from the model if their probabilities differ by more than this."""


def rivals(record: ReasonsRecord) -> list[int]:
    """Return the other classes: the one that is argued about, and then the likeliest."""
    if not record.head.exclusive:
        return []
    if record.case:
        chances = record.outputs_at()
    else:
        chances = record.graph.output_mean if isinstance(record, SparxRecord) else np.zeros(0)
    order = np.argsort(-chances, kind="stable").tolist() or range(record.n_outputs)
    return [i for i in dict.fromkeys([record.target, *order]) if i != record.favourite]


def disagreement(record: SparxRecord) -> Literal["class", "gap"] | None:
    """Return whether the graph picks another class at the case, or is far from the model."""
    if (answers := record.answers()) is None:
        return None
    head, (theirs, ours) = record.graph.network.head, (each[record.target] for each in answers)
    if head.exclusive and record.favourite != head.verdict(answers[1]):
        return "class"
    if record.regression:
        far = abs(theirs - ours) > TOLERANCE * record.graph.output_spread[record.target] + 1e-9
    else:
        apart = not head.exclusive and (theirs > head.threshold) != (ours > head.threshold)
        far = abs(theirs - ours) > _FAR or apart
    return "gap" if far else None


def members(record: SparxRecord, argument: str) -> dict[str, Any]:
    """List an argument's neurons, the most active first, with how closely it follows each."""
    graph, (layer, row) = record.graph, record.naming.place(argument)
    stats, neurons = graph.stats[layer], np.flatnonzero(graph.clusters[layer] == row)
    own = record.case and graph.original.activations(record.case.encoded)[layer][0].tolist()

    def match(some: Any) -> float:
        """Return the share of the squared activation that the argument accounts for."""
        error, energy = stats.error[some].sum(), stats.energy[some].sum()
        return float(max(0.0, 1 - error / energy)) if energy > 0 else float(error < 1e-20)

    order = neurons[np.argsort(-stats.energy[neurons], kind="stable")].tolist()
    listed = [{"neuron": n, "match": match([n]), "activation": own and own[n]} for n in order]
    return {"about": argument, "layer": layer, "match": match(order), "neurons": listed}


def silenced(
    record: ReasonsRecord,
    layer: int,
    neurons: Mask,
    rows: Sample | None,
    network: Network | None = None,
) -> dict[str, float]:
    """Return the target's output before and after some neurons are set to zero."""
    require_layers(record.findings, "Silencing", overall=record.case is None)
    original = record.neurons_for("Silencing")
    rows = observe(original, record.case.encoded[None]) if record.case else rows
    network = network or original
    if rows is None:
        raise OptionError(NEEDS_DATA)
    layers = rows.run(network)
    both = layers[-1], network.held(layers, layer, neurons)
    outputs = (network.head(logits)[:, record.target] for logits in both)
    return {when: float(rows.weights @ next(outputs)) for when in ("before", "after")}


def silence(record: SparxRecord, argument: str, rows: Sample | None) -> tuple[dict[str, Any], str]:
    """Silence an argument in the graph and its neurons in the model: at the case, or on average.

    Return the outputs, and whether the graph's effect is close, rough or wrong.
    """
    graph, (layer, row) = record.graph, record.naming.place(argument)
    own = np.arange(graph.network.widths[layer]) == row
    data: dict[str, Any] = {
        "about": argument,
        "graph": silenced(record, layer, own, rows, graph.network),
        "model": silenced(record, layer, graph.clusters[layer] == row, rows),
    }
    told, true = (data[key]["after"] - data[key]["before"] for key in ("graph", "model"))
    # That is one point, or its like in a regression.
    slight = graph.output_spread[record.target] / 30 if record.regression else 0.01
    close = abs(told - true) <= max(slight, 0.25 * abs(true))
    return data, "close" if close else "rough" if told * true > 0 else "wrong"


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
