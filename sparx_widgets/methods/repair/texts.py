"""What a text model would say without some words, and the texts to teach that on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.media.source import Source
from sparx_widgets.media.text import TextReader
from sparx_widgets.media.words import TextMasker, split, words_of
from sparx_widgets.methods.repair.rejections import Examples, Rejection
from sparx_widgets.models.predictor import EncodedRows, Predictor
from sparx_widgets.neurons.traced import lookup

_MOST_TEXTS = 2000
"""How many texts are trained on as they are."""
_WITH_THE_WORD = 600
"""How many more get a rejected word put in, and on how many its effect is measured."""


@dataclass(frozen=True, eq=False)
class TextCases:
    """Some texts. A word is the same in any letter case."""

    reader: TextReader
    texts: Sequence[str]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Indices) -> "TextCases":
        return replace(self, texts=[self.texts[row] for row in rows])

    def of(self, source: Source) -> "TextCases":
        assert isinstance(source.reader, TextReader)
        return replace(self, reader=source.reader)

    def as_several(self, rows: Any) -> Any:
        return [rows] if isinstance(rows, str) else rows

    def given(self, rows: Any, labels: Any, what: str) -> tuple["TextCases", np.ndarray | None]:
        documents = self.reader.documents_of(rows, labels, what, 0)
        return replace(self, texts=documents.texts), documents.labels

    def keys(self, ignored: Sequence[int] = ()) -> list[Hashable]:
        return list(self.texts)

    def inputs(self) -> list[str]:
        return list(self.texts)

    def logits(self) -> Array:
        return self._predictor.logits(EncodedRows(np.arange(float(len(self)))[:, None]))

    @cached_property
    def _predictor(self) -> Predictor:
        length = sum(map(len, self.texts)) // (6 * len(self)) + 1
        return self.reader.predictor_for(partial(lookup, self.texts), 1, length)

    def moves(self, rejection: Rejection, target: int) -> Array:
        some, head = self.take(np.arange(min(len(self), _WITH_THE_WORD))), self._predictor.head
        return (head(some.logits()) - head(some._stripped([rejection]).logits()))[:, target]

    def subgroups(self) -> None:
        return None

    def affected(self, rejection: Rejection) -> Mask:
        return np.array([has_word(text, rejection.name) for text in self.texts], bool)

    def forced(self, rejection: Rejection, rng: np.random.Generator) -> "TextCases":
        texts = [text.split(" ") for text in self.texts]
        for words in texts:
            words.insert(int(rng.integers(len(words) + 1)), rejection.name)
        return replace(self, texts=[" ".join(words) for words in texts])

    def without(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Array:
        return self._stripped(rejections).logits()

    def _stripped(self, rejections: Sequence[Rejection]) -> "TextCases":
        names, texts = {each.name for each in rejections}, list(self.texts)
        for row, text in enumerate(self.texts):
            if any(has_word(text, name) for name in names):
                kept = np.array([[word not in names for word in lower_words(text)]], float)
                texts[row] = TextMasker(split(texts[row]), None)(kept)[0]
        return replace(self, texts=texts)

    def examples(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Examples:
        """Some texts also come with a rejected word put in, so that it means nothing anywhere."""
        texts = list(self.take(rng.permutation(len(self))[:_MOST_TEXTS]).texts)
        for each in rejections:
            some = rng.integers(len(self), size=max(100, _WITH_THE_WORD // len(rejections)))
            texts += self.take(some).forced(each, rng).texts
        every = replace(self, texts=texts)
        stripped, used = every._stripped(rejections), self.reader.model.inputs_used
        own = used(texts) & ~used(stripped.texts)
        return Examples(texts, every.logits(), stripped.logits(), own if own.any() else None)


def lower_words(text: str) -> list[str]:
    """Return the words of a text in lower case."""
    return [word.lower() for word in words_of(split(text))]


def has_word(text: str, word: str) -> bool:
    """Whether a text has a word that is given in lower case."""
    # Cutting a text into words is slow, and most texts do not even have the letters.
    return word.casefold() in text.casefold() and word in lower_words(text)
