"""Make a corrected model: train a copy, measure it, and search it again."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.labels import as_outcomes
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError
from sparx_widgets.media.source import Source
from sparx_widgets.media.text import TextReader
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.rules import Condition, Rule
from sparx_widgets.methods.repair.comparison import (
    Comparison,
    Round,
    are_labelled,
    compare,
    directions_in,
    labelled_in,
    moves_everyone,
    rejected_in,
)
from sparx_widgets.methods.repair.constraints import Constraint, GivesLabels, KeepsDirection
from sparx_widgets.methods.repair.directions import training_curves
from sparx_widgets.methods.repair.harm import Harm, Judge
from sparx_widgets.methods.repair.proxies import is_like, stand_ins
from sparx_widgets.methods.repair.rejections import Cases, Examples, Lesson, Taught, shuffled
from sparx_widgets.methods.repair.tables import TableCases
from sparx_widgets.methods.repair.texts import TextCases
from sparx_widgets.methods.repair.trainer import Trainer
from sparx_widgets.models.trainable_copy import trainable_copy
from sparx_widgets.neurons.head import Head
from sparx_widgets.threads import one_thread

_STEPS = (700, 1500, 3000)
"""The lengths of the runs of training. Another follows while the aims are not clearly met."""
_CLEARLY = 0.9
_JUDGED = 3000
"""How many rows of the data are searched for harm. Texts have no subgroups, and need fewer."""
_SHARING = 8
"""Up to so many directions share the curves that one would get."""


@dataclass(frozen=True, eq=False)
class Correction:
    """A corrected model, with all that led to it and all that was measured of it."""

    rounds: tuple[Round, ...]
    source: Source
    """The corrected model, with the data."""
    target: int
    data: Cases
    cases: Cases
    """The part of the data that the two models are compared on, which has these ``outcomes``."""
    outcomes: Array | None
    comparisons: dict[int, Comparison]
    harm: Harm
    moved_most: tuple[tuple[tuple[Condition, ...], Array], ...]
    """Unless only rules or words went, the subgroups that move most, with each output's change."""
    held_out: bool
    """False if there were too few rows to keep any out of the training."""
    watched: tuple[Rule, ...]
    """The rules that were rejected, or that used a rejected feature."""
    come_back: tuple[Rule, ...] | None
    """The new model's rules on the same columns or cases. None if it cannot be searched."""
    proxies: dict[int, dict[int, float]]
    """For each rejected feature, the columns that stand in for it."""
    broken: tuple[Taught, ...]
    """What met its aim before the last lesson, and no longer does."""
    drifts: dict[str, float]
    """How far each other head of the network moved, as a share of its standard deviation."""

    def about(self, target: int, snapshot: Snapshot) -> Comparison:
        """Return the comparison for any output."""
        if target not in self.comparisons:
            given = self.cases, self.outcomes, self.rounds, self.source
            self.comparisons[target] = compare(*given, snapshot.predictor.head, target, self.data)
        return self.comparisons[target]

    @property
    def comparison(self) -> Comparison:
        """That for the output whose rules were rejected, on which the aims are judged."""
        return self.comparisons[self.target]

    @property
    def succeeded(self) -> bool:
        """Whether it meets every aim."""
        return max(self.comparison.shortfall, self.harm.shortfall) <= 1

    def on(self, rows: Any, labels: Any, target: int, snapshot: Snapshot) -> Comparison:
        """Compare the two models on the user's own rows."""
        cases, given = self.cases.given(self.source.reader.rows(rows, "rows"), labels, "rows")
        head = snapshot.predictor.head
        outcomes = None if given is None else as_outcomes(given, snapshot.outputs, head)
        return compare(cases, outcomes, self.rounds, self.source, head, target, cases)


def correct(
    source: Source,
    reasons: Attributor,
    target: int,
    lesson: Lesson,
    earlier: Correction | None,
) -> Generator[float, None, Correction]:
    """Train a copy of the source's model, which ``earlier`` may have made. Yield the share done."""
    snapshot = reasons.snapshot
    cases, outcomes = cases_of(source, snapshot)
    rounds = (*(earlier.rounds if earlier else ()), Round(lesson, source))
    order, cut, rng = shuffled(len(cases), reasons.seed)
    # A row that was given a label must not be held to its old output, nor count as unseen.
    free = ~are_labelled(cases, rounds)
    unseen, seen = (part[free[part]] for part in (order[: cut or None], order[cut:]))
    if not (len(unseen) and len(seen)):
        raise DataError("data needs other rows than the corrected cases, to keep as they are.")
    # A feature or a word that went earlier must stay out, so it is taught again.
    taught, rejections = [e for e in rejected_in(rounds[:-1]) if not e.rule], lesson.rejections
    with one_thread():
        examples = cases.take(seen).examples([*taught, *rejections], rng)
        inputs, constraints = _constrained(
            examples, cases.take(seen), rounds, snapshot.predictor.head, rng
        )
    yield 0.05
    assert source.reader.read_model is not None
    copy = trainable_copy(source.reader.read_model, inputs)
    head = snapshot.neurons_for("Training a corrected copy").head
    trainer = Trainer(copy.network, copy.other_heads, head, examples, constraints, rng)
    truth = None if outcomes is None else outcomes[unseen]
    judge = Judge(
        cases.take(unseen if isinstance(cases, TextCases) else order[:_JUDGED]),
        rounds,
        [*taught, *rejections],
        earlier.harm if earlier else None,
        snapshot.predictor.head,
        target,
        cut or len(order),
    )
    tried = list[_Attempt]()
    for run, steps in enumerate(_STEPS):
        for done in trainer.train(steps, narrowly=bool(rejections) and not run):
            yield 0.9 - 0.8 * 0.5**run * (1 - done / 2)
        new = source.with_model(copy.model.reloaded())
        given = cases.take(unseen), truth, rounds, new, snapshot.predictor.head, target, cases
        found = _Attempt(new, compare(*given), judge.harm(new), trainer.drifts())
        stalls = any(found.shortfall > 0.9 * each.shortfall for each in tried)
        tried.append(found)
        if stalls or found.shortfall <= _CLEARLY:
            break
    best = min(tried, key=lambda each: each.shortfall)
    yield 0.95
    every = rejected_in(rounds)
    gone = list(dict.fromkeys(each.position for each in every if each.position is not None))
    watched = [*(earlier.watched if earlier else ()), *(e.rule for e in rejections if e.rule)]
    if gone:
        watched += [rule for rule in reasons.rules(target).found if rule.positions & {*gone}]
    come_back = None
    if every and not reasons.rules(target).lack:
        again = Attributor(best.source.read(), None, None, reasons.seed).rules(target).found
        come_back = tuple(
            rule
            for rule in again
            if rule.positions & {*gone} or any(is_like(snapshot, rule, old) for old in watched)
        )
    before = earlier.drifts if earlier else {}
    held = earlier.about(target, snapshot).shortfalls if earlier else {}
    now = best.comparison.shortfalls
    spreads = moves_everyone(rounds) or labelled_in(rounds)
    return Correction(
        rounds=rounds,
        source=best.source,
        target=target,
        data=cases,
        cases=cases.take(unseen),
        outcomes=truth,
        comparisons={target: best.comparison},
        harm=best.harm,
        moved_most=judge.moved_most(best.source) if spreads else (),
        broken=tuple(each for each, was in held.items() if was <= 1 < now[each]),
        held_out=bool(cut),
        watched=tuple(watched),
        come_back=come_back,
        proxies={position: stand_ins(snapshot, position, gone) for position in gone},
        drifts={name: each + before.get(name, 0) for name, each in best.drifts.items()},
    )


def _constrained(
    examples: Examples, cases: Cases, rounds: Sequence[Round], head: Head, rng: np.random.Generator
) -> tuple[Any, list[Constraint]]:
    """Return the examples' inputs followed by those of every constraint, and the constraints."""
    parts: list[Any] = [examples.inputs]
    constraints: list[Constraint] = []
    rows: Indices
    units = np.array([head.unit(column) for column in head(examples.now).T])
    directions = directions_in(rounds)
    for each in directions:
        assert isinstance(cases, TableCases)
        count = cases.affordable // (2 * min(len(directions), _SHARING))
        curves = training_curves(cases, each.position, count, rng)
        rows = sum(map(len, parts)) + np.arange(curves[..., 0].size).reshape(curves.shape[:2])
        constraints.append(KeepsDirection(each, rows, head, units[each.target]))
        parts.append(curves.reshape(rows.size, -1))
    for own in labelled_in(rounds):
        rows = sum(map(len, parts)) + np.arange(len(own.cases))
        constraints.append(GivesLabels(rows, own.outcomes, head, units))
        parts.append(own.cases.inputs())
    texts = isinstance(examples.inputs, list)
    return [text for part in parts for text in part] if texts else np.vstack(parts), constraints


class _Attempt(NamedTuple):
    """The model after one run of training, with its measures."""

    source: Source
    comparison: Comparison
    harm: Harm
    drifts: dict[str, float]

    @property
    def shortfall(self) -> float:
        return max(self.comparison.shortfall, self.harm.shortfall)


def cases_of(source: Source, snapshot: Snapshot) -> tuple[Cases, Array | None]:
    """Return the data with its true outcomes, if those are known."""
    if not isinstance(reader := source.reader, TextReader):
        assert snapshot.data is not None
        return TableCases.of_data(snapshot), snapshot.data.outcomes
    assert reader.documents is not None
    labels, head = reader.documents.labels, snapshot.predictor.head
    outcomes = None if labels is None else as_outcomes(labels, snapshot.outputs, head)
    return TextCases(reader, reader.documents.texts), outcomes
