"""Mixed rows with the model's scores, in the form in which rules are searched for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.rules.bins import Bins


class Part(NamedTuple):
    """A condition during the search: one of the searched columns, and some of its bins."""

    column: int
    bins: Mask


Parts = tuple[Part, ...]
Term = tuple[Parts, ...]
"""What has one fitted weight: a rule, or the two halves of an "either or"."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The bin that each mix is in, its numbers, and its score."""

    columns: Sequence[Bins]
    places: Indices
    """Columns × mixes."""
    slopes: Array
    """Mixes × values: first those of the searched columns, and then of others."""
    scores: Array
    logits: Array
    log_odds: Array
    """Those of the output. They differ from the scores only where there are several classes."""

    @cached_property
    def starts(self) -> Indices:
        """Where each column's bins begin among the `terms`, and at last where the slopes do."""
        return np.cumsum([0, *(bins.count for bins in self.columns)])

    @cached_property
    def terms(self) -> Array:
        """Mixes × what curves are made of: an indicator for each bin, and then the slopes."""
        terms = np.zeros((len(self.scores), self.starts[-1] + self.slopes.shape[1]), np.float32)
        terms[np.arange(len(terms)), self.starts[:-1, None] + self.places] = 1
        terms[:, self.starts[-1] :] = self.slopes
        return terms

    @cached_property
    def shares(self) -> list[Array]:
        """For each column, the share of the mixes in each bin."""
        pairs = zip(self.columns, self.places, strict=True)
        return [np.bincount(own, minlength=bins.count) / len(own) for bins, own in pairs]

    def share(self, part: Part) -> float:
        """Return the share of the mixes that meet a condition."""
        return float(self.shares[part.column] @ part.bins)

    def met(self, parts: Sequence[Part]) -> Mask:
        """Return which mixes meet all of these conditions."""
        met: Mask = np.logical_and.reduce([p.bins.take(self.places[p.column]) for p in parts])
        return met

    def indicators(self, terms: Sequence[Term]) -> Array:
        """Return mixes × terms: 1 where a mix meets a rule of the term, and else 0."""
        met = [np.logical_or.reduce([self.met(parts) for parts in term]) for term in terms]
        return np.array(met, float).reshape(len(terms), len(self.scores)).T

    def opposite(self, part: Part) -> Part | None:
        """Return the condition that the other mixes meet, if there is such a one."""
        others = self.columns[part.column].opposite(part.bins)
        return None if others is None else Part(part.column, others)
