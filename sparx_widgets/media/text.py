"""Read a model that takes texts, and then one text after another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets import limits
from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data import tables
from sparx_widgets.data.checks import no_better_than_chance
from sparx_widgets.data.hints import Hints
from sparx_widgets.data.labels import as_outcomes, named_outputs, pick_labels
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.schema import OTHER_WORDS, UNREAD, Passage, Schema
from sparx_widgets.data.snapshot import Dataset, Finding
from sparx_widgets.errors import DataError, OptionError, UnreadableError
from sparx_widgets.media.reader import ModelReader
from sparx_widgets.media.text_snapshot import (
    TEXT,
    TEXTS,
    Documents,
    TextSnapshot,
    plain_encoder,
    sentence_schema,
    vocabulary_schema,
)
from sparx_widgets.media.words import TextMasker, split, words_of
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.models.pairs import SEPARATOR, is_pair
from sparx_widgets.models.predictor import EncodedRows, Predictor
from sparx_widgets.models.text_model import TextModel
from sparx_widgets.neurons.traced import ToTexts, lookup

_MOST_FEATURES = 100
"""The most features of one text."""
_MOST_IF_COSTLY = 48
"""The same for a slow model."""
_VOCABULARY = 1000
"""The most features of all documents together."""


def is_text(x: Any) -> bool:
    """Whether a case is a text or a pair of texts, rather than a row of two categories."""
    if isinstance(x, Mapping):
        return x.keys() == {*TEXTS}
    return isinstance(x, str) or (
        isinstance(x, tuple | list) and is_pair(x) and any(" " in text.strip() for text in x)
    )


def is_texts(data: Any) -> bool:
    """Whether this is a list, an array or a column of texts, or of pairs of them."""
    flat = isinstance(data, list | tuple) or len(getattr(data, "shape", ())) == 1
    return flat and is_text(next(iter(data), None))


class TextReader(ModelReader[TextModel]):
    """Holds our copies of a text model, and of its documents."""

    def __init__(
        self,
        model: TextModel,
        data: Any,
        labels: Any,
        class_names: Any,
        *,
        seed: int,
        waits: bool = False,
    ) -> None:
        """A reader that ``waits`` reads the model on the first case."""
        super().__init__(model, class_names)
        self.documents = None
        if data is not None:
            self.documents = self.documents_of(data, labels, "data", seed)
        elif labels is not None:
            raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")
        self._start(waits=waits)

    def _start(self, *, waits: bool = False) -> None:
        self._overall: dict[Any, TextSnapshot] = {}
        self._outputs: Outputs | None = None
        # Without documents, only a case can show whether a function takes texts or pairs.
        if self.documents or (self.model.network and not waits):
            with self._deferring():
                self._read_model()

    def _read_model(self, text: str | None = None) -> Outputs:
        """Read the model on the first documents, or else on a text, unless that is done."""
        if self._outputs is not None:
            return self._outputs
        model, documents = self.model, self.documents
        own = [text] if text and (model.network is None or SEPARATOR in text) else []
        texts, labels = (documents.texts[:64], documents.labels) if documents else (own, None)
        try:
            read = self._read_on(model.probe(texts), labels)
        except UnreadableError as error:
            self.model = model.without_neurons(str(error))
            return self._read_model(text)
        outputs, self._notes = named_outputs(read, labels)
        if model.empty:
            self._notes += (f"With no words, the model is given {model.empty}.",)
        if model.mask:
            self._notes += (f"A word that is left out is masked as {model.mask}.",)
        self._outcomes = None
        if labels is not None and not read.reading.scores:
            self._outcomes = as_outcomes(labels, outputs, read.reading.head)
        self.read_model, self._outputs = read, outputs
        return outputs

    def predictor_for(
        self, to_texts: ToTexts, width: int, words: int, layer: Any = None, **more: Any
    ) -> Predictor:
        """Return `TextModel.predictor_for` of the model, which is traced at this layer."""
        self._read_model()
        read = self.read_model if layer is None else self._watched(layer)
        assert read is not None
        return self.model.predictor_for(read, to_texts, width, words, **more)

    def rows(self, rows: Any, what: str) -> pd.DataFrame:
        """Return texts as a table of one column."""
        if isinstance(rows, pd.DataFrame) and rows.shape[1] == 1:
            rows = rows.iloc[:, 0]
        elif getattr(rows, "shape", ())[1:] == (2,):
            pairs = map(tuple, np.asarray(rows, object))
            rows = pd.Series(pairs, getattr(rows, "index", None), object)
        if not (
            is_texts(rows)
            or (isinstance(rows, list | pd.Series) and all(map(is_pair, rows)) and len(rows))
        ):
            raise DataError(
                f"This model takes text, so {what} must be a list or column of texts, or of "
                "pairs of them."
            )
        index = rows.index if isinstance(rows, pd.Series) else None
        return pd.DataFrame({TEXT: pd.Series(list(rows), index, object)})

    def documents_of(self, given: Any, labels: Any, what: str, seed: int) -> Documents:
        """Return our copy of some texts with their labels, or of a sample of many."""
        rows = self.rows(given, what)
        positions = tables.pick_rows(rows.shape, np.random.default_rng(seed))
        texts = [_text(each, f"Each row of {what}") for each in rows[TEXT].iloc[positions]]
        return Documents(texts, positions, len(rows), pick_labels(labels, rows, positions))

    def expect(self, rows: list[Any]) -> None:
        """Texts share no work, so there is nothing to prepare."""

    def read(self, x: Any, *, trace: bool = True, layer: Any = None) -> TextSnapshot:
        """Return the snapshot of a text, or with None that of all documents."""
        if x is not None:
            text = _text(x, "x")
            if self.model.takes_pairs and SEPARATOR not in text:
                raise DataError("This model takes a pair of texts. Pass x as (first, second).")
            self._read_model(text)
            return self._sentence(text, layer)
        self._read_model()
        if layer not in self._overall:
            self._overall[layer] = self._vocabulary(layer)
        return self._overall[layer]

    def _sentence(self, text: str, layer: Any) -> TextSnapshot:
        limits.within(len(text), limits.LETTERS, "characters", "Explain a part of the text.")
        spans, findings = self._as_far_as_read(split(text, self.model.special_tokens))
        if not (words := words_of(spans)):
            raise DataError("The text has no words to explain. Write at least one.")
        limits.within(len(words), limits.WORDS, "words", "Explain a part of the text.")
        most = _MOST_IF_COSTLY if self.model.costly else _MOST_FEATURES
        names = _numbered(words)
        if len(words) > most:
            names, spans = self._fewer(spans, most, layer)
        masker, whole = TextMasker(spans, self.model.mask), frozen(np.ones(len(names)))
        predictor = self.predictor_for(masker, len(names), len(words), layer, known={})
        snapshot = self._snapshot(predictor, sentence_schema(names, spans), layer)
        case = snapshot.case_of(whole, whole)
        ends, neurons = np.array([whole, 0 * whole]), predictor.neurons
        seen = neurons.activations(ends)[0] if neurons else predictor.logits(EncodedRows(ends))
        if not neurons and np.array_equal(*seen):
            # Words may cancel each other in an output, so each is tried alone too.
            seen = np.vstack([seen, predictor.logits(EncodedRows(np.eye(len(names))))])
        if (seen == seen[0]).all() or self.model.knows_nothing(text):
            findings += (Finding("words.unknown", {}),)
        return replace(snapshot, case=case, findings=findings, masker=masker)

    def _as_far_as_read(
        self, spans: tuple[Passage, ...]
    ) -> tuple[tuple[Passage, ...], tuple[Finding, ...]]:
        """Mark the start or the end of a text that is longer than the model reads."""
        read = self.model.spans_read([span.text for span in spans])
        start, end = spans[: read.start], spans[read.stop :]
        if not (unread := words_of(start + end)):
            return spans, ()
        kept, first = spans[read.start : read.stop], len(words_of(start))
        counts = {"read": f"{len(words_of(kept)):,}", "unread": f"{len(unread):,}"}
        kept = tuple(Passage(s.text, s.feature - first) if s.feature >= 0 else s for s in kept)
        rest = Passage("".join(span.text for span in start + end), UNREAD)
        if start:
            return (rest, *kept), (Finding("words.cut_start", counts),)
        return (*kept, rest), (Finding("words.cut", counts),)

    def _fewer(
        self, spans: tuple[Passage, ...], most: int, layer: Any
    ) -> tuple[list[str], tuple[Passage, ...]]:
        """Return at most ``most`` features for a long text, and the spans that point to them.

        All uses of a word become one feature. If those are still too many, the words whose removal
        changes the output least become one feature together.
        """

        def owned(names: list[str]) -> tuple[Passage, ...]:
            at = {name: position for position, name in enumerate(names)}
            return tuple(
                Passage(s.text, at.get(s.text.lower(), len(at))) if s.feature >= 0 else s
                for s in spans
            )

        words = words_of(spans)
        names = list(dict.fromkeys(word.lower() for word in words))
        if len(names) <= most:
            return names, owned(names)
        masker = TextMasker(owned(names), self.model.mask)
        predictor = self.predictor_for(masker, len(names), len(words), layer)
        each_gone = EncodedRows(1 - np.eye(len(names) + 1, len(names)))
        logits = predictor.head.centred(predictor.logits(each_gone))
        strongest = np.argsort(-abs(logits[:-1] - logits[-1]).sum(1), kind="stable")[: most - 1]
        names = [names[position] for position in np.sort(strongest)]
        return [*names, OTHER_WORDS], owned(names)

    def _vocabulary(self, layer: Any) -> TextSnapshot:
        documents = self.documents
        assert documents is not None
        special = self.model.special_tokens
        words = [[w.lower() for w in words_of(split(text, special))] for text in documents.texts]
        counts = Counter(word for each in words for word in dict.fromkeys(each))
        names = [word for word, n in counts.most_common(_VOCABULARY) if n >= FEWEST]
        at = {word: position for position, word in enumerate(names)}
        present: Array = np.zeros((len(words), len(names) + 1))
        for row, each in zip(present, words, strict=True):
            row[[at.get(word, len(names)) for word in each]] = 1
        length, encoded = int(np.mean(list(map(len, words)))), np.c_[present, range(len(words))]
        to_texts = partial(lookup, documents.texts)
        width, position = encoded.shape[1], (len(names) + 1,)
        predictor = self.predictor_for(to_texts, width, length, layer, looked_up=position)
        snapshot = self._snapshot(
            predictor, vocabulary_schema([*names, OTHER_WORDS], present), layer
        )
        data = Dataset(snapshot.encoder, present, encoded, documents.positions, documents.total)
        if self._outcomes is not None:
            predictions = predictor.head(data.logits(predictor))
            data = replace(data, outcomes=self._outcomes, predictions=predictions)
        snapshot = replace(snapshot, data=data)
        return replace(snapshot, findings=tuple(no_better_than_chance(snapshot)))

    def _snapshot(self, predictor: Predictor, schema: Schema, layer: Any) -> TextSnapshot:
        parts = (
            predictor,
            schema,
            self._read_model(),
            plain_encoder(schema),
            None,
            None,
            self._notes,
        )
        read = partial(self.read, layer=layer)
        note = self.model.no_neurons_note
        return TextSnapshot(*parts, Hints(), np.inf, note, read=read, documents=self.documents)


def _text(value: Any, what: str) -> str:
    if isinstance(value, Mapping) and value.keys() in ({*TEXTS}, {TEXT}):
        value = [value[key] for key in TEXTS[: len(value)]]
    if not isinstance(value, str):
        # A table of one row holds a text, a pair in one cell, or a pair in two.
        cells = np.ravel(np.asarray(value, object))
        value = cells[0] if len(cells) == 1 else cells if is_pair(cells) else value
    if is_pair(value):
        return SEPARATOR.join(value)
    if not isinstance(value, str):
        found = "a missing value" if pd.isna(value) is True else type(value).__name__
        raise DataError(f"{what} must be one text or a pair of texts for this model, not {found}.")
    return str(value)


def _numbered(words: Sequence[str]) -> list[str]:
    """Name each word, and number its later uses: "good", "good (2)"."""
    seen: Counter[str] = Counter()
    names = []
    for word in words:
        seen[word] += 1
        names.append(word if seen[word] == 1 else f"{word} ({seen[word]})")
    return names
