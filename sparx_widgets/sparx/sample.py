"""Weighted rows together with what the model does on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.mlp import MLP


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
        roots = np.sqrt(self.weights)[:, None]
        scaled = (activations * roots for activations in self.hidden)
        return [part.T @ part for part in scaled]

    def take(self, rows: Indices | slice) -> "Sample":
        """Return some of the rows, with their weights summing to 1 again."""
        weights = self.weights[rows]
        return Sample(self.model, [layer[rows] for layer in self.layers], weights / weights.sum())


def observe(model: MLP, inputs: Array, weights: Array | None = None) -> Sample:
    """Run the model on encoded rows."""
    # The floor keeps the weights of a far-flung neighbourhood from all being zero.
    weights = np.ones(len(inputs)) if weights is None else np.maximum(weights, 1e-300)
    return Sample(model, model.forward(inputs), weights / weights.sum())
