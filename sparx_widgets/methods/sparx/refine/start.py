"""Where a fit starts: ways to group the neurons, and first weights for a grouping."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.cluster import averaging, cluster_neurons, nearest
from sparx_widgets.methods.sparx.refine.objective import Objective
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP

_ROWS_FOR_EFFECTS = 400


def _effect_grams(sample: Sample) -> list[Array]:
    """Return for each hidden layer the Gram matrix of the logits' mean gradients by its neurons."""
    model, rows = sample.mlp, sample.take(slice(_ROWS_FOR_EFFECTS))
    gradient = model.head.centred(model.weights[-1].T).T
    grams: list[Array] = []
    for layer in reversed(range(len(model.functions))):
        grams.append(gradient.T @ gradient)
        if layer:
            sums = rows.layers[layer] @ model.weights[layer].T + model.biases[layer]
            slopes = rows.weights @ model.functions[layer].slope(sums)
            gradient = gradient * slopes @ model.weights[layer]
    return grams[::-1]


def grouped_by_effect(
    sample: Sample, sizes: Sequence[int], blends: Sequence[float], rng: np.random.Generator
) -> list[list[Indices]]:
    """Return a clustering for each blend of two distances: between activations, and effects.

    A blend is the weight of the second. A neuron's effect is its activation times the mean gradient
    of the logits with respect to it.
    """
    groupings: list[list[Indices]] = [[] for _ in blends]
    for gram, gradients, count in zip(sample.grams, _effect_grams(sample), sizes, strict=True):
        plain, effects = (part / (np.trace(part) or 1.0) for part in (gram, gram * gradients))
        for blend, clusters in zip(blends, groupings, strict=True):
            clusters.append(cluster_neurons((1 - blend) * plain + blend * effects, count, rng))
    return groupings


def regroup(sample: Sample, network: MLP) -> list[Indices]:
    """Give each neuron to the argument whose strength is now closest to its activation."""
    clusters = []
    layers = zip(sample.hidden, network.activations(sample.inputs), sample.energies, strict=True)
    for theirs, ours, energies in layers:
        weighted = ours.T * sample.weights
        products = weighted.astype(theirs.dtype) @ theirs
        clusters.append(nearest(energies - 2 * products + (weighted * ours.T).sum(1)[:, None]))
    return clusters


def first_layers(objective: Objective) -> list[Array]:
    """Return starting weights: fit each layer by least squares, given the graph's layer before it.

    An argument's sum is fitted to the mean sum of its neurons. If those are unlike each other, that
    can leave an argument that never fires, and that no gradient revives. So the sum is also fitted
    to their mean activation, and the better of the two fits is kept.
    """
    training, sample = objective.training, objective.training.sample
    model, weights, layers = sample.mlp, sample.weights, []
    values, regress = training.whitened, training.regress
    parts = zip(objective.clusters, objective.structure.means, objective.functions, strict=True)
    for layer, (labels, wanted, function) in enumerate(parts):
        means, below = averaging(labels), sample.layers[layer]
        sums = below @ (means @ model.weights[layer]).T.astype(below.dtype)
        both = regress(np.vstack([(sums + means @ model.biases[layer]).T, wanted]))
        options = [function(half) for half in np.vsplit(both.astype(values.dtype) @ values, 2)]
        errors = [(option - wanted) ** 2 @ weights for option in options]
        second = (errors[1] < errors[0])[:, None]
        layers.append(np.where(second, both[len(means) :], both[: len(means)]))
        values = np.vstack([np.where(second, *options[::-1]), np.ones(len(weights))])
        regress = partial(_regress, values[:-1], weights)
    return [*layers, regress(model.head.centred(sample.layers[-1]).T)]


def _regress(inputs: Array, weights: Array, targets: Array) -> Array:
    mean = inputs @ weights
    centred = inputs - mean[:, None]
    weighted = centred * weights
    covariance = weighted @ centred.T
    ridge = np.diag(1e-4 * np.diag(covariance) + 1e-12 * (mean**2 + 1e-6))
    matrix = np.linalg.solve(covariance + ridge, weighted @ targets.T).T
    return np.column_stack([matrix, targets @ weights - matrix @ mean])
