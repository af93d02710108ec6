"""Search part of the rows for subgroups in which a measure is off, and confirm them on the rest.

One subgroup is proposed at a time, and the search ends with the first that is not confirmed. So
the chance of reporting any where there is none is about that of a single test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.audit.measures import Disagreement, Measure, Quantity, Rate
from sparx_widgets.methods.audit.scored import Scored
from sparx_widgets.methods.reasons.rules import Condition, all_met
from sparx_widgets.methods.subgroups import Evidence, Subgroups
from sparx_widgets.threads import one_thread

MOST_SPOTS = 5
MOST_DISAGREEMENTS = 3
_SEARCHED = 2 / 3
"""The share of the rows that is searched."""
_MOST_SEARCHED = 20_000
_SMALLEST = 0.01
"""A subgroup has at least this share of the searched rows, and at least the next number."""
_FEWEST = 20
_FEWEST_TO_CONFIRM = 5
_CONFIRMED = 2.0
"""By how many standard errors a subgroup must be off in the other rows. Chance gets that far in
one test of forty."""
_EVERYWHERE = 3.0
"""The same for all rows outside the subgroups."""
_SECOND_TRY = 5.0
"""Another measure gets a test only with this much evidence, which chance seldom gives."""
_SAME = 0.5
"""Two subgroups are one finding if this share of the smaller lies in the larger."""
_REPEATS = 2
"""So many such repeats may be passed over."""
_MOST_CLASSES = 8
_FOUND_FROM = 21
"""Over the root of the number of rows, this many standard deviations of one row's outcome are a
difference that is mostly found, if a tenth of the rows have it."""


@dataclass(frozen=True, eq=False)
class Spot:
    """The rows that meet some conditions. Without any, they are those outside all other spots."""

    conditions: tuple[Condition, ...]
    rows: Mask
    measure: Measure

    @property
    def expected(self) -> float:
        """The mean that the model expects. For the size of its errors, that of the other rows."""
        if self.measure.kind == "miss":
            return float(self.measure.observed[~self.rows].mean())
        return float(self.measure.expected[self.rows].mean())

    @property
    def observed(self) -> float:
        """The mean that was observed."""
        return float(self.measure.observed[self.rows].mean())

    @property
    def error(self) -> float:
        """The 95% half-width of the difference between the two."""
        values = self.measure.observed[self.rows]
        if self.measure.kind != "miss":
            values = values - self.measure.expected[self.rows]
        return float(1.96 * values.std(ddof=1) / np.sqrt(len(values)))


def measures_of(scored: Scored, outcomes: Array, target: int) -> list[Measure]:
    """Return all that is searched for weak spots. The first is the target's own outcome."""
    head, outputs = scored.snapshot.predictor.head, scored.outputs
    said, true = outputs[:, target], outcomes[:, target]
    if head.kind == "regression":
        sizes = abs(true - said)
        return [Quantity("output", target, said, true), Quantity("miss", target, said, sizes)]
    classes = [target]
    if head.exclusive and outputs.shape[1] > 2:
        classes += np.argsort(-outcomes.sum(0), kind="stable")[:_MOST_CLASSES].tolist()
    if head.exclusive:
        sure = np.take_along_axis(outputs, scored.verdicts, 1)[:, 0]
    else:
        sure = np.where(scored.says(target), said, 1 - said)
    classes = list(dict.fromkeys(classes))
    # A class that is off everywhere takes from the others, and makes its own verdicts less right.
    chances = outputs[:, classes if len(classes) > 1 else []]
    beside = np.column_stack([chances, *map(scored.says, classes)])
    # Errors in both directions cancel in a rate, but show in how often the verdict is right.
    right = Rate("right", target, sure, scored.right(outcomes, target).astype(float), beside)
    return [*(Rate("output", i, outputs[:, i], outcomes[:, i], chances) for i in classes), right]


def disagreements_of(scored: Scored, theirs: Array, target: int) -> list[Measure]:
    """Return the outputs on which a model is compared with another, which gives ``theirs``."""
    head, ours, classes = scored.snapshot.predictor.head, scored.outputs, [target]
    if head.exclusive and ours.shape[1] > 2:
        classes += np.argsort(-abs(ours - theirs).sum(0), kind="stable")[:_MOST_CLASSES].tolist()
    return [
        Disagreement("other", i, ours[:, i], theirs[:, i], head.unit(ours[:, i]))
        for i in dict.fromkeys(classes)
    ]


class Search:
    """Some rows, split once into those that are searched and those that confirm."""

    @one_thread()
    def __init__(self, scored: Scored, seed: int) -> None:
        order = np.random.default_rng([seed, 10]).permutation(len(scored.codes))
        cut = min(round(_SEARCHED * len(order)), _MOST_SEARCHED)
        self._scored, self._searched, self._confirming = scored, order[:cut], order[cut:]
        fewest = max(_FEWEST, round(_SMALLEST * cut))
        self._subgroups = Subgroups(scored.snapshot, scored.codes[self._searched], fewest)

    @one_thread()
    def spots(self, measures: Sequence[Measure], most: int) -> list[Spot]:
        """Return the confirmed subgroups, surest first. Each is found among the rows left."""
        found, free = list[Spot](), np.ones(len(self._scored.codes), bool)
        for _ in range(most + _REPEATS):
            if len(found) == most or (spot := self._next(measures, free)) is None:
                break
            # What is left around a spot's edge, or in a wider form of it, is no second finding.
            if all(_shared(spot.rows, each.rows) < _SAME for each in found):
                found.append(spot)
            free &= ~spot.rows
        return found

    def _next(self, measures: Sequence[Measure], free: Mask) -> Spot | None:
        """A subgroup is told by its outcomes if it can be, since that is plainest."""
        plain = [each for each in measures if len(each.signs) > 1]
        others = [each for each in measures if each not in plain]
        return self._confirmed(plain, free, 0.0) or self._confirmed(others, free, _SECOND_TRY)

    def _confirmed(self, measures: Sequence[Measure], free: Mask, least: float) -> Spot | None:
        """Return the likeliest subgroup among the ``free`` rows, if the other rows confirm it."""
        searched, among = self._searched, free[self._searched]
        if among.sum() < 2 * _FEWEST:
            return None
        best, most = None, least
        for measure in measures:
            baseline = measure.baseline(searched, searched[among])
            for sign in measure.signs:
                gains = measure.gains(searched, baseline, sign)
                parts = sign * baseline.errors, baseline.variances, gains
                conditions, gain = self._subgroups.likeliest(Evidence(*(e * among for e in parts)))
                if gain > most:
                    best, most = (conditions, measure, sign), gain
        if best is None:
            return None
        conditions, measure, sign = best
        rows = all_met(conditions, self._scored.snapshot.schema.features, self._scored.codes)
        confirming = self._confirming[(rows & free)[self._confirming]]
        others = _thinned(free & ~rows)
        if len(confirming) < _FEWEST_TO_CONFIRM or len(others) < _FEWEST:
            return None
        confirmed = measure.sureness(confirming, others, sign) >= _CONFIRMED
        spot = Spot(conditions, rows, measure)
        agrees = sign * (spot.observed - spot.expected) > 0
        matters = all(measure.matters(np.flatnonzero(own), others) for own in (rows, rows & free))
        return spot if confirmed and agrees and matters else None


def _shared(one: Mask, other: Mask) -> float:
    return float((one & other).sum() / min(one.sum(), other.sum()))


def _thinned(rows: Mask) -> Indices:
    positions = np.flatnonzero(rows)
    return positions[:: len(positions) // _MOST_SEARCHED + 1]


def off_everywhere(measures: Sequence[Measure], spots: Sequence[Spot]) -> list[Spot]:
    """Return the first measure that is also off outside the spots, if any. Others follow it."""
    rest = np.ones(len(measures[0].observed), bool)
    for spot in spots:
        rest &= ~spot.rows
    rows = np.flatnonzero(rest)
    for measure in measures if len(rows) >= _FEWEST else ():
        spot = Spot((), rest, measure)
        if measure.kind == "miss" or not measure.matters(rows, rows):
            continue
        gap = spot.observed - spot.expected
        if np.sign(gap) in measure.signs and abs(gap) > _EVERYWHERE / 1.96 * spot.error:
            return [spot]
    return []


def detectable(measure: Measure) -> float:
    """Return how far a tenth of the rows must be off in a measure, to be found as a rule."""
    every = _thinned(np.ones(len(measure.observed), bool))
    spread = float(np.sqrt(measure.baseline(every, every).variances.mean()))
    rows = min(len(measure.observed), _MOST_SEARCHED / _SEARCHED)
    return max(_FOUND_FROM * spread / np.sqrt(rows), measure.least(every))
