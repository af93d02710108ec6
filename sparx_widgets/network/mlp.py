"""A multi-layer perceptron as plain arrays (Definition 1 of SpArX)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from sparx_widgets.arrays import Array, Mask, frozen
from sparx_widgets.network.activations import Activation
from sparx_widgets.network.base import BaseNetwork, Head

_LARGE_PRODUCT = 2e7


@dataclass(frozen=True, eq=False, repr=False)
class MLP(BaseNetwork):
    """A network over the encoded input, which is the input after any preprocessing.

    Attributes
    ----------
    weights : list of arrays
        One read-only ``(out, in)`` matrix per layer.
    biases : list of arrays
        One read-only vector per layer.
    functions : tuple of Activation
        The activation function of each hidden layer.
    head : Head
        Turns the last layer's sums into outputs.
    """

    weights: list[Array]
    biases: list[Array]
    functions: tuple[Activation, ...]
    head: Head

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", [frozen(w) for w in self.weights])
        object.__setattr__(self, "biases", [frozen(b) for b in self.biases])

    def __repr__(self) -> str:
        sizes = [self.n_inputs, *(len(b) for b in self.biases)]
        return f"MLP({' → '.join(map(str, sizes))}, {self.head.kind})"

    @property
    def n_inputs(self) -> int:
        """The number of encoded inputs."""
        return self.weights[0].shape[1]

    @property
    def n_logits(self) -> int:
        """The number of sums that the head is given."""
        return len(self.biases[-1])

    @property
    def n_weights(self) -> int:
        """The number of weights, which is also that of multiplications for one row."""
        return sum(weights.size for weights in self.weights)

    @property
    def large(self) -> bool:
        """Whether it has enough neurons for single precision and several threads to pay."""
        return sum(self.widths) >= 200

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of neurons in each hidden layer."""
        return tuple(len(b) for b in self.biases[:-1])

    def forward(
        self, values: Array, start: int = 0, into: list[Array] | None = None
    ) -> list[Array]:
        """Return layer ``start`` (0 is the input), each later hidden layer, and the logits.

        Values in single precision are computed in single precision. The layers can be written
        ``into`` given arrays.
        """
        weights, biases = self.parameters(values.dtype)
        layers = [values]
        for layer in range(start, len(weights)):
            sums = _product(layers[-1], weights[layer], into[layer] if into else None)
            sums += biases[layer]
            layers.append(
                self.functions[layer].write(sums, sums) if layer < len(self.functions) else sums
            )
        return layers

    def parameters(self, dtype: DTypeLike) -> tuple[list[Array], list[Array]]:
        """Return the ``(in, out)`` weights and the biases, in single or else double precision."""
        return self._single if dtype == np.float32 else self._double

    @property
    def _double(self) -> tuple[list[Array], list[Array]]:
        return [w.T for w in self.weights], self.biases

    @cached_property
    def _single(self) -> tuple[list[Array], list[Array]]:
        weights, biases = ([a.astype(np.float32, "C") for a in part] for part in self._double)
        return weights, biases

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        values = layers[layer + 1]
        return self.forward(np.where(neurons, np.asarray(at, values.dtype), values), layer + 1)[-1]

    def rescaled(self, scale: Array, shift: Array, head: Head) -> Self:
        weights, bias = scale @ self.weights[-1], scale @ self.biases[-1] + shift
        return replace(
            self, weights=[*self.weights[:-1], weights], biases=[*self.biases[:-1], bias], head=head
        )


def precision(model: BaseNetwork, inputs: Array, *, always: bool = False) -> type[np.floating]:
    """Return single precision for a large network, or ``always``, if that blurs nothing."""
    if not (isinstance(model, MLP) and (model.large or always)):
        return np.float64
    rows = inputs[:8]
    with np.errstate(all="ignore"):
        pairs = zip(model.forward(rows), model.forward(rows.astype(np.float32)), strict=True)
        suffices = abs(inputs).max() < 1e6 and all(
            abs(rough - exact).max() < 1e-4 * exact.std(0).mean() and 1e-4 < abs(exact).max() < 1e4
            for exact, rough in pairs
        )
    return np.float32 if suffices else np.float64


def _product(values: Array, weights: Array, out: Array | None) -> Array:
    """Multiply, skipping silent inputs: deep in a trained ReLU network, half are on nearby rows."""
    if values.dtype == np.float32 and values.size * weights.shape[1] > _LARGE_PRODUCT:
        live = np.flatnonzero(values.view(np.uint32).max(0))
        if len(live) < 0.8 * len(weights):
            values, weights = values.take(live, 1, mode="clip"), weights[live]
    return np.matmul(values, weights, out=out)
