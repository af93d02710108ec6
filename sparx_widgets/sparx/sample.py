"""Weighted rows together with what the model does on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.mlp import MLP

_LARGE = 200
"""The number of neurons from which activations are held in single precision."""
_CHUNK = 200
"""Rows that are worked on at once, so that they stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The paper's Δ. The model runs on it once, whatever sizes are tried afterwards."""

    model: MLP
    layers: list[Array]
    """The encoded inputs, each hidden layer's activations, and the logits."""
    weights: Array
    """The kernel weights, or equal ones. They sum to 1."""

    @property
    def inputs(self) -> Array:
        """The encoded rows."""
        return self.layers[0]

    @property
    def hidden(self) -> list[Array]:
        """The activations of each hidden layer."""
        return self.layers[1:-1]

    @cached_property
    def outputs(self) -> Array:
        """The model's probabilities or values."""
        return self.model.head(self.layers[-1])

    @cached_property
    def grams(self) -> list[Array]:
        """For each hidden layer, the weighted inner products of its neurons' activations."""
        return [self.gram(layer, np.arange(width)) for layer, width in enumerate(self.model.widths)]

    def gram(self, layer: int, neurons: Indices) -> Array:
        """Return the weighted inner products of some of a layer's neurons."""
        scaled = self.hidden[layer].take(neurons, axis=1, mode="clip")
        scaled *= np.sqrt(self.weights).astype(scaled.dtype)[:, None]
        return np.asarray(scaled.T @ scaled, float)

    def compare(
        self, layer: int, strengths: Array, labels: Indices, how: Callable[[Array, Array], Array]
    ) -> Array:
        """Return, for each neuron, the weighted mean of ``how(its cluster's strength, itself)``."""
        theirs = self.hidden[layer]
        # Definition 6 can give a graph numbers whose squares single precision cannot hold.
        kind = theirs.dtype if max(strengths.max(), -strengths.min()) < 1e15 else strengths.dtype
        ours, weights = strengths.astype(kind, copy=False), self.weights.astype(kind)
        means = np.zeros(len(labels))
        for start in range(0, len(weights), _CHUNK):
            rows = slice(start, start + _CHUNK)
            means += weights[rows] @ how(ours[rows].take(labels, 1, mode="clip"), theirs[rows])
        return means

    def run(self, network: MLP) -> list[Array]:
        """Return the layers of another network on these rows."""
        return self.layers if network is self.model else network.forward(self.inputs)

    def take(self, rows: Indices | slice) -> "Sample":
        """Return some of the rows, with their weights summing to 1 again."""
        weights = self.weights[rows]
        return Sample(self.model, [layer[rows] for layer in self.layers], weights / weights.sum())


def observe(model: MLP, inputs: Array, weights: Array | None = None) -> Sample:
    """Run the model on encoded rows."""
    # The floor keeps the weights of a far-flung neighbourhood from all being zero.
    weights = np.ones(len(inputs)) if weights is None else np.maximum(weights, 1e-300)
    single = sum(model.widths) >= _LARGE and _single_suffices(model, inputs)
    _, *hidden, logits = model.forward(inputs.astype(np.float32) if single else inputs)
    return Sample(model, [inputs, *hidden, logits.astype(float)], weights / weights.sum())


def _single_suffices(model: MLP, inputs: Array) -> bool:
    """Whether single precision, which is twice as fast, is far from blurring or overflowing."""
    rows = inputs[:16]
    with np.errstate(all="ignore"):
        pairs = zip(model.forward(rows), model.forward(rows.astype(np.float32)), strict=True)
        return abs(inputs).max() < 1e6 and all(
            abs(rough - exact).max() < 1e-4 * exact.std(0).mean() and 1e-4 < abs(exact).max() < 1e4
            for exact, rough in pairs
        )
