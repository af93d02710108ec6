"""Cut a text into words, and write it again without some of them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.schema import BETWEEN, Passage

_WORD = re.compile(r"hm*|w[wm]*(?:jw[wm]*)*|[spj]*s[spjm]*|[pj]{2,}")
"""Matches an ideograph, a word, or a run of signs such as an emoji or "?!".

It is applied to the classes that `_class_of` gives, not to the text itself.
"""


def _class_of(letter: str) -> str:
    """Return the class of a character.

    The classes are w for a letter or digit, h for an ideograph, m for a combining mark, j for a
    sign that can join words, s for a symbol, p for other punctuation, and a space for the rest.
    """
    category = unicodedata.category(letter)
    if category[0] == "M" or letter in "\u200c\u200d":
        return "m"
    if category[0] in "LN" or letter == "_":
        return "h" if unicodedata.name(letter, "").startswith("CJK") else "w"
    if category[0] == "S" or letter in "!?":
        return "s"
    return "j" if letter in "'’-" else "p" if category[0] == "P" else " "


def split(text: str, special: Sequence[str] = ()) -> tuple[Passage, ...]:
    """Return the text in spans. Each word has its number as its feature.

    A tokenizer's ``special`` tokens, such as [SEP], are no words.
    """
    classes = text
    for token in special:
        classes = classes.replace(token, " " * len(token))
    classes = classes.translate({ord(letter): _class_of(letter) for letter in set(classes)})
    spans, done = [], 0
    for number, found in enumerate(_WORD.finditer(classes)):
        spans += [
            Passage(text[done : found.start()], BETWEEN),
            Passage(text[slice(*found.span())], number),
        ]
        done = found.end()
    return tuple(span for span in (*spans, Passage(text[done:], BETWEEN)) if span.text)


def words_of(spans: Sequence[Passage]) -> list[str]:
    """Return the spans that are words."""
    return [span.text for span in spans if span.feature >= 0]


@dataclass(frozen=True)
class TextMasker:
    """Turns rows of 0 and 1, one for each feature, into texts that lack the words marked 0."""

    spans: tuple[Passage, ...]
    mask: str | None
    """The token in place of an absent word. If None, the word is deleted with its space."""

    def __call__(self, rows: Array) -> list[str]:
        owners, present, absent = self._pieces
        kept = np.column_stack([rows > 0.5, np.ones(len(rows), bool)])[:, owners]
        texts = map("".join, np.where(kept, present, absent).tolist())
        return [text if row.all() else text.strip() for text, row in zip(texts, kept, strict=True)]

    @cached_property
    def _pieces(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        spans = [span for span in self.spans if span.feature >= BETWEEN]
        owners, absent = [span.feature for span in spans], [span.text for span in spans]
        for at, span in enumerate(spans):
            if span.feature == BETWEEN:
                continue
            spaced = not at or spans[at - 1].text[-1].isspace()
            ends = at + 1 == len(spans) or spans[at + 1].feature == BETWEEN
            absent[at] = self.mask or ("" if spaced or ends else " ")
            if not self.mask and spaced and at + 1 < len(spans) and spans[at + 1].text == " ":
                owners[at + 1], absent[at + 1] = span.feature, ""
        return owners, np.array([span.text for span in spans], object), np.array(absent, object)
