"""The values that a suggestion may use: those that real cases have, and that the user allows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.edits import changed, code_of, positions_of
from sparx_widgets.data.privacy import suggested_range
from sparx_widgets.data.schema import MISSING, Case, Feature
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError, OptionError
from sparx_widgets.methods.counterfactuals.dependents import dependents_of, followed

_COARSE = 9
"""How many values of a number are tried at first."""
_FINE = 60
"""How many are tried on the way to one that works."""
_LEVELS = 50
"""How many of a category's commonest levels are tried."""
_EXPECTED = 8
"""Two values are incompatible if no row has both, where chance would give this many."""


@dataclass(frozen=True)
class Range:
    """What one feature may become: some ``choices``, or a number from ``low`` to ``high``."""

    choices: tuple[float, ...] | None = None
    low: float = -np.inf
    high: float = np.inf
    digits: int = 0
    """It is rounded as a person would type it, so that the value shown is the one checked."""

    def coarse(self, own: float, count: int = _COARSE) -> list[float]:
        """Return other values, spread over the range."""
        grid = self.choices
        if grid is None:
            unit = 10.0**-self.digits
            ends = np.ceil(self.low / unit - 1e-9) * unit, np.floor(self.high / unit + 1e-9) * unit
            grid = tuple(self._kept(np.linspace(*ends, count)))
        return [float(value) for value in grid if value != own]

    def between(self, own: float, far: float) -> Array:
        """Return the values on the way from the case's own to another, the nearest first."""
        if self.choices is not None or np.isnan(own):
            return np.empty(0)
        values = self._kept(np.linspace(own, far, _FINE))
        values = values[(values - own) * (far - values) > 0]
        return values if far > own else values[::-1]

    def holds(self, values: Array) -> Mask:
        """Return whether each of some values is in the range."""
        if self.choices is not None:
            return np.isin(values, self.choices)
        return (values >= self.low) & (values <= self.high)

    def _kept(self, values: Array) -> Array:
        values = np.unique(np.round(values, self.digits))
        return values[(values >= self.low) & (values <= self.high)]


class Moves:
    """What each feature of a case may become, and which features only follow others."""

    def __init__(
        self, snapshot: Snapshot, case: Case, locked: Iterable[Any], allowed: Mapping[str, Any]
    ) -> None:
        schema, data, self._own = snapshot.schema, snapshot.data, case.codes
        names = [locked] if isinstance(locked, str) else locked
        fixed = {position for name in names for position in positions_of(schema, name)}
        given = {i: values for name, values in allowed.items() for i in positions_of(schema, name)}
        self._dependents = dependents_of(data) if data and schema.medium == "columns" else []
        self.ranges: dict[int, Range] = {}
        """The range of each feature that may change on its own, by its position."""
        for position, feature in enumerate(schema.variables):
            if feature.used and not feature.identifier and position not in fixed:
                usual = usual_range(snapshot, position, case.filled[position])
                narrowed = position in given and _narrowed(
                    snapshot, position, usual, given[position]
                )
                self.ranges[position] = narrowed or usual
        self._limits = {
            each.position: self.ranges.pop(each.position, Range(choices=()))
            for each in self._dependents
        }

    def completed(self, rows: Array) -> tuple[Array, Mask]:
        """Return changed rows with their dependent columns, and whether those may be so."""
        rows, permitted = followed(self._dependents, self._own, rows), np.ones(len(rows), bool)
        for position, limits in self._limits.items():
            values, own = rows[:, position], self._own[position]
            permitted &= np.isclose(values, own, 0, 0, equal_nan=True) | limits.holds(values)
        return rows, permitted


def usual_range(snapshot: Snapshot, position: int, own: float) -> Range:
    """Return the values of a feature that are usual, and that reveal no single row."""
    feature = snapshot.schema.variables[position]
    if feature.kind == "category":
        real = (i for i in feature.common_levels if feature.frequencies[i])
        common = sorted(real, key=lambda level: -feature.frequencies[level])[:_LEVELS]
        return Range(tuple(float(i) for i in common if feature.levels[i] != MISSING))
    digits = 1 - int(np.floor(np.log10(feature.spread or 1.0)))
    own = np.nan_to_num(own, nan=feature.mean)
    if snapshot.data is not None and snapshot.schema.source == "data":
        seen = snapshot.data.codes[:, position]
        seen = seen[~np.isnan(seen)] if not np.isnan(seen).all() else np.array([own])
        low, high = (own, own) if feature.guessed else suggested_range(feature, seen)
        whole = bool(np.all(seen % 1 == 0))
    else:
        # Without data, a number keeps its sign, and stays whole if it is.
        low = min(own, max(feature.shown[0], feature.mean - 3 * feature.spread))
        high = max(own, min(feature.shown[1], feature.mean + 3 * feature.spread))
        positive = own >= 0 and feature.mean > 0.3 * feature.spread
        low, whole = max(low, 0) if positive else low, own % 1 == 0 and feature.spread > 1
    digits = 0 if feature.date else min(digits, 0) if whole else digits
    return Range(None, float(low), float(high), digits)


def _narrowed(snapshot: Snapshot, position: int, usual: Range, given: Any) -> Range:
    feature = snapshot.schema.variables[position]
    try:
        if feature.kind == "number" and isinstance(given, tuple) and len(given) == 2:
            low, high = (code_of(snapshot, position, end) for end in given)
            if low > high:
                raise DataError(f"the range {given!r} ends before it starts.")
            low, high = float(np.fmax(low, usual.low)), float(np.fmin(high, usual.high))
            # A narrow range needs finer steps, but whole numbers stay whole.
            fine = 1 - int(np.floor(np.log10(high - low))) if high > low else 15
            whole = feature.integer or feature.date
            digits = max(usual.digits, min(fine, 0) if whole else fine)
            return replace(usual, low=low, high=high, digits=digits)
        values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        return Range(tuple(code_of(snapshot, position, value) for value in values))
    except DataError as error:
        raise OptionError(f"allowed has a wrong entry for {feature.name!r}: {error}") from error


class Plausibility:
    """Tells whether changed cases pair a level with a value that it never has in the data."""

    def __init__(self, snapshot: Snapshot, case: Case) -> None:
        self._features, self._own = snapshot.schema.variables, case.codes
        self._rows = snapshot.data.codes if snapshot.data else np.empty((0, len(case.codes)))
        self._alike: dict[tuple[int, float], Mask] = {}

    def __call__(self, row: Array) -> bool:
        used = [i for i, feature in enumerate(self._features) if feature.used]
        levels = [i for i in used if self._features[i].levels]
        return not any(
            self._never_together(row, one, other)
            for one in changed(self._own, row)
            for other in (used if self._features[one].levels else levels)
            if other != one
        )

    def _never_together(self, row: Array, one: int, other: int) -> bool:
        first, second = self._like(one, row[one]), self._like(other, row[other])
        expected = first.sum() * second.sum() / max(len(first), 1)
        return bool(expected >= _EXPECTED and not (first & second).any())

    def _like(self, position: int, code: float) -> Mask:
        """Return the rows with this level, or the fifth of them with the nearest numbers."""
        if (position, code) not in self._alike:
            gaps = np.nan_to_num(abs(self._rows[:, position] - code), nan=np.inf)
            self._alike[position, code] = gaps <= _reach(self._features[position], gaps)
        return self._alike[position, code]


def _reach(feature: Feature, gaps: Array) -> float:
    known = gaps[np.isfinite(gaps)]
    return 0.0 if feature.levels or not len(known) else float(np.quantile(known, 0.2))
