"""Read what the user rejects or teaches in one call, and refuse what cannot be learned."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparx_widgets.data.edits import position_of
from sparx_widgets.data.labels import as_outcomes
from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError, ModelError, OptionError, guess, listing, needs_neurons
from sparx_widgets.media.source import Source
from sparx_widgets.media.text import TextReader
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.reasons.rules import Rule, all_met, rule_id
from sparx_widgets.methods.repair.correction import cases_of
from sparx_widgets.methods.repair.directions import can_rise, has_order
from sparx_widgets.methods.repair.rejections import Direction, Labelled, Lesson, Rejection
from sparx_widgets.methods.repair.texts import has_word, lower_words
from sparx_widgets.methods.rules.written import written_rule

MOST_CASES = 1000
"""More corrected cases than this are a training set, and the model should be trained on them."""
_SIGNS = {"rising": 1, "falling": -1}
_SAME_RULE = 0.2
"""A found rule on the columns of a written one is part of it, if it has this share of its cases."""


def obstacle(source: Source, snapshot: Snapshot) -> DataError | ModelError | None:
    """Return why the model cannot be corrected, as far as that is known before any training."""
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


def lesson_of(
    source: Source,
    reasons: Attributor,
    targets: tuple[int, int],
    what: Sequence[Any],
    given: tuple[Any, Any] | None,
) -> Lesson:
    """Return what one list of ``rejected`` stands for, with any ``given`` cases and their labels.

    ``targets`` are the output that the rules' ids belong to, and the one that directions are about.
    """
    snapshot = reasons.snapshot
    if error := obstacle(source, snapshot):
        raise error
    if not what:
        raise OptionError("Say what to reject: ids of rules such as 'R1', or features, or words.")
    names = [each for each in what if isinstance(each, str)]
    written = [each for each in what if isinstance(each, Mapping) and len(each) != 1]
    directions, labelled = set(), None
    for each in (each for each in what if isinstance(each, Mapping) and len(each) == 1):
        ((key, value),) = each.items()
        if key in _SIGNS:
            directions.add(_direction(snapshot, value, _SIGNS[key], targets[1]))
        elif key == "cases" and given:
            labelled = _labelled(source, snapshot, *given)
        elif key == "cases":
            raise OptionError(
                "rejected only counts the corrected cases. Give them to teach(cases=, labels=)."
            )
        else:
            written.append(each)
    if directions and (names or written):
        raise OptionError("A list of rejected is one call, which either rejects or teaches.")
    if isinstance(source.reader, TextReader):
        if written:
            raise OptionError("A text has no columns to write a rule about. Reject single words.")
        rejections = _words(source.reader, snapshot, names)
    else:
        rules = reasons.rules(targets[0]).found if names or written else ()
        own = {repr(each): written_rule(snapshot.without_case(), each) for each in written}
        rejections = _named(snapshot, rules, names)
        rejections += tuple(_written(snapshot, rules, name, own[name]) for name in sorted(own))
    # The same things in another order give the same model.
    return Lesson(rejections, tuple(sorted(directions)), labelled)


def _named(snapshot: Snapshot, rules: Sequence[Rule], what: list[str]) -> tuple[Rejection, ...]:
    """Return what some ids and names stand for, or list the choices."""
    used = {f.name: i for i, f in enumerate(snapshot.schema.variables) if f.used}
    known = {name: Rejection(name, position=i) for name, i in used.items()}
    ids = list(map(rule_id, range(len(rules))))
    choices = [*ids, *(feature_id(i) if name in ids else name for name, i in used.items())]
    known |= {feature_id(i): known[name] for name, i in used.items()}
    for index, rule in enumerate(rules):
        known[rule_id(index)] = Rejection(
            rule_id(index), rule, beside=(*rules[:index], *rules[index + 1 :])
        )
    if unknown := [name for name in what if name not in known]:
        raise OptionError(
            f"There is no rule or feature {unknown[0]!r} to reject. {guess(unknown[0], choices)}"
            f"The choices are {listing(choices, 40)}. Write a rule of your own as a dict, such as "
            "{'age': (56, None), 'sex': ['female']}."
        )
    chosen = {known[name] for name in what}
    return tuple(each for each in dict.fromkeys(known.values()) if each in chosen)


def _written(snapshot: Snapshot, found: Sequence[Rule], name: str, rule: Rule) -> Rejection:
    """Return a rule of the user's own. The found rules stay, but for those that say the same."""
    assert snapshot.data is not None
    features, codes = snapshot.schema.features, snapshot.data.codes
    meeting = codes[all_met(rule.conditions, features, codes)]

    def is_apart(other: Rule) -> bool:
        shared = all_met(other.conditions, features, meeting).sum() / min(rule.cases, other.cases)
        return len(rule.positions & other.positions) < 2 or shared < _SAME_RULE

    return Rejection(name, rule, beside=tuple(filter(is_apart, found)))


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


def _direction(snapshot: Snapshot, name: Any, sign: int, target: int) -> Direction:
    if snapshot.schema.medium == "words":
        raise OptionError("A word is there or not, so it has no direction to teach.")
    assert snapshot.data is not None
    position = position_of(snapshot.schema, name)
    feature = snapshot.data.encoder.codebook.features[position]
    if not has_order(feature):
        raise OptionError(
            f"The levels of {feature.name!r} have no order, so it cannot rise or fall. If they "
            "have one, make that column of data an ordered pandas Categorical."
        )
    if not can_rise(snapshot, position):
        raise DataError(f"{feature.name!r} does not vary in data, so no direction can be taught.")
    return Direction(position, sign, target)


def _labelled(source: Source, snapshot: Snapshot, rows: Any, labels: Any) -> Labelled:
    data, head = cases_of(source, snapshot)[0], snapshot.predictor.head
    rows = source.reader.rows(data.as_several(rows), "cases")
    if not 0 < (count := np.shape(rows)[0]) <= MOST_CASES:
        raise DataError(
            f"cases has {count:,} rows, but must have from 1 to {MOST_CASES:,}. With more, train "
            "the model again on the corrected labels."
        )
    cases, given = data.given(rows, [labels] * count if np.isscalar(labels) else labels, "cases")
    assert given is not None
    if snapshot.outputs.guessed:
        raise OptionError(
            "The model's outputs are raw, so a label does not tell what they should be. Pass "
            "task='classification' or task='regression' to explain."
        )
    return Labelled(cases, as_outcomes(given, snapshot.outputs, head))
