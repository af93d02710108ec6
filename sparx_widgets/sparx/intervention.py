"""Silence an argument in the graph and its neurons in the model, and compare the effects."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.sample import Sample

_BUDGET = 3e8
"""Multiplications that one layer's measurement may take before its rows are thinned."""


def silencing_effect(network: MLP, layer: int, values: Array, logits: Array, off: Mask) -> Array:
    """Return how the logits change when the units ``off`` of a hidden layer are set to zero."""
    after = network.forward(np.where(off, 0, values), layer + 1)[-1]
    return network.head.centred(after - logits)


def intervention_error(sample: Sample, network: MLP, clusters: Sequence[Indices]) -> float:
    """Return ‖Δg − Δm‖ / ‖Δm‖ over all arguments and rows.

    In a large network each argument is measured on an equal share of the rows.
    """
    model, ours = sample.model, network.forward(sample.inputs)
    error = size = 0.0
    for layer, labels in enumerate(clusters):
        count, total = labels.max() + 1, len(sample.weights)
        cost = sum(weights.size + 10 * weights.shape[1] for weights in model.weights[layer + 1 :])
        each = int(np.clip(_BUDGET / (cost * count), min(total, max(4, total // count)), total))
        rows, silenced = np.arange(count * each) % total, np.repeat(np.arange(count), each)
        true = silencing_effect(
            model,
            layer,
            sample.hidden[layer][rows],
            sample.layers[-1][rows],
            labels == silenced[:, None],
        )
        told = silencing_effect(
            network,
            layer,
            ours[layer + 1][rows],
            ours[-1][rows],
            np.arange(count) == silenced[:, None],
        )
        weights = sample.weights[rows] * total / each
        error += float(weights @ ((told - true) ** 2).sum(1))
        size += float(weights @ (true**2).sum(1))
    # Where silencing does nothing in the model, any effect in the graph is wholly wrong.
    return float(np.sqrt(error / size)) if size > 1e-24 else float(error > 1e-18)
