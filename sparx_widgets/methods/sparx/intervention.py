"""Silence an argument in the graph and its neurons in the model, and compare the effects."""

import math
from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.network.mlp import MLP
from sparx_widgets.threads import side_by_side

_PRODUCTS, _VALUES = 3e7, 2.5e5
"""The multiplications and activations that one layer may take before its rows are thinned."""
_FEWEST = 200


def silencing_effect(network: MLP, layer: int, values: Array, logits: Array, off: Mask) -> Array:
    """Return how the logits change when the units ``off`` of a hidden layer are set to zero."""
    after = network.forward(values * ~off, layer + 1)[-1]
    return network.head.centred(after - logits)


class Interventions:
    """What silencing each cluster does to the model. Any graph of these clusters can be scored.

    In a large network each cluster is silenced on an equal share of the rows.
    """

    def __init__(self, sample: Sample, clusters: Sequence[Indices]) -> None:
        self.sample, self._clusters = sample, clusters
        self._trials = side_by_side(self._trial, range(len(clusters)))

    def _trial(self, layer: int) -> tuple[Indices, Mask, Array, Array]:
        sample, model, labels = self.sample, self.sample.model, self._clusters[layer]
        count, total = labels.max() + 1, len(sample.weights)
        trials = min(
            _PRODUCTS / sum(w.size for w in model.weights[layer + 1 :]), _VALUES / len(labels)
        )
        each = min(total, math.ceil(max(trials, _FEWEST) / count))
        rows, silenced = np.arange(count * each) % total, np.repeat(np.arange(count), each)
        values, logits = sample.hidden[layer][rows], sample.layers[-1][rows]
        members = labels == np.arange(count)[:, None]
        true = silencing_effect(model, layer, values, logits, members[silenced])
        return (
            rows,
            np.arange(count) == silenced[:, None],
            true,
            sample.weights[rows] * total / each,
        )

    def error(self, network: MLP, layers: list[Array] | None = None) -> float:
        """Return ‖Δg − Δm‖ / ‖Δm‖ over all arguments and rows. The ``layers`` may be known."""
        ours = layers or self.sample.run(network)
        error = size = 0.0
        for layer, (rows, off, true, weights) in enumerate(self._trials):
            told = silencing_effect(network, layer, ours[layer + 1][rows], ours[-1][rows], off)
            error += float((weights @ (told - true) ** 2).sum())
            size += float((weights @ true**2).sum())
        # Where silencing does nothing in the model, any effect in the graph is wholly wrong.
        return float(np.sqrt(error / size)) if size > 1e-24 else float(error > 1e-18)
