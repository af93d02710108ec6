"""What a file keeps of a traced network, which cannot be saved itself."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.errors import OptionError
from sparx_widgets.network.base import BaseNetwork, Head
from sparx_widgets.network.traced import TracedNetwork


@dataclass(frozen=True, eq=False)
class Pass:
    """One row's way through the network, with some neurons silenced."""

    row: Array
    silenced: Indices
    hidden: Array
    logits: Array


@dataclass(frozen=True, eq=False, repr=False)
class Recording(BaseNetwork):
    """Answers for the explained case alone."""

    head: Head
    layer: str
    sizes: tuple[int, ...]
    """The numbers of inputs, neurons and logits."""
    passes: tuple[Pass, ...]

    def __repr__(self) -> str:
        return f"Recording({self.head.kind}, layer={self.layer!r})"

    @property
    def n_inputs(self) -> int:
        return self.sizes[0]

    @property
    def n_logits(self) -> int:
        return self.sizes[2]

    @property
    def n_weights(self) -> int:
        return 1

    @property
    def widths(self) -> tuple[int, ...]:
        return self.sizes[1:2]

    def forward(self, values: Array) -> list[Array]:
        found = [self._find(row, []) for row in values]
        return [values, np.array([p.hidden for p in found]), np.array([p.logits for p in found])]

    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        return np.array([self._find(row, np.flatnonzero(neurons)).logits for row in layers[0]])

    def _find(self, row: Array, silenced: Indices | list[int]) -> Pass:
        for each in self.passes:
            if np.array_equal(each.row, row) and np.array_equal(each.silenced, silenced):
                return each
        raise OptionError(
            "A file holds a traced network's outputs for its own case only. Call explain with the "
            "model for others."
        )


def record(network: TracedNetwork, rows: Iterable[Array], masks: Iterable[Mask]) -> Recording:
    """Run the network on these rows, and on the first with each set of neurons silenced."""
    runs, none = [network.forward(row[None]) for row in rows], frozen([], np.intp)
    passes = [Pass(row[0], none, hidden[0], logits[0]) for row, hidden, logits in runs]
    for mask in {mask.tobytes(): mask for mask in masks}.values() if runs else ():
        logits = network.held(runs[0], 0, mask)[0]
        passes.append(Pass(runs[0][0][0], np.flatnonzero(mask), frozen([]), logits))
    sizes = network.n_inputs, network.widths[0], network.n_logits
    return Recording(network.head, network.layer, sizes, tuple(passes))


def layer_of(network: BaseNetwork) -> str | None:
    """Return the name of the layer that is watched, unless the network is an MLP."""
    return network.layer if isinstance(network, TracedNetwork | Recording) else None
