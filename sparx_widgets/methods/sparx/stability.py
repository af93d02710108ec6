"""How well each argument survives other seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sparx_widgets.graph.arguments import Node
from sparx_widgets.methods.sparx.contributions import sparx_debate
from sparx_widgets.methods.sparx.fitting import subject_of
from sparx_widgets.methods.sparx.matching import overlaps, pairs
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifier

_LEADING = 3


def stability_table(record: SparxRecord, sparsifier: Sparsifier, repeats: int) -> pd.DataFrame:
    """Fit again with the next seeds, and compare each argument with its closest counterpart."""
    debate, sizes = sparx_debate(record), record.graph.network.widths
    scores: dict[str, list[tuple[float, float]]] = {}
    for step in range(1, repeats + 1):
        settings = replace(sparsifier.settings, seed=sparsifier.settings.seed + step)
        other = subject_of(
            Sparsifier(sparsifier.snapshot, settings, local=sparsifier.local), sizes, record.target
        )
        theirs = sparx_debate(replace(other, case=record.case))
        for layer, gram in enumerate(sparsifier.fitted.grams):
            overlap = overlaps(record.graph.clusters[layer], other.graph.clusters[layer], gram)
            for row, match in pairs(overlap).items():
                node = debate.layers[layer + 1][row]
                ours = _leading(node)
                kept = len(ours & _leading(theirs.layers[layer + 1][match])) / len(ours)
                scores.setdefault(node.id, []).append((overlap[row, match], kept))
    ids = [name for layer in record.cast.order for name in layer]
    rows = [(debate.node(name).label, *np.mean(scores[name], axis=0)) for name in ids]
    return pd.DataFrame(rows, pd.Index(ids, name="argument"), ["name", "neurons", "features"])


def _leading(node: Node) -> set[tuple[str | None, bool]]:
    """Return the strongest features with their signs. None stands for an argument without any."""
    top = node.drivers[:_LEADING]
    strong = [term for term in top if abs(term.value) > 0.1 * abs(top[0].value)]
    return {(term.node, term.value > 0) for term in strong} or {(None, False)}
