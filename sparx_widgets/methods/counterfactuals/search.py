"""A beam search for a few small changes that reach a goal."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.edits import changed
from sparx_widgets.data.schema import Case, Feature
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import ModelError
from sparx_widgets.methods.counterfactuals.goals import Goal
from sparx_widgets.methods.counterfactuals.moves import Moves, Plausibility

MOST_CHANGES = 5
_BEAM = 8
_SINGLE = 25
"""How many values of a number are tried where it changes alone."""
_FEATURES = 12
"""After the first change, only so many of the most promising features are tried."""


class Found(NamedTuple):
    """The changed cases that reach a goal. If there are none, one may have come nearest."""

    cases: list[Case]
    nearest: Case | None = None


def counterfactuals(
    snapshot: Snapshot,
    case: Case,
    goal: Goal,
    locked: Iterable[Any],
    allowed: Mapping[str, Any],
    count: int,
) -> Found:
    """Return changed cases for which the model reaches the goal, by its margin if that can be."""
    search = _Search(snapshot, case, goal, Moves(snapshot, case, locked, allowed))
    if goal.reached(case):
        return Found([])
    # The probabilities may be past the goal already, while the model's own predict is not.
    floor = max(search.start, 0)
    found = search.run(floor + goal.margin, count)
    if not found and search.furthest > floor:
        found = search.run((floor + search.furthest) / 2, count)
    if cases := [each for each in _cases(snapshot, found) if goal.reached(each)]:
        return Found(cases)
    nearest = [] if search.nearest is None else [search.nearest]
    return Found([], next(_cases(snapshot, nearest), None))


def single_change(
    snapshot: Snapshot, case: Case, goal: Goal, positions: Collection[int]
) -> Case | None:
    """Return the least change to one of some features that reaches the goal, or else the nearest.

    It takes one batch of rows, so that every story can have it.
    """
    features = enumerate(snapshot.schema.variables)
    locked = [each.name for position, each in features if each.used and position not in positions]
    search = _Search(snapshot, case, goal, Moves(snapshot, case, locked, {}))
    for row, encoded in search.single():
        with suppress(ModelError):
            return snapshot.case_of(row, encoded)
    return None


def _cases(snapshot: Snapshot, rows: Iterable[Array]) -> Iterator[Case]:
    """Run the model on each row, and pass over those on which it gives no verdict."""
    for row in rows:
        with suppress(ModelError):
            yield snapshot.case_of(row)


class _Search:
    """Searches for the changes of one case, and remembers which went furthest."""

    def __init__(self, snapshot: Snapshot, case: Case, goal: Goal, moves: Moves) -> None:
        self._snapshot, self._case, self._goal, self._moves = snapshot, case, goal, moves
        self._plausible = Plausibility(snapshot, case)
        self.start = self.furthest = float(goal.progress(case.logits[None])[0])
        self.nearest: Array | None = None

    def run(self, needed: float, count: int) -> list[Array]:
        """Return up to ``count`` rows with over so much progress: the least changed, none alike."""
        own, differing = self._case.codes, self._differing
        moves = [(i, v) for i, each in self._moves.ranges.items() for v in each.coarse(own[i])]
        beam, found = [own], list[Array]()
        for depth in range(MOST_CHANGES):
            steps = [
                (row, i, value)
                for row in beam
                for used in [differing(row)]
                for i, value in moves
                if i not in used
            ]
            if not steps:
                break
            rows = np.array([row for row, _, _ in steps])
            rows[np.arange(len(rows)), [i for _, i, _ in steps]] = [value for _, _, value in steps]
            rows, gains = self._tried(rows)
            order = np.argsort(-gains, kind="stable")
            further = (n for n in order if gains[n] > self.furthest + 1e-9)
            if (best := next((n for n in further if self._plausible(rows[n])), None)) is not None:
                self.nearest, self.furthest = rows[best], float(gains[best])
            if depth == 0:
                promising = list(dict.fromkeys(steps[n][1] for n in order))[:_FEATURES]
                moves = [move for move in moves if move[0] in promising]
            reached = filter(self._plausible, sorted(rows[gains > needed], key=self._cost))
            found += (self._shrunk(row, needed) for row in _distinct(reached, differing, 2 * count))
            found = _distinct(sorted(found, key=self._cost), differing, count)
            if len(found) >= count:
                break
            # A change that works but is implausible may become plausible with another.
            # A model that gives only verdicts shows no gain until the goal is reached.
            better = gains > self.start if gains.max() > self.start else gains == self.start
            known = [differing(row) for row in found]
            short = (rows[n] for n in order if better[n])
            fresh = (row for row in short if not any(each <= differing(row) for each in known))
            beam = _distinct(fresh, differing, _BEAM)
        return found

    def single(self) -> Iterator[tuple[Array, Array]]:
        """Yield rows with one change, also encoded. The least that reach the goal come first."""
        own, ranges = self._case.codes, self._moves.ranges.items()
        moves = [(i, value) for i, each in ranges for value in each.coarse(own[i], _SINGLE)]
        rows = np.tile(own, (len(moves), 1))
        rows[np.arange(len(rows)), [i for i, _ in moves]] = [value for _, value in moves]
        rows, permitted = self._moves.completed(rows)
        if not permitted.any():
            return
        _, tried, logits = self._snapshot.run(rows[permitted])
        rows, gains = tried.codes, self._goal.progress(logits)
        clear = sorted(np.flatnonzero(gains > self._goal.margin), key=lambda n: self._cost(rows[n]))
        closer = (n for n in np.argsort(-gains, kind="stable") if gains[n] > self.start)
        for n in chain(clear, closer):
            if self._plausible(rows[n]):
                yield rows[n], tried.encoded[n]

    def _tried(self, rows: Array) -> tuple[Array, Array]:
        """Return the rows with their dependent columns, and the progress of those that may be."""
        rows, permitted = self._moves.completed(rows)
        gains, places = np.full(len(rows), -np.inf), np.flatnonzero(permitted)
        for part in np.array_split(places, len(places) // 2000 + 1) if len(places) else ():
            valid, _, logits = self._snapshot.run(rows[part])
            gains[part[valid]] = self._goal.progress(logits)
        return rows, gains

    def _differing(self, row: Array) -> frozenset[int]:
        """Return the features that were changed, without those that only followed."""
        return frozenset(self._moves.ranges.keys() & changed(self._case.codes, row))

    def _cost(self, row: Array) -> float:
        features, own = self._snapshot.schema.variables, self._case.filled
        return sum(0.5 + _distance(features[i], own[i], row[i]) for i in self._differing(row))

    def _shrunk(self, row: Array, needed: float) -> Array:
        """Take each change back, wholly or as far as the goal allows."""
        for position in sorted(self._differing(row)):
            own, far = self._case.codes[position], row[position]
            values = [own, *self._moves.ranges[position].between(own, far), far]
            trials = np.tile(row, (len(values), 1))
            trials[:, position] = values
            trials, gains = self._tried(trials)
            row = next(filter(self._plausible, trials[gains > needed]), row)
        return row


def _distinct(
    rows: Iterable[Array], differing: Callable[[Array], frozenset[int]], most: int
) -> list[Array]:
    """Keep the first rows whose changed features do not include all of an earlier row's."""
    kept: dict[frozenset[int], Array] = {}
    for row in rows:
        if len(kept) == most:
            break
        if not any(earlier <= differing(row) for earlier in kept):
            kept[differing(row)] = row
    return list(kept.values())


def _distance(feature: Feature, before: float, after: float) -> float:
    if feature.kind == "category" or np.isnan(before):
        return 1.0
    return abs(after - before) / (feature.spread or 1.0)
