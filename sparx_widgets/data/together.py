"""Columns that the user has joined into one feature, with ``together=``.

If the others follow from one number, the feature is that number, and they are its *followers*.
Otherwise it is a category, like columns that were one-hot encoded, with a level for each
combination of their values.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.data.curves import Curve, curve_of
from sparx_widgets.errors import DataError, OptionError, guess, listing, quoted

_ROUNDING = 1e-6
"""A follower may miss its value by this share, as a number in single precision does."""


def resolved(
    together: Mapping[str, Sequence[Any]], names: Mapping[Hashable, str]
) -> dict[str, tuple[Hashable, ...]]:
    """Return the columns of each group, which may be given by their labels or by their names."""
    known = {name: column for column, name in names.items()} | {column: column for column in names}
    groups, owners = {}, dict[Hashable, str]()
    for name, given in together.items():
        if unknown := [each for each in given if each not in known]:
            raise OptionError(
                f"together names the column {quoted(unknown[0])}, which the model does not take. "
                f"{guess(unknown[0], names.values())}It takes {listing(names.values())}."
            )
        groups[name] = tuple(dict.fromkeys(known[each] for each in given))
        if len(groups[name]) < 2:
            raise OptionError(f"together must give {name!r} at least two different columns.")
        for column in groups[name]:
            if owners.setdefault(column, name) != name:
                raise OptionError(
                    f"The column {names[column]!r} is in two groups of together, "
                    f"{owners[column]!r} and {name!r}. Leave it in one, or join the two."
                )
    counts = Counter([*groups, *(name for column, name in names.items() if column not in owners)])
    if taken := [name for name in groups if counts[name] > 1]:
        raise OptionError(f"Another column is called {taken[0]!r}. Give that group another name.")
    return groups


@dataclass(frozen=True, eq=False)
class Follower:
    """A column whose value follows from a number."""

    curve: Curve
    levels: pd.Series | None
    """Its distinct values, whose positions the curve gives. None if it gives the numbers."""
    when_missing: float | None
    """What stands for the curve's value where the number is missing, if a row has shown that."""

    @classmethod
    def of(cls, number: Array, column: pd.Series) -> "Follower | None":
        """Return how a column follows from a number in the data, or None if it does not."""
        gaps, levels = np.isnan(number), None
        if column.dtype.kind in "iuf" and column[~gaps].notna().all() and column.nunique() > 2:
            codes = column.to_numpy(float, na_value=np.nan)
        else:
            places = pd.factorize(column, use_na_sentinel=False)[0]
            codes, levels = places.astype(float), column[~column.duplicated()]
        missing = np.unique(codes[gaps])
        if len(missing) > 1:
            return None
        curve = curve_of(number, codes, ordered=True, numeric=levels is None)
        if len(np.unique(codes[~gaps])) == 1:
            # Such a column only tells whether the number is missing.
            curve = Curve.through(number, codes, smooth=False)
        if curve is None:
            return None
        return cls(curve, levels, float(missing[0]) if len(missing) else None)

    def _codes(self, number: Array) -> Array:
        missing = np.nan if self.when_missing is None else self.when_missing
        return np.where(np.isnan(number), missing, self.curve(np.nan_to_num(number)))

    def __call__(self, number: Array) -> Any:
        """Return the column's values for these numbers."""
        codes = self._codes(number)
        if self.levels is None:
            return codes
        places = np.nan_to_num(codes, nan=-1).astype(int)
        taken = self.levels.array.take(places, allow_fill=bool((places < 0).any()))
        return pd.Series(taken, dtype=None if (places < 0).any() else self.levels.dtype)

    def _own_codes(self, column: pd.Series) -> Array:
        """Return the codes of the column's values, with −1 for a new level."""
        if self.levels is None:
            return np.asarray(pd.to_numeric(column, errors="coerce"), float)
        known = pd.Index(self.levels.astype(object).where(self.levels.notna(), None))
        return known.get_indexer(column.astype(object).where(column.notna(), None)).astype(float)

    def check(self, number: Array, column: pd.Series, names: tuple[str, str], what: str) -> None:
        """Raise an error unless the column follows. ``names`` are its own and the number's."""
        expected, own = self._codes(number), self._own_codes(column)
        if not np.isclose(expected, own, rtol=_ROUNDING, atol=0, equal_nan=True).all():
            raise DataError(
                f"In data, {names[0]!r} follows from {names[1]!r}, but {what} has another value "
                f"of it for the same {names[1]!r}. Correct that, or take it out of together."
            )

    def with_rows(self, number: Array, column: pd.Series) -> "Follower":
        """Return the follower that also knows the values of these rows, where they are new."""
        levels = self.levels
        if levels is not None:
            new = column[self._own_codes(column) < 0].drop_duplicates()
            levels = pd.concat([levels, new]) if len(new) else levels
        codes = Follower(self.curve, levels, None)._own_codes(column)
        inputs, outputs = np.r_[self.curve.inputs, number], np.r_[self.curve.outputs, codes]
        missing = [self.when_missing, *codes[np.isnan(number)].tolist()]
        return Follower(
            Curve.through(inputs, outputs, smooth=self.curve.smooth),
            levels,
            next((each for each in missing if each is not None), None),
        )
