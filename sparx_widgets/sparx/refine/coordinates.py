"""A clustered MLP as one flat vector, scaled so that a step of one size suits every entry."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.models.activations import Activation
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.refine.rows import Lesson

Layers = list[tuple[Array, Array]]
"""Weights and biases. The first layer's weights apply to the whitened inputs."""


class Coordinates:
    """Each layer acts on centred inputs of unit size, and is measured in its own typical size."""

    def __init__(
        self, lesson: Lesson, means: Sequence[Array], functions: Sequence[Activation]
    ) -> None:
        """``means`` has, for each hidden layer, the mean activation of each cluster in each row."""
        sample, inputs = lesson.sample, len(lesson.whitened)
        logits = sample.model.head.centred(sample.layers[-1])
        sizes = [np.sqrt(mean**2 @ sample.weights) for mean in means]
        sizes.append(np.sqrt(sample.weights @ (logits - sample.weights @ logits) ** 2))
        self.lesson, self.functions = lesson, tuple(functions)
        self.outs = [_floored(size)[:, None] for size in sizes]
        self.ins = [np.ones(inputs), *(scale[:, 0] for scale in self.outs[:-1])]
        self.centres = [np.zeros(inputs), *(mean @ sample.weights for mean in means)]

    def pack(self, network: MLP) -> Array:
        """Return the vector of a clustered MLP."""
        lesson, layers = self.lesson, list(zip(network.weights, network.biases, strict=True))
        seen = lesson.covariance @ lesson.whitening
        weights, bias = layers[0]
        layers[0] = (
            weights @ seen / (seen * lesson.whitening).sum(0),
            bias + weights @ lesson.centre,
        )
        parts = zip(layers, self.ins, self.centres, self.outs, strict=True)
        return _flat([np.column_stack([w * i, b + w @ c]) / o for (w, b), i, c, o in parts])

    def layers(self, vector: Array) -> Layers:
        """Return the weights and biases in a vector."""
        layers, start = [], 0
        for into, centre, out in zip(self.ins, self.centres, self.outs, strict=True):
            end = start + len(out) * (len(into) + 1)
            block, start = vector[start:end].reshape(len(out), -1) * out, end
            weights = block[:, :-1] / into
            layers.append((weights, block[:, -1] - weights @ centre))
        return layers

    def gradient(self, slopes: Layers) -> Array:
        """Turn a gradient with respect to the layers into one with respect to the vector."""
        parts = zip(slopes, self.ins, self.centres, self.outs, strict=True)
        return _flat(
            [np.column_stack([(w - b[:, None] * c) / i, b]) * o for (w, b), i, c, o in parts]
        )

    def unpack(self, vector: Array) -> MLP:
        """Return the clustered MLP of a vector."""
        weights, biases = map(list, zip(*self.layers(vector), strict=True))
        weights[0] = weights[0] @ self.lesson.whitening.T
        biases[0] = biases[0] - weights[0] @ self.lesson.centre
        return MLP(weights, biases, self.functions, self.lesson.sample.model.head)


def _flat(blocks: list[Array]) -> Array:
    return np.concatenate([block.ravel() for block in blocks])


def _floored(sizes: Array) -> Array:
    return np.maximum(sizes, 0.2 * sizes.max()) if sizes.max() > 1e-12 else np.ones(len(sizes))
