"""Bring the many forms of a row or table into the model's columns."""

import difflib
import math
import sys
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from sparx_widgets import limits
from sparx_widgets.arrays import Indices
from sparx_widgets.data.tensors import Bundle, as_array, pieces_of
from sparx_widgets.errors import DataError, cause, listing
from sparx_widgets.libraries import is_sparse, library
from sparx_widgets.neurons.layout import Layout

Columns = Mapping[Hashable, pd.Series]
"""A table by column, which is much faster to take apart than a frame."""


@dataclass(frozen=True)
class Container:
    """What held the user's rows."""

    kind: Literal["pandas", "polars", "arrow", "array", "tensor", "sparse"]
    types: Any = None
    """The schema of a polars or Arrow table, the type of a tensor, or the class of a matrix."""

    def holding(self, frame: pd.DataFrame, shape: tuple[int, ...]) -> Any:
        """Return a copy of a frame in this container. An array's rows get this ``shape``."""
        if self.kind == "pandas":
            return frame.copy()
        if self.kind == "polars":
            polars = sys.modules["polars"]
            return polars.DataFrame([_to_polars(c, self.types.get(n)) for n, c in frame.items()])
        if self.kind == "arrow":
            return sys.modules["pyarrow"].Table.from_pandas(frame, preserve_index=False)
        rows = frame.to_numpy(copy=True)
        if self.kind == "sparse":
            return self.types(rows)
        rows = rows.reshape(-1, *shape)
        return rows if self.kind == "array" else sys.modules["torch"].tensor(rows, dtype=self.types)


PANDAS = Container("pandas")
ARRAY = Container("array")


def container_of(rows: Any) -> Container:
    """Return the container of some rows. Lists and dicts count as arrays."""
    if is_sparse(rows):
        return Container("sparse", type(rows.reshape(rows.shape[0], -1).tocsr()))
    if "torch" in library(rows):
        return Container("tensor", rows.dtype)
    if "polars" in library(rows) and hasattr(rows, "schema"):
        return Container("polars", rows.schema)
    return Container("arrow") if is_arrow_table(rows) else ARRAY


def is_arrow_table(rows: Any) -> bool:
    """Whether these rows are a table or a batch of pyarrow."""
    return "pyarrow" in library(rows) and hasattr(rows, "column_names")


def _to_polars(column: pd.Series, dtype: Any) -> Any:
    """Return a column in the type that it had, unless that would change a value."""
    polars, name = sys.modules["polars"], str(column.name)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        # pandas holds dates in seconds, which polars does not take.
        array = column.to_numpy("datetime64[ms]" if column.dtype == "datetime64[s]" else None)
        series = polars.Series(name, array.copy(), nan_to_null=True)
    else:
        values = column.astype(object).where(column.notna(), None).tolist()
        series = polars.Series(name, values, strict=False)
    if dtype is None or (dtype.is_integer() and series.dtype.is_float() and (series % 1).sum()):
        return series
    typed = series.cast(dtype, strict=False)
    return typed if typed.null_count() == series.null_count() else series


@dataclass(frozen=True)
class Table:
    """Rows as the user gave them."""

    frame: pd.DataFrame
    named: bool
    shape: tuple[int, ...]
    """The shape of one row, such as ``(28, 28)``."""
    container: Container = PANDAS
    layout: Layout | None = None
    """The layout of a row, if the table came as several arrays."""
    own: Any = None
    """The same rows as a sparse matrix or a polars frame, which tell more kinds of gap apart."""


def as_rows(data: Any, what: str = "data") -> Any:
    """Return the table in a form that has a ``shape`` and can be indexed by rows."""
    data = in_memory(data)
    if isinstance(data, Mapping) or (
        isinstance(data, list | tuple) and data and isinstance(data[0], Mapping | pd.Series)
    ):
        try:
            data = pd.DataFrame(data)
        except ValueError as error:
            raise DataError(f"{what} must have columns of one length ({cause(error)}).") from error
    elif isinstance(data, pd.Series):
        data = data.to_frame() if data.name is not None else data.to_numpy()
    elif is_sparse(data):
        data = data.tocsr()
    elif isinstance(data, list | tuple):
        data = as_array(data, what)
    if type(data).__name__ in ("LazyFrame", "Pool") or not len(getattr(data, "shape", ())):
        raise DataError(
            f"{what} must be a table in memory (a data frame, array, tensor or list of rows), not "
            f"{type(data).__name__}. Pass the rows that it was made from."
        )
    if data.shape[0] == 0:
        raise DataError(
            f"{what} has no rows. Pass some, such as the training rows, or leave it out."
        )
    if not hasattr(data, "columns"):
        # A frame may have any number of columns that the model does not use.
        limits.check_inputs(math.prod(data.shape[1:]))
    return data


def pick_rows(shape: tuple[int, ...], rng: np.random.Generator) -> Indices:
    """Choose the rows of a table that are used: all of them, or a random subsample."""
    count, width = shape[0], min(math.prod(shape[1:]), limits.INPUTS)
    most = min(limits.ROWS, limits.CELLS // max(width, 1))
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def one_row(rows: Any, position: int) -> Any:
    """Return a table of one of the rows that `as_rows` returned."""
    return getattr(rows, "iloc", rows)[position : position + 1]


def read_table(data: Any, rows: Indices) -> Table:
    """Copy these rows of a table that `as_rows` returned. The others are never touched."""
    if isinstance(data, pd.DataFrame):
        return _from_frame(data.take(rows).copy())
    if isinstance(data, Bundle):
        return _from_arrays(data[rows], len(rows))
    container = container_of(data)
    if container.kind == "polars":
        own = data[rows]
        frame = pd.DataFrame({column.name: column.to_numpy() for column in own.get_columns()})
        return replace(_from_frame(frame), container=container, own=own)
    if container.kind == "arrow":
        return replace(_from_frame(data.take(rows).to_pandas()), container=container)
    by_column = type(data) is np.ndarray and data.flags.f_contiguous
    array = as_array(data.T.take(rows, axis=-1).T if by_column else data[rows], "data")
    if array.dtype.names:
        return _from_frame(pd.DataFrame(array))
    frame = inferred(
        pd.DataFrame(np.asfortranarray(array.reshape(len(rows), -1)), dtype=array.dtype)
    )
    matrix = data[rows] if is_sparse(data) else None
    return Table(frame, False, array.shape[1:] or (1,), container, own=matrix)


def read_row(x: Any, width: int | None, what: str = "x") -> Table:
    """Read one row. ``width`` is its number of values, where the model or the data tell it."""
    x = in_memory(x)
    if isinstance(x, Bundle):
        _expect_one(x.shape[0])
        return read_table(x, np.arange(1))
    if isinstance(x, pd.Series):
        kind = float if x.dtype == float else object
        return _from_frame(pd.DataFrame(np.fromiter(x.tolist(), kind)[None], None, x.index, kind))
    if isinstance(x, Mapping) or hasattr(x, "_asdict"):
        cells = x if isinstance(x, Mapping) else x._asdict()
        return _from_frame(pd.DataFrame([{k: _cell(k, v) for k, v in cells.items()}], dtype=object))
    if isinstance(x, list | tuple) and len(x) == 1 and isinstance(x[0], Mapping):
        return read_row(x[0], width)
    if hasattr(x, "columns"):
        x = as_rows(x, what)
        _expect_one(x.shape[0])
        return read_table(x, np.arange(1))
    array = as_array(x, what)
    if array.dtype.names:
        _expect_one(array.size)
        return _from_frame(pd.DataFrame(array.reshape(1)))
    if array.ndim > 1 and array.size != width and math.prod(array.shape[1:]) == width:
        _expect_one(len(array))
    shape = array.shape[1:] if array.ndim > 1 and len(array) == 1 else array.shape
    frame = inferred(pd.DataFrame(array.reshape(1, -1), dtype=array.dtype))
    matrix = x.reshape(1, -1).tocsr(copy=True) if is_sparse(x) else None
    return Table(frame, False, shape or (1,), container_of(x), own=matrix)


def align(
    table: Table, columns: Sequence[Hashable], what: str, *, named: bool, optional: Collection[Any]
) -> Columns:
    """Return the model's ``columns`` in order: by name where both sides have names."""
    frame, given = table.frame, dict(table.frame.items())
    if not (named and table.named):
        by_label = {str(label): column for label, column in given.items()}
        if table.container == PANDAS and by_label.keys() == set(map(str, columns)):
            # Both sides number their columns, but perhaps in another order.
            return {column: by_label[str(column)] for column in columns}
        if frame.shape[1] != len(columns):
            wanted = f": {listing(columns)}" if named else ""
            raise DataError(
                f"{what} has {frame.shape[1]} values per row, but the model takes "
                f"{len(columns)}{wanted}. Leave out labels and ids, and keep the training order."
            )
        return dict(zip(columns, given.values(), strict=True))
    expected = set(columns)
    spare = [name for name in given if name not in expected]
    found = {}
    for column in columns:
        near = (
            [column] if column in given else [n for n in spare if name_key(n) == name_key(column)]
        )
        if len(near) == 1:
            found[column] = given[near[0]]
        elif column in optional:
            found[column] = pd.Series(np.nan, index=frame.index)
        else:
            close = near or difflib.get_close_matches(str(column), list(map(str, spare)), 1)
            advice = f"Did you mean {listing(close)}?" if close else f"It has {listing(frame)}."
            raise DataError(f"{what} lacks the column {column!r}. {advice}")
    return found


def inferred(frame: pd.DataFrame) -> pd.DataFrame:
    """Give columns of objects their natural types, but leave text alone.

    pandas would turn its None into NaN, which a pipeline can treat differently.
    """
    if all(dtype.kind != "O" for dtype in frame.dtypes):
        return frame
    typed = frame.infer_objects()
    for position, dtype in enumerate(typed.dtypes):
        if dtype.kind == "O":
            typed.isetitem(position, frame.iloc[:, position])
    return typed


def _from_arrays(values: Any, count: int) -> Table:
    if not isinstance(values, tuple | list | Mapping):
        return read_table(values, np.arange(count))
    arrays, layout = pieces_of(values, count, "data")
    frame = pd.concat(map(pd.DataFrame, arrays), axis=1, ignore_index=True)
    given = values.values() if isinstance(values, Mapping) else values
    tensors = (each for each in map(container_of, given) if each.kind == "tensor")
    return Table(frame, False, (layout.width,), next(tensors, ARRAY), layout)


def in_memory(values: Any) -> Any:
    """Return a Dask table or column, or a column of pyarrow, as pandas has it."""
    if "dask" in library(values):
        return values.compute()
    column = "pyarrow" in library(values) and not is_arrow_table(values)
    return values.to_pandas() if column else values


def name_key(name: Hashable) -> str:
    """Return what is left of a column's name without its letter case and its spaces."""
    return "".join(str(name).casefold().replace("_", " ").split())


def _from_frame(frame: pd.DataFrame) -> Table:
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()].unique()
        raise DataError(f"The column {listing(twice)} occurs twice. Give each its own name.")
    named = list(frame.columns) != list(range(frame.shape[1]))
    frame = frame.reset_index(drop=True).set_axis(frame.columns.to_flat_index(), axis=1)
    return Table(inferred(frame), named, (frame.shape[1],))


def _cell(name: Hashable, value: Any) -> Any:
    if np.ndim(value) == 0:
        return value
    if len(value) != 1:
        raise DataError(f"x must be one row, but its column {name!r} has {len(value)} values.")
    return next(iter(value))


def _expect_one(count: int) -> None:
    if count != 1:
        raise DataError(
            f"x must be one row, but it has {count:,}. Pick one, such as X.iloc[0], or pass the "
            "table as data=X for a global explanation."
        )
