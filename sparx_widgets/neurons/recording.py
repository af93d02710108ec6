"""What a file keeps of a traced network, which cannot be saved itself."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.errors import OptionError
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.network import Network


@dataclass(frozen=True, eq=False)
class Pass:
    """The result of running one row through the network, with some neurons silenced."""

    row: Array
    silenced: Indices
    hidden: Array
    logits: Array


@dataclass(frozen=True, eq=False, repr=False)
class Recording(Network):
    """A network that replays saved passes, and so knows the explained case only."""

    head: Head
    watched: str
    sizes: tuple[int, ...]
    """The numbers of inputs, neurons and logits."""
    passes: tuple[Pass, ...]
    cost: int
    """The `n_weights` of the network that was recorded."""

    def __repr__(self) -> str:
        return f"Recording({self.head.kind}, layer={self.layer!r})"

    @property
    def layer(self) -> str:
        return self.watched

    @property
    def n_inputs(self) -> int:
        return self.sizes[0]

    @property
    def n_logits(self) -> int:
        return self.sizes[2]

    @property
    def n_weights(self) -> int:
        return self.cost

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
