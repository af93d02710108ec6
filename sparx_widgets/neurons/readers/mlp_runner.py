"""Trace an MLP whose weights we hold, such as one from scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import OptionError, listing, quoted
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.readers.base import ReadNetwork
from sparx_widgets.neurons.traced import ToTexts, TracedNetwork, Weigh


@dataclass(frozen=True, eq=False)
class MLPRunner:
    """A `Runner` on one hidden layer."""

    mlp: MLP
    index: int
    encode: Callable[..., Array] = np.asarray
    """Turns the runner's rows into the MLP's inputs."""

    @property
    def layer(self) -> str:
        """The name of the layer that is watched."""
        return f"hidden {self.index + 1}"

    def run(
        self, rows: Array, neurons: Mask | None = None, at: Array | float = 0
    ) -> tuple[Array, Array]:
        """Return the layer and the logits. Each row may have some neurons held at a value."""
        layers = self.mlp.forward(self.encode(rows))
        logits = layers[-1] if neurons is None else self.mlp.held(layers, self.index, neurons, at)
        return layers[self.index + 1], logits

    def divide(self, walks: Array, weigh: Weigh, *, inputs: bool = False) -> tuple[Array, Array]:
        """Return the logits of walks × rows, and each neuron's or input's share of each step."""
        mlp, stop = self.mlp, 0 if inputs else self.index + 1
        layers = mlp.forward(self.encode(walks.reshape(-1, walks.shape[-1])))
        layers = [each.reshape(*walks.shape[:2], -1) for each in layers]
        slopes = weigh(layers[-1]) @ mlp.weights[-1]
        for layer in reversed(range(stop, len(mlp.functions))):
            derivatives = mlp.functions[layer].slope(
                layers[layer] @ mlp.weights[layer].T + mlp.biases[layer]
            )
            slopes = slopes * (derivatives[:, 1:] + derivatives[:, :-1]) / 2 @ mlp.weights[layer]
        return layers[-1], slopes * np.diff(layers[stop], axis=1)

    def for_texts(self, to_texts: ToTexts, growth: float) -> "MLPRunner":
        """Return a text model's runner for other texts."""
        return replace(self, encode=partial(self.encode, to_texts=to_texts))


def traced_mlp(
    network: ReadNetwork, rows: Array, encode: Callable[[Array], Array] = np.asarray
) -> ReadNetwork:
    """Return an MLP as a network that is watched at one hidden layer, at first the last."""
    mlp = network.neurons.as_mlp("Tracing")
    watch = partial(_watch, mlp, rows, encode)
    runner, readout, linear = watch(None)
    traced = TracedNetwork(runner, mlp.head, rows.shape[1], readout, linear, mlp.n_weights)
    return replace(network, neurons=traced, watch=watch)


def _watch(
    mlp: MLP, rows: Array, encode: Callable[[Array], Array], layer: Any
) -> tuple[MLPRunner, Array, bool]:
    names = [f"hidden {number + 1}" for number in range(len(mlp.widths))]
    if not names:
        raise OptionError("This network has no hidden layer to trace. Leave method and layer out.")
    if layer is not None and not (isinstance(layer, str) and layer in names):
        raise OptionError(f"Unknown layer {quoted(layer)}. The choices are {listing(names)}.")
    index, readout = names.index(layer or names[-1]), mlp.weights[-1]
    layers = mlp.forward(encode(rows))
    for later in reversed(range(index + 1, len(names))):
        sums = layers[later] @ mlp.weights[later].T + mlp.biases[later]
        readout = readout * mlp.functions[later].slope(sums).mean(0) @ mlp.weights[later]
    return MLPRunner(mlp, index, encode), readout, index == len(names) - 1
