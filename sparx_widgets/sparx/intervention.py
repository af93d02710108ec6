"""Silence an argument in the graph and its neurons in the model, and compare the effects."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.sample import Sample

_PRODUCTS, _VALUES = 4e7, 4e5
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
        self.sample, self.trials = sample, []
        model, total = sample.model, len(sample.weights)
        for layer, labels in enumerate(clusters):
            count = labels.max() + 1
            later = model.weights[layer + 1 :]
            trials = min(_PRODUCTS / sum(w.size for w in later), _VALUES / len(labels))
            each = min(total, int(max(trials, _FEWEST) / count) + 1)
            rows, silenced = np.arange(count * each) % total, np.repeat(np.arange(count), each)
            values, logits = sample.hidden[layer][rows], sample.layers[-1][rows]
            true = silencing_effect(
                model, layer, values, logits, (labels == np.arange(count)[:, None])[silenced]
            )
            off = np.arange(count) == silenced[:, None]
            self.trials.append((rows, off, true, sample.weights[rows] * total / each))

    def error(self, network: MLP) -> float:
        """Return ‖Δg − Δm‖ / ‖Δm‖ over all arguments and rows."""
        ours = self.sample.run(network)
        error = size = 0.0
        for layer, (rows, off, true, weights) in enumerate(self.trials):
            told = silencing_effect(network, layer, ours[layer + 1][rows], ours[-1][rows], off)
            error += float(weights @ ((told - true) ** 2).sum(1))
            size += float(weights @ (true**2).sum(1))
        # Where silencing does nothing in the model, any effect in the graph is wholly wrong.
        return float(np.sqrt(error / size)) if size > 1e-24 else float(error > 1e-18)
