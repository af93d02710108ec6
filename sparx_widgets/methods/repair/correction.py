"""Make a corrected model: say what is meant, train a copy, measure it, and search it again."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.labels import as_outcomes
from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError, ModelError, OptionError, guess, listing, needs_neurons
from sparx_widgets.media.source import Source
from sparx_widgets.media.text import TextReader
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.rules import Condition, Rule, rule_id
from sparx_widgets.methods.repair.comparison import Comparison, Round, compare
from sparx_widgets.methods.repair.harm import Harm, Judge
from sparx_widgets.methods.repair.proxies import is_like, stand_ins
from sparx_widgets.methods.repair.rejections import Cases, Rejection
from sparx_widgets.methods.repair.tables import TableCases
from sparx_widgets.methods.repair.texts import TextCases, has_word, lower_words
from sparx_widgets.methods.repair.trainer import Trainer
from sparx_widgets.models.trainable_copy import trainable_copy
from sparx_widgets.threads import one_thread

_STEPS = (700, 1500, 3000)
"""The lengths of the runs of training. Another follows while the aims are not clearly met."""
_CLEARLY = 0.9
_JUDGED = 3000
"""How many rows of the data are searched for harm. Texts have no subgroups, and need fewer."""
_HELD_OUT = 0.25
"""The share of the data that a repair does not train on."""
_ROWS_TO_HOLD_OUT = 40
"""With fewer rows, it trains on all."""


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
    """With a feature gone, the subgroups that move most either way, with each output's change."""
    held_out: bool
    """False if there were too few rows to keep any out of the training."""
    watched: tuple[Rule, ...]
    """The rules that were rejected, or that used a rejected feature."""
    come_back: tuple[Rule, ...] | None
    """The new model's rules on the same columns or cases. None if it cannot be searched."""
    proxies: dict[int, dict[int, float]]
    """For each rejected feature, the columns that stand in for it."""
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
        cases, given = self.cases.given(rows, labels)
        head = snapshot.predictor.head
        outcomes = None if given is None else as_outcomes(given, snapshot.outputs, head)
        return compare(cases, outcomes, self.rounds, self.source, head, target, cases)


def obstacle(source: Source, snapshot: Snapshot) -> DataError | ModelError | None:
    """Return why nothing can be rejected, as far as that is known before any training."""
    reader = source.reader
    if snapshot.predictor.neurons is None:
        return needs_neurons(snapshot.no_neurons_note, "Training a corrected copy")
    if snapshot.schema.series:
        return ModelError("Rules, features and words can be rejected, but no part of a sequence.")
    if isinstance(reader, TextReader) and reader.model.costly:
        return ModelError(
            "Words can be rejected for a vectoriser with a network. This model has a tokenizer or "
            "an encoder, which would have to be fine-tuned on a corpus of its own."
        )
    if snapshot.positions is None or len(snapshot.positions) < 2:
        return DataError("A repair trains a copy of the model on many rows. Pass them as data=X.")
    return None


def rejections_of(
    source: Source, reasons: Attributor, target: int, what: Sequence[Any]
) -> tuple[Rejection, ...]:
    """Return what some ids and names stand for, or list the choices."""
    if error := obstacle(source, reasons.snapshot):
        raise error
    if not what:
        raise OptionError("Say what to reject: ids of rules such as 'R1', or features, or words.")
    if isinstance(source.reader, TextReader):
        return _words(source.reader, reasons.snapshot, list(map(str, what)))
    rules, schema = reasons.rules(target).found, reasons.snapshot.schema
    used = {f.name: i for i, f in enumerate(schema.variables) if f.used}
    known = {name: Rejection(name, position=i) for name, i in used.items()}
    ids = list(map(rule_id, range(len(rules))))
    choices = [*ids, *(feature_id(i) if name in ids else name for name, i in used.items())]
    known |= {feature_id(i): known[name] for name, i in used.items()}
    for index, rule in enumerate(rules):
        known[rule_id(index)] = Rejection(
            rule_id(index), rule, beside=(*rules[:index], *rules[index + 1 :])
        )
    if unknown := [name for name in map(str, what) if name not in known]:
        raise OptionError(
            f"There is no rule or feature {unknown[0]!r} to reject. {guess(unknown[0], choices)}"
            f"The choices are {listing(choices, 40)}."
        )
    # The same things in another order give the same model.
    chosen = {known[str(name)] for name in what}
    return tuple(each for each in dict.fromkeys(known.values()) if each in chosen)


def _words(reader: TextReader, snapshot: Snapshot, what: list[str]) -> tuple[Rejection, ...]:
    assert reader.documents is not None
    texts = reader.documents.texts
    # A text's features number the later uses of a word, as in "good (2)".
    own = {f.name.lower(): f.name.lower().partition(" (")[0] for f in snapshot.schema.features}
    words = sorted({own.get(name.strip().lower(), name.strip().lower()) for name in what})
    known = {word for word in words if word in own or any(has_word(each, word) for each in texts)}
    if unknown := [word for word in words if " " in word or word not in known]:
        counts = Counter(word for text in texts for word in {*lower_words(text)})
        common = [
            word
            for word, count in sorted(counts.items(), key=lambda p: (-p[1], p[0]))
            if count >= FEWEST
        ]
        raise OptionError(
            f"No text has the word {unknown[0]!r}. {guess(unknown[0], common)}The choices are "
            f"single words, such as {listing(common)}."
        )
    return tuple(map(Rejection, words))


def correct(
    source: Source,
    reasons: Attributor,
    target: int,
    rejections: tuple[Rejection, ...],
    earlier: Correction | None,
) -> Generator[float, None, Correction]:
    """Train a copy of the source's model, which ``earlier`` may have made. Yield the share done."""
    snapshot, rng = reasons.snapshot, np.random.default_rng([reasons.seed, 7])
    cases, outcomes = _cases(source, snapshot)
    order = rng.permutation(len(cases))
    cut = round(len(order) * _HELD_OUT) if len(order) >= _ROWS_TO_HOLD_OUT else 0
    unseen, seen = order[: cut or None], order[cut:]
    rounds = (*(earlier.rounds if earlier else ()), Round(rejections, source))
    # A feature or a word that went earlier must stay out, so it is taught again.
    taught = [each for own in rounds[:-1] for each in own.rejections if not each.rule]
    with one_thread():
        examples = cases.take(seen).examples([*taught, *rejections], rng)
    yield 0.05
    assert source.reader.read_model is not None
    copy = trainable_copy(source.reader.read_model, examples.inputs)
    head = snapshot.neurons_for("Training a corrected copy").head
    trainer = Trainer(copy.network, copy.other_heads, head, examples, rng)
    truth = None if outcomes is None else outcomes[unseen]
    judge = Judge(
        cases.take(unseen if isinstance(cases, TextCases) else order[:_JUDGED]),
        rounds,
        [*taught, *rejections],
        earlier.harm if earlier else None,
        snapshot.predictor.head,
        target,
    )
    tried = list[_Attempt]()
    for run, steps in enumerate(_STEPS):
        for done in trainer.train(steps, narrowly=not run):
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
    every = [each for own in rounds for each in own.rejections]
    gone = list(dict.fromkeys(each.position for each in every if each.position is not None))
    watched = [*(earlier.watched if earlier else ()), *(e.rule for e in rejections if e.rule)]
    watched += [rule for rule in reasons.rules(target).found if rule.positions & {*gone}]
    come_back = None
    if not reasons.rules(target).lack:
        again = Attributor(best.source.read(), None, None, reasons.seed).rules(target).found
        come_back = tuple(
            rule
            for rule in again
            if rule.positions & {*gone} or any(is_like(snapshot, rule, old) for old in watched)
        )
    before = earlier.drifts if earlier else {}
    return Correction(
        rounds=rounds,
        source=best.source,
        target=target,
        data=cases,
        cases=cases.take(unseen),
        outcomes=truth,
        comparisons={target: best.comparison},
        harm=best.harm,
        moved_most=judge.moved_most(best.source) if gone else (),
        held_out=bool(cut),
        watched=tuple(watched),
        come_back=come_back,
        proxies={position: stand_ins(snapshot, position, gone) for position in gone},
        drifts={name: each + before.get(name, 0) for name, each in best.drifts.items()},
    )


class _Attempt(NamedTuple):
    """The model after one run of training, with its measures."""

    source: Source
    comparison: Comparison
    harm: Harm
    drifts: dict[str, float]

    @property
    def shortfall(self) -> float:
        return max(self.comparison.shortfall, self.harm.shortfall)


def _cases(source: Source, snapshot: Snapshot) -> tuple[Cases, Array | None]:
    """Return the data with its true outcomes, if those are known."""
    if not isinstance(reader := source.reader, TextReader):
        assert snapshot.data is not None
        return TableCases.of_data(source, snapshot), snapshot.data.outcomes
    assert reader.documents is not None
    labels, head = reader.documents.labels, snapshot.predictor.head
    outcomes = None if labels is None else as_outcomes(labels, snapshot.outputs, head)
    return TextCases(reader, reader.documents.texts), outcomes
