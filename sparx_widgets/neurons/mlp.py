"""A multi-layer perceptron as plain arrays (Definition 1 of SpArX)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from sparx_widgets.arrays import Array, Mask, frozen
from sparx_widgets.neurons import mlp_walks
from sparx_widgets.neurons.activations import Activation
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.network import Network
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.threads import side_by_side

_VALUES_AT_ONCE = 250_000
_HUGE = 10_000_000
"""More weights than this are not copied once more, and are computed in the precision they have."""


@dataclass(frozen=True, eq=False, repr=False)
class MLP(Network):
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

    methods, effort, block = ("refined", "paper"), 1, 32

    def __post_init__(self) -> None:
        huge = sum(map(np.size, self.weights)) > _HUGE
        weights = [np.broadcast_to(w, w.shape) if huge else frozen(w) for w in self.weights]
        object.__setattr__(self, "weights", weights)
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
        layers = [values.astype(weights[0].dtype, copy=False)]
        for layer in range(start, len(weights)):
            sums = np.matmul(layers[-1], weights[layer], out=into[layer] if into else None)
            sums += biases[layer]
            layers.append(
                self.functions[layer].write(sums, sums) if layer < len(self.functions) else sums
            )
        return layers

    def parameters(self, dtype: DTypeLike) -> tuple[list[Array], list[Array]]:
        """Return the ``(in, out)`` weights and the biases, in single or else double precision."""
        single = np.float32 in (dtype, self.weights[0].dtype)
        return self._single if single else self._double

    @property
    def _double(self) -> tuple[list[Array], list[Array]]:
        return [w.T for w in self.weights], self.biases

    @cached_property
    def _single(self) -> tuple[list[Array], list[Array]]:
        order: Any = "K" if self.n_weights > _HUGE else "C"
        weights, biases = (
            [np.asarray(a, np.float32, order) for a in part] for part in self._double
        )
        return weights, biases

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        values = layers[layer + 1]
        return self.forward(np.where(neurons, np.asarray(at, values.dtype), values), layer + 1)[-1]

    def rescaled(self, scale: Array, shift: Array, head: Head) -> Self:
        weights, bias = scale @ self.weights[-1], scale @ self.biases[-1] + shift
        return replace(
            self, weights=[*self.weights[:-1], weights], biases=[*self.biases[:-1], bias], head=head
        )

    def credit(self, walks: Walks, target: int, kind: type = float) -> tuple[Array, int]:
        return mlp_walks.credit(self, walks, target, kind)

    def flows(self, walks: Walks, target: int, factors: Array, kind: type = float) -> Array:
        return mlp_walks.flows(self, walks, target, factors, kind)

    def shares_steps(self, players: int) -> bool:
        return True

    def precision(self, rows: Array, *, always: bool = False) -> type[np.floating]:
        if self.n_weights > _HUGE:
            return np.float32 if self.weights[0].dtype == np.float32 else np.float64
        if not (self.large or always):
            return np.float64
        some = rows[:8]
        with np.errstate(all="ignore"):
            pairs = zip(self.forward(some), self.forward(some.astype(np.float32)), strict=True)
            suffices = abs(rows).max() < 1e6 and all(
                abs(rough - exact).max() < 1e-4 * exact.std(0).mean()
                and 1e-4 < abs(exact).max() < 1e4
                for exact, rough in pairs
            )
        return np.float32 if suffices else np.float64

    def many_layers(self, rows: Array) -> list[Array]:
        if not self.large:
            return self.forward(rows)
        kind = self.precision(rows)
        layers: list[Array] = [np.empty((len(rows), len(bias)), kind) for bias in self.biases]

        def run(part: slice) -> None:
            self.forward(rows[part].astype(kind), into=[layer[part] for layer in layers])

        side_by_side(run, cached_parts(len(rows), max(self.widths)))
        return [rows, *layers]

    @property
    def last_weights(self) -> Array:
        return self.weights[-1]

    def cost_after(self, layer: int) -> int:
        return sum(weights.size for weights in self.weights[layer + 1 :])

    @property
    def walking_cost(self) -> float:
        # Single precision makes a large network's products three times as fast.
        return super().walking_cost - self.n_weights * (2 / 3 if self.large else 0)

    def as_mlp(self, purpose: str) -> "MLP":
        return self


def cached_parts(rows: int, width: int) -> list[slice]:
    """Split this many rows into slices that are small enough for the processor's cache."""
    size = max(_VALUES_AT_ONCE // width, 250)
    return [slice(start, start + size) for start in range(0, rows, size)]
