"""Fit one layer of arguments to a network of any depth.

The arguments stand for clusters of a traced network's watched layer, or of an MLP's first layer.
Either way the fit starts from a stand-in that has just that one hidden layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.methods.sparx.refine.fit import search
from sparx_widgets.methods.sparx.refine.pin import pinned
from sparx_widgets.methods.sparx.refine.training import Training
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.activations import Activation
from sparx_widgets.neurons.mlp import MLP

_ROWS_FOR_SLOPES = 400


@dataclass(frozen=True, eq=False, repr=False)
class _FirstLayer(MLP):
    """An MLP's first layer, followed by the mean gradient of the rest."""

    whole: MLP

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        return self.whole.held(layers, layer, neurons, at)


def first_layer(training: Training) -> Training:
    """Return the training rows of an MLP with its later hidden layers left out."""
    sample, model = training.sample, training.sample.mlp
    rows, gradient = sample.take(slice(_ROWS_FOR_SLOPES)), model.weights[-1]
    for layer in range(len(model.functions) - 1, 0, -1):
        sums = rows.layers[layer] @ model.weights[layer].T + model.biases[layer]
        gradient = (
            gradient * (rows.weights @ model.functions[layer].slope(sums)) @ model.weights[layer]
        )
    biases = [model.biases[0], model.biases[-1]]
    start = _FirstLayer(
        [model.weights[0], gradient], biases, model.functions[:1], model.head, model
    )
    return replace(training, sample=_seen_by(start, sample), first_layer=True)


class _Linearised(MLP):
    """Linear approximations of the network around the traced layer, to start a fit from."""

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        return layers[-1] + (neurons * (at - layers[1])) @ self.weights[-1].T


def linearised(training: Training) -> Training:
    """Return the training rows with a `_Linearised` model, keeping their real activations."""
    model = training.sample.model
    training = replace(training, unordered=model.codes, from_weights=False)
    sample = training.sample
    fitted = training.regress(sample.hidden[0].T)
    weights = fitted[:, :-1] @ training.whitening.T
    biases: list[Array] = [fitted[:, -1] - weights @ training.centre, np.zeros(model.n_logits)]
    start = _Linearised(
        [weights, model.last_weights], biases, (_similar_activation(sample.hidden[0]),), model.head
    )
    return replace(training, sample=replace(sample, model=start), from_weights=True)


def fit_one_layer(
    training: Training, rows: Sample, clusters: Sequence[Indices], rng: np.random.Generator
) -> tuple[MLP, Sequence[Indices]]:
    """Return a graph and its clusters, given the real rows and those of a stand-in."""
    network, clusters = search(training, _seen_by(training.sample.mlp, rows), None, clusters, rng)
    return pinned(network, rows.model, rows.inputs[0]) if training.local else network, clusters


def _seen_by(start: MLP, sample: Sample) -> Sample:
    return replace(sample, model=start, layers=[*sample.layers[:2], sample.layers[-1]])


def _similar_activation(activations: Array) -> Activation:
    """Return an activation function whose range suits these activations."""
    below, above = (float((np.maximum(sign * activations, 0) ** 2).mean()) for sign in (-1, 1))
    if below <= 0.1 * above:
        return Activation("relu")
    if abs(activations).max() <= 1:
        return Activation("tanh")
    return Activation("hardtanh", frozen(1.5 * np.sqrt(below + above)))
