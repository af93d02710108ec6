"""A multi-layer perceptron as plain arrays (Definition 1 of SpArX)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import expit, softmax

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.errors import DataError
from sparx_widgets.network.activations import IDENTITY, Activation

HeadKind = Literal["softmax", "binary", "multilabel", "regression"]
_LARGE_PRODUCT = 2e7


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


@dataclass(frozen=True, eq=False, repr=False)
class MLP:
    """A network over the encoded input, which is the input after any preprocessing.

    Attributes
    ----------
    weights : list of arrays
        One read-only ``(out, in)`` matrix per layer.
    biases : list of arrays
        One read-only vector per layer.
    functions : tuple of Activation
        The activation function of each hidden layer.
    head : Head
        Turns the last layer's sums into outputs.
    """

    weights: list[Array]
    biases: list[Array]
    functions: tuple[Activation, ...]
    head: Head

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", [frozen(w) for w in self.weights])
        object.__setattr__(self, "biases", [frozen(b) for b in self.biases])

    def __repr__(self) -> str:
        sizes = [self.n_inputs, *(len(b) for b in self.biases)]
        return f"MLP({' → '.join(map(str, sizes))}, {self.head.kind})"

    @property
    def n_inputs(self) -> int:
        """The number of encoded inputs."""
        return self.weights[0].shape[1]

    @property
    def n_outputs(self) -> int:
        """The number of columns that `predict` returns."""
        return 2 if self.head.kind == "binary" else len(self.biases[-1])

    @property
    def n_weights(self) -> int:
        """The number of weights, which is also that of multiplications for one row."""
        return sum(weights.size for weights in self.weights)

    @property
    def large(self) -> bool:
        """Whether it has enough neurons for single precision and several threads to pay."""
        return sum(self.widths) >= 200

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of neurons in each hidden layer."""
        return tuple(len(b) for b in self.biases[:-1])

    def forward(
        self, values: Array, start: int = 0, into: list[Array] | None = None
    ) -> list[Array]:
        """Return layer ``start`` (0 is the input), each later hidden layer, and the logits.

        Values in single precision are computed in single precision. The layers can be written
        ``into`` given arrays.
        """
        weights, biases = self.parameters(values.dtype)
        layers = [values]
        for layer in range(start, len(weights)):
            sums = _product(layers[-1], weights[layer], into[layer] if into else None)
            sums += biases[layer]
            layers.append(
                self.functions[layer].write(sums, sums) if layer < len(self.functions) else sums
            )
        return layers

    def parameters(self, dtype: DTypeLike) -> tuple[list[Array], list[Array]]:
        """Return the ``(in, out)`` weights and the biases, in single or else double precision."""
        return self._single if dtype == np.float32 else self._double

    @property
    def _double(self) -> tuple[list[Array], list[Array]]:
        return [w.T for w in self.weights], self.biases

    @cached_property
    def _single(self) -> tuple[list[Array], list[Array]]:
        weights, biases = ([a.astype(np.float32, "C") for a in part] for part in self._double)
        return weights, biases

    def activations(self, X: ArrayLike) -> list[Array]:
        """Return the activations of each hidden layer, with one row per row of ``X``."""
        return self.forward(self.rows(X))[1:-1]

    def logits(self, X: ArrayLike) -> Array:
        """Return the last layer's sums, before the head."""
        return self.forward(self.rows(X))[-1]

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


def precision(model: MLP, inputs: Array) -> type[np.floating]:
    """Return single precision for a large network, unless that would blur or overflow."""
    rows = inputs[:8]
    with np.errstate(all="ignore"):
        pairs = zip(model.forward(rows), model.forward(rows.astype(np.float32)), strict=True)
        suffices = abs(inputs).max() < 1e6 and all(
            abs(rough - exact).max() < 1e-4 * exact.std(0).mean() and 1e-4 < abs(exact).max() < 1e4
            for exact, rough in pairs
        )
    return np.float32 if model.large and suffices else np.float64


def _product(values: Array, weights: Array, out: Array | None) -> Array:
    """Multiply, skipping silent inputs: deep in a trained ReLU network, half are on nearby rows."""
    if values.dtype == np.float32 and values.size * weights.shape[1] > _LARGE_PRODUCT:
        live = np.flatnonzero(values.view(np.uint32).max(0))
        if len(live) < 0.8 * len(weights):
            values, weights = values.take(live, 1, mode="clip"), weights[live]
    return np.matmul(values, weights, out=out)
