"""The interface for reading one library's networks. A subclass of `Framework` registers itself."""

import importlib
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.network.choice import HeadChoice
from sparx_widgets.network.copying import Memo, copied
from sparx_widgets.network.kinds import Scope
from sparx_widgets.network.layout import Layout
from sparx_widgets.network.readers.calling import OwnFunction
from sparx_widgets.network.readers.estimators import estimator_function
from sparx_widgets.network.readers.network import Network, Texts
from sparx_widgets.network.training import Inputs, Trainable

_REGISTERED: dict[str, type["Framework"]] = {}


@dataclass(frozen=True)
class Signature:
    """The inputs that a network takes."""

    fewest: int = 1
    most: int = 1
    names: tuple[str, ...] = ()
    """The names of its parameters, as far as they are known."""
    with_defaults: tuple[str, ...] = ()
    """The parameters with a default other than None, such as a temperature."""
    changes: Callable[[Any, Any], bool | None] = lambda fewer, more: None
    """Given a batch without and with some extra inputs, says whether those change the output.

    It returns None if the network does not accept them as inputs.
    """


class Framework(ABC):
    """Holds our copy of a network of one library, and reads it."""

    scope: Scope = nullcontext
    """The context in which the copy must run."""
    traces: bool = False
    """Whether any architecture can be run and watched, rather than a plain MLP alone."""
    hidden_because: str = ""
    """Says why its models can only be called, if none of them can be read."""

    def __init_subclass__(cls, package: str) -> None:
        _REGISTERED[package] = cls

    def __init__(self, network: Any, task: str | None, memo: Memo) -> None:
        """Copy the user's network, or refuse one that is not ready to be explained."""
        self.layer_names: dict[int, str] = {}
        """The name of each of the user's layers, by its id."""
        self.network = copied(network, memo)

    @staticmethod
    @abstractmethod
    def accepts(network: Any) -> bool:
        """Whether an object from this library is a network."""

    @property
    def signature(self) -> Signature:
        """The inputs that the network takes."""
        return Signature()

    @property
    def owner(self) -> Any:
        """The object that knows the model's columns."""
        return self.network

    def variables_axis(self, shape: tuple[int, ...]) -> int | None:
        """Return the axis of the variables, if the network reads rows of this shape as sequences.

        Return `PICTURE` if it reads them as pictures, and None if its layers do not tell.
        """
        return None

    def function(self, whole: Any) -> OwnFunction:
        """Return how to call the ``whole`` model, with any wrappers, if it cannot be read."""
        return estimator_function(whole)

    def read_mlp(
        self, rows: Array, shape: tuple[int, ...], task: str | None, choice: HeadChoice
    ) -> Network:
        """Read a plain chain of dense layers, given encoded rows and the shape of one."""
        raise NotImplementedError

    def trace(self, rows: Array, layout: Layout, task: str | None, choice: HeadChoice) -> Network:
        """Read a network of any architecture, if this framework `traces`."""
        raise NotImplementedError

    def read_texts(self, texts: Texts, task: str | None, choice: HeadChoice) -> Network:
        """Read a network that is given encoded texts. The result is always traced."""
        raise NotImplementedError

    def duplicate(self) -> Any:
        """Return a copy of the network that shares no weights with it."""
        if (other := copied(self.network, Memo())) is self.network:
            raise ModelError(
                f"The {type(other).__name__} cannot be copied, so no copy can be trained. Make "
                "copy.deepcopy work on it."
            )
        return other

    def trainable(self, read: Network, traced: Callable[[], Network], inputs: Inputs) -> Trainable:
        """Return our copy for training on these inputs. ``read`` is how it was read."""
        raise NotImplementedError

    def refusal(self, error: ModelError) -> ModelError:
        """Return the error for a network that is no plain MLP, and cannot be traced either."""
        return error


def framework_of(network: Any) -> type[Framework] | None:
    """Return the framework of a network, and import only the module for that framework."""
    for kind in type(network).__mro__:
        found = _registered(kind.__module__.partition(".")[0])
        if found and found.accepts(network):
            return found
    return None


@cache
def _registered(package: str) -> type[Framework] | None:
    if package.isidentifier() and importlib.util.find_spec(f"{__package__}.{package}_models"):
        importlib.import_module(f"{__package__}.{package}_models")
    return _REGISTERED.get(package)
