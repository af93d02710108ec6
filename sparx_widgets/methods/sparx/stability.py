"""How well each argument survives other seeds."""

from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.methods.sparx.contributions import sparx_graph
from sparx_widgets.methods.sparx.fitting import fit_record
from sparx_widgets.methods.sparx.naming import overlaps, pairs
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier
from sparx_widgets.methods.sparx.tuning import sparsifier_of
from sparx_widgets.qaf.nodes import Node

_LEADING = 3


def stability(record: SparxRecord, sparsifier: Sparsifier, repeats: int) -> dict[str, Array]:
    """Fit again with the next seeds, and compare each argument with its closest counterpart.

    Return by id the mean overlap of their neurons, and that of their leading features.
    """
    graph, sizes = sparx_graph(record), record.sizes
    scores: dict[str, list[tuple[float, float]]] = {}
    for step in range(1, repeats + 1):
        settings = replace(sparsifier.settings, seed=sparsifier.settings.seed + step)
        again = sparsifier_of(sparsifier.snapshot, settings, local=sparsifier.local)
        other = fit_record(again, sizes, record.target)
        theirs = sparx_graph(replace(other, case=record.case))
        for layer in range(len(sizes)):
            overlap = overlaps(record.graph, other.graph, layer)
            for row, match in pairs(overlap).items():
                node = graph.layers[layer + 1][row]
                ours = _leading(node)
                kept = len(ours & _leading(theirs.layers[layer + 1][match])) / len(ours)
                scores.setdefault(node.id, []).append((overlap[row, match], kept))
    return {key: np.mean(scores[key], axis=0) for ids in record.naming.order for key in ids}


def _leading(node: Node) -> set[tuple[str | None, bool]]:
    """Return the strongest features with their signs. None stands for an argument without any."""
    top = node.drivers[:_LEADING]
    strong = [term for term in top if abs(term.value) > 0.1 * abs(top[0].value)]
    return {(term.node, term.value > 0) for term in strong} or {(None, False)}
