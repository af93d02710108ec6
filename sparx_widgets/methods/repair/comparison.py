"""Measure a corrected model against the one that it was made from, on some cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.media.source import Source
from sparx_widgets.methods.repair.rejections import Cases, Rejection
from sparx_widgets.neurons.head import Head
from sparx_widgets.threads import one_thread

LEFT = 0.15
"""The share of an effect that may be left."""
MOVED = 0.03
"""How far cases may end from their goals on average, in probability."""
_USUAL_SPREAD = 0.3
"""A regression's aims are those of a probability with this standard deviation."""
_FEWEST = 20
_FORCED = 600
"""An effect is measured on the cases that it concerns, or if those are few on changed ones."""


class Pair(NamedTuple):
    """A measure of the original model, and of the corrected one."""

    before: float
    after: float


class Round(NamedTuple):
    """What was rejected in one call, and the model that had it."""

    rejections: tuple[Rejection, ...]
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
    groups: dict[str, CaseGroup]
    """``"all"``, and any ``"affected"`` and ``"others"``, unless a feature affects everyone."""
    unit: float
    """What counts as much in the output as 1 does in a probability."""

    def left(self, effect: Pair) -> float:
        """Return the share of an effect that is left, which is 0 if it is too small to matter."""
        slight = (
            abs(effect.after) < 0.1 * MOVED * self.unit and abs(effect.before) < MOVED * self.unit
        )
        return 0.0 if slight else abs(effect.after) / max(abs(effect.before), 1e-12)

    @property
    def shortfall(self) -> float:
        """The most that is left of an effect, as a multiple of its aim."""
        return max(self.left(effect) for _, effect in self.effects) / LEFT


def unit_of(head: Head, outputs: Array) -> float:
    """Return what counts as much in some outputs as 1 does in a probability."""
    return float(outputs.std() / _USUAL_SPREAD or 1.0) if head.kind == "regression" else 1.0


def affected_by(cases: Cases, rounds: Sequence[Round]) -> Mask:
    """Return which cases meet a rejected rule or have a rejected word."""
    affected = np.zeros(len(cases), bool)
    for each in (each for own in rounds for each in own.rejections if each.position is None):
        affected |= cases.affected(each)
    return affected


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
    before, after = (head(cases.of(each).logits()) for each in (rounds[0].source, corrected))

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
    if all(each.position is None for own in rounds for each in own.rejections):
        groups["others"] = ~affected
    effects = [
        (each, _effect(effects_on, each, had, corrected, target)) for each, had in _distinct(rounds)
    ]
    return Comparison(
        tuple(effects),
        {name: group(rows) for name, rows in groups.items() if rows.any()},
        unit_of(head, before[:, target]),
    )


def _distinct(rounds: Sequence[Round]) -> list[tuple[Rejection, Source]]:
    """Return each rejected thing once, with the first model that is known to have had it."""
    found: dict[Any, tuple[Rejection, Source]] = {}
    for own in rounds:
        for each in own.rejections:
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
