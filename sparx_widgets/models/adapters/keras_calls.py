"""Call a Keras model that cannot be read, on any backend."""

import sys
from typing import Any

import numpy as np

from sparx_widgets.libraries import is_sparse
from sparx_widgets.neurons.readers.keras_reader import packed


def sigmoid_outputs(model: Any) -> tuple[str, ...]:
    """Return the names of the outputs that end in a sigmoid. A lone output has no name."""
    outputs = getattr(model, "_outputs_struct", None)
    if not isinstance(outputs, dict):
        own = getattr(model, "outputs", None) or [None]
        outputs = dict(zip(model.output_names if len(own) > 1 else [""], own, strict=False))
    names = []
    for name, output in outputs.items():
        last = model.layers[-1] if output is None else output._keras_history.operation
        if getattr(getattr(last, "activation", None), "__name__", "") == "sigmoid":
            names.append(name)
    return tuple(names)


def call_keras(model: Any, rows: Any) -> Any:
    """Call a whole model on rows as the user has them, and return its outputs as arrays."""
    keras, inputs = sys.modules["keras"], getattr(model, "_inputs_struct", None)
    if isinstance(inputs, dict) and len(inputs) > 1:
        rows = dict(zip(inputs, rows, strict=True)) if isinstance(rows, tuple) else rows
        rows = {name: _as_input(rows[name], each) for name, each in inputs.items()}
    elif isinstance(rows, dict):
        rows = {name: _as_input(each, None) for name, each in rows.items()}
    else:
        parts = rows if isinstance(rows, tuple) else (rows,)
        known = getattr(model, "inputs", None) or [None] * len(parts)
        rows = [_as_input(*pair) for pair in zip(parts, known, strict=True)]
        rows = rows if len(rows) > 1 else packed(model, rows[0])
    result = keras.tree.map_structure(keras.ops.convert_to_numpy, model(rows))
    if not isinstance(result, list | tuple):
        return result
    if len(result) == 1:
        return result[0]
    names = getattr(model, "output_names", None) or ()
    return dict(zip(names, result, strict=True)) if len({*names}) == len(result) else tuple(result)


def _as_input(values: Any, declared: Any) -> Any:
    array = np.asarray(values.toarray() if is_sparse(values) else values)
    if declared is not None and None not in declared.shape[1:]:
        array = array.reshape(len(array), *declared.shape[1:])
    kind = (
        declared.dtype if declared is not None else None if array.dtype.kind in "iu" else "float32"
    )
    return sys.modules["keras"].ops.convert_to_tensor(array, kind)
