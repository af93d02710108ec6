"""The kinds of object that hold a user's rows, so that the model is given the same kind."""

import sys
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from sparx_widgets.libraries import is_sparse, library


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


PANDAS, ARRAY = Container("pandas"), Container("array")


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
