"""What a framework's reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.network.mlp import MLP


@dataclass(frozen=True)
class Network:
    """Our copy of a network, and the means to check it against the user's own."""

    mlp: MLP
    run: Callable[[Array], Array]
    """The user's own forward pass over encoded rows, whatever its last function is."""
    epsilon: float
    """The resolution of the floats that the user's network computes in."""
    classes: Sequence[Any] | None = None
    note: str | None = None
    shape: tuple[int, ...] = ()
    """The shape in which a torch module takes a row."""
    reach: float = float("inf")
    """A size far beyond any that the last layer's sums had in training, if that is known."""
