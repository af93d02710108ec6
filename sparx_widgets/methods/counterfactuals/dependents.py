"""Find the columns that the data shows to be functions of others, such as a square or a total.

A suggestion never changes such a column on its own, and moves it with the columns that it depends
on. Three kinds of function are recognised: any function of one column, a weighted sum of several,
and a product of powers, such as a ratio.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.codebook import is_plain
from sparx_widgets.data.curves import EVIDENCE, TOLERANCE, Curve, curve_of, fits
from sparx_widgets.data.rounding import step_of
from sparx_widgets.data.snapshot import Dataset

MOST_COLUMNS = 256
"""Wider tables are not searched, since the work grows with the square of their width."""
_ROWS = 1000
_DIGITS = 6
"""A number that follows from others is rounded to so many significant digits."""
Formula = Callable[[Array], Array]


@dataclass(frozen=True)
class Dependent:
    """A column that follows from others."""

    position: int
    parents: tuple[int, ...]
    function: Formula
    """Gives its codes from rows of codes."""


def followed(dependents: Sequence[Dependent], own: Array, rows: Array) -> Array:
    """Return changed rows, with each dependent column brought in line where its parents moved."""
    rows = rows.copy()
    for each in dependents:
        before, after = own[list(each.parents)], rows[:, list(each.parents)]
        moved = ((after != before) & ~np.isnan(after)).any(1)
        rows[:, each.position] = own[each.position]
        with np.errstate(all="ignore"):
            rows[moved, each.position] = each.function(rows[moved])
    return rows


def dependents_of(data: Dataset) -> list[Dependent]:
    """Return the dependent columns of a table, each after any that it depends on."""
    if data.cache.dependents is None:
        searched = len(data.encoder.codebook.features) <= MOST_COLUMNS
        data.cache.dependents = _DependentSearch(data).dependents() if searched else []
    return data.cache.dependents


class _DependentSearch:
    """Tries each column as a function of those that are not known to be dependent."""

    def __init__(self, data: Dataset) -> None:
        self._features, values = data.encoder.codebook.features, data.encoder.codebook.values
        self._every = data.codes
        # A row that occurs twice would fit any function twice.
        self._codes = np.unique(data.codes[:: len(data.codes) // _ROWS + 1], axis=0)
        self._distinct = [len(np.unique(column)) for column in self._codes.T]
        self._levels = {
            at: values[feature.columns[0]].to_numpy(float)
            for at, feature in enumerate(self._features)
            if feature.levels and len(feature.columns) == 1
            if is_plain(values[feature.columns[0]].dtype)
        }
        """The number behind each level, for categories such as flags."""

    def dependents(self) -> list[Dependent]:
        """Of two columns that follow from each other, the one with more digits is the dependent."""
        usable = (at for at, each in enumerate(self._features) if each.used and not each.identifier)
        free, found = [at for at in usable if self._distinct[at] > 1], list[Dependent]()
        for position in sorted(free, key=lambda at: (-self._digits(at), -at)):
            others = [at for at in free if at != position]
            if dependent := next(self._functions(position, others), None):
                found.insert(0, dependent)
                free.remove(position)
        return found

    def _digits(self, position: int) -> int:
        column = self._codes[:, position]
        if self._features[position].levels:
            return 0
        written = (f"{abs(each):.9e}".partition("e")[0].rstrip("0") for each in column[::16])
        return round(np.mean([len(each) for each in written]))

    def _functions(self, position: int, others: list[int]) -> Iterator[Dependent]:
        for parent in others:
            if function := self._of_one(position, parent):
                yield Dependent(position, (parent,), self._rounded(position, function))
        numbers = [at for at in others if not self._features[at].levels or at in self._levels]
        if not self._features[position].levels and numbers:
            target, columns = self._codes[:, position], _numbers(self._levels, numbers, self._codes)
            for fit in (_as_sum, _as_powers, _as_product):
                with np.errstate(all="ignore"):
                    chosen, formula = fit(target, columns)
                    holds = len(chosen) and fits(target, formula(columns[:, chosen]))
                if holds:
                    parents = tuple(numbers[at] for at in chosen)
                    function = partial(_of_several, formula, self._levels, parents)
                    yield Dependent(position, parents, self._rounded(position, function))

    def _of_one(self, position: int, parent: int) -> Formula | None:
        """Return the function by which a column follows from one other, if there is one."""
        ordered, numeric = (not self._features[at].levels for at in (parent, position))
        some, every = (rows[:, [parent, position]].T for rows in (self._codes, self._every))
        if (found := curve_of(*some, ordered=ordered, numeric=numeric)) is None:
            return None
        return partial(_of_column, parent, Curve.through(*every, smooth=found.smooth))

    def _rounded(self, position: int, function: Formula) -> Formula:
        column = self._codes[:, position]
        step = step_of(column[np.isfinite(column)], date=False)
        largest = int(np.floor(np.log10(np.nanmax(abs(column)))))
        digits = round(-np.log10(step)) if step else _DIGITS - 1 - largest
        return partial(_round, function, digits)


def _round(function: Formula, digits: int, rows: Array) -> Array:
    return function(rows).round(digits) + 0.0


def _of_column(parent: int, curve: Curve, rows: Array) -> Array:
    return curve(rows[:, parent])


def _numbers(levels: dict[int, Array], positions: Sequence[int], rows: Array) -> Array:
    """Return some columns of codes as the numbers that they stand for."""
    return np.column_stack(
        [
            levels[at].take(rows[:, at].astype(int), mode="clip") if at in levels else rows[:, at]
            for at in positions
        ]
    )


def _of_several(
    formula: Formula, levels: dict[int, Array], parents: Sequence[int], rows: Array
) -> Array:
    return formula(_numbers(levels, parents, rows))


def _as_sum(target: Array, columns: Array) -> tuple[Indices, Formula]:
    """Return the columns of the weighted sum that is nearest to the target, and that sum."""
    chosen = np.flatnonzero(np.isfinite(columns).mean(0) > 0.8)
    weights = np.zeros(1)
    # The first fit shows which columns matter, and the second has those alone.
    for last in (False, True):
        known = np.isfinite(columns[:, chosen]).all(1) & np.isfinite(target)
        if known.sum() < len(chosen) + EVIDENCE:
            return chosen[:0], np.asarray
        inputs, outputs = columns[known][:, chosen], target[known]
        centred = inputs - inputs.mean(0)
        gram = centred.T @ centred
        gram += np.diag(1e-12 * gram.diagonal() + 1e-300)
        weights = np.linalg.solve(gram, centred.T @ outputs)
        if not last:
            chosen = chosen[abs(weights) * centred.std(0) > 0.1 * TOLERANCE * outputs.std()]
    return chosen, partial(_sum, weights, outputs.mean() - inputs.mean(0) @ weights)


def _sum(weights: Array, constant: float, columns: Array) -> Array:
    return columns @ weights + constant


def _as_powers(target: Array, columns: Array) -> tuple[Indices, Formula]:
    """Do the same for a product of powers, which is a sum of logarithms."""
    chosen, total = _as_sum(np.log(target), np.log(columns))
    return chosen, partial(_powers, total)


def _powers(total: Formula, columns: Array) -> Array:
    return np.exp(total(np.log(columns)))


def _as_product(target: Array, columns: Array) -> tuple[Indices, Formula]:
    """Do the same for the product of two columns, which may be negative or zero."""
    inputs, outputs = np.nan_to_num(columns), np.nan_to_num(target)
    inner, squares = (inputs * outputs[:, None]).T @ inputs, (inputs**2).T @ inputs**2
    pair = np.unravel_index(np.nan_to_num(inner**2 / squares).argmax(), inner.shape)
    return np.array(pair), partial(_product, inner[pair] / squares[pair])


def _product(factor: float, columns: Array) -> Array:
    return factor * columns.prod(1)
