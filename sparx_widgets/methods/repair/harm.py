"""Look for a repair's own harm: who keeps what was rejected, and who is moved for no reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.media.source import Source
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.methods.repair.comparison import MOVED, Round, affected_by
from sparx_widgets.methods.repair.rejections import Cases, Rejection
from sparx_widgets.neurons.head import Head
from sparx_widgets.threads import one_thread

HARMED = 0.06
"""How far any subgroup may end from its goal, in probability."""
KEPT = 0.2
"""Where that is more, a subgroup may miss its goal by this share of the way there."""


class Worst(NamedTuple):
    """The subgroup that ends furthest from its goal, given how far it had to go."""

    conditions: tuple[Condition, ...]
    share: float
    due: float
    """How far its mean output should have moved."""
    miss: float
    """How far from there it is."""
    shortfall: float
    """That miss as a multiple of what is allowed."""

    @property
    def keeps(self) -> bool:
        """Whether it stops short of its goal, rather than being moved where it should not be."""
        return self.miss * self.due < 0 and abs(self.miss) < 1.5 * abs(self.due)


@dataclass(frozen=True, eq=False)
class Harm:
    """What a corrected model does to the rows of the data, beside what it should do."""

    misses: Array
    """Rows × outputs: how far each is from its goal, with what earlier repairs missed."""
    astray: float
    """The mean size of that for the target, among those who should stay about where they were."""
    worst: Worst | None
    """None for texts, after `teach`, and for a table too small to name a subgroup."""
    unit: float
    """What counts as much in the output as 1 does in a probability."""

    @property
    def shortfall(self) -> float:
        """The worse measure, as a multiple of its aim."""
        return max(self.astray / (MOVED * self.unit), self.worst.shortfall if self.worst else 0)


class Judge:
    """Knows the goals of some cases, and measures any corrected model against them."""

    @one_thread()
    def __init__(
        self,
        cases: Cases,
        rounds: Sequence[Round],
        taught: Sequence[Rejection],
        earlier: Harm | None,
        head: Head,
        target: int,
        unseen: int,
    ) -> None:
        """The ``cases`` have the last round's model. Their goals lack what is ``taught``.

        The first so many are ``unseen`` in the training.
        """
        self._cases, self._head, self._target = cases, head, target
        self._lesson, self._earlier = rounds[-1].lesson, earlier
        self._original, self._start = self._outputs(rounds[0].source), head(cases.logits())
        goals = head(cases.without(taught, np.random.default_rng(0)))
        # A row has no goal if the preprocessing refuses all of its variants.
        self._goals = np.where(np.isnan(goals), self._start, goals)
        if earlier and all(each.position is None for each in taught):
            self._goals = self._goals - earlier.misses
        self._unit = head.unit(self._original[:, target])
        self._dues = (self._goals - self._original)[:, target]
        self._others = ~affected_by(cases, rounds) & (abs(self._dues) <= MOVED * self._unit)
        if self._lesson.labelled:
            # A copy can learn by heart to keep the rows that it trains on.
            self._others[unseen:] = False
        self._subgroups = cases.subgroups()

    def _outputs(self, source: Source) -> Array:
        return self._head(self._cases.of(source).logits())

    @one_thread()
    def harm(self, corrected: Source) -> Harm:
        """Measure how far a corrected model is from the goals, and search for who fares worst."""
        misses = self._outputs(corrected) - self._goals
        own = misses[:, self._target]
        astray = float(abs(own[self._others]).mean()) if self._others.any() else 0.0
        if not (self._lesson.directions or self._lesson.labelled):
            return Harm(misses, astray, self._worst(own), self._unit)
        # A direction may move anyone, and a label moves similar cases, so no subgroup has a goal.
        kept = self._earlier.misses if self._earlier else np.zeros_like(misses)
        return Harm(kept, 0.0 if self._lesson.directions else astray, None, self._unit)

    def _worst(self, misses: Array) -> Worst | None:
        """Search the rows' misses, each as a multiple of what that row is allowed."""
        dues, least = self._dues, HARMED * self._unit
        if self._subgroups is None:
            return None
        found = []
        for each in self._subgroups.extremes(misses / np.maximum(least, KEPT * abs(dues))):
            due, miss = float(dues[each.rows].mean()), float(misses[each.rows].mean())
            shortfall = abs(miss) / max(least, KEPT * abs(due))
            found.append(Worst(each.conditions, float(each.rows.mean()), due, miss, shortfall))
        return max(found, key=lambda each: each.shortfall, default=None)

    @one_thread()
    def moved_most(self, corrected: Source) -> tuple[tuple[tuple[Condition, ...], Array], ...]:
        """Return the subgroups that a repair moves most either way, with each output's change."""
        changes = self._outputs(corrected) - self._original
        found = self._subgroups.extremes(changes[:, self._target]) if self._subgroups else []
        notable = (each for each in found if abs(each.mean) > HARMED * self._unit)
        return tuple((each.conditions, changes[each.rows].mean(0)) for each in notable)
