"""Mixed rows with the model's scores, and the curves that each column accounts for alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.rules.bins import Bins

_RIDGE = 1e-4
"""The terms depend on each other, so a little is added to the diagonal."""


class BinCondition(NamedTuple):
    """A condition during the search: one of the searched columns, and some of its bins."""

    column: int
    bins: Mask


BinConditions = tuple[BinCondition, ...]
RuleTerm = tuple[BinConditions, ...]
"""What has one fitted weight: a rule, or the two halves of an "either or"."""


@dataclass(frozen=True, eq=False)
class MixedSample:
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

    def share(self, part: BinCondition) -> float:
        """Return the share of the mixes that meet a condition."""
        return float(self.shares[part.column] @ part.bins)

    def near_edges(self, parts: Sequence[BinCondition]) -> Mask:
        """Return which mixes are in a bin beside an end of some ranges, unless most of them are."""
        near = np.zeros(len(self.scores), bool)
        for part in parts:
            if self.columns[part.column].edges is not None:
                below = np.flatnonzero(np.diff(part.bins[:-1]))
                more = near | np.isin(self.places[part.column], [*below, *(below + 1)])
                near = more if more.mean() < 0.5 else near
        return near

    def met(self, parts: Sequence[BinCondition]) -> Mask:
        """Return which mixes meet all of these conditions."""
        met: Mask = np.logical_and.reduce([p.bins.take(self.places[p.column]) for p in parts])
        return met

    def indicators(self, terms: Sequence[RuleTerm]) -> Array:
        """Return mixes × terms: 1 where a mix meets a rule of the term, and else 0."""
        met = [np.logical_or.reduce([self.met(parts) for parts in term]) for term in terms]
        return np.array(met, float).reshape(len(terms), len(self.scores)).T

    def opposite(self, part: BinCondition) -> BinCondition | None:
        """Return the condition that the other mixes meet, if there is such a one."""
        others = self.columns[part.column].opposite(part.bins)
        return None if others is None else BinCondition(part.column, others)


class Curves:
    """Fits any values by the `Sample.terms` of one sample."""

    def __init__(self, terms: Array) -> None:
        self.terms = terms
        gram = (terms.T @ terms).astype(float)
        self._factor = cho_factor(gram + _RIDGE * np.diag(gram.diagonal() + 1), check_finite=False)

    def coefficients(self, values: Array) -> Array:
        """Return the terms' weights for a vector of values, or for each column of a matrix."""
        sums = self.terms.T @ values.astype(np.float32)
        return cho_solve(self._factor, sums.astype(float), check_finite=False)

    def residual(self, values: Array) -> Array:
        """Return what the curves leave of those values."""
        return values - self.terms @ self.coefficients(values).astype(np.float32)
