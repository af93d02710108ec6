"""Read a Keras 3 model through its layers, on any backend and without importing Keras."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.readers.stages import WHAT_WORKS, Stage, assemble


def is_layer_graph(model: Any) -> bool:
    """Whether Keras knows the order of the model's layers. A subclass hides it in ``call``."""
    if not model.built:
        raise ModelError("The Keras model has no weights yet. Build and fit it first.")
    if type(model).__name__ == "Sequential":
        return hasattr(model, "input_shape")
    return hasattr(model, "operations") and len(model.operations) == len(model.layers)


def read_keras(model: Any, rows: Array, task: str | None) -> Network:
    """Read a Sequential or functional model on encoded ``rows``."""
    if len(model.inputs) != 1 or len(model.outputs) != 1:
        raise ModelError(f"The Keras model has several inputs or outputs. {WHAT_WORKS}")
    shape = tuple(model.inputs[0].shape[1:])
    if None in shape or np.prod(shape) != rows.shape[1]:
        raise DataError(f"The Keras model takes rows of the shape {shape}, not {rows.shape[1:]}.")
    mlp, note = assemble(list(_stages(model, shape)), rows.shape[1], task)
    return Network(mlp, partial(_call, model, shape), float(np.finfo("float32").eps), note=note)


def _stages(model: Any, shape: tuple[int, ...]) -> Iterator[Stage]:
    for layer in _flattened(model):
        kind, name = type(layer).__name__, f"layer {layer.name!r} ({type(layer).__name__})"
        if isinstance(layer.input, list | tuple) or "Attention" in kind:
            raise ModelError(f"Cannot explain {name}, where branches join. {WHAT_WORKS}")
        if kind.startswith(("Conv", "Embedding")):
            raise ModelError(f"Cannot explain {name}. {WHAT_WORKS}")
        if not all(np.isfinite(weights).all() for weights in layer.get_weights()):
            raise ModelError(f"The weights of {name} hold NaN or infinity. Train the model again.")
        after = tuple(layer.compute_output_shape((None, *shape))[1:])
        if kind == "Dense":
            bias = _numpy(layer.bias) if layer.use_bias else np.zeros(1)
            yield Stage(name, partial(_dense, _numpy(layer.kernel), bias))
            yield Stage(f"the activation of {name}", partial(_call, layer.activation, after))
        else:
            yield Stage(name, partial(_call, layer, shape))
        shape = after


def _flattened(model: Any) -> Iterator[Any]:
    for layer in model.layers:
        if hasattr(layer, "layers"):
            yield from _flattened(layer)
        elif type(layer).__name__ != "InputLayer":
            yield layer


def _dense(kernel: Array, bias: Array, rows: Array) -> Array:
    return (rows.reshape(len(rows), -1, len(kernel)) @ kernel + bias).reshape(len(rows), -1)


def _call(function: Callable[[Any], Any], shape: tuple[int, ...], rows: Array) -> Array:
    """Run a layer, which Keras does with evaluation semantics unless it is told otherwise."""
    tensor = sys.modules["keras"].ops.convert_to_tensor(rows.reshape(-1, *shape).astype("float32"))
    return _numpy(function(tensor)).reshape(len(rows), -1)


def _numpy(tensor: Any) -> Array:
    return np.asarray(sys.modules["keras"].ops.convert_to_numpy(tensor), dtype=float)
