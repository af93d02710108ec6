"""The clustered MLP's biases and weights (Definitions 3 to 6)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.cluster import averaging, membership
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.threads import side_by_side


def aggregate_globally(model: MLP, clusters: Sequence[Indices]) -> MLP:
    """Definition 5: sum the weights out of a cluster, and average those into one."""
    weights, biases = _averaged(model, clusters)
    for layer, labels in enumerate(clusters, 1):
        weights[layer] = weights[layer] @ membership(labels).T
    return _clustered(model, clusters, weights, biases)


def aggregate_locally(sample: Sample, clusters: Sequence[Indices]) -> MLP:
    """Definition 6: weigh each neuron's edges by its share of the cluster's activation.

    The shares depend on the clustered MLP's own activations, so layers are done in order.
    """
    model = sample.mlp
    weights, biases = _averaged(model, clusters)
    parts = sample.parts()
    strengths = [sample.inputs[rows] for rows in parts]

    def shares_in(layer: int, part: int) -> Array:
        function, rows = model.functions[layer].merged(clusters[layer]), parts[part]
        sums = strengths[part] @ weights[layer].T
        sums += biases[layer]
        strengths[part] = function.write(sums, sums)
        # Like the authors' scripts, divide by 1 where a cluster is silent.
        factors = 1 / (sums + (abs(sums) < 1e-30))
        return sample.compare(layer, rows, factors, clusters[layer], np.multiply)

    for layer, labels in enumerate(clusters):
        shares = sum(side_by_side(partial(shares_in, layer), range(len(parts))))
        weights[layer + 1] = weights[layer + 1] @ (shares * membership(labels)).T
    return _clustered(model, clusters, weights, biases)


def _averaged(model: MLP, clusters: Sequence[Indices]) -> tuple[list[Array], list[Array]]:
    """Average the biases and incoming weights of each cluster. Outputs stay single."""
    weights, biases = list(model.weights), list(model.biases)
    for layer, labels in enumerate(clusters):
        means = averaging(labels)
        weights[layer], biases[layer] = means @ weights[layer], means @ biases[layer]
    return weights, biases


def _clustered(
    model: MLP, clusters: Sequence[Indices], weights: list[Array], biases: list[Array]
) -> MLP:
    functions = tuple(f.merged(c) for f, c in zip(model.functions, clusters, strict=True))
    return MLP(weights, biases, functions, model.head)
