"""What every network has, whether we hold its weights or only run it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.errors import DataError, ModelError
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.progress import tracked

if TYPE_CHECKING:
    from sparx_widgets.neurons.mlp import MLP


class Network(ABC):
    """A function from encoded rows to logits, with hidden layers that can be seen and changed.

    Code outside this folder uses these members alone, and never asks for a network's class.
    """

    head: Head
    methods: ClassVar[tuple[str, ...]] = ("traced",)
    """The methods that can fit its graph. The first is the default."""
    effort: ClassVar[int] = 40
    """How many times more work than an MLP's its reasons may take, since its rows cost more."""
    block: ClassVar[int] = 1
    """How many walks should share one order of the players when steps are shared. It saves time."""

    @property
    @abstractmethod
    def n_inputs(self) -> int:
        """The number of encoded inputs."""

    @property
    @abstractmethod
    def n_logits(self) -> int:
        """The number of sums that the head is given."""

    @property
    @abstractmethod
    def n_weights(self) -> int:
        """What one row costs, in multiplications."""

    @property
    @abstractmethod
    def widths(self) -> tuple[int, ...]:
        """The number of neurons in each hidden layer."""

    @abstractmethod
    def forward(self, values: Array) -> list[Array]:
        """Return the encoded rows, each hidden layer, and the logits."""

    @abstractmethod
    def held(self, layers: list[Array], layer: int, neurons: Mask, at: Array | float = 0) -> Array:
        """Return the logits when some neurons of a hidden layer are held at a value.

        ``layers`` are those of `forward`, and ``neurons`` is one mask, or one for each row.
        """

    def credit(self, walks: Walks, target: int, kind: type = float) -> tuple[Array, int]:
        """Return each player's credit as scales × pairs × players, and the count of skipped rows.

        `neurons.walks` explains these terms. ``kind`` is the type of float to compute in, as
        `precision` returns it.
        """
        raise NotImplementedError

    def flows(self, walks: Walks, target: int, factors: Array, kind: type = float) -> Array:
        """Return players × neurons: the mean credit that passes through each first-layer neuron.

        Each credit is multiplied by its factor, given as walks × players.
        """
        raise NotImplementedError

    def shares_steps(self, players: int) -> bool:
        """Whether, with this many players, one step of a walk may move several of them.

        The network must then be able to divide the step's credit among them.
        """
        return False

    def precision(self, rows: Array, *, always: bool = False) -> type[np.floating]:
        """Return the type of float in which to compute on these rows.

        It is single precision if that is accurate enough, and if the network is large or ``always``
        is set.
        """
        return np.float64

    def many_layers(self, rows: Array) -> list[Array]:
        """Return what `forward` does, in the way that is fastest for thousands of rows."""
        return self.forward(rows)

    @property
    def last_weights(self) -> Array:
        """Logits × neurons: the mean gradient of each logit by the last hidden layer."""
        raise NotImplementedError

    def cost_after(self, layer: int) -> int:
        """Return what `held` costs for one row, in multiplications."""
        return self.n_weights

    @property
    def walking_cost(self) -> float:
        """What one row of a walk costs, in multiplications."""
        return self.n_weights + 50 * sum(self.widths) + 100 * self.n_outputs

    @property
    def layer(self) -> str | None:
        """The name of the layer that is watched, if the network is traced."""
        return None

    @property
    def codes(self) -> tuple[int, ...]:
        """The inputs that are indices into an embedding, so that their order means nothing."""
        return ()

    def with_indicators(self, count: int) -> Self:
        """Return a network that takes ``count`` more inputs after its own, and ignores them."""
        return self

    def as_mlp(self, purpose: str) -> "MLP":
        """Return the network with its weights, or say why it is no plain MLP."""
        raise ModelError(needs_mlp("This network is traced.", purpose))

    def saved(self, rows: Iterable[Array], masks: Iterable[Mask]) -> "Network":
        """Return what a file keeps: enough to run these rows, and to silence these neurons."""
        return self

    def rescaled(self, scale: Array, shift: Array, head: Head) -> Self:
        """Return the network whose logits are ``scale @ logits + shift``."""
        raise NotImplementedError

    def with_head(self, head: Head) -> Self:
        """Return the network with other outputs from the same logits."""
        return replace(cast(Any, self), head=head)

    @property
    def n_outputs(self) -> int:
        """The number of columns that `predict` returns."""
        return self.head.n_outputs(self.n_logits)

    def activations(self, X: ArrayLike) -> list[Array]:
        """Return the activations of each hidden layer, with one row per row of ``X``."""
        return self.forward(self.rows(X))[1:-1]

    def logits(self, X: ArrayLike) -> Array:
        """Return the last layer's sums, before the head."""
        return self.forward(self.rows(X))[-1]

    def many_logits(self, rows: Array) -> Array:
        """Return the logits of encoded rows, without holding all of their activations at once."""
        parts = np.array_split(rows, len(rows) // 1000 + 1)
        return np.vstack([self.logits(part) for part in tracked(parts, "Running the model")])

    def predict(self, X: ArrayLike) -> Array:
        """Return one probability per class, or a regression's outputs, for each row."""
        return self.head(self.logits(X))

    def rows(self, X: ArrayLike) -> Array:
        """Return encoded input as a matrix, or say why it is none."""
        wanted = f"The network takes the encoded input: rows of {self.n_inputs} numbers"
        try:
            rows = np.atleast_2d(np.asarray(X.toarray() if hasattr(X, "toarray") else X, float))
        except (TypeError, ValueError) as error:
            raise DataError(f"{wanted}, as they leave the model's preprocessing.") from error
        if rows.ndim != 2 or rows.shape[1] != self.n_inputs:
            raise DataError(f"{wanted}, but got the shape {rows.shape}.")
        return rows


def needs_mlp(why: str, purpose: str) -> str:
    """Return the error message for a ``purpose`` that needs a network's weights."""
    return (
        f"{why} {purpose} needs a plain chain of dense layers and element-wise activations. Use "
        "explain or SparxWidget with method='traced', which takes any network."
    )
