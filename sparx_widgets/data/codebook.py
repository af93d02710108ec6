"""Translate between rows of the user's table and codes."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, plain
from sparx_widgets.data.dates import from_days, to_days
from sparx_widgets.data.schema import MISSING, Feature
from sparx_widgets.data.tables import Columns
from sparx_widgets.data.together import Follower
from sparx_widgets.errors import DataError, listing

_NUMBERS = (int, float, np.integer, np.floating)


@dataclass(frozen=True, eq=False)
class Codebook:
    """The features that have columns, with the real values behind their levels."""

    features: tuple[Feature, ...]
    values: Mapping[Hashable, pd.Series]
    """For each column, its value at each level of its feature.

    A column of dates has one example instead, and a column of numbers is empty and gives the type.
    """
    placeholders: Mapping[Hashable, Any]
    """For each column, the value that its imputer treats as missing, such as −1."""
    followers: Mapping[Hashable, Follower] = field(default_factory=dict)
    """The columns of a number after its first, which follow from that."""
    combined: frozenset[str] = frozenset()
    """The names of the categories whose levels are combinations of several columns' values."""

    def codes(self, frame: Columns, what: str) -> Array:
        """Return the codes of rows whose categories are all among the levels."""
        codes = np.empty((len(frame[next(iter(self.values))]), len(self.features)), order="F")
        for position, feature in enumerate(self.features):
            first = feature.columns[0]
            if not feature.used:
                codes[:, position] = 0
            elif feature.kind == "number":
                codes[:, position] = number = self.number(frame, feature, what)
                for column in feature.columns[1:]:
                    names = str(column), str(first)
                    self.followers[column].check(number, frame[column], names, what)
            elif feature.name in self.combined:
                codes[:, position] = self._combination(frame, feature, what)
            elif len(feature.columns) == 1:
                codes[:, position] = _positions(frame[first], self.values[first], feature, what)
            else:
                codes[:, position] = self._pattern(frame, feature, what)
        return codes

    def number(self, frame: Columns, feature: Feature, what: str) -> Array:
        """Return the codes of a number or a date."""
        first = feature.columns[0]
        if feature.date:
            return to_days(frame[first], feature.name, what, self.values[first])
        return as_numbers(frame[first], feature.name, what, self.placeholders.get(first))

    def frame(self, codes: Array) -> pd.DataFrame:
        """Return the rows that these codes stand for, with the user's columns and types."""
        return pd.DataFrame(self._columns(codes, typed=True), copy=False)

    def numbers(self, codes: Array) -> Array:
        """Return those rows as a bare network takes them, without the cost of a frame."""
        return np.array(list(self._columns(codes, typed=False).values()), dtype=float).T

    def _columns(self, codes: Array, *, typed: bool) -> dict[Hashable, Any]:
        columns = {}
        for feature, own in zip(self.features, codes.T, strict=True):
            levels = own.astype(int) if feature.kind == "category" else None
            for column in feature.columns:
                known, dtype, code = self.values[column], self.values[column].dtype, own
                if follower := self.followers.get(column):
                    code = follower(own)
                    if follower.levels is not None:
                        columns[column] = code
                        continue
                elif feature.date:
                    columns[column] = from_days(code, known)
                    continue
                if levels is None:
                    if _is_number(marker := self.placeholders.get(column)):
                        code = np.where(np.isnan(code), np.asarray(marker), code)
                    dtype = dtype if typed and _holds(dtype, code) else np.dtype(float)
                # A Series is slow to make, but keeps any type as it is.
                if is_plain(dtype):
                    columns[column] = code.astype(dtype) if levels is None else known.values[levels]
                else:
                    values = code if levels is None else known.array.take(levels)
                    columns[column] = pd.Series(values, dtype=dtype)
        return {column: columns[column] for column in self.values}

    def _combination(self, frame: Columns, feature: Feature, what: str) -> Array:
        known = {each: level for level, each in enumerate(combinations(self.values, feature))}
        codes = [known.get(each, -1) for each in combinations(frame, feature)]
        if -1 in codes:
            raise DataError(f"{what} has a new combination of {listing(feature.columns)}.")
        return np.array(codes, float)

    def _pattern(self, frame: Columns, feature: Feature, what: str) -> Array:
        """Return the codes of a feature that is one-hot encoded over several columns."""
        codes = np.full(len(frame[feature.columns[0]]), len(feature.columns), dtype=float)
        valid = True
        for level, column in enumerate(feature.columns):
            values = as_numbers(frame[column], str(column), what)
            states = self.values[column].values
            on, off = (float(states[at]) for at in (level, level - 1))
            others = (values != off).nonzero()[0]
            if not len(others):
                continue
            lit = others[~(abs(values[others] - off) <= 1e-5 * abs(on - off))]
            valid &= bool((abs(values[lit] - on) <= 1e-5 * abs(on - off)).all())
            valid &= bool((codes[lit] == len(feature.columns)).all())
            codes[lit] = level
        if not valid or codes.max() >= len(feature.levels):
            raise DataError(
                f"The columns {listing(feature.columns)} are one-hot encoded in data, but {what} "
                "does not have exactly one of them on. Set one and clear the others."
            )
        return codes


def combinations(frame: Columns, feature: Feature) -> list[tuple[Any, ...]]:
    """Return each row's values in the columns of a feature, for look-up."""
    return list(zip(*(keys(frame[column]) for column in feature.columns), strict=True))


def is_numeric(column: pd.Series) -> bool:
    """Whether every value that is not missing is a number."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return column.dtype.kind in "iuf" or all(map(_is_number, column.dropna()))


def as_numbers(column: pd.Series, name: str, what: str, placeholder: Any = None) -> Array:
    """Return a column as floats. Text is never parsed, since "1,5" has two readings."""
    dtype = column.dtype
    if dtype.kind not in "biuf":
        present = column.dropna()
        if wrong := [v for v in present if not (_is_number(v) or isinstance(v, bool | np.bool_))]:
            # One cell such as "#DIV/0!" makes a whole column text, so that cell is the one to name.
            unreadable = pd.to_numeric(pd.Series(map(str, wrong)), errors="coerce").isna()
            raise DataError(
                f"The column {name!r} of {what} holds {plain(wrong[unreadable.argmax()])!r}, but "
                "the model needs a number there. Convert the column to numbers, or pass the "
                "pipeline that encodes it."
            )
    if is_plain(dtype):
        values = np.ascontiguousarray(column.values, float)
    else:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        raise DataError(f"The column {name!r} of {what} holds infinity. Use a finite number.")
    return np.where(values == placeholder, np.nan, values) if _is_number(placeholder) else values


def keys(values: Sequence[Any] | pd.Series) -> list[Any]:
    """Return values for look-up: every kind of missing value becomes None."""
    cells = np.fromiter(values, dtype=object, count=len(values))
    return [None if gone else plain(v) for v, gone in zip(cells, pd.isna(cells), strict=True)]


def is_plain(dtype: Any) -> bool:
    """Whether numpy alone can hold a column of this type: numbers or truth values."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _holds(dtype: Any, values: Array) -> bool:
    """Whether a column of this type can take these numbers."""
    if dtype.kind not in "iu":
        return dtype.kind == "f"
    bounds = np.iinfo(getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype)))
    return bool(
        np.all((values == np.round(values)) & (values >= bounds.min) & (values < bounds.max + 1))
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Number) and not isinstance(value, bool | complex)


def _positions(column: pd.Series, levels: pd.Series, feature: Feature, what: str) -> Array:
    known = {key: position for position, key in enumerate(keys(levels))}
    rows, distinct = pd.factorize(column, use_na_sentinel=False)
    if unseen := [key for key in keys(list(distinct)) if key not in known]:
        raise DataError(
            f"The column {feature.name!r} of {what} holds {unseen[0]!r}, which is none of "
            f"{listing(feature.levels[level] for level in feature.common_levels)}."
        )
    return np.array([known[key] for key in keys(list(distinct))], dtype=float)[rows]


class UsualRows:
    """A fast reader for rows that hold only numbers and levels that the data has.

    Any other row, such as one with a missing value, a date, a new level or a misspelt column, gives
    None and is left to the general reader.
    """

    def __init__(self, codebook: Codebook, *, named: bool, shape: tuple[int, ...]) -> None:
        self._codebook, self._named, self._shape = codebook, named, shape
        self._levels: dict[int, dict[tuple[Any, ...], int]] = {}
        for position, feature in enumerate(codebook.features):
            if feature.used and feature.kind == "category":
                self._levels[position] = {
                    values: level
                    for level, values in enumerate(combinations(codebook.values, feature))
                    if feature.frequencies[level] and feature.levels[level] != MISSING
                }

    def codes(self, x: Any) -> Array | None:
        """Return the codes of a row, or None if it is not a usual one."""
        if self._codebook.followers or (cells := self._cells(x)) is None:
            return None
        codes = np.zeros(len(self._codebook.features))
        for position, feature in enumerate(self._codebook.features):
            if not feature.used:
                continue
            values = tuple(cells.get(column) for column in feature.columns)
            if feature.date or feature.guessed or not all(map(np.isscalar, values)):
                return None
            if feature.kind == "category":
                codes[position] = self._levels[position].get(values, np.nan)
            else:
                gap = self._codebook.placeholders.get(feature.columns[0])
                usual = isinstance(values[0], _NUMBERS) and (pd.isna(gap) or values[0] != gap)
                codes[position] = values[0] if usual else np.nan
        return codes if np.isfinite(codes).all() else None

    def _cells(self, x: Any) -> Mapping[Hashable, Any] | None:
        columns = self._codebook.values
        if type(x) is np.ndarray and x.dtype.kind in "iuf":
            fits = x.shape in (self._shape, (1, *self._shape), (len(columns),)) and x.size == len(
                columns
            )
            return dict(zip(columns, x.ravel().tolist(), strict=True)) if fits else None
        if self._named and isinstance(x, pd.DataFrame) and len(x) == 1:
            x = pd.Series(x.to_numpy(object)[0], x.columns, object)
        if self._named and isinstance(x, pd.Series) and x.index.is_unique:
            return dict(zip(x.index.tolist(), x.tolist(), strict=True))
        return x if self._named and type(x) is dict else None
