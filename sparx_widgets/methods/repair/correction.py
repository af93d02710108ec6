"""Make a corrected model: say what is meant, train a copy, measure it, and search it again."""

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, OptionError, guess, listing, needs_neurons
from sparx_widgets.inputs.source import Source
from sparx_widgets.inputs.tabular.labels import as_outcomes
from sparx_widgets.inputs.tabular.parts import feature_id
from sparx_widgets.inputs.tabular.privacy import FEWEST
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.inputs.text.reader import TextReader
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.rules import Rule, rule_id
from sparx_widgets.methods.repair.comparison import Comparison, Round, compare
from sparx_widgets.methods.repair.proxies import same_cases, stand_ins
from sparx_widgets.methods.repair.rejections import Cases, Rejection
from sparx_widgets.methods.repair.table import TableCases
from sparx_widgets.methods.repair.training import Trainer
from sparx_widgets.methods.repair.words import TextCases
from sparx_widgets.models.training import trainable_copy
from sparx_widgets.threads import one_thread

_STEPS = (700, 1500, 3000)
"""The lengths of the runs of training. Another follows while the aims are not clearly met."""
_CLEARLY = 0.9
_HELD_OUT, _ROWS_TO_HOLD_OUT = 0.25, 40


@dataclass(frozen=True, eq=False)
class Correction:
    """A corrected model, with all that led to it and all that was measured of it."""

    rounds: tuple[Round, ...]
    source: Source
    """The corrected model, with the data."""
    target: int
    cases: Cases
    """Those that it was measured on, which have these ``outcomes``."""
    outcomes: Array | None
    comparisons: dict[int, Comparison]
    held_out: bool
    """False if there were too few rows to keep any out of the training."""
    watched: tuple[Rule, ...]
    """The rules that were rejected, or that used a rejected feature."""
    come_back: tuple[Rule, ...] | None
    """The new model's rules about the same cases as those. None if it cannot be searched."""
    proxies: dict[int, dict[int, float]]
    """For each rejected feature, the columns that stand in for it."""
    drifts: dict[str, float]
    """How far each other head of the network moved, as a share of its standard deviation."""

    def about(self, target: int, snapshot: Snapshot) -> Comparison:
        """Return the comparison for any output."""
        if target not in self.comparisons:
            given = self.cases, self.outcomes, self.rounds, self.source
            self.comparisons[target] = compare(*given, snapshot.predictor.head, target)
        return self.comparisons[target]

    @property
    def comparison(self) -> Comparison:
        """That for the output whose rules were rejected, on which the aims are judged."""
        return self.comparisons[self.target]

    def on(self, rows: Any, labels: Any, target: int, snapshot: Snapshot) -> Comparison:
        """Compare the two models on the user's own rows."""
        cases, given = self.cases.given(rows, labels)
        head = snapshot.predictor.head
        outcomes = None if given is None else as_outcomes(given, snapshot.outputs, head)
        return compare(cases, outcomes, self.rounds, self.source, head, target)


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
    counts = Counter(
        word for own in TextCases(reader, reader.documents.texts).words for word in {*own}
    )
    # A text's features number the later uses of a word, as in "good (2)".
    own = {f.name.lower(): f.name.lower().partition(" (")[0] for f in snapshot.schema.features}
    words = sorted({own.get(name.strip().lower(), name.strip().lower()) for name in what})
    if unknown := [word for word in words if " " in word or not (counts[word] or word in own)]:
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
    cut = round(len(order) * _HELD_OUT) * (len(order) >= _ROWS_TO_HOLD_OUT)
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
    truth, tried = (
        None if outcomes is None else outcomes[unseen],
        list[tuple[Comparison, Source, dict[str, float]]](),
    )
    for run, steps in enumerate(_STEPS):
        for done in trainer.train(steps, narrowly=not run):
            yield 0.9 - 0.8 * 0.5**run * (1 - done / 2)
        new = source.with_model(copy.model.reloaded())
        found = compare(cases.take(unseen), truth, rounds, new, snapshot.predictor.head, target)
        stalls = any(found.shortfall > 0.9 * each.shortfall for each, *_ in tried)
        tried.append((found, new, trainer.drifts()))
        if stalls or found.shortfall <= _CLEARLY:
            break
    comparison, corrected, drifts = min(tried, key=lambda each: each[0].shortfall)
    yield 0.95
    gone = list(
        dict.fromkeys(
            e.position for own in rounds for e in own.rejections if e.position is not None
        )
    )
    watched = [
        *(earlier.watched if earlier else ()),
        *(each.rule for each in rejections if each.rule),
    ]
    watched += [
        rule
        for rule in reasons.rules(target).found
        if {*gone} & {c.position for c in rule.conditions}
    ]
    come_back = None
    if not reasons.rules(target).lack:
        again = Attributor(corrected.read(), None, None, reasons.seed).rules(target).found
        come_back = tuple(
            dict.fromkeys(rule for old in watched for rule in same_cases(snapshot, old, again))
        )
    proxies = {position: stand_ins(snapshot, position, gone) for position in gone}
    return Correction(
        rounds,
        corrected,
        target,
        cases.take(unseen),
        truth,
        {target: comparison},
        bool(cut),
        tuple(watched),
        come_back,
        proxies,
        {
            name: each + (earlier.drifts.get(name, 0) if earlier else 0)
            for name, each in drifts.items()
        },
    )


def _cases(source: Source, snapshot: Snapshot) -> tuple[Cases, Array | None]:
    """Return the data with its true outcomes, if those are known."""
    if not isinstance(reader := source.reader, TextReader):
        assert snapshot.data is not None
        return TableCases.of_data(source, snapshot), snapshot.data.outcomes
    assert reader.documents is not None
    labels, head = reader.documents.labels, snapshot.predictor.head
    outcomes = None if labels is None else as_outcomes(labels, snapshot.outputs, head)
    return TextCases(reader, reader.documents.texts), outcomes
