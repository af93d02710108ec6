"""What a framework's reader returns."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.kinds import Scope
from sparx_widgets.network.predictor import Call
from sparx_widgets.network.traced import Runner, ToTexts, TracedNetwork


@dataclass(frozen=True)
class Network:
    """The network that we have read, and the user's own call of it on encoded rows."""

    ours: BaseNetwork
    call: Call
    classes: Sequence[Any] | None = None
    guessed: bool = False
    """Whether the meaning of the outputs had to be guessed."""
    exact: bool = False
    """Whether running ``ours`` is that call, so that there is nothing to check."""
    input_shape: tuple[int, ...] = ()
    """The shape in which a torch module takes a row."""
    inputs: Callable[[Any], Any] | None = None
    """For a traced table, turns a tensor of encoded rows into what the module is given."""
    output_shape: tuple[int, ...] = ()
    reach: float = float("inf")
    """A bound far above any logit that the network gave in training, or infinity if unknown."""
    names: Sequence[str] | None = None
    """What the model itself calls its outputs."""
    notes: tuple[str, ...] = ()
    """What was assumed in reading it."""
    watch: Callable[[Any], tuple[Runner, Array, bool]] | None = None
    """For a traced network, takes the name of a layer and returns how to watch it.

    That is the runner, the readout, and whether the readout is the same for every row.
    """


@dataclass(frozen=True)
class Texts:
    """How rows of numbers become the input of a network that takes texts."""

    probes: Array
    """Rows that stand for a few short texts, on which the network is read."""
    to_texts: ToTexts
    encode: Callable[[list[str]], Any]
    batch: int
    """How many texts may be encoded at once."""
    scope: Scope = nullcontext
    """The context in which the network must run on a batch of them."""


def watching(network: Network, layer: str) -> Network:
    """Return a traced network as it is watched at another layer."""
    ours = network.ours
    assert network.watch and isinstance(ours, TracedNetwork)
    runner, readout, linear = network.watch(layer)
    for scale, _ in ours.rescalings:
        readout = scale @ readout
    return replace(network, ours=replace(ours, runner=runner, readout=readout, linear=linear))
