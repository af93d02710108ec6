"""Fit a graph to a traced network: one layer of arguments, for clusters of the traced layer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.methods.sparx.refine.fit import search
from sparx_widgets.methods.sparx.refine.pin import pinned
from sparx_widgets.methods.sparx.refine.training import Training
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.network.activations import Activation
from sparx_widgets.network.mlp import MLP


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


def fit_traced(
    training: Training, rows: Sample, clusters: Sequence[Indices], rng: np.random.Generator
) -> tuple[MLP, Sequence[Indices]]:
    """Return a graph and its clusters, given `linearised` rows and the real ones."""
    real = replace(rows, model=training.sample.model)
    network, clusters = search(training, real, None, clusters, rng)
    return pinned(network, rows.model, rows.inputs[0]) if training.local else network, clusters


def _similar_activation(activations: Array) -> Activation:
    """Return an activation function whose range suits these activations."""
    below, above = (float((np.maximum(sign * activations, 0) ** 2).mean()) for sign in (-1, 1))
    if below <= 0.1 * above:
        return Activation("relu")
    if abs(activations).max() <= 1:
        return Activation("tanh")
    return Activation("hardtanh", frozen(1.5 * np.sqrt(below + above)))
