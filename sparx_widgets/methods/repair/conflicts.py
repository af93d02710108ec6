"""Refuse lessons that no model can meet together, and name the two that conflict."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError
from sparx_widgets.methods.repair.comparison import MOVED
from sparx_widgets.methods.repair.directions import places_of
from sparx_widgets.methods.repair.rejections import Direction, Lesson
from sparx_widgets.methods.repair.tables import TableCases


def refuse_conflicts(lessons: Sequence[Lesson], snapshot: Snapshot) -> None:
    """Raise an error if two directions, two cases, or a case and a direction cannot both hold."""
    directions = [each for lesson in lessons for each in lesson.directions]
    for one, other in combinations(directions, 2):
        if one.position == other.position and _sign(one, other.target, snapshot) == -other.sign:
            raise OptionError(
                f"Two lessons conflict: {_called(one, snapshot)}, and {_called(other, snapshot)}. "
                "Leave one out, or undo the earlier. If the feature should do nothing, reject it."
            )
    if any(lesson.labelled for lesson in lessons):
        _refuse_cases(lessons, directions, snapshot)


def _sign(direction: Direction, target: int, snapshot: Snapshot) -> int:
    """Return which way a direction moves an output, or 0 if it says nothing about that."""
    if direction.target == target:
        return direction.sign
    return -direction.sign if snapshot.predictor.has_two_classes else 0


def _called(direction: Direction, snapshot: Snapshot) -> str:
    way = "rising" if direction.sign > 0 else "falling"
    name = snapshot.schema.features[direction.position].name
    return f"{way}={name!r} for {snapshot.outputs.names[direction.target]!r}"


def _refuse_cases(
    lessons: Sequence[Lesson], directions: Sequence[Direction], snapshot: Snapshot
) -> None:
    """Compare the cases that differ only in features which were rejected or given a direction."""
    head, features = snapshot.predictor.head, snapshot.schema.features
    gone = {each.position for own in lessons for each in own.rejections} - {None}
    directed = [each for each in directions if each.position not in gone]
    free = [position for position in range(len(features)) if position in gone]
    free += [each.position for each in directed]
    alike: dict[Hashable, list[tuple[str, Array, Array]]] = defaultdict(list)
    for lesson in lessons:
        if (own := lesson.labelled) is None:
            continue
        places = np.zeros((len(own.cases), len(directed)))
        if isinstance(own.cases, TableCases):
            for index, each in enumerate(directed):
                codes = own.cases.mixes.values(each.position, own.cases.sources)
                places[:, index] = places_of(own.cases.mixes.features[each.position], codes)
        which = "cases" if lesson is lessons[-1] else "the earlier cases"
        for row, key in enumerate(own.cases.keys(ignored=free)):
            alike[key].append((f"row {row} of {which}", places[row], own.outcomes[row]))
    allowed = 0.5
    if head.kind == "regression" and snapshot.data is not None:
        allowed = 2 * MOVED * head.unit(head(snapshot.data.logits(snapshot.predictor)))
    for (one, low, first), (other, high, second) in (
        pair for group in alike.values() for pair in combinations(group, 2)
    ):
        steps = np.sign(high - low)
        # Two classes each follow from the other, but a third can take what a direction moves.
        for target in np.flatnonzero(abs(second - first) > allowed).tolist():
            signs = np.array([_sign(each, target, snapshot) for each in directed])
            way = np.sign(second[target] - first[target])
            if np.all((steps == 0) | (steps * signs == -way)):
                causes = [_called(d, snapshot) for d, s in zip(directed, steps, strict=True) if s]
                causes += [f"rejecting {features[i].name!r}" for i in free if i in gone]
                raise OptionError(
                    f"The labels of {one} and {other} conflict with {' and '.join(causes)}, since "
                    "the two cases differ in nothing else. Leave one out, or undo a lesson."
                    if causes
                    else f"Two lessons conflict: {one} and {other} are the same case, with "
                    "different labels. Leave one out, or undo the earlier."
                )
