"""Search rows for the subgroups in which some quantity is lowest and highest.

A subgroup is up to three conditions, in the vocabulary of the rules. This is a beam search: the
subgroups whose mean differs most surely from zero each get one more condition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import binom

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.methods.rules.bins import Bins, bins_of
from sparx_widgets.methods.rules.sample import BinCondition, BinConditions

_CONDITIONS = 3
_BEAM = 4
"""How many subgroups of each sign get one more condition. Noisy evidence gets twice as many."""
_COLUMNS = 16
"""After the first condition, only so many of the most telling columns are tried."""
_WORTHWHILE = 1.1
"""One more condition must make the mean this many times as large."""
_PRICE = 1.0
"""Or it must add this much to the log-likelihood ratio, and the logarithm of its choices."""
_DOUBT = 10
"""The variance of so many usual rows is added to a sum's, so that a few rows cannot look sure."""


@dataclass(frozen=True, eq=False)
class Subgroup:
    """The rows that meet some conditions."""

    conditions: tuple[Condition, ...]
    rows: Mask
    mean: float
    """The mean of the quantity that was searched."""


class Evidence(NamedTuple):
    """What each row says for the claim that some quantity is too high there."""

    errors: Array
    variances: Array
    gains: Array
    """The logarithm of how much likelier the row is if the claim holds."""


class _Candidate(NamedTuple):
    parts: BinConditions
    merit: float
    """Its mean or, given evidence, its gains less the price of its conditions."""
    sureness: float
    """It grows with the sum in its standard errors, and orders the beam."""
    prices: tuple[float, ...] = ()


def _prices(bins: Bins, choices: Mask) -> Array:
    """Return what each condition must gain, which is more the more there are of its kind."""
    if bins.edges is None:
        return _PRICE + np.log(binom(len(bins.levels), choices.sum(1)))
    is_band = choices[:, 1:-2].any(1) & ~choices[:, 0] & ~choices[:, -2]
    return _PRICE + np.log(bins.count - 1) * (1 + is_band)


def _merit(candidate: _Candidate) -> float:
    return candidate.merit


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

    def likeliest(self, evidence: Evidence) -> tuple[tuple[Condition, ...], float]:
        """Return the subgroup with the most gains beyond the price of its conditions, and those."""
        best = _Candidate((), 0.0, 0.0)
        for found in self._beam(evidence.errors, evidence):
            leading = max(found, key=_merit)
            # Each condition is chosen again, now that the others are known.
            for old in leading.parts[:-1]:
                at = [part is old for part in leading.parts].index(True)
                parts, prices = ((*e[:at], *e[at + 1 :]) for e in (leading.parts, leading.prices))
                others = _Candidate(parts, 0.0, 0.0, prices)
                again = self._narrowed(others, [old.column], evidence.errors, evidence)
                leading = max([leading, *again], key=_merit)
            best = max(best, leading, key=_merit)
        return self._subgroup(best.parts, evidence.errors).conditions, best.merit

    def _highest(self, values: Array) -> BinConditions:
        best = _Candidate((), 0.0, 0.0)
        for found in self._beam(values, None):
            if (highest := max(found, key=_merit)).merit > _WORTHWHILE * best.merit:
                best = highest
        return best.parts

    def _beam(self, values: Array, evidence: Evidence | None) -> Iterator[list[_Candidate]]:
        """Yield the candidates with one condition, then with two, and then with three."""
        beam = [_Candidate((), 0.0, 0.0)]
        columns: Sequence[int] = range(len(self._columns))
        for _ in range(_CONDITIONS):
            found = [c for each in beam for c in self._narrowed(each, columns, values, evidence)]
            if not found:
                return
            found.sort(key=lambda each: -each.sureness)
            yield found
            columns = list(dict.fromkeys(p.column for each in found for p in each.parts))[:_COLUMNS]
            surest: dict[frozenset[int], _Candidate] = {}
            for each in found:
                surest.setdefault(frozenset(part.column for part in each.parts), each)
            beam = list(surest.values())[: 2 * _BEAM if evidence else _BEAM]

    def _narrowed(
        self, wider: _Candidate, columns: Sequence[int], values: Array, evidence: Evidence | None
    ) -> Iterator[_Candidate]:
        """Yield for each other column the condition with the most merit, and the surest one."""
        rows = np.flatnonzero(self._met(wider.parts, len(values)))
        weights = [None, *(each[rows] for each in evidence or [values])]
        doubt = _DOUBT * evidence.variances.mean() + 1e-300 if evidence else 0.0
        used = {part.column for part in wider.parts}
        for column in (each for each in columns if each not in used):
            bins = self._columns[column]
            places = bins.of_rows[rows]
            sums = np.array([np.bincount(places, each, bins.count) for each in weights], float)
            spread = 2 if evidence else 0
            choices, factors = bins.choices(sums[1] / np.maximum(sums[spread], 1e-300))
            totals = sums @ choices.T
            allowed = np.flatnonzero((totals[0] >= self._fewest) & (totals[0] < len(rows)))
            totals, factors = totals[:, allowed], factors[allowed]
            sureness = totals[1] / np.sqrt(totals[spread] + doubt)
            prices = _prices(bins, choices[allowed]) if evidence else np.zeros(len(allowed))
            if evidence:
                merits = totals[3] - prices - sum(wider.prices)
                sureness = sureness * abs(sureness) / 2 - prices - sum(wider.prices)
            else:
                merits, sureness = totals[1] / totals[0], sureness / np.sqrt(factors)
            for index in {merits.argmax(), sureness.argmax()} if len(allowed) else ():
                parts = *wider.parts, BinCondition(column, choices[allowed[index]])
                yield _Candidate(
                    parts, merits[index], sureness[index], (*wider.prices, prices[index])
                )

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
