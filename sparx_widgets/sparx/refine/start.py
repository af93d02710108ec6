"""Where a fit starts: ways to group the neurons, and first weights for a grouping."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.cluster import averaging, cluster_neurons, nearest
from sparx_widgets.sparx.refine.rows import Lesson
from sparx_widgets.sparx.sample import Sample

_ROWS_FOR_EFFECTS = 400


def effect_grams(sample: Sample) -> list[Array]:
    """For each hidden layer, the inner products of what its neurons add to the logits.

    A neuron's effect is its activation times the mean gradient of the logits with respect to it.
    """
    model, rows = sample.model, sample.take(slice(_ROWS_FOR_EFFECTS))
    gradient = model.head.centred(model.weights[-1].T).T
    grams: list[Array] = []
    for layer in reversed(range(len(model.functions))):
        grams.append(sample.grams[layer] * (gradient.T @ gradient))
        sums = rows.layers[layer] @ model.weights[layer].T + model.biases[layer]
        gradient = (
            gradient * (rows.weights @ model.functions[layer].slope(sums)) @ model.weights[layer]
        )
    return grams[::-1]


def grouped_by_effect(
    sample: Sample, sizes: Sequence[int], blend: float, rng: np.random.Generator
) -> list[Indices]:
    """Cluster on activations, with effects on the logits given this share of the distance."""
    clusters = []
    for gram, effects, count in zip(sample.grams, effect_grams(sample), sizes, strict=True):
        parts = [part / (np.trace(part) or 1.0) for part in (gram, effects)]
        clusters.append(cluster_neurons((1 - blend) * parts[0] + blend * parts[1], count, rng))
    return clusters


def regroup(sample: Sample, network: MLP) -> list[Indices]:
    """Give each neuron to the argument whose strength is now closest to its activation."""
    clusters = []
    for theirs, ours in zip(sample.hidden, network.activations(sample.inputs), strict=True):
        weighted = ours.T * sample.weights
        norms = sample.weights @ theirs**2
        clusters.append(
            nearest(norms - 2 * weighted @ theirs + (weighted * ours.T).sum(1)[:, None])
        )
    return clusters


def first_weights(lesson: Lesson, clusters: Sequence[Indices]) -> MLP:
    """Fit each layer by least squares to its members, given the graph's layer before it.

    Averaging the weights of unlike neurons can leave an argument that never fires, and no
    gradient revives it. So each argument also tries its members' mean activation as its sum.
    """
    sample, model = lesson.sample, lesson.sample.model
    weights, biases, functions = [], [], []
    values = sample.inputs
    for layer, labels in enumerate(clusters):
        means, function = averaging(labels), model.functions[layer].merged(labels)
        wanted = sample.hidden[layer] @ means.T
        sums = sample.layers[layer] @ (means @ model.weights[layer]).T + means @ model.biases[layer]
        matrix, bias = _regress(values, np.hstack([sums, wanted]), sample.weights)
        options = [function(half) for half in np.hsplit(values @ matrix.T + bias, 2)]
        errors = [sample.weights @ (option - wanted) ** 2 for option in options]
        rows = np.arange(len(means)) + len(means) * (errors[1] < errors[0])
        weights.append(matrix[rows])
        biases.append(bias[rows])
        functions.append(function)
        values = function(values @ weights[-1].T + biases[-1])
    matrix, bias = _regress(values, model.head.centred(sample.layers[-1]), sample.weights)
    return MLP([*weights, matrix], [*biases, bias], tuple(functions), model.head)


def _regress(inputs: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
    mean = weights @ inputs
    weighted = (inputs - mean).T * weights
    covariance = weighted @ (inputs - mean)
    ridge = np.diag(1e-4 * np.diag(covariance) + 1e-12 * (mean**2 + 1e-6))
    matrix = np.linalg.solve(covariance + ridge, weighted @ targets).T
    return matrix, weights @ targets - matrix @ mean
