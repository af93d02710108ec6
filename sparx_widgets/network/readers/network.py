"""What a framework's reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.traced import Runner, TracedNetwork


@dataclass(frozen=True)
class Network:
    """Our copy of a network, and the means to check it against the user's own."""

    ours: BaseNetwork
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
    names: Sequence[str] | None = None
    """What the model itself calls its outputs."""
    watch: Callable[[Any], tuple[Runner, Array, bool]] | None = None
    """For a traced network, gives the runner, the readout and its constancy at a named layer."""


def watching(network: Network, layer: str) -> Network:
    """Return a traced network as it is watched at another layer."""
    ours = network.ours
    assert network.watch and isinstance(ours, TracedNetwork)
    runner, readout, linear = network.watch(layer)
    for scale, _ in ours.rescalings:
        readout = scale @ readout
    return replace(network, ours=replace(ours, runner=runner, readout=readout, linear=linear))
