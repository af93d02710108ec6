"""Rows that come as tensors: several of them, or from a torch ``Dataset`` or ``DataLoader``."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import Indices
from sparx_widgets.errors import DataError, cause
from sparx_widgets.libraries import is_sparse, library
from sparx_widgets.models.adapters.base import Signature
from sparx_widgets.neurons.layout import Layout, Piece

_LABELS = {"label", "labels", "y", "target", "targets"}
_ROWS_TRIED = 37


@dataclass(frozen=True, eq=False)
class Bundle:
    """Several arrays, a data set or a loader, as one table whose rows are fetched on demand."""

    fetch: Callable[[Indices], Any]
    shape: tuple[int, int]
    note: str = ""
    """How the last part of a data set's items is read, where it could be an input or a label."""
    labels: np.ndarray | None = None
    """The labels of some items, which hint at what raw outputs mean."""

    def __getitem__(self, rows: Any) -> Any:
        return self.fetch(np.arange(self.shape[0])[rows] if isinstance(rows, slice) else rows)


def as_bundle(data: Any, signature: Signature, what: str = "data") -> Any:
    """Return several arrays, a data set or a loader as a `Bundle`, and anything else as it is."""
    kinds = {kind.__name__ for kind in type(data).__mro__} if "torch" in library(data) else set()
    note, labels = "", None
    if kinds & {"Dataset", "DataLoader"}:
        count, items = _from_torch(data, loader="DataLoader" in kinds)
        if count:
            some = np.unique(np.linspace(0, count - 1, _ROWS_TRIED).astype(np.intp))
            signature, note = _resolve_last_part(batch := items(some), signature)
            labels = _labels(batch, signature)
        fetch: Callable[[Indices], Any] = partial(_fetch_inputs, items, signature)
    elif _is_several(data, signature):
        count = len(next(part for part in _parts(data) if part is not None))
        if any(part is not None and len(part) != count for part in _parts(data)):
            lengths = ", ".join(str(len(part)) for part in _parts(data) if part is not None)
            raise DataError(f"The arrays in {what} must have the same rows, but have {lengths}.")
        fetch = partial(_take, data)
    else:
        return data
    width = sum(math.prod(np.shape(part)) for part in _parts(fetch(np.arange(1)))) if count else 0
    return Bundle(fetch, (count, width), note, labels)


def exactly(layout: Layout | None) -> Signature:
    """Return the signature of a model that is known to take rows with this layout."""
    keys = tuple(piece.key for piece in layout.pieces) if layout else ("",)
    return Signature(len(keys), len(keys), keys)


def as_one_row(x: Any, layout: Layout | None, signature: Signature) -> Any:
    """Return a case that comes as several arrays, or with its label, as one row."""
    if not isinstance(x, tuple | list | Mapping) or all(map(np.isscalar, _parts(x))):
        return x
    if not any("torch" in library(part) for part in _parts(x)) and not (
        layout or _is_several(x, signature)
    ):
        return x
    if layout is None and isinstance(x, Mapping | list) and not _is_several(x, signature):
        return x
    if layout is None:
        sizes = [math.prod(np.shape(part)) for part in _parts(x)]
        if len(x) == 2 and sizes[1] == 1 and not _takes_second(x, signature):
            return x if sizes[0] == 1 else _inputs(x, signature)
        batched = all(part is None or np.shape(part)[:1] == (1,) for part in _parts(x))
        return as_bundle(x if batched else _take(x, None), signature, "x")
    x = _inputs(x, exactly(layout))
    keys = [piece.key for piece in layout.pieces]
    if isinstance(x, Mapping) and set(keys) <= set(map(str, x)):
        x = [next(part for key, part in x.items() if str(key) == each) for each in keys]
    arrays = [np.empty(0) if part is None else as_array(part, "x").ravel() for part in _parts(x)]
    sizes, wanted = [len(each) for each in arrays], [piece.size for piece in layout.pieces]
    if sizes != wanted:
        raise DataError(
            f"x must be one row, with arrays of {wanted} values as in data, but has {sizes}."
        )
    return np.concatenate(arrays)


def pieces_of(values: Any, count: int, what: str) -> tuple[list[np.ndarray], Layout]:
    """Return each array of a tuple, list or dict as ``count`` flat rows, and their layout."""
    keyed, arrays, pieces = isinstance(values, Mapping), [], []
    for key, part in values.items() if keyed else enumerate(values):
        if part is None:
            pieces.append(Piece(None, key=str(key)))
            continue
        array = as_array(part, what)
        if array.shape[:1] != (count,) or array.dtype.kind not in "biuf":
            raise DataError(
                f"{what} must hold arrays of numbers with {count:,} row(s) each, but its part "
                f"{key!r} has the shape {array.shape} and the type {array.dtype}."
            )
        arrays.append(array.reshape(count, math.prod(array.shape[1:])))
        pieces.append(Piece(array.shape[1:], array.dtype.name, str(key)))
    container = dict if keyed else list if isinstance(values, list) else tuple
    return arrays, Layout(tuple(pieces), container)


def as_array(values: Any, what: str) -> np.ndarray:
    """Return a list, a tensor or a sparse matrix as an array."""
    if "torch" in library(values):
        values = values.detach().cpu()
        # numpy has no bfloat16.
        return (values.float() if values.element_size() == 2 else values).numpy()
    if is_sparse(values):
        return values.toarray()
    try:
        array = np.asarray(values)
    except (ValueError, RuntimeError, TypeError) as error:
        raise DataError(f"{what} must have rows of one length ({cause(error)}).") from error
    if array.ndim == 0 and array.dtype.kind not in "biufV":
        raise DataError(
            f"{what} must be a Series, one-row frame, dict, list, array or tensor, not "
            f"{type(values).__name__}."
        )
    # numpy would turn the numbers of a mixed list into text.
    return np.array(values, dtype=object) if array.dtype.kind in "US" else array


def _parts(values: Any) -> list[Any]:
    several = isinstance(values, tuple | list)
    return list(values.values() if isinstance(values, Mapping) else values if several else [values])


def _is_several(values: Any, signature: Signature) -> bool:
    """Whether these are a model's inputs, rather than the rows or the columns of one table."""
    if not isinstance(values, tuple | list | Mapping) or not 0 < len(values) <= 64:
        return False
    arrays = [part for part in _parts(values) if part is not None]
    if not arrays or not all(len(getattr(part, "shape", ())) for part in arrays):
        return False
    if isinstance(values, Mapping):
        return any(part.ndim > 1 or "torch" in library(part) for part in arrays)
    unlike = len({(part.shape, str(part.dtype)) for part in arrays if hasattr(part, "dtype")}) > 1
    fits = len(values) > 1 and signature.fewest <= len(values) <= signature.most
    told = signature.fewest > 1 or unlike or len(arrays) < len(values) or type(values) is tuple
    return (fits and told) or (
        unlike and isinstance(values, tuple) and any(part.ndim > 1 for part in arrays)
    )


def _take(values: Any, rows: Any) -> Any:
    parts = [None if p is None else getattr(p, "iloc", p)[rows] for p in _parts(values)]
    return dict(zip(values, parts, strict=True)) if isinstance(values, Mapping) else tuple(parts)


def _resolve_last_part(batch: Any, signature: Signature) -> tuple[Signature, str]:
    """Decide whether the last part of a batch is an optional input of the model, or its label."""
    if isinstance(batch, Mapping):
        for key in batch.keys() - (inputs := _inputs(batch, signature)).keys():
            if key in signature.names and signature.changes(inputs, {**inputs, key: batch[key]}):
                raise _ambiguous(key)
    if not isinstance(batch, tuple | list) or not signature.fewest < len(batch) <= signature.most:
        return signature, ""
    if isinstance(batch[0], tuple | list | Mapping):
        return signature, ""
    name = signature.names[len(batch) - 1] if len(batch) <= len(signature.names) else ""
    changes = name not in signature.with_defaults and signature.changes(batch[:-1], batch)
    if (called_so := name.rstrip("_") in _LABELS) and changes:
        raise _ambiguous(name)
    # A mask may happen to change nothing on these few rows. It is told from a label by having
    # several values in each row.
    mask = (
        changes is False
        and name not in signature.with_defaults
        and math.prod(np.shape(batch[-1])[1:]) > 1
    )
    if called_so or not (changes or mask):
        return signature, (
            "The last part of each item of the data set is left out as its label. If it is an "
            "input, pass a tuple of tensors instead."
        )
    called = f" as {name!r}" if name else ""
    return replace(signature, fewest=len(batch)), (
        f"The last part of each item of the data set is given to the model{called}. "
        "If it is a label, pass the inputs alone."
    )


def _ambiguous(name: str) -> DataError:
    return DataError(
        f"The part {name!r} of each item is named like a label, but it changes the model's output. "
        "Pass as data a tuple or dict of just the tensors that the model is to be given."
    )


def _labels(batch: Any, signature: Signature) -> np.ndarray | None:
    """Return the one part of a batch that is left out as its labels, as a matrix."""
    kept = _parts(_inputs(batch, signature))
    left = [
        part
        for part in _parts(batch)
        if "torch" in library(part) and all(part is not k for k in kept)
    ]
    return as_array(left[0], "data").reshape(len(left[0]), -1) if len(left) == 1 else None


def _takes_second(x: Any, signature: Signature) -> bool:
    """Whether the second part of one row, which is a single value, is an input of the model."""
    if signature.most < 2 or signature.fewest > 1 or isinstance(x, Mapping):
        return signature.most > 1
    if not all("torch" in library(part) for part in x):
        return np.ndim(x[1]) > 0
    # An odd number of rows, so that no label fits along another axis by chance.
    batch = [part.expand(_ROWS_TRIED, *part.shape) for part in x]
    return _resolve_last_part(batch, signature)[0].fewest > 1


def _inputs(batch: Any, signature: Signature) -> Any:
    """Return a batch without its labels.

    In a tuple, they follow the inputs. In a dict, they have a label's name and are not required.
    """
    if isinstance(batch, Mapping):
        needed = signature.names[: signature.fewest]
        return {key: part for key, part in batch.items() if key not in _LABELS or key in needed}
    if not isinstance(batch, tuple | list):
        return batch
    if isinstance(batch[0], tuple | list | Mapping) and len(batch) <= 2:
        return batch[0] if isinstance(batch[0], Mapping) else tuple(batch[0])
    count = min(max(signature.fewest, len(batch) - 1), signature.most)
    if signature.most == 1 and len(batch) > 2:
        count = len(batch) - 1
    return tuple(batch[:count]) if count > 1 else batch[0]


def _fetch_inputs(items: Callable[[Indices], Any], signature: Signature, rows: Indices) -> Any:
    return _inputs(items(rows), signature)


def _from_torch(data: Any, *, loader: bool) -> tuple[int, Callable[[Indices], Any]]:
    """Read a loader's rows in the order of its data set, so that shuffling changes nothing."""
    torch = sys.modules["torch"]
    source = data.dataset if loader else data
    batching = loader and data.batch_sampler is not None
    collate = data.collate_fn if batching else torch.utils.data.default_collate
    if isinstance(source, torch.utils.data.IterableDataset):
        with torch.random.fork_rng(devices=[]):
            source = list(islice(source, limits.ROWS))
    chosen = getattr(data.sampler, "indices", None) if loader else None
    positions = np.arange(len(source)) if chosen is None else np.sort(np.asarray(chosen))

    def fetch(rows: Indices) -> Any:
        try:
            with torch.random.fork_rng(devices=[]):
                return collate([source[i] for i in positions[rows].tolist()])
        except (TypeError, RuntimeError) as error:
            raise DataError(
                f"The items of the data set cannot be stacked into rows ({cause(error)})."
            ) from error

    return len(positions), fetch
