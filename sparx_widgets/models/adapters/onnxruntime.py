"""An ONNX Runtime session, which is only called."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.errors import DataError, listing
from sparx_widgets.libraries import is_sparse
from sparx_widgets.models.adapters.base import Adapter, Calls, KnownColumns, Signature
from sparx_widgets.models.meaning import Declared
from sparx_widgets.models.returned import Returned
from sparx_widgets.neurons.choice import HeadChoice

_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_LABELS = ("tensor(int64)", "tensor(string)")


class Session(Adapter):
    """Feeds a session its inputs in the types and shapes that it declares."""

    no_neurons_note = "ONNX Runtime gives only this model’s outputs, so it has no neurons to show."

    @staticmethod
    def accepts(model: Any) -> bool:
        return hasattr(model, "get_inputs")

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        inputs = model.get_inputs()
        if len(inputs) < 2 or any(each.shape[1:] not in ([], [1]) for each in inputs):
            return KnownColumns()
        names = tuple(each.name for each in inputs)
        return KnownColumns(len(names), names, _respelt, needs_names=True, takes_polars=False)

    @property
    def signature(self) -> Signature:
        names = tuple(each.name for each in self.model.get_inputs())
        return Signature(len(names), len(names), names)

    def calls(self, whole: Any) -> Calls:
        if not self._label:
            return Calls(partial(_run, self.model), core_only=True)
        return Calls(partial(_classify, self.model), partial(_labels, self.model), core_only=True)

    def choice_among(self, heads: Mapping[str, Returned]) -> HeadChoice:
        """A classifier is explained by its probabilities, or else by its verdicts.

        Other scores, such as an SVM's, need not be highest for the class that is picked.
        """
        if not self._label:
            return super().choice_among(heads)
        (label, picked), (name, scores) = ((key, head.values) for key, head in heads.items())
        separate = picked.shape == scores.shape and ((scores > 0.5) == picked).mean() > 0.9
        compete = scores.shape[1] > 1 and np.allclose(scores.sum(1), 1, atol=1e-3)
        chosen = name if (separate or compete) and abs(scores - 0.5).max() < 0.501 else label
        return HeadChoice((chosen,), chosen)

    def declared(self, head: str) -> Declared:
        if not self._label:
            return Declared()
        return Declared("classes" if head == self._label else "probabilities")

    @property
    def _label(self) -> str:
        """The name of a classifier's verdicts, which ONNX's converters put before its scores."""
        first, *others = self.model.get_outputs()
        picks = first.type in _LABELS and (len(first.shape) == 1 or first.name.endswith("label"))
        return first.name if picks and len(others) == 1 else ""


def _respelt(name: str) -> str:
    """Return the name that skl2onnx gives the input for a column."""
    return re.sub(r"^(?=\d)", "_", re.sub(r"[^\w+]", "_", name))


def _classify(session: Any, rows: Any) -> dict[str, Any]:
    """Run a classifier. If its scores come by class, its verdicts are told all the classes."""
    (label, picked), (name, scores) = _run(session, rows).items()
    if isinstance(scores, list) and picked.ndim == 1:
        picked = pd.Categorical(picked, sorted(scores[0]))
    return {label: picked, name: scores}


def _labels(session: Any, rows: Any) -> Any:
    return next(iter(_run(session, rows).values()))


def _run(session: Any, rows: Any) -> dict[str, Any]:
    inputs = session.get_inputs()
    if isinstance(rows, pd.DataFrame) and len(inputs) > 1:
        rows = {_respelt(str(name)): column for name, column in rows.items()} | dict(rows.items())
    if isinstance(rows, Mapping):
        if missing := [each.name for each in inputs if each.name not in rows]:
            raise DataError(f"The ONNX model takes {listing(missing)}, which the rows lack.")
        rows = tuple(rows[each.name] for each in inputs)
    parts = rows if isinstance(rows, tuple) else (rows,)
    feed = {each.name: _as_declared(each, part) for each, part in zip(inputs, parts, strict=True)}
    # A model that was exported without a free first axis takes batches of just one size.
    count, fixed = len(feed[inputs[0].name]), next(iter(inputs[0].shape), None)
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
    # An input whose shape is unknown has no axes at all.
    if not declared.shape or array.ndim == len(declared.shape):
        return array
    return array.reshape(len(array), *(side if isinstance(side, int) else -1 for side in sides))


def _joined(batches: tuple[Any, ...]) -> Any:
    if isinstance(batches[0], list):
        return [row for batch in batches for row in batch]
    return np.concatenate([np.atleast_1d(batch) for batch in batches])


ADAPTERS = (Session,)
