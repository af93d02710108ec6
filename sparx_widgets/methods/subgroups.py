"""Search rows for the subgroups in which some quantity is lowest and highest.

A subgroup is up to three conditions, in the vocabulary of the rules. This is a beam search: the
subgroups whose mean differs most surely from zero each get one more condition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.methods.rules.bins import Bins, bins_of
from sparx_widgets.methods.rules.sample import BinCondition, BinConditions

_CONDITIONS = 3
_BEAM = 4
"""How many subgroups of each sign get one more condition."""
_COLUMNS = 16
"""After the first condition, only so many of the most telling columns are tried."""
_WORTHWHILE = 1.1
"""One more condition must make the mean this many times as large."""


@dataclass(frozen=True, eq=False)
class Subgroup:
    """The rows that meet some conditions."""

    conditions: tuple[Condition, ...]
    rows: Mask
    mean: float
    """The mean of the quantity that was searched."""


class _Candidate(NamedTuple):
    parts: BinConditions
    mean: float
    sureness: float
    """The mean times the root of the number of rows."""


class Subgroups:
    """Some rows, cut into bins once, so that any quantity can be searched on them."""

    def __init__(self, snapshot: Snapshot, codes: Array, fewest: int) -> None:
        """A subgroup has at least ``fewest`` of these rows, and always enough to be named."""
        self._snapshot, self._fewest = snapshot, max(fewest, 2 * FEWEST)
        self._columns = [
            bins_of(snapshot, position, codes[:, position], 2 * FEWEST)
            for position, feature in enumerate(snapshot.schema.variables)
            if feature.used and not feature.identifier
        ]

    def extremes(self, values: Array) -> list[Subgroup]:
        """Return the subgroups with the lowest mean below zero and the highest above, if any."""
        found = (self._highest(sign * values) for sign in (-1, 1))
        return [self._subgroup(parts, values) for parts in found if parts]

    def _highest(self, values: Array) -> BinConditions:
        best, beam = _Candidate((), 0.0, 0.0), [tuple[BinCondition, ...]()]
        columns: Sequence[int] = range(len(self._columns))
        for _ in range(_CONDITIONS):
            found = [each for parts in beam for each in self._narrowed(parts, columns, values)]
            highest = max(found, key=lambda each: each.mean, default=best)
            if highest.mean > _WORTHWHILE * best.mean:
                best = highest
            found.sort(key=lambda each: -each.sureness)
            columns = list(dict.fromkeys(p.column for each in found for p in each.parts))[:_COLUMNS]
            surest: dict[frozenset[int], BinConditions] = {}
            for each in found:
                surest.setdefault(frozenset(part.column for part in each.parts), each.parts)
            beam = list(surest.values())[:_BEAM]
        return best.parts

    def _narrowed(
        self, parts: BinConditions, columns: Sequence[int], values: Array
    ) -> Iterator[_Candidate]:
        """Yield for each other column the condition with the highest mean, and the surest one."""
        rows = np.flatnonzero(self._met(parts, len(values)))
        own, used = values[rows], {part.column for part in parts}
        for column in (each for each in columns if each not in used):
            bins = self._columns[column]
            places = bins.of_rows[rows]
            counts, sums = (np.bincount(places, w, bins.count) for w in (None, own))
            choices, prices = bins.choices(sums / np.maximum(counts, 1))
            sizes, totals = choices @ counts, choices @ sums
            allowed = np.flatnonzero((sizes >= self._fewest) & (sizes < len(rows)))
            means = totals[allowed] / sizes[allowed]
            sureness = means * np.sqrt(sizes[allowed] / prices[allowed])
            for index in {means.argmax(), sureness.argmax()} if len(allowed) else ():
                part = BinCondition(column, choices[allowed[index]])
                yield _Candidate((*parts, part), means[index], sureness[index])

    def _met(self, parts: BinConditions, count: int) -> Mask:
        met = np.ones(count, bool)
        for part in parts:
            met &= part.bins[self._columns[part.column].of_rows]
        return met

    def _subgroup(self, parts: BinConditions, values: Array) -> Subgroup:
        ordered = sorted(parts, key=lambda part: part.column)
        bins: list[Bins] = [self._columns[part.column] for part in ordered]
        conditions = (
            b.condition(p.bins, self._snapshot) for b, p in zip(bins, ordered, strict=True)
        )
        rows = self._met(parts, len(values))
        return Subgroup(tuple(conditions), rows, float(values[rows].mean()))
