"""Measure a corrected model against the one that it was made from, on some cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.media.source import Source
from sparx_widgets.methods.repair.directions import reversals
from sparx_widgets.methods.repair.rejections import (
    Cases,
    Direction,
    Labelled,
    Lesson,
    Rejection,
    Taught,
)
from sparx_widgets.methods.repair.tables import TableCases
from sparx_widgets.neurons.head import Head
from sparx_widgets.threads import one_thread

LEFT = 0.15
"""The share of an effect that may be left."""
MOVED = 0.03
"""How far cases may end from their goals on average, in probability."""
AGAINST = 0.02
"""The share of the cases that may still go against a direction."""
LABELLED = 0.9
"""The share of the corrected cases that must get their label."""
_FEWEST = 20
_FORCED = 600
"""An effect is measured on the cases that it concerns, or if those are few on changed ones."""


class Pair(NamedTuple):
    """A measure of the original model, and of the corrected one."""

    before: float
    after: float


class Round(NamedTuple):
    """A lesson, and the model that it was given to."""

    lesson: Lesson
    source: Source


@dataclass(frozen=True)
class CaseGroup:
    """Some of the cases. ``quality`` is the accuracy, or a regression's mean absolute error."""

    count: int
    output: Pair
    moved: float
    """The mean size of the change in the output."""
    verdicts_changed: float | None
    quality: Pair | None


@dataclass(frozen=True)
class Comparison:
    """Before and after, for one output."""

    effects: tuple[tuple[Rejection, Pair], ...]
    """How far each rejected thing moves those it concerns: a mean size, unless it is a rule."""
    against: dict[Direction, Pair]
    """The share of the cases that go noticeably against each direction."""
    labelled: dict[Labelled, Pair]
    """The share of each set of corrected cases that get their label."""
    groups: dict[str, CaseGroup]
    """``"all"``, and any ``"affected"`` and ``"others"``, unless a feature affects everyone."""
    units: Array
    """For each output, what counts as much as 1 does in a probability."""
    target: int

    @property
    def unit(self) -> float:
        """That of the output which is compared."""
        return float(self.units[self.target])

    def left(self, effect: Pair) -> float:
        """Return the share of an effect that is left, which is 0 if it is too small to matter."""
        slight = (
            abs(effect.after) < 0.1 * MOVED * self.unit and abs(effect.before) < MOVED * self.unit
        )
        return 0.0 if slight else abs(effect.after) / max(abs(effect.before), 1e-12)

    @property
    def shortfalls(self) -> dict[Taught, float]:
        """What is left to do of each rejected or taught thing, as a multiple of what may be."""
        found: dict[Taught, float] = {each: self.left(pair) / LEFT for each, pair in self.effects}
        for direction, pair in self.against.items():
            found[direction] = pair.after / AGAINST
        for cases, pair in self.labelled.items():
            found[cases] = round((1 - pair.after) / (1 - LABELLED), 9)
        return found

    @property
    def shortfall(self) -> float:
        """The largest of those."""
        return max(self.shortfalls.values())


def rejected_in(rounds: Sequence[Round]) -> list[Rejection]:
    """Return all that was rejected."""
    return [each for own in rounds for each in own.lesson.rejections]


def directions_in(rounds: Sequence[Round]) -> list[Direction]:
    """Return each direction that was taught, once."""
    return list(dict.fromkeys(each for own in rounds for each in own.lesson.directions))


def labelled_in(rounds: Sequence[Round]) -> list[Labelled]:
    """Return each set of corrected cases."""
    return [own.lesson.labelled for own in rounds if own.lesson.labelled]


def are_labelled(cases: Cases, rounds: Sequence[Round]) -> Mask:
    """Return which cases are among those that were given a label."""
    keys = {key for each in labelled_in(rounds) for key in each.cases.keys()}  # noqa: SIM118
    if not keys:
        return np.zeros(len(cases), bool)
    return np.array([key in keys for key in cases.keys()], bool)  # noqa: SIM118


def affected_by(cases: Cases, rounds: Sequence[Round]) -> Mask:
    """Return which cases meet a rejected rule, have a rejected word, or were given a label."""
    affected = are_labelled(cases, rounds)
    for each in (each for each in rejected_in(rounds) if each.position is None):
        affected |= cases.affected(each)
    return affected


def moves_everyone(rounds: Sequence[Round]) -> bool:
    """Whether a feature was rejected or given a direction."""
    gone = any(each.position is not None for each in rejected_in(rounds))
    return gone or bool(directions_in(rounds))


@one_thread()
def compare(
    cases: Cases,
    outcomes: Array | None,
    rounds: Sequence[Round],
    corrected: Source,
    head: Head,
    target: int,
    effects_on: Cases,
) -> Comparison:
    """Compare the model of the first round with the ``corrected`` one."""
    models = rounds[0].source, corrected
    before, after = (head(cases.of(each).logits()) for each in models)

    def group(rows: Mask) -> CaseGroup:
        both, truth = (before[rows], after[rows]), None if outcomes is None else outcomes[rows]
        changed = np.not_equal(*(_verdicts(head, each, target) for each in both)).any(1).mean()
        return CaseGroup(
            int(rows.sum()),
            Pair(*(float(each[:, target].mean()) for each in both)),
            float(abs(both[1] - both[0])[:, target].mean()),
            None if head.kind == "regression" else float(changed),
            None
            if truth is None
            else Pair(*(_quality(head, each, truth, target) for each in both)),
        )

    affected = affected_by(cases, rounds)
    groups = {"all": np.ones(len(cases), bool), "affected": affected}
    if affected.any() and not moves_everyone(rounds):
        groups["others"] = ~affected
    effects = [
        (each, _effect(effects_on, each, had, corrected, target)) for each, had in _distinct(rounds)
    ]
    units = np.array([head.unit(column) for column in before.T])
    against = {
        each: Pair(*(_against(cases.of(model), each, units[each.target]) for model in models))
        for each in directions_in(rounds)
    }
    labelled = {
        each: Pair(*(_given_label(each, model, head, units) for model in models))
        for each in labelled_in(rounds)
    }
    return Comparison(
        tuple(effects),
        against,
        labelled,
        {name: group(rows) for name, rows in groups.items() if rows.any()},
        units,
        target,
    )


def _against(cases: Cases, direction: Direction, unit: float) -> float:
    assert isinstance(cases, TableCases)
    found = reversals(cases, direction.position, direction.target)
    return found.share_against(direction.sign, unit)


def _given_label(labelled: Labelled, model: Source, head: Head, units: Array) -> float:
    """Return the share of the cases that get their label, or a value near it."""
    outputs = head(labelled.cases.of(model).logits())
    if head.kind == "regression":
        return float((abs(outputs - labelled.outcomes) <= MOVED * units).all(1).mean())
    return float((head.decisions(outputs) == head.decisions(labelled.outcomes)).all(1).mean())


def _distinct(rounds: Sequence[Round]) -> list[tuple[Rejection, Source]]:
    """Return each rejected thing once, with the first model that is known to have had it."""
    found: dict[Any, tuple[Rejection, Source]] = {}
    for own in rounds:
        for each in own.lesson.rejections:
            key, had = (each, own) if each.rule else (each.name, rounds[0])
            found.setdefault(key, (each, had.source))
    return list(found.values())


def _quality(head: Head, outputs: Array, truth: Array, target: int) -> float:
    if head.kind == "regression":
        return float(abs(outputs - truth)[:, target].mean())
    return float((_verdicts(head, outputs, target) == _verdicts(head, truth, target)).all(1).mean())


def _verdicts(head: Head, outputs: Array, target: int) -> Any:
    """Return the class of each row or, if it may have several labels, whether it has the target."""
    return head.decisions(outputs)[:, slice(None) if head.exclusive else [target]]


def _effect(
    cases: Cases, rejection: Rejection, had: Source, corrected: Source, target: int
) -> Pair:
    """Measure what one thing does in each model, by switching it off in the same way."""
    some = cases.take(np.flatnonzero(cases.affected(rejection)))
    if len(some) < (1 if rejection.rule else _FEWEST):
        some = cases.take(np.arange(_FORCED) % len(cases))
        some = some.forced(rejection, np.random.default_rng(1))

    def effect(source: Source, rejection: Rejection) -> float:
        moves = some.of(source).moves(rejection, target)
        return float(np.mean(moves if rejection.rule else abs(moves)))

    # The other half of an "either or" may be gone by now, and is then not to be taken off again.
    columns = rejection.rule.positions if rejection.rule else set()
    apart = tuple(rule for rule in rejection.beside if len(columns & rule.positions) < 2)
    variants = [rejection]
    if apart != rejection.beside:
        variants.append(replace(rejection, beside=apart))
    return Pair(
        effect(had, rejection), min((effect(corrected, each) for each in variants), key=abs)
    )
