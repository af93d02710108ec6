"""Read a Keras 3 model through its layers, on any backend and without importing Keras."""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError
from sparx_widgets.neurons.readers.base import ReadNetwork
from sparx_widgets.neurons.readers.stages import Stage, assemble

_SCALINGS = ("Normalization", "BatchNormalization", "Rescaling")
# A scaling layer is measured at 0 and at this value. It is so large that, in single precision, even
# a shift of the size of a timestamp does not disturb the measured scale.
_FAR = 2.0**60
_EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7}


def is_layer_graph(model: Any) -> bool:
    """Whether Keras knows the order of the model's layers. A subclass hides it in ``call``."""
    if not model.built:
        raise ModelError("The Keras model has no weights yet. Build and fit it first.")
    if type(model).__name__ == "Sequential":
        known = hasattr(model, "input_shape")
    else:
        known = hasattr(model, "operations") and len(model.operations) == len(model.layers)
    nested = (part for part in model.layers if isinstance(part, sys.modules["keras"].Model))
    return known and all(map(is_layer_graph, nested))


def packed(model: Any, tensor: Any) -> Any:
    """Put a batch in the dict or list in which a functional model takes its only input."""
    inputs = getattr(model, "_inputs_struct", None)
    if isinstance(inputs, dict | list | tuple) and len(model.inputs) == 1:
        return sys.modules["keras"].tree.pack_sequence_as(inputs, [tensor])
    return tensor


def read_keras(model: Any, rows: Array) -> ReadNetwork:
    """Read a Sequential or functional model on encoded ``rows``."""
    if len(model.inputs) != 1 or len(model.outputs) != 1:
        raise ModelError("The Keras model has several inputs or outputs.")
    shape = tuple(model.inputs[0].shape[1:])
    if None in shape or np.prod(shape) != rows.shape[1]:
        raise DataError(f"The Keras model takes rows of the shape {shape}, not {rows.shape[1:]}.")
    mlp, ending = assemble(list(_stages(model, shape)), rows.shape[1])
    layers = model._flatten_layers(include_self=False)
    epsilon = max(_EPSILON.get(part.compute_dtype, 2.0**-23) for part in (model, *layers))
    return ReadNetwork(
        mlp,
        ending,
        partial(_call, model, shape),
        epsilon,
        branches=any(map(_runs_own_code, layers)),
        output_shape=tuple(model.outputs[0].shape[1:]),
    )


def _runs_own_code(layer: Any) -> bool:
    """Whether a layer runs the user's own code, or treats some values in a way of their own."""
    parts = type(layer), getattr(layer, "activation", None) or type(layer)
    own = any(not getattr(part, "__module__", "").startswith("keras.") for part in parts)
    return own or type(layer).__name__ in ("Lambda", "Masking")


def _stages(model: Any, shape: tuple[int, ...]) -> Iterator[Stage]:
    for layer in _flattened(model):
        kind, name = type(layer).__name__, _name(layer)
        if kind.startswith(("Conv", "Embedding")) or "Attention" in kind:
            raise ModelError(f"Cannot explain {name}.")
        if not all(np.isfinite(weights).all() for weights in layer.get_weights()):
            raise ModelError(f"The weights of {name} hold NaN or infinity. Train the model again.")
        after = tuple(layer.compute_output_shape((None, *shape))[1:])
        if kind == "Dense":
            bias = _numpy(layer.bias) if layer.use_bias else np.zeros(1)
            yield Stage(name, partial(_dense, _numpy(layer.kernel), bias))
            yield Stage(f"the activation of {name}", partial(_call, layer.activation, after))
        elif kind in _SCALINGS:
            probes = np.outer([0, _FAR], np.ones(int(np.prod(shape))))
            shift, far = _call(_in_single_precision(layer), shape, probes)
            yield Stage(name, partial(_scaled, (far - shift) / _FAR, shift))
        else:
            yield Stage(name, partial(_call, _in_single_precision(layer), shape))
        shape = after


def _name(layer: Any) -> str:
    return f"layer {layer.name!r} ({type(layer).__name__})"


def _flattened(model: Any) -> Iterator[Any]:
    """Yield the layers in the order in which they run, once for each use."""
    layers = model.layers
    if depths := getattr(model, "_nodes_by_depth", None):
        nodes = [node for depth in sorted(depths, reverse=True) for node in depths[depth]]
        layers = [node.operation for node in nodes]
        for node in nodes:
            if len(node.input_tensors) > 1:
                name = _name(node.operation)
                raise ModelError(f"Cannot explain {name}, where branches join.")
    for layer in layers:
        if hasattr(layer, "layers"):
            yield from _flattened(layer)
        elif type(layer).__name__ != "InputLayer":
            yield layer


def _in_single_precision(layer: Any) -> Any:
    """Return a float32 clone with the same weights, since 16 bits are too coarse to probe."""
    if layer.compute_dtype not in _EPSILON:
        return layer
    clone = object.__new__(type(layer))
    vars(clone).update(vars(layer), _dtype_policy=sys.modules["keras"].DTypePolicy("float32"))
    return clone


def _scaled(scale: Array, shift: Array, rows: Array) -> Array:
    return rows * scale + shift


def _dense(kernel: Array, bias: Array, rows: Array) -> Array:
    return (rows.reshape(len(rows), -1, len(kernel)) @ kernel + bias).reshape(len(rows), -1)


def _call(function: Callable[[Any], Any], shape: tuple[int, ...], rows: Array) -> Array:
    """Run a layer, which Keras does with evaluation semantics unless it is told otherwise."""
    keras = sys.modules["keras"]
    tensor = keras.ops.convert_to_tensor(rows.reshape(-1, *shape).astype("float32"))
    with sys.modules["torch"]._C._DisableAutocast() if "torch" in sys.modules else nullcontext():
        result = function(packed(function, tensor))
    return _numpy(keras.tree.flatten(result)[0]).reshape(len(rows), -1)


def _numpy(tensor: Any) -> Array:
    return np.asarray(sys.modules["keras"].ops.convert_to_numpy(tensor), dtype=float)
