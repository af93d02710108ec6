"""What every network has, whether we hold its weights or only run it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.errors import DataError
from sparx_widgets.network.activations import IDENTITY, Activation
from sparx_widgets.progress import tracked

HeadKind = Literal["softmax", "binary", "multilabel", "regression"]


@dataclass(frozen=True, eq=False)
class Head:
    """How the last layer's sums, the logits, become the model's outputs."""

    kind: HeadKind
    link: Activation = IDENTITY
    """The function on the outputs of a regression, or the calibration of one logit."""
    threshold: float = 0.5
    """The probability above which a label, or the second of two classes, is the verdict."""

    def __call__(self, logits: Array) -> Array:
        """Return one probability per class or label, or the regression's values."""
        if self.kind == "softmax":
            # numpy is several times faster along a long axis than across a short one.
            return softmax(np.ascontiguousarray(logits.T), axis=0).T
        if self.kind == "binary":
            logits = self.link(logits)
            return expit(np.concatenate([-logits, logits], axis=-1))
        return expit(logits) if self.kind == "multilabel" else self.link(logits)

    def decisions(self, outputs: Array) -> Indices:
        """Return a classifier's answer for each row: its class, or whether each label applies."""
        if self.exclusive and outputs.shape[1] > 2:
            return outputs.argmax(1)[:, None]
        return (outputs[:, int(self.exclusive) :] > self.threshold).astype(np.intp)

    def verdict(self, outputs: Array) -> int:
        """Return the class that one row's outputs decide for, or else the largest output."""
        return int(self.decisions(outputs[None]).item() if self.exclusive else outputs.argmax())

    def needed(self, target: int) -> float | None:
        """Return the probability that an output needs to be the verdict, unless that is usual."""
        if abs(self.threshold - 0.5) < 1e-6:
            return None
        return 1 - self.threshold if self.exclusive and target == 0 else self.threshold

    @property
    def calibrated(self) -> bool:
        """Whether the probability is not the sigmoid of the logit itself."""
        return self.kind == "binary" and self.link.name != "identity"

    @property
    def exclusive(self) -> bool:
        """Whether the outputs are classes of which exactly one is picked."""
        return self.kind in ("softmax", "binary")

    def centred(self, logits: Array) -> Array:
        """Remove the common shift that a softmax ignores."""
        if self.kind != "softmax":
            return logits
        return logits - (logits @ np.full(logits.shape[-1], 1 / logits.shape[-1]))[..., None]


class BaseNetwork(ABC):
    """A function from encoded rows to logits, with hidden layers that can be seen and changed."""

    head: Head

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

    def rescaled(self, scale: Array, shift: Array, head: Head) -> Self:
        """Return the network whose logits are ``scale @ logits + shift``."""
        raise NotImplementedError

    def with_head(self, head: Head) -> Self:
        """Return the network with other outputs from the same logits."""
        return replace(cast(Any, self), head=head)

    @property
    def n_outputs(self) -> int:
        """The number of columns that `predict` returns."""
        return 2 if self.head.kind == "binary" else self.n_logits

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
