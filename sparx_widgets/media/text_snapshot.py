"""A text, or all of them, as the methods see it: a table with a column for each word."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.data.codebook import Codebook
from sparx_widgets.data.encoder import Encoder
from sparx_widgets.data.schema import Feature, Passage, Schema
from sparx_widgets.data.snapshot import Snapshot, find_row
from sparx_widgets.errors import DataError, OptionError, listing
from sparx_widgets.media.words import TextMasker
from sparx_widgets.models.pairs import SEPARATOR, is_pair

TEXT = "text"
TEXTS = TEXT, "text_pair"
"""The names under which a text is edited, and the second of a pair."""
_LEFT_OUT = 0.3
"""The share of a text's words that are left out in each sample around it."""


@dataclass(frozen=True, eq=False)
class Documents:
    """Our copy of the user's texts, or of a subsample of them."""

    texts: Sequence[str]
    positions: Indices
    total: int
    labels: np.ndarray | None


@dataclass(frozen=True, eq=False, kw_only=True)
class TextSnapshot(Snapshot):
    """Each text has features of its own, so another text is another snapshot."""

    read: Callable[[str | None], "TextSnapshot"]
    documents: Documents | None
    masker: TextMasker | None = None

    @property
    def baseline(self) -> Array:
        return np.zeros(self.predictor.n_inputs)

    @property
    def mixes(self) -> bool:
        return self.case is not None

    @property
    def positions(self) -> Indices | None:
        return self.documents.positions if self.documents else None

    def overall(self) -> Snapshot:
        return self.read(None) if self.documents else self

    def at_row(self, row: int) -> "TextSnapshot":
        index = find_row(self.positions, self.documents.total if self.documents else 0, row)
        assert self.documents is not None
        return self.read(self.documents.texts[index])

    def with_text(self, text: str) -> Snapshot:
        return self.read(text)

    def edits_for(self, codes: Array) -> dict[str, Any] | None:
        return as_edits(self.masker(codes[None])[0]) if self.masker else None


def sentence_schema(names: Sequence[str], spans: tuple[Passage, ...]) -> Schema:
    """Return features that are each 1 in the text, and 0 where they are left out."""
    shares = frozen([_LEFT_OUT, 1 - _LEFT_OUT])
    alike: dict[str, Any] = {"levels": ("left out", "there"), "frequencies": shares}
    alike |= {"profile": frozen([[0], [1]]), "shares": shares}
    features = (Feature(name, "category", (i,), (i,), **alike) for i, name in enumerate(names))
    return Schema(tuple(features), frozen(np.zeros(len(names))), "default", "words", (), spans)


def vocabulary_schema(names: Sequence[str], present: Array) -> Schema:
    """Return a feature for each word, given documents × words.

    The network has one more input, which is the position of the document.
    """
    features = []
    for index, (name, column) in enumerate(zip(names, present.T, strict=True)):
        mean, spread = float(column.mean()), float(column.std())
        usual: dict[str, Any] = {"mean": mean, "spread": spread, "low": 0.0, "high": 1.0}
        usual |= {"profile": frozen([[-spread], [spread]]), "shares": frozen([0.5, 0.5])}
        features.append(Feature(name, "number", (index,), (index,), integer=True, **usual))
    return Schema(tuple(features), frozen([*present.mean(0), 0]), "data", "words")


def plain_encoder(schema: Schema) -> Encoder:
    """Return the encoder of rows that are their own codes."""
    values = dict.fromkeys(range(len(schema.features)), pd.Series([0, 1]))
    return Encoder(
        Codebook(schema.features, dict(values.items()), {}), (), np.asarray, nullcontext, False
    )


def as_edits(text: str) -> dict[str, str]:
    """Return a text, or each text of a pair, under the name by which it is edited."""
    return dict(zip(TEXTS, text.split(SEPARATOR), strict=False))


def rewritten(text: str, edits: Mapping[str, Any]) -> str:
    """Return a text or a pair with these edits."""
    parts = as_edits(text)
    if len(parts) > 1 and is_pair(edits.get(TEXT)):
        edits = {**edits, **dict(zip(TEXTS, edits[TEXT], strict=True))}
    if unknown := [name for name in edits if name not in parts]:
        example = dict.fromkeys(parts, "a new sentence")
        raise OptionError(
            f"A text is edited as a whole, like {example}, not by {listing(unknown)}."
        )
    for each in edits.values():
        if not isinstance(each, str | None):
            raise DataError(f"The edit must be one text for this model, not {type(each).__name__}.")
    return SEPARATOR.join(each or "" for each in (parts | dict(edits)).values())
