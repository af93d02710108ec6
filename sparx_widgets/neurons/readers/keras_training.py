"""Copy a Keras model, and train one that runs on JAX or TensorFlow."""

import copy
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import ModelError, cause
from sparx_widgets.neurons.head import Head
from sparx_widgets.neurons.readers.keras_reader import packed
from sparx_widgets.neurons.trainable import Backward
from sparx_widgets.threads import quiet


def keras_copy(model: Any, values: list[Array]) -> Any:
    """Return a model of the same make, with these values for its variables."""
    keras, layers = sys.modules["keras"], [*model._flatten_layers()]
    own = [*map(type, layers), *(getattr(layer, "activation", None) for layer in layers)]
    known = {name: each for each in own if (name := getattr(each, "__name__", None))}
    try:
        with keras.saving.custom_object_scope(known), quiet():
            other = copy.deepcopy(model)
        for variable, value in zip(other.variables, values, strict=False):
            variable.assign(value)
    except Exception as error:
        raise ModelError(
            f"Keras cannot copy this model, so no copy can be trained ({cause(error)}). Give its "
            "own layers a get_config method, so that model.save and load_model work."
        ) from error
    return other


def constrain(variable: Any, values: Array) -> None:
    """Make new values for a variable keep its constraint, as Keras' optimisers do."""
    if variable.constraint is not None:
        ops = sys.modules["keras"].ops
        values[...] = ops.convert_to_numpy(variable.constraint(ops.convert_to_tensor(values)))


class KerasTrainable:
    """A `Trainable` for a plain chain of dense layers. ``head`` is None if it gives logits."""

    input_axis = 0

    def __init__(self, model: Any, rows: Array, head: Head | None) -> None:
        self._model, self._head, self._keras = model, head, sys.modules["keras"]
        self._rows = rows.reshape(-1, *model.inputs[0].shape[1:]).astype("float32")
        self._variables = model.trainable_variables
        self._fixed = [each.value for each in model.non_trainable_variables]
        if not self._variables:
            raise ModelError("The Keras model has no weights to train. Set model.trainable = True.")
        self._weights = self.weights()
        if self._keras.backend.backend() == "jax":
            jax = sys.modules["jax"]
            self._logits = jax.jit(self._run)
            self._gradient = jax.jit(
                jax.grad(lambda w, x, slopes: (self._run(w, x) * slopes).sum())
            )
        else:
            function = sys.modules["tensorflow"].function
            self._logits, self._gradient = function(self._run), function(self._taped)

    def _run(self, weights: Any, rows: Any) -> Any:
        ops, given = self._keras.ops, packed(self._model, rows)
        result = self._model.stateless_call(weights, self._fixed, given)[0]
        scores = ops.reshape(
            ops.cast(self._keras.tree.flatten(result)[0], "float32"), (rows.shape[0], -1)
        )
        if self._head is None:
            return scores
        logs = ops.log(ops.maximum(scores, 1e-30))
        return (
            logs if self._head.kind == "softmax" else logs - ops.log(ops.maximum(1 - scores, 1e-7))
        )

    def _taped(self, weights: Any, rows: Any, slopes: Any) -> Any:
        with sys.modules["tensorflow"].GradientTape() as tape:
            tape.watch(weights)
            logits = self._run(weights, rows)
        return tape.gradient(logits, weights, slopes, unconnected_gradients="zero")

    def weights(self) -> list[Array]:
        return [np.array(each.numpy()) for each in self._variables]

    def set_weights(self, weights: list[Array]) -> None:
        self._weights = weights
        for variable, values in zip(self._variables, weights, strict=True):
            constrain(variable, values)
            variable.assign(values)

    def running(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def forward(self, rows: Indices) -> tuple[Array, Backward]:
        weights, batch = self._weights, self._rows[rows]

        def backward(slopes: Array) -> list[Array]:
            return list(map(np.asarray, self._gradient(weights, batch, slopes.astype("float32"))))

        return np.asarray(self._logits(weights, batch), float), backward
