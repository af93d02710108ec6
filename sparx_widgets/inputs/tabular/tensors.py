"""Rows that come as tensors: several of them, or from a torch ``Dataset`` or ``DataLoader``."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from sparx_widgets.arrays import Indices
from sparx_widgets.errors import DataError, cause
from sparx_widgets.network import limits
from sparx_widgets.network.kinds import is_sparse, library
from sparx_widgets.network.layout import Layout, Piece

Arity = tuple[int, int]
"""The fewest and the most inputs that a model takes."""
_LABELS = {"label", "labels", "y", "target", "targets"}


@dataclass(frozen=True, eq=False)
class Bundle:
    """Such rows as one table. Only those that are asked for are fetched."""

    fetch: Callable[[Indices], Any]
    shape: tuple[int, int]

    def __getitem__(self, rows: Any) -> Any:
        return self.fetch(np.arange(self.shape[0])[rows] if isinstance(rows, slice) else rows)


def as_bundle(data: Any, arity: Arity, what: str = "data") -> Any:
    """Return several arrays, a data set or a loader as a `Bundle`, and anything else as it is."""
    kinds = {kind.__name__ for kind in type(data).__mro__} if "torch" in library(data) else set()
    if kinds & {"Dataset", "DataLoader"}:
        count, fetch = _from_torch(data, arity, loader="DataLoader" in kinds)
    elif _is_several(data, arity):
        count = len(next(part for part in _parts(data) if part is not None))
        if any(part is not None and len(part) != count for part in _parts(data)):
            lengths = ", ".join(str(len(part)) for part in _parts(data) if part is not None)
            raise DataError(f"The arrays in {what} must have the same rows, but have {lengths}.")
        fetch = partial(_take, data)
    else:
        return data
    width = sum(math.prod(np.shape(part)) for part in _parts(fetch(np.arange(1)))) if count else 0
    return Bundle(fetch, (count, width))


def as_one_row(x: Any, layout: Layout | None, arity: Arity) -> Any:
    """Return a case that comes as several arrays, or with its label, as one row."""
    if not isinstance(x, tuple | list | Mapping) or all(map(np.isscalar, _parts(x))):
        return x
    if not any("torch" in library(part) for part in _parts(x)) and not (
        layout or _is_several(x, arity)
    ):
        return x
    if layout is None and isinstance(x, Mapping | list) and not _is_several(x, arity):
        return x
    if layout is None and len(x) == 2 > arity[1] and math.prod(np.shape(_parts(x)[1])) == 1:
        return x if math.prod(np.shape(_parts(x)[0])) == 1 else _inputs(x, arity)
    if layout is None:
        batched = all(part is None or np.shape(part)[:1] == (1,) for part in _parts(x))
        return as_bundle(x if batched else _take(x, None), arity, "x")
    x = _inputs(x, (len(layout.pieces),) * 2)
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


def _is_several(values: Any, arity: Arity) -> bool:
    """Whether these are a model's inputs, rather than the rows or the columns of one table."""
    if not isinstance(values, tuple | list | Mapping) or not 0 < len(values) <= 64:
        return False
    arrays = [part for part in _parts(values) if part is not None]
    if not arrays or not all(len(getattr(part, "shape", ())) for part in arrays):
        return False
    if isinstance(values, Mapping):
        return any(part.ndim > 1 or "torch" in library(part) for part in arrays)
    unlike = len({(part.shape, str(part.dtype)) for part in arrays if hasattr(part, "dtype")}) > 1
    fits = len(values) > 1 and arity[0] <= len(values) <= arity[1]
    return (fits and (arity[0] > 1 or unlike or len(arrays) < len(values))) or (
        unlike and isinstance(values, tuple) and any(part.ndim > 1 for part in arrays)
    )


def _take(values: Any, rows: Any) -> Any:
    parts = [None if p is None else getattr(p, "iloc", p)[rows] for p in _parts(values)]
    return dict(zip(values, parts, strict=True)) if isinstance(values, Mapping) else tuple(parts)


def _inputs(batch: Any, arity: Arity) -> Any:
    """Leave out the labels: what follows the inputs, or what is called so."""
    if isinstance(batch, Mapping):
        return {key: part for key, part in batch.items() if key not in _LABELS}
    if not isinstance(batch, tuple | list):
        return batch
    if isinstance(batch[0], tuple | list | Mapping) and len(batch) <= 2:
        return batch[0] if isinstance(batch[0], Mapping) else tuple(batch[0])
    count = min(max(arity[0], len(batch) - 1), arity[1])
    if arity[1] == 1 and len(batch) > 2:
        count = len(batch) - 1
    return tuple(batch[:count]) if count > 1 else batch[0]


def _from_torch(data: Any, arity: Arity, *, loader: bool) -> tuple[int, Callable[[Indices], Any]]:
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
                return _inputs(collate([source[i] for i in positions[rows].tolist()]), arity)
        except (TypeError, RuntimeError) as error:
            raise DataError(
                f"The items of the data set cannot be stacked into rows ({cause(error)})."
            ) from error

    return len(positions), fetch
