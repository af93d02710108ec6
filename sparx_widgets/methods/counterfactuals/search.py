"""A beam search for a few small changes that reach a goal."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.inputs.tabular.edits import changed
from sparx_widgets.inputs.tabular.schema import Case, Feature
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.counterfactuals.goals import Goal
from sparx_widgets.methods.counterfactuals.moves import Plausibility, Range, ranges_of

MOST_CHANGES = 5
_BEAM, _FEATURES = 8, 12


def counterfactuals(
    snapshot: Snapshot,
    case: Case,
    goal: Goal,
    locked: Iterable[Any],
    allowed: Mapping[str, Any],
    count: int,
) -> list[Case]:
    """Return changed cases for which the model reaches the goal."""
    found = _search(snapshot, case, goal, ranges_of(snapshot, case, locked, allowed), count)
    return [snapshot.case_of(codes) for codes in found]


def _search(
    snapshot: Snapshot, case: Case, goal: Goal, ranges: Mapping[int, Range], count: int
) -> list[Array]:
    """Return the codes of up to ``count`` changed cases: the least changed first, no two alike."""
    features, plausible = snapshot.schema.variables, Plausibility(snapshot, case)

    def progress(rows: Array) -> Array:
        (valid, logits), gains = snapshot.logits_of(rows), np.full(len(rows), -np.inf)
        gains[valid] = goal.progress(logits)
        return gains

    def differing(row: Array) -> frozenset[int]:
        return frozenset(changed(case.codes, row))

    def cost(row: Array) -> float:
        return sum(0.5 + _distance(features[i], case.filled[i], row[i]) for i in differing(row))

    def shrunk(row: Array) -> Array:
        """Take each change back, wholly or as far as the goal allows."""
        for position in sorted(differing(row)):
            own, far = case.codes[position], row[position]
            values = [own, *ranges[position].between(own, far), far]
            trials = np.tile(row, (len(values), 1))
            trials[:, position] = values
            row = next(filter(plausible, trials[progress(trials) > 0]), row)
        return row

    moves = [(i, value) for i, each in ranges.items() for value in each.coarse(case.codes[i])]
    beam, found = [case.codes], list[Array]()
    start = progress(case.codes[None])[0]
    for depth in range(MOST_CHANGES if moves and start <= 0 else 0):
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
        gains = np.concatenate(
            [progress(part) for part in np.array_split(rows, len(rows) // 2000 + 1)]
        )
        if depth == 0:
            ranked = dict.fromkeys(steps[n][1] for n in np.argsort(-gains, kind="stable"))
            moves = [move for move in moves if move[0] in list(ranked)[:_FEATURES]]
        reached = filter(plausible, sorted(rows[gains > 0], key=cost))
        found += map(shrunk, _distinct(reached, differing, 2 * count))
        found = _distinct(sorted(found, key=cost), differing, count)
        if len(found) >= count:
            break
        # A change that works but is implausible may become plausible with another.
        # A model that gives only verdicts shows no gain until the goal is reached.
        better = gains > start if gains.max() > start else gains == start
        short = [n for n in np.argsort(-gains, kind="stable") if better[n]]
        known = [differing(row) for row in found]
        fresh = [rows[n] for n in short if not any(each <= differing(rows[n]) for each in known)]
        beam = _distinct(fresh, differing, _BEAM)
    return found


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
