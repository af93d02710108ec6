"""Read a model that takes texts, and then one text after another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import DataError, OptionError
from sparx_widgets.inputs.base import UNREAD, Finding, Span
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.checks import no_better_than_chance
from sparx_widgets.inputs.tabular.hints import Hints
from sparx_widgets.inputs.tabular.labels import (
    as_outcomes,
    named_outputs,
    pick_labels,
    speaks_of_two_classes,
)
from sparx_widgets.inputs.tabular.schema import OTHER_WORDS, Case, Schema
from sparx_widgets.inputs.tabular.snapshot import Dataset
from sparx_widgets.inputs.text.snapshot import (
    TEXT,
    Documents,
    TextSnapshot,
    plain_encoder,
    sentence_schema,
    vocabulary_schema,
)
from sparx_widgets.inputs.text.words import Speller, split, words_of
from sparx_widgets.network import limits
from sparx_widgets.network.text_model import TextModel, lookup
from sparx_widgets.network.traced import TracedNetwork

_MOST_FEATURES, _MOST_IF_COSTLY, _VOCABULARY = 100, 48, 1000
_FEWEST_DOCUMENTS = 5
"""A word that fewer documents have is not named, since it could identify one."""


def is_texts(data: Any) -> bool:
    """Whether this is a list, an array or a column of texts."""
    flat = isinstance(data, list | tuple) or len(getattr(data, "shape", ())) == 1
    return flat and isinstance(next(iter(data), None), str)


class TextReader:
    """Holds our copies of a text model, and of its documents."""

    def __init__(
        self, model: TextModel, data: Any, labels: Any, class_names: Any, *, seed: int
    ) -> None:
        self._model, self._documents = model, None
        self._overall: dict[Any, TextSnapshot] = {}
        if data is not None:
            rows = self.rows(data, "data")
            positions = tables.pick_rows(len(rows), np.random.default_rng(seed))
            texts = [_text(each, "Each row of data") for each in rows[TEXT].iloc[positions]]
            labels = pick_labels(labels, rows, positions)
            self._documents = Documents(texts, positions, len(rows), labels)
        elif labels is not None:
            raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")
        known = self._documents.texts[:64] if self._documents else ()
        network = model.read(known, two_classes=speaks_of_two_classes(class_names, labels))
        self._outputs, self._notes = named_outputs(network, class_names, labels)
        self._notes += (f"A word that is left out is masked as {model.mask}.",) * bool(model.mask)
        if labels is not None:
            self._outcomes = as_outcomes(labels, self._outputs, network.ours.head)

    def rows(self, rows: Any, what: str) -> pd.DataFrame:
        """Return texts as a table of one column."""
        if isinstance(rows, pd.DataFrame) and rows.shape[1] == 1:
            rows = rows.iloc[:, 0]
        if not is_texts(rows):
            raise DataError(f"This model takes text, so {what} must be a list or column of texts.")
        index = rows.index if isinstance(rows, pd.Series) else None
        return pd.DataFrame({TEXT: pd.Series(list(rows), index, object)})

    def expect(self, rows: list[Any]) -> None:
        """Texts share no work, so there is nothing to prepare."""

    def read(self, x: Any, *, trace: bool = True, layer: Any = None) -> TextSnapshot:
        """Return the snapshot of a text, or with None that of all documents."""
        if x is not None:
            return self._sentence(_text(x, "x"), layer)
        if layer not in self._overall:
            self._overall[layer] = self._vocabulary(layer)
        return self._overall[layer]

    def _sentence(self, text: str, layer: Any) -> TextSnapshot:
        limits.within(len(text), limits.LETTERS, "characters", "Explain a part of the text.")
        spans, findings = self._as_far_as_read(split(text))
        if not (words := words_of(spans)):
            raise DataError("The text has no words to explain. Write at least one.")
        limits.within(len(words), limits.WORDS, "words", "Explain a part of the text.")
        most = _MOST_IF_COSTLY if self._model.costly else _MOST_FEATURES
        names = _numbered(words)
        if len(words) > most:
            names, spans = self._fewer(spans, most, layer)
        speller, whole = Speller(spans, self._model.mask), frozen(np.ones(len(names)))
        network = replace(self._model.network_for(speller, len(names), len(words), layer), known={})
        self._model.check(network, whole, text)
        hidden = network.activations([whole, 0 * whole])[0]
        if np.array_equal(*hidden) or self._model.knows_nothing(text):
            findings += (Finding("words.unknown", {}),)
        snapshot = self._snapshot(network, sentence_schema(names, spans), layer)
        return replace(snapshot, case=Case(whole, whole, whole), findings=findings, speller=speller)

    def _as_far_as_read(
        self, spans: tuple[Span, ...]
    ) -> tuple[tuple[Span, ...], tuple[Finding, ...]]:
        """Mark the end of a text that is longer than the model reads."""
        count = self._model.spans_read([span.text for span in spans])
        if not (unread := words_of(spans[count:])):
            return spans, ()
        counts = {"read": f"{len(words_of(spans[:count])):,}", "unread": f"{len(unread):,}"}
        rest = Span("".join(span.text for span in spans[count:]), UNREAD)
        return (*spans[:count], rest), (Finding("words.cut", counts),)

    def _fewer(
        self, spans: tuple[Span, ...], most: int, layer: Any
    ) -> tuple[list[str], tuple[Span, ...]]:
        """Count a word once, and lump together those whose removal changes least."""

        def owned(names: list[str]) -> tuple[Span, ...]:
            at = {name: position for position, name in enumerate(names)}
            return tuple(
                Span(s.text, at.get(s.text.lower(), len(at))) if s.feature >= 0 else s
                for s in spans
            )

        words = words_of(spans)
        names = list(dict.fromkeys(word.lower() for word in words))
        if len(names) <= most:
            return names, owned(names)
        speller = Speller(owned(names), self._model.mask)
        network = self._model.network_for(speller, len(names), len(words), layer)
        logits = network.head.centred(network.many_logits(1 - np.eye(len(names) + 1, len(names))))
        strongest = np.argsort(-abs(logits[:-1] - logits[-1]).sum(1), kind="stable")[: most - 1]
        names = [names[position] for position in np.sort(strongest)]
        return [*names, OTHER_WORDS], owned(names)

    def _vocabulary(self, layer: Any) -> TextSnapshot:
        documents = self._documents
        assert documents is not None
        words = [[w.lower() for w in words_of(split(text))] for text in documents.texts]
        counts = Counter(word for each in words for word in dict.fromkeys(each))
        names = [word for word, n in counts.most_common(_VOCABULARY) if n >= _FEWEST_DOCUMENTS]
        at = {word: position for position, word in enumerate(names)}
        present: Array = np.zeros((len(words), len(names) + 1))
        for row, each in zip(present, words, strict=True):
            row[[at.get(word, len(names)) for word in each]] = 1
        length, encoded = int(np.mean(list(map(len, words)))), np.c_[present, range(len(words))]
        spell = partial(lookup, documents.texts)
        network = self._model.network_for(spell, encoded.shape[1], length, layer)
        network = replace(network, looked_up=(len(names) + 1,))
        data = Dataset(present, encoded, documents.positions, documents.total)
        if documents.labels is not None:
            predictions = network.head(data.logits(network))
            data = replace(data, outcomes=self._outcomes, predictions=predictions)
        schema = vocabulary_schema([*names, OTHER_WORDS], present)
        snapshot = replace(self._snapshot(network, schema, layer), data=data)
        return replace(snapshot, findings=tuple(no_better_than_chance(snapshot)))

    def _snapshot(self, network: TracedNetwork, schema: Schema, layer: Any) -> TextSnapshot:
        parts = network, schema, self._outputs, plain_encoder(schema), None, None, self._notes
        read = partial(self.read, layer=layer)
        return TextSnapshot(*parts, Hints(), np.inf, read=read, documents=self._documents)


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str) and np.size(value) == 1:
        value = np.asarray(value, object).item()
    if not isinstance(value, str):
        found = "a missing value" if pd.isna(value) is True else type(value).__name__
        raise DataError(f"{what} must be one text for this model, not {found}.")
    return str(value)


def _numbered(words: Sequence[str]) -> list[str]:
    """Tell the later uses of a word from its first."""
    seen: Counter[str] = Counter()
    names = []
    for word in words:
        seen[word] += 1
        names.append(word if seen[word] == 1 else f"{word} ({seen[word]})")
    return names
