"""Turn a case that is like the rows of the data into codes, without making a table of it."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.data.codebook import Codebook, keys
from sparx_widgets.data.schema import MISSING

_NUMBERS = (int, float, np.integer, np.floating)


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
                patterns = zip(*(keys(codebook.values[c]) for c in feature.columns), strict=True)
                self._levels[position] = {
                    values: level
                    for level, values in enumerate(patterns)
                    if feature.frequencies[level] and feature.levels[level] != MISSING
                }

    def codes(self, x: Any) -> Array | None:
        """Return the codes of a row, or None if it is not a usual one."""
        if (cells := self._cells(x)) is None:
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
