"""One audit: a model with its rows and their outcomes, and what is found of them on first use."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.methods.audit import spots
from sparx_widgets.methods.audit.groups import Estimate, Grouping, mean, rate, rates_of
from sparx_widgets.methods.audit.measures import Measure
from sparx_widgets.methods.audit.scored import MeanEffects, Scored
from sparx_widgets.methods.audit.spots import Search, Spot

_FEWEST_IN_A_PAIR = 30
"""A group with fewer rows is compared at first only if its gap is beyond chance."""


@dataclass(frozen=True, eq=False)
class Rival:
    """The model that another is compared with."""

    scored: Scored
    places: list[int]
    """Where it has each of the other model's outputs."""


@dataclass(frozen=True)
class Contest:
    """How two models do on some rows. ``quality`` is the accuracy, or the mean absolute error."""

    quality: tuple[float, float]
    differ: int
    """For how many rows their verdicts differ."""
    wins: tuple[int, int]
    """How many of those each gets right."""
    better: int | None
    """Which is clearly better, if either is."""


@dataclass(frozen=True, eq=False)
class AuditRecord:
    """The numbers of an audit."""

    scored: Scored
    outcomes: Array
    target: int
    grouping: Grouping | None
    rival: Rival | None
    seed: int
    _gaps: dict[tuple[int, int], MeanEffects] = field(default_factory=dict, init=False)

    @property
    def regression(self) -> bool:
        """Whether the outputs are quantities."""
        return self.scored.snapshot.predictor.head.kind == "regression"

    @property
    def count(self) -> int:
        """The number of rows."""
        return len(self.outcomes)

    @cached_property
    def _search(self) -> Search:
        return Search(self.scored, self.seed)

    @cached_property
    def measures(self) -> list[Measure]:
        """What is searched for weak spots."""
        return spots.measures_of(self.scored, self.outcomes, self.target)

    @cached_property
    def weak_spots(self) -> list[Spot]:
        """The subgroups whose outcomes differ from what the model expects."""
        return self._search.spots(self.measures, spots.MOST_SPOTS)

    @cached_property
    def off_everywhere(self) -> list[Spot]:
        """How the other rows differ from it, if they do."""
        return spots.off_everywhere(self.measures, self.weak_spots)

    @cached_property
    def quality(self) -> tuple[float, float]:
        """The accuracy or the mean absolute error, and that of the best constant answer."""
        true = self.outcomes[:, self.target]
        if self.regression:
            sizes = (abs(true - said) for said in (self._said(0), np.median(true)))
            return float(next(sizes).mean()), float(next(sizes).mean())
        exclusive = self.scored.snapshot.predictor.head.exclusive
        shares = self.outcomes.mean(0) if exclusive else [true.mean(), 1 - true.mean()]
        return float(self._right(0).mean()), float(max(shares))

    @cached_property
    def rates(self) -> list[dict[str, Estimate]]:
        """The rates of each group."""
        groups = self.grouping.groups if self.grouping else ()
        return [rates_of(self.scored, self.outcomes, self.target, each.rows) for each in groups]

    @cached_property
    def group_outputs(self) -> Array:
        """The model's mean output in each group."""
        assert self.grouping is not None
        return np.array([self._said(0)[each.rows].mean() for each in self.grouping.groups])

    @cached_property
    def widest_pair(self) -> tuple[int, int]:
        """The two groups with the widest gap that is beyond chance, the higher one first.

        If every gap may be chance, small groups are passed over, since theirs are the widest.
        """
        assert self.grouping is not None
        sizes = np.array([each.rows.sum() for each in self.grouping.groups])
        large, means = sizes >= min(_FEWEST_IN_A_PAIR, np.sort(sizes)[-2]), self.group_outputs
        pairs = list(combinations(np.argsort(-means, kind="stable").tolist(), 2))
        clear = [pair for pair in pairs if self.is_clear(*pair)]
        pairs = clear or [pair for pair in pairs if large[list(pair)].all()]
        return max(pairs, key=lambda pair: means[pair[0]] - means[pair[1]])

    @cached_property
    def _group_errors(self) -> list[tuple[float, int]]:
        """The standard error of each group's mean output, and its number of rows."""
        assert self.grouping is not None
        outputs = (self._said(0)[each.rows] for each in self.grouping.groups)
        return [(float(each.std(ddof=1)) / math.sqrt(len(each)), len(each)) for each in outputs]

    def is_clear(self, first: int, second: int) -> bool:
        """Whether the gap between two groups is beyond chance, even if it is the widest of all."""
        errors, counts = zip(self._group_errors[first], self._group_errors[second], strict=True)
        needed = stdtrit(min(counts) - 1, 1 - 0.025 / math.comb(len(self._group_errors), 2))
        gap = abs(self.group_outputs[first] - self.group_outputs[second])
        return bool(gap > needed * math.hypot(*errors))

    def gap(self, first: int, second: int) -> MeanEffects:
        """Return how much of the gap between two groups' mean outputs each feature makes up."""
        assert self.grouping is not None
        if first > second:
            other = self.gap(second, first)
            return MeanEffects(other.features, -other.values, other.errors)
        if (first, second) not in self._gaps:
            these, those = (self.grouping.groups[each].rows for each in (first, second))
            self._gaps[first, second] = self.scored.mean_effects(
                these, those, self.target, self.seed
            )
        return self._gaps[first, second]

    @cached_property
    def their_outputs(self) -> Array:
        """The rival's outputs, in the order of the model's."""
        assert self.rival is not None
        return self.rival.scored.outputs[:, self.rival.places]

    @cached_property
    def disagreements(self) -> list[Spot]:
        """The subgroups in which the rival's outputs differ from the model's."""
        measures = spots.disagreements_of(self.scored, self.their_outputs, self.target)
        return self._search.spots(measures, spots.MOST_DISAGREEMENTS)

    @cached_property
    def both_reasons(self) -> list[tuple[MeanEffects, MeanEffects]]:
        """For each of those, each model's reasons for its mean there, against that of all rows."""
        assert self.rival is not None
        every, theirs, places = np.ones(self.count, bool), self.rival.scored, self.rival.places
        return [
            (
                self.scored.mean_effects(each.rows, every, each.measure.output, self.seed),
                theirs.mean_effects(each.rows, every, places[each.measure.output], self.seed),
            )
            for each in self.disagreements
        ]

    @cached_property
    def overall_reasons(self) -> tuple[MeanEffects, MeanEffects]:
        """For each model, the mean size of each feature's effect."""
        assert self.rival is not None
        theirs = self.rival.scored.mean_sizes(self.rival.places[self.target], self.seed)
        return self.scored.mean_sizes(self.target, self.seed), theirs

    def _said(self, model: int) -> Array:
        return (self.their_outputs if model else self.scored.outputs)[:, self.target]

    def _right(self, model: int) -> Mask:
        if not model:
            return self.scored.right(self.outcomes, self.target)
        assert self.rival is not None
        places = self.rival.places
        return self.rival.scored.right(self.outcomes[:, np.argsort(places)], places[self.target])

    @cached_property
    def verdicts_differ(self) -> Mask:
        """For which rows the two models decide otherwise. Quantities have no verdicts."""
        assert self.rival is not None
        theirs, places = self.rival.scored, self.rival.places
        if self.regression:
            return np.zeros(self.count, bool)
        if self.scored.snapshot.predictor.head.exclusive:
            return np.asarray(np.take(places, self.scored.verdicts[:, 0]) != theirs.verdicts[:, 0])
        return self.scored.says(self.target) != theirs.says(places[self.target])

    def contest(self, rows: Mask) -> Contest:
        """Compare the two models on some rows, pair by pair."""
        if self.regression:
            true = self.outcomes[rows, self.target]
            ours, theirs = (abs(self._said(model)[rows] - true) for model in (0, 1))
            lead, wins, even = mean(theirs - ours), (0, 0), 0.0
        else:
            ours, theirs = (self._right(model)[rows].astype(float) for model in (0, 1))
            wins = int((ours > theirs).sum()), int((theirs > ours).sum())
            lead, even = rate((ours > theirs)[ours != theirs]), 0.5
        better = 0 if lead.low > even else 1 if lead.high < even else None
        quality = float(ours.mean()), float(theirs.mean())
        return Contest(quality, int(self.verdicts_differ[rows].sum()), wins, better)

    def typical_of(self, spot: Spot) -> int:
        """Return a typical row of a subgroup, among those that show what was found of it."""
        measure = spot.measure
        gaps = np.sign(spot.observed - spot.expected) * (measure.observed - measure.expected)
        gaps = measure.observed if measure.kind == "miss" else gaps
        showing = spot.rows & (gaps >= np.median(gaps[spot.rows & (gaps > 0)]))
        if not self.regression:
            telling = showing & (
                self.verdicts_differ if measure.kind == "other" else ~self._right(0)
            )
            showing = telling if telling.any() else showing
        return self.scored.typical(showing)

    def typical_in(self, group: int) -> int:
        """Return a typical row of a group, among the half whose output is nearest to its median."""
        assert self.grouping is not None
        rows, said = self.grouping.groups[group].rows, self._said(0)
        gaps = abs(said - np.median(said[rows]))
        return self.scored.typical(rows & (gaps <= np.median(gaps[rows])))
