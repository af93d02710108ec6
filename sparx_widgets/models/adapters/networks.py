"""What an adapter tells about a network, beyond what it tells about any model."""

from abc import abstractmethod
from typing import Any

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError
from sparx_widgets.models.adapters.estimators import Estimator
from sparx_widgets.models.copying import Memo, copied
from sparx_widgets.models.meaning import Declared, Reading
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.neurons.readers.base import Probe, ReadNetwork
from sparx_widgets.neurons.trainable import Inputs, Trainable


class NetworkAdapter(Estimator):
    """Also finds the neurons of a model, and trains a copy of it."""

    traces: bool = False
    """Whether any architecture can be run and watched, rather than a plain MLP alone."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        self.layer_names: dict[int, str] = {}
        """The name of each of the user's layers, by its id."""
        super().__init__(model, method, memo)

    def declared(self, head: str) -> Declared:
        return Declared()

    def variables_axis(self, shape: tuple[int, ...]) -> int | None:
        """Return the axis of the variables, if the network reads rows of this shape as sequences.

        Return `PICTURE` if it reads them as pictures, and None if its layers do not tell.
        """
        return None

    def find_heads(self, probe: Probe) -> HeadChoice:
        """Return the heads that the network gives."""
        return HeadChoice()

    @abstractmethod
    def read_mlp(self, rows: Array, shape: tuple[int, ...], head: str) -> ReadNetwork:
        """Read a plain chain of dense layers, given encoded rows and the shape of one."""

    @abstractmethod
    def trace(self, probe: Probe, head: str) -> ReadNetwork:
        """Read the network as one that is run while a layer is watched."""

    @abstractmethod
    def trainable(self, probe: Probe, head: str, reading: Reading, inputs: Inputs) -> Trainable:
        """Return our copy for training on these inputs."""

    def duplicate(self) -> Any:
        """Return a copy of the network that shares no weights with it."""
        if (other := copied(self.model, Memo())) is self.model:
            raise ModelError(
                f"The {type(other).__name__} cannot be copied, so no copy can be trained. Make "
                "copy.deepcopy work on it."
            )
        return other

    def refusal(self, error: ModelError) -> ModelError:
        """Return the error for a network that is no plain MLP, and cannot be traced either."""
        return error
