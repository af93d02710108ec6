"""A network whose weights can be changed, whichever library holds them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, Protocol

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.neurons.activations import Activation

Backward = Callable[[Array], list[Array]]
"""From a loss's gradient by the logits to its gradient by each array of weights."""
_FRESH_RECORDS = {
    "best_loss_": np.inf,
    "best_validation_score_": -np.inf,
    "_no_improvement_count": 0,
}


class Inputs(NamedTuple):
    """What a network is trained on: encoded rows, or texts with the function that encodes them."""

    rows: Array | list[str]
    encode: Callable[[Any], Any] = np.asarray


class Trainable(Protocol):
    """Our copy of the user's network, on a fixed list of inputs."""

    input_axis: int
    """The axis of a matrix of weights that has one entry for each input of its layer."""

    def weights(self) -> list[Array]:
        """Return a copy of each array of weights that may be trained."""

    def set_weights(self, weights: list[Array]) -> None:
        """Write those arrays to the network. Any that it constrains are changed in place."""

    def forward(self, rows: Indices) -> tuple[Array, Backward]:
        """Return the logits of some of the inputs, in evaluation mode, and the way back."""

    def running(self) -> AbstractContextManager[Any]:
        """Return the context in which `forward` must be called."""


class SklearnTrainable:
    """An ``MLPClassifier`` or ``MLPRegressor``. Its own ``fit`` cannot aim at probabilities."""

    input_axis = 0

    def __init__(self, network: Any, inputs: Any) -> None:
        """``inputs`` are the encoded rows, which may be sparse."""
        self._network, self._inputs = network, inputs.astype(network.coefs_[0].dtype)
        self._function = Activation(network.activation)
        # Our copy has None for its optimiser. Without the attribute, partial_fit makes a new one.
        vars(network).pop("_optimizer", None)
        # A warm start goes on from these records, which belong to the old weights.
        for name, value in _FRESH_RECORDS.items():
            if getattr(network, name, None) is not None:
                setattr(network, name, value)

    def weights(self) -> list[Array]:
        return [each.copy() for each in (*self._network.coefs_, *self._network.intercepts_)]

    def set_weights(self, weights: list[Array]) -> None:
        depth = len(weights) // 2
        self._network.coefs_, self._network.intercepts_ = weights[:depth], weights[depth:]
        if hasattr(self._network, "_best_coefs"):
            # Early stopping ends by going back to these.
            self._network._best_coefs = weights[:depth]
            self._network._best_intercepts = weights[depth:]

    def running(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def forward(self, rows: Indices) -> tuple[Array, Backward]:
        matrices, layers, sums = self._network.coefs_, [self._inputs[rows]], list[Array]()
        for matrix, bias in zip(matrices, self._network.intercepts_, strict=True):
            if sums:
                layers.append(self._function(sums[-1]))
            sums.append(layers[-1] @ matrix + bias)

        def backward(slopes: Array) -> list[Array]:
            backs = [slopes.astype(sums[-1].dtype)]
            for matrix, below in zip(matrices[:0:-1], sums[-2::-1], strict=True):
                backs.insert(0, backs[0] @ matrix.T * self._function.slope(below))
            products = (
                np.asarray(layer.T @ back) for layer, back in zip(layers, backs, strict=True)
            )
            return [*products, *(back.sum(0) for back in backs)]

        return sums[-1], backward
