"""Translate between rows of the user's table and codes."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, listing
from sparx_widgets.models.outputs import plain
from sparx_widgets.models.schema import Feature


@dataclass(frozen=True, eq=False)
class Codebook:
    """The features that have columns, with the real values behind their levels."""

    features: tuple[Feature, ...]
    values: Mapping[Hashable, pd.Series]
    """By column: its value at each level of its feature, or no values for a number."""
    placeholders: Mapping[Hashable, Any]
    """By column: what its imputer takes for missing, such as −1."""

    def codes(self, frame: pd.DataFrame, what: str) -> Array:
        """Return the codes of rows whose categories are all among the levels."""
        codes = np.empty((len(frame), len(self.features)))
        for position, feature in enumerate(self.features):
            first = feature.columns[0]
            if not feature.used:
                codes[:, position] = 0
            elif feature.kind == "number":
                marker = self.placeholders.get(first)
                codes[:, position] = as_numbers(frame[first], feature.name, what, marker)
            elif len(feature.columns) == 1:
                codes[:, position] = _positions(frame[first], self.values[first], feature, what)
            else:
                codes[:, position] = self._pattern(frame, feature, what)
        return codes

    def frame(self, codes: Array) -> pd.DataFrame:
        """Return the rows that these codes stand for, with the user's columns and types."""
        columns = {}
        for feature, code in zip(self.features, codes.T, strict=True):
            for column in feature.columns:
                known = self.values[column]
                if len(known):
                    columns[column] = known.take(code.astype(int)).reset_index(drop=True)
                else:
                    if _is_number(marker := self.placeholders.get(column)):
                        code = np.where(np.isnan(code), np.asarray(marker), code)
                    whole = known.dtype.kind in "iu" and np.array_equal(code, np.round(code))
                    exact = whole or known.dtype.kind == "f"
                    columns[column] = pd.Series(code, dtype=known.dtype if exact else float)
        return pd.DataFrame({column: columns[column] for column in self.values})

    def _pattern(self, frame: pd.DataFrame, feature: Feature, what: str) -> Array:
        rows = np.column_stack([as_numbers(frame[c], str(c), what) for c in feature.columns])
        patterns = np.column_stack([self.values[c].to_numpy(float) for c in feature.columns])
        nearest = ((patterns**2).sum(1) - 2 * np.nan_to_num(rows) @ patterns.T).argmin(1)
        if not np.allclose(rows, patterns[nearest], atol=1e-6):
            raise DataError(
                f"The columns {listing(feature.columns)} are one-hot encoded in data, but {what} "
                "does not have exactly one of them on. Set one and clear the others."
            )
        return nearest.astype(float)


def is_numeric(column: pd.Series) -> bool:
    """Whether every value that is not missing is a number."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return column.dtype.kind in "iuf" or all(map(_is_number, column.dropna()))


def as_numbers(column: pd.Series, name: str, what: str, placeholder: Any = None) -> Array:
    """Return a column as floats. Text is never parsed, since "1,5" has two readings."""
    if column.dtype.kind not in "biuf":
        for value in column.dropna():
            if not (_is_number(value) or isinstance(value, bool | np.bool_)):
                raise DataError(
                    f"The column {name!r} of {what} holds {plain(value)!r}, but the model needs "
                    "a number there. Convert the column to numbers, or pass the pipeline that "
                    "encodes it."
                )
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        raise DataError(f"The column {name!r} of {what} holds infinity. Use a finite number.")
    return np.where(values == placeholder, np.nan, values) if _is_number(placeholder) else values


def keys(values: Sequence[Any] | pd.Series) -> list[Any]:
    """Return values for look-up: every kind of missing value becomes None."""
    series = pd.Series(values, dtype=object)
    return [None if gone else plain(v) for v, gone in zip(series, series.isna(), strict=True)]


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Number) and not isinstance(value, bool | complex)


def _positions(column: pd.Series, levels: pd.Series, feature: Feature, what: str) -> Array:
    known = {key: position for position, key in enumerate(keys(levels))}
    rows, distinct = pd.factorize(column, use_na_sentinel=False)
    if unseen := [key for key in keys(list(distinct)) if key not in known]:
        raise DataError(
            f"The column {feature.name!r} of {what} holds {unseen[0]!r}, which is none of "
            f"{listing(feature.levels)}."
        )
    return np.array([known[key] for key in keys(list(distinct))], dtype=float)[rows]
