"""Silence an argument in the graph and its neurons in the model, and compare the effects."""

import math
from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import side_by_side

_PRODUCTS, _VALUES = 3e7, 2.5e5
"""The multiplications and activations that one layer may take before its rows are thinned."""
_FEWEST = 200


def silencing_effect(
    network: Network, layers: list[Array], layer: int, rows: Indices | slice, off: Mask
) -> Array:
    """Return how some rows' logits change when the units ``off`` of a hidden layer are zero."""
    needed = (0, layer + 1, len(layers) - 1)
    some = [each[rows] if depth in needed else each[:0] for depth, each in enumerate(layers)]
    return network.head.centred(network.held(some, layer, off) - some[-1])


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
        trials = min(_PRODUCTS / model.cost_after(layer), _VALUES / len(labels))
        each = min(total, math.ceil(max(trials, _FEWEST) / count))
        rows, silenced = np.arange(count * each) % total, np.repeat(np.arange(count), each)
        members = labels == np.arange(count)[:, None]
        true = silencing_effect(model, sample.layers, layer, rows, members[silenced])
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
            told = silencing_effect(network, ours, layer, rows, off)
            error += float((weights @ (told - true) ** 2).sum())
            size += float((weights @ true**2).sum())
        # Where silencing does nothing in the model, any effect in the graph is wholly wrong.
        return float(np.sqrt(error / size)) if size > 1e-24 else float(error > 1e-18)
