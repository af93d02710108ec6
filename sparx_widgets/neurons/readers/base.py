"""What a reader of networks is given, and what it returns."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.libraries import ContextMaker
from sparx_widgets.neurons.layout import Layout
from sparx_widgets.neurons.network import Network
from sparx_widgets.neurons.traced import Runner, ToTexts, TracedNetwork

Ending = Literal["linear", "activated", "sigmoid", "softmax", "log_softmax"]
"""The last function of a network. "activated" is any other element-wise one, such as a ReLU."""


@dataclass(frozen=True)
class ReadNetwork:
    """The neurons that a reader found, and the user's own call of them on encoded rows.

    A reader does not say what the outputs mean. Its head just repeats the network's last function.
    """

    neurons: Network
    ending: Ending
    run: Callable[[Any], Any]
    """The user's own call."""
    epsilon: float
    """The resolution of the floats that the call computes in."""
    exact: bool = False
    """Whether running the ``neurons`` is that call, so that there is nothing to check."""
    branches: bool = False
    """Whether the call may have special cases for rare rows."""
    checked: int = 64
    """The number of mixed rows on which the neurons must be compared with the call."""
    batched: bool = True
    """Whether the call takes many rows at once."""
    predict: Callable[[Any], Any] | None = None
    """Gives a classifier's verdicts on encoded rows, if that is the user's own code."""
    run_each: Callable[[list[Array]], list[Array]] | None = None
    """Runs several batches on one stream of random numbers. None for an MLP, which needs none."""
    input_shape: tuple[int, ...] = ()
    """The shape in which a torch module takes a row."""
    inputs: Callable[[Any], Any] | None = None
    """For a traced table, turns a tensor of encoded rows into what the module is given."""
    output_shape: tuple[int, ...] = ()
    reach: float = float("inf")
    """A bound far above any logit that the network gave in training, or infinity if unknown."""
    watch: Callable[[Any], tuple[Runner, Array, bool]] | None = None
    """For a traced network, takes the name of a layer and returns how to watch it.

    That is the runner, the readout, and whether the readout is the same for every row.
    """


@dataclass(frozen=True)
class Texts:
    """How rows of numbers become the input of a network that takes texts."""

    to_texts: ToTexts
    encode: Callable[[list[str]], Any]
    batch: int
    """How many texts may be encoded at once."""
    scope: ContextMaker = nullcontext
    """The context in which the network must run on a batch of them."""


@dataclass(frozen=True, eq=False)
class Probe:
    """The rows on which a model is read."""

    encoded: Array
    """The rows as a network takes them."""
    given: Callable[[Indices], Any]
    """Returns those at some positions, in the user's own form."""
    layout: Layout
    texts: Texts | None = None
    """How the rows become a network's input, if they only stand for texts."""


def watching(network: ReadNetwork, layer: str) -> ReadNetwork:
    """Return a traced network as it is watched at another layer."""
    neurons = network.neurons
    assert network.watch and isinstance(neurons, TracedNetwork)
    runner, readout, linear = network.watch(layer)
    for scale, _ in neurons.rescalings:
        readout = scale @ readout
    return replace(network, neurons=replace(neurons, runner=runner, readout=readout, linear=linear))
