"""An ONNX Runtime session, which is only called."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.errors import DataError, listing
from sparx_widgets.network.frameworks.base import Framework, Signature
from sparx_widgets.network.kinds import is_sparse
from sparx_widgets.network.readers.calling import OwnFunction

_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_LABELS = ("tensor(int64)", "tensor(string)")


class OnnxRuntime(Framework, package="onnxruntime"):
    """Feeds a session its inputs in the types and shapes that it declares."""

    hidden_because = "ONNX Runtime gives only this model’s outputs, so it has no neurons to show."

    @staticmethod
    def accepts(network: Any) -> bool:
        return hasattr(network, "get_inputs")

    @property
    def signature(self) -> Signature:
        names = tuple(each.name for each in self.network.get_inputs())
        return Signature(len(names), len(names), names)

    def function(self, whole: Any) -> OwnFunction:
        first, *others = self.network.get_outputs()
        picks = others and len(first.shape) == 1 and first.type in _LABELS
        label = first.name if picks else ""
        return OwnFunction(partial(_run, self.network), network=True, stepwise=True, label=label)


def _run(session: Any, rows: Any) -> dict[str, Any]:
    inputs = session.get_inputs()
    if isinstance(rows, Mapping) or (isinstance(rows, pd.DataFrame) and len(inputs) > 1):
        if missing := [each.name for each in inputs if each.name not in rows]:
            raise DataError(f"The ONNX model takes {listing(missing)}, which the rows lack.")
        rows = tuple(rows[each.name] for each in inputs)
    parts = rows if isinstance(rows, tuple) else (rows,)
    feed = {each.name: _as_declared(each, part) for each, part in zip(inputs, parts, strict=True)}
    # A model that was exported without a free first axis takes batches of just one size.
    count, fixed = len(feed[inputs[0].name]), inputs[0].shape[0]
    size = fixed if isinstance(fixed, int) and fixed > 0 else count
    batches = np.arange(-(-count // size) * size).reshape(-1, size) % count
    results = [session.run(None, {name: v[own] for name, v in feed.items()}) for own in batches]
    return {
        output.name: _joined(own)[:count]
        for output, own in zip(session.get_outputs(), zip(*results, strict=True), strict=True)
    }


def _as_declared(declared: Any, values: Any) -> np.ndarray:
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    array = np.asarray(values.toarray() if is_sparse(values) else values)
    array, sides = array.astype(_TYPES.get(kind, kind)), declared.shape[1:]
    if array.ndim == len(declared.shape):
        return array
    return array.reshape(len(array), *(side if isinstance(side, int) else -1 for side in sides))


def _joined(batches: tuple[Any, ...]) -> Any:
    if isinstance(batches[0], list):
        return [row for batch in batches for row in batch]
    return np.concatenate([np.atleast_1d(batch) for batch in batches])
