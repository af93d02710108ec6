"""Rows in the two forms that a predictor may need: as the user's table has them, and encoded."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.cache import Cache
from sparx_widgets.data.encoder import Encoder
from sparx_widgets.models.predictor import Prediction, Predictor

ReferenceKind = Literal["data", "row", "rows", "pipeline", "zero"]


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """Rows as codes, and as the network takes them."""

    encoder: Encoder
    codes: Array
    encoded: Array
    cache: Cache = field(default_factory=Cache, kw_only=True)

    @property
    def shares(self) -> Array:
        """How much each row counts in a mean."""
        return np.full(len(self.codes), 1 / len(self.codes))

    @property
    def picked(self) -> Array:
        """The chance that each row had to be taken from the user's table."""
        return np.ones(len(self.codes))

    def given(self) -> Any:
        """Return the rows in the form that the user's model takes."""
        return self.encoder.native(self.encoder.codebook.frame(self.codes))

    def take(self, rows: Indices | slice) -> "Rows":
        """Return some of the rows."""
        return Rows(self.encoder, self.codes[rows], self.encoded[rows])

    def prediction(self, predictor: Predictor) -> Prediction:
        """Return what the model gives for these rows. It runs on them once."""
        if predictor not in self.cache.predictions:
            self.cache.predictions[predictor] = predictor.run(self)
        return self.cache.predictions[predictor]

    def logits(self, predictor: Predictor) -> Array:
        """Return the model's logits for these rows."""
        return self.prediction(predictor).logits


@dataclass(frozen=True, eq=False, repr=False)
class Reference(Rows):
    """The rows that a case is compared with. Their encoder knows their levels."""

    source: ReferenceKind
    total: int
    """How many rows there were, of which these may be a subsample."""
    weights: Array | None = None
    """How many of those rows each one stands for, if they were picked with unequal chances."""

    def __repr__(self) -> str:
        return f"Reference({self.total:,} {'row' if self.total == 1 else 'rows'})"

    @property
    def shares(self) -> Array:
        return super().shares if self.weights is None else self.weights / self.weights.sum()

    @property
    def picked(self) -> Array:
        return (
            np.full(len(self.codes), len(self.codes) / self.total)
            if self.weights is None
            else 1 / self.weights
        )


@dataclass(frozen=True, eq=False, repr=False)
class OriginalRows:
    """Rows just as the user gave them, which have not been turned into codes and back."""

    encoder: Encoder
    frame: pd.DataFrame
    encoded: Array

    def given(self) -> Any:
        """Return the rows in the form that the user's model takes."""
        return self.encoder.native(self.frame)

    def take(self, rows: Indices | slice) -> "OriginalRows":
        """Return some of the rows."""
        return OriginalRows(self.encoder, self.frame.iloc[rows], self.encoded[rows])
