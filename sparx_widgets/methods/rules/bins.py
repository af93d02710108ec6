"""Cut a column into bins whose edges are round numbers. A condition is a set of those bins."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.dates import as_datetimes
from sparx_widgets.data.edits import plain_value
from sparx_widgets.data.rounding import beside, is_rounder, on_steps, step_of
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition

_LIMITS = np.array([0.01, 0.035, *np.arange(0.075, 0.93, 0.05), 0.965, 0.99])
"""There is one edge between each two of these quantiles."""
_ROUND = 1.02
_BAND = 1.25
"""How much more must be gained by a band's second end."""
_LEVELS = 0.1
"""A set of levels must gain more than one level does, by their number to this power."""
_TIED = 0.05
_MOST_LEVELS = 60
_MOST_OTHERS = 2


@dataclass(frozen=True, eq=False)
class Bins:
    """A number's ranges or a category's levels. The last bin has missing values or rare levels."""

    position: int
    of_rows: Indices
    """The bin of each row of the data."""
    edges: Array | None = None
    """For a number, where each bin after the first begins."""
    levels: tuple[int, ...] = ()
    step: float = 0.0
    tied: tuple[float, ...] = ()
    """The edges that some row lies on. Elsewhere it does not matter whether a range has its end."""

    @property
    def count(self) -> int:
        """How many bins there are, with the last."""
        return len(self.levels) + 1 if self.edges is None else len(self.edges) + 2

    def simple(self) -> Mask:
        """Return conditions × bins: each level, or each "at least" and "missing"."""
        each = np.eye(self.count, dtype=bool)
        if self.edges is None:
            return each[: 1 if self.is_binary else -1]
        above = np.arange(self.count - 1) > np.arange(self.count - 2)[:, None]
        return np.vstack([np.pad(above, ((0, 0), (0, 1))), each[-1:][: int(self.has_rest)]])

    def choices(self, means: Array) -> tuple[Mask, Array]:
        """Return conditions × bins, and the factor by which each must gain more than a plain one.

        Levels are put together in the order of their ``means``, of which each bin has one.
        """
        if self.edges is None:
            return _level_sets(means[:-1], has_rest=self.has_rest)
        return self._ranges

    @cached_property
    def _ranges(self) -> tuple[Mask, Array]:
        choices, prices, ends = _ranges(self.count)
        return choices, prices / np.r_[1, self.appeal, 1][ends].prod(0)

    @cached_property
    def has_rest(self) -> bool:
        """Whether any row is in the last bin."""
        return bool((self.of_rows == self.count - 1).any())

    @cached_property
    def appeal(self) -> Array:
        """For each edge, a factor that favours it a little if it is rounder than its neighbours."""
        edges = [] if self.edges is None else self.edges.tolist()
        near = (edges[max(i - 1, 0) : i] + edges[i + 1 : i + 2] for i in range(len(edges)))
        rounder = [
            all(is_rounder(edge, o) for o in others)
            for edge, others in zip(edges, near, strict=True)
        ]
        return np.where(rounder, _ROUND, 1.0)

    @property
    def is_binary(self) -> bool:
        """Whether it is a category of just two levels."""
        return len(self.levels) == 2 and not self.has_rest

    def opposite(self, chosen: Mask) -> Mask | None:
        """Return the other bins, if those make a condition too. The outside of a band does not."""
        others = ~chosen
        is_band = self.edges is not None and chosen[1:-2].any() and not (chosen[0] or chosen[-2])
        others[-1] = self.edges is not None and chosen[:-1].all()
        return None if is_band or not others.any() else others

    def condition(self, chosen: Mask, snapshot: Snapshot) -> Condition:
        """Return some bins as a condition in the user's own values."""
        if self.edges is None:
            names = snapshot.schema.features[self.position].levels
            inside, outside = (np.compress(each[:-1], self.levels) for each in (chosen, ~chosen))
            named = not self.has_rest and len(outside) <= _MOST_OTHERS
            return Condition(
                self.position,
                tuple(names[level] for level in inside),
                tuple(plain_value(snapshot, self.position, level) for level in inside),
                tuple(names[level] for level in outside if named),
            )
        if chosen[-1]:
            return Condition(self.position, missing=True)
        first, last = np.flatnonzero(chosen)[[0, -1]]
        ends = [-np.inf, *self.edges.tolist(), np.inf]
        return self.range(ends[first], ends[last + 1])

    def range(self, low: float, end: float) -> Condition:
        """Return the condition of the values from one edge up to, but without, another."""
        apart = np.isfinite(end) and (
            self.step or end in self.tied or not is_rounder(end, beside(end, -1, 0))
        )
        return Condition(
            self.position,
            low=low,
            high=beside(end, -1, self.step) if apart else end,
            step=self.step,
        )


def bins_of(snapshot: Snapshot, position: int, codes: Array, fewest: int) -> Bins:
    """Return the bins of a feature, given its codes in the data. None has under ``fewest`` rows."""
    feature = snapshot.schema.features[position]
    if feature.kind == "category":
        counts = np.bincount(codes.astype(int), minlength=len(feature.levels))
        common = [level for level in feature.common_levels if counts[level] >= fewest]
        levels = sorted(sorted(common, key=lambda level: -counts[level])[:_MOST_LEVELS])
        places = np.full(len(counts), len(levels))
        places[levels] = np.arange(len(levels))
        return Bins(position, places[codes.astype(int)], levels=tuple(levels))
    step = step_of(codes[~np.isnan(codes)], date=feature.date)
    codes = on_steps(codes, step)
    values = np.sort(codes[~np.isnan(codes)])
    edges = _edges(values, step, fewest, date=feature.date) if len(values) else np.empty(0)
    places = np.where(np.isnan(codes), len(edges) + 1, np.searchsorted(edges, codes, "right"))
    return Bins(position, places, edges, step=step, tied=tuple(edges[np.isin(edges, values)]))


def _edges(values: Array, step: float, fewest: int, *, date: bool) -> Array:
    """Return round numbers near the quantiles, and on both sides of a value that many rows have."""
    limits = values[(_LIMITS * len(values)).astype(int)]
    edges = {roundest(low, high, date=date) for low, high in pairwise(limits) if low < high}
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf))
    distinct, counts = values[firsts], np.diff(firsts, append=len(values))
    for index in np.flatnonzero(counts >= max(fewest, _TIED * len(values))):
        value = float(distinct[index])
        if step or value == float(f"{value:.3g}"):
            edges |= {value, beside(value, 1, step)}
        else:
            edges |= {_number(*pair) for pair in pairwise(distinct[max(index - 1, 0) : index + 2])}
    kept, start = list[float](), 0
    for edge, below in zip(sorted(edges), np.searchsorted(values, sorted(edges)), strict=True):
        if below - start >= fewest and len(values) - below >= fewest:
            kept, start = [*kept, edge], below
    return np.array(kept, float)


def roundest(low: float, high: float, *, date: bool) -> float:
    """Return the roundest number or day that is above ``low`` and at most ``high``."""
    return _day(low, high) if date else _number(low, high)


def _number(low: float, high: float) -> float:
    power = math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(-power, 17 - power):
        for unit in (10.0**-digits, 10.0**-digits / 2):
            if low < (found := round(math.floor(high / unit + 1e-9) * unit, digits + 1)) <= high:
                return found + 0.0
    return high


def _day(low: float, high: float) -> float:
    """Return the first day of a year or a month in this range, or else a day or a moment."""
    for unit in "YMD":
        first = as_datetimes(np.array(high)).astype(f"datetime64[{unit}]").astype("datetime64[D]")
        if (found := float(first.astype(int))) > low:
            return found
    return _number(low, high)


@cache
def _ranges(count: int) -> tuple[Mask, Array, Indices]:
    """Return every run of a number's bins, and "missing", with its price and its two ends."""
    (first, last), each = np.triu_indices(count - 1), np.arange(count)
    choices = np.vstack([(each >= first[:, None]) & (each <= last[:, None]), each == count - 1])
    prices = np.append(np.where((first > 0) & (last < count - 2), _BAND, 1), 1)
    return choices, prices, np.c_[[first, last + 1], [0, 0]]


def _level_sets(means: Array, *, has_rest: bool) -> tuple[Mask, Array]:
    """Return the sets of the levels with the lowest means, and the highest, with their prices."""
    ranks, sizes = np.argsort(np.argsort(means)), np.arange(1, len(means) + has_rest)
    choices = np.zeros((2, len(sizes), len(means) + 1), bool)
    choices[..., :-1] = ranks < sizes[:, None], ranks >= len(means) - sizes[:, None]
    # "All but one level" is as simple as one level, unless there are rare ones that it leaves out.
    named = sizes if has_rest else np.minimum(sizes, len(means) - sizes)
    return choices.reshape(-1, len(means) + 1), np.concatenate([named**_LEVELS] * 2)
