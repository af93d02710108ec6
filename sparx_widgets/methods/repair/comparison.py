"""Measure a corrected model against the one that it was made from, on some cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.inputs.source import Source
from sparx_widgets.methods.repair.rejections import Cases, Rejection
from sparx_widgets.neurons.head import Head
from sparx_widgets.threads import one_thread

LEFT, MOVED = 0.15, 0.03
"""The aims: the share of an effect that may be left, and how far other probabilities may move."""
_USUAL_SPREAD = 0.3
"""A regression's aims are those of a probability with this standard deviation."""
_FEWEST, _MOST = 20, 600
"""An effect is measured on the cases that it concerns. Too few are joined by changed ones."""


class Pair(NamedTuple):
    """A measure of the original model, and of the corrected one."""

    before: float
    after: float


class Round(NamedTuple):
    """What was rejected in one call, and the model that had it."""

    rejections: tuple[Rejection, ...]
    source: Source


@dataclass(frozen=True)
class Subgroup:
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
    groups: dict[str, Subgroup]
    """``"all"``, and any ``"affected"`` and ``"others"``, unless a feature affects everyone."""
    astray: float
    """How far those who meet no rule and have no word are from what they should get, on average."""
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
        """The worst measure, as a multiple of its aim."""
        lefts = (self.left(effect) / LEFT for _, effect in self.effects)
        return max(self.astray / (MOVED * self.unit), *lefts)


@one_thread()
def compare(
    cases: Cases,
    outcomes: Array | None,
    rounds: Sequence[Round],
    corrected: Source,
    head: Head,
    target: int,
) -> Comparison:
    """Compare the model of the first round with the ``corrected`` one."""
    rng, new, last = np.random.default_rng(0), cases.of(corrected), rounds[-1]
    every = [each for own in rounds for each in own.rejections]
    before, after = head(cases.of(rounds[0].source).logits()), head(new.logits())

    def subgroup(rows: Mask) -> Subgroup:
        both, truth = (before[rows], after[rows]), None if outcomes is None else outcomes[rows]
        changed = np.not_equal(*(_verdicts(head, each, target) for each in both)).any(1).mean()
        return Subgroup(
            int(rows.sum()),
            Pair(*(float(each[:, target].mean()) for each in both)),
            float(abs(both[1] - both[0])[:, target].mean()),
            None if head.kind == "regression" else float(changed),
            None
            if truth is None
            else Pair(*(_quality(head, each, truth, target) for each in both)),
        )

    particular = [cases.affected(each) for each in every if each.position is None]
    affected = np.any(particular, axis=0) if particular else np.zeros(len(cases), bool)
    features = [each for each in every if each.position is not None]
    groups = {"all": np.ones(len(cases), bool), "affected": affected}
    groups |= {} if features else {"others": ~affected}
    # With a feature gone, everyone moves, and what counts is whether they move as they should.
    wanted = (
        head(cases.of(last.source).without(list(dict.fromkeys([*features, *last.rejections])), rng))
        if features
        else before
    )
    astray = abs(after - wanted)[~affected, target]
    spread = before[:, target].std() / _USUAL_SPREAD
    return Comparison(
        tuple(
            (each, _effect(cases, each, had, corrected, head, target))
            for each, had in _distinct(rounds)
        ),
        {name: subgroup(rows) for name, rows in groups.items() if rows.any()},
        float(np.nanmean(astray)) if len(astray) else 0.0,
        float(spread or 1.0) if head.kind == "regression" else 1.0,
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
    cases: Cases, rejection: Rejection, had: Source, corrected: Source, head: Head, target: int
) -> Pair:
    """Measure what one thing does in each model, by switching it off in the same way."""
    affected = np.flatnonzero(cases.affected(rejection))
    some = cases.take(
        affected[:_MOST] if len(affected) >= _FEWEST else np.arange(_MOST) % len(cases)
    )
    some = some if len(affected) >= _FEWEST else some.forced(rejection, np.random.default_rng(1))

    def effect(source: Source, rejection: Rejection) -> float:
        run = some.of(source)
        moves = (head(run.logits()) - head(run.without([rejection], np.random.default_rng(2))))[
            :, target
        ]
        return float(np.nanmean(moves if rejection.rule else abs(moves)))

    # The other half of an "either or" may be gone by now, and is then not to be taken off again.
    columns = {c.position for c in rejection.rule.conditions} if rejection.rule else set()
    apart = tuple(
        rule
        for rule in rejection.beside
        if len(columns & {c.position for c in rule.conditions}) < 2
    )
    variants = [rejection, *[replace(rejection, beside=apart)] * (apart != rejection.beside)]
    return Pair(
        effect(had, rejection), min((effect(corrected, each) for each in variants), key=abs)
    )
