"""Find the conditions that count together in a model's score, after Friedman and Popescu (2008).

The score is written as one curve for each column, plus a few rules. The search is greedy. In each
round it ranks all pairs of conditions by how much of the residual they account for, improves the
best, and tries a third condition. A *gain* is the sum of squares that something accounts for.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.methods.rules.sample import (
    BinCondition,
    BinConditions,
    Curves,
    MixedSample,
    RuleTerm,
)

_STANDING_OUT = 0.2
_LEAST_SHARE = 0.01
_ROUNDING = 1e-5
"""Below this share of the score's variance, what is left is put down to rounding."""
_FEW_LEVELS = 6
_ROUNDS = 8
"""Each round finds at most one rule."""
_TRIED = 3
"""How many of the best pairs are improved in a round."""
_THIRD = 1.25
"""A third condition must gain this many times what the best pair does."""
_BESIDE_PAIRS = 0.85
"""It must also gain this share of what all three pairs do."""
_RELATED = 0.4
"""A second rule on the same columns must gain this share of the first's gain."""
_ALIKE = 0.4
"""It must also correlate with the first by less than this."""


def least_share(unexplained: float) -> float:
    """Return the share of the score's variance that a rule must account for.

    It must stand out from what nothing accounts for. Unless it outweighs all of that, it must also
    have `_LEAST_SHARE`. A steep column makes every share small, so it alone would hide true rules.
    """
    return max(_STANDING_OUT * unexplained, min(_LEAST_SHARE, unexplained), _ROUNDING)


class Search:
    """The search on one sample of mixed rows."""

    def __init__(self, sample: MixedSample, curves: Curves) -> None:
        self._sample, self._curves = sample, curves
        self._residual = curves.residual(sample.scores)
        simple = [
            BinCondition(i, own) for i, bins in enumerate(sample.columns) for own in bins.simple()
        ]
        simple = [part for part in simple if 0 < sample.share(part) < 1 - 1e-9]
        # Every third edge and the outermost are enough to tell which columns count together.
        self._coarse = [
            part
            for index, part in enumerate(simple)
            if index % 3 == 0 or part.bins.sum() in (1, len(part.bins) - 2) or len(part.bins) < 9
        ]
        met = np.array([p.bins.take(sample.places[p.column]) for p in self._coarse], np.float32)
        met = met.reshape(len(met), len(sample.scores))
        shares = np.array([[sample.share(part)] for part in self._coarse], np.float32)
        self._standardised = (met - shares.reshape(-1, 1)) / np.sqrt(shares - shares**2).reshape(
            -1, 1
        )
        self._thirds = simple + [other for part in simple if (other := sample.opposite(part))]
        self._third_bins = np.zeros((len(self._thirds), sample.terms.shape[1]), np.float32)
        for row, part in zip(self._third_bins, self._thirds, strict=True):
            row[sample.starts[part.column] : sample.starts[part.column + 1]] = part.bins

    def terms(self) -> list[RuleTerm]:
        """Return the rules in the order in which they were found."""
        sample = self._sample
        found = list[tuple[BinConditions, float]]()
        taken = list[Array]()
        for _ in range(_ROUNDS):
            # The residual still holds the later rules, so less is asked here than in the end.
            total = float(sample.scores @ sample.scores)
            least = total * least_share(float(self._residual @ self._residual) / total / 3)
            if not (parts := max(self._candidates(least / 3), key=self._rough_gain, default=())):
                break
            own = self._curves.residual(sample.met(parts).astype(float))
            own -= sum(each * (each @ own) for each in taken)
            own /= max(float(np.linalg.norm(own)), 1.0)
            if (gain := float(own @ self._residual) ** 2) < least:
                break
            # A repeat of an earlier rule is taken off the residual too, so the search moves on.
            self._residual -= own * (own @ self._residual)
            taken.append(own)
            if not any(self._repeats(parts, gain, *earlier) for earlier in found):
                found.append((parts, gain))
        return [(parts,) for parts, _ in found]

    def _candidates(self, least: float) -> Iterator[BinConditions]:
        """Yield the best rule for each of the most promising pairs of columns."""
        met, coarse = self._standardised, self._coarse
        gains = ((met * self._residual.astype(np.float32)) @ met.T) ** 2 / met.shape[1]
        owners = np.array([part.column for part in coarse])
        gains[owners[:, None] >= owners] = 0
        # One level of many has only its share of what a set of them would gain.
        sizes = np.array([len(self._sample.columns[owner].levels) for owner in owners])
        factors = np.maximum(sizes / _FEW_LEVELS, 1)
        gains *= np.outer(factors, factors)
        least = max(least, gains.max(initial=0) / 3)
        for _ in range(_TRIED):
            if gains.max(initial=0) <= least:
                return
            first, second = np.unravel_index(gains.argmax(), gains.shape)
            gains[np.ix_(owners == owners[first], owners == owners[second])] = 0
            pair = self._improved((coarse[first], coarse[second]))
            yield self._with_third(pair) or pair

    def _rough_gain(self, parts: Sequence[BinCondition]) -> float:
        """Return the gain of a rule, as it would be if the columns were independent."""
        *others, last = parts
        total = float(self._residual @ self._sample.met(parts))
        return total**2 / float(self._spread(others, np.array(self._sample.share(last))))

    def _spread(self, others: Sequence[BinCondition], last: Array) -> Array:
        """Return the sum of squares of a rule's indicator that no single column accounts for.

        ``last`` is the share of the mixes that meet its last condition.
        """
        shares = [self._sample.share(part) for part in others]
        every = last * np.prod(shares)
        alone = sum((1 - each) / np.maximum(each, 1e-9) for each in shares) + (
            1 - last
        ) / np.maximum(last, 1e-9)
        return np.maximum(len(self._residual) * every * (1 - every - every * alone), 1.0)

    def _improved(self, parts: BinConditions) -> BinConditions:
        """Choose each condition anew while the others stay, twice over."""
        for _ in range(2 * len(parts)):
            parts = (*parts[1:], self._best(parts[1:], parts[0].column))
        return parts

    def _best(self, others: Sequence[BinCondition], column: int) -> BinCondition:
        """Return the condition on a column that gains most beside the others."""
        sample, bins = self._sample, self._sample.columns[column]
        sums = np.bincount(sample.places[column], self._residual * sample.met(others), bins.count)
        choices, prices = bins.choices(sums / np.maximum(sample.shares[column], 1e-9))
        shares = choices @ sample.shares[column]
        gains = (choices @ sums) ** 2 / self._spread(others, shares) / prices
        return BinCondition(
            column, choices[np.where((shares > 0) & (shares < 1 - 1e-9), gains, -1).argmax()]
        )

    def _with_third(self, pair: BinConditions) -> BinConditions | None:
        """Return a rule of three conditions, if that is clearly better than rules of two."""
        sample, used = self._sample, [part.column for part in pair]
        corners = list(product(*([part, *filter(None, [sample.opposite(part)])] for part in pair)))
        inside = np.array([self._residual * sample.met(corner) for corner in corners], np.float32)
        sums = (inside @ sample.terms) @ self._third_bins.T
        shares = self._third_bins[:, : sample.starts[-1]] @ np.concatenate(sample.shares)
        gains = sums**2 / np.array([self._spread(corner, shares) for corner in corners])
        gains[:, [part.column in used for part in self._thirds]] = 0
        if gains.max() < (alone := self._rough_gain(pair)):
            return None
        corner, third = np.unravel_index(gains.argmax(), gains.shape)
        triple = self._improved((*corners[corner], self._thirds[third]))
        # Two rules that share a column look like one of three conditions, unless they are added up.
        pairs = list(map(self._rough_gain, combinations(triple, 2)))
        needed = max(_THIRD * max(alone, *pairs), _BESIDE_PAIRS * sum(pairs))
        return triple if self._rough_gain(triple) > needed else None

    def _repeats(
        self, parts: BinConditions, gain: float, earlier: BinConditions, earlier_gain: float
    ) -> bool:
        """Whether a rule only follows the soft edge of an earlier one on the same columns."""
        met = self._sample.met
        shared = [(p, other) for p in parts for other in earlier if p.column == other.column]
        if len(shared) < 2:
            return False
        alike = np.prod([abs(np.corrcoef(met([one]), met([other]))[0, 1]) for one, other in shared])
        apart = len(parts) > 2 and not (met(parts) & met(earlier)).any()
        return gain < _RELATED * earlier_gain or bool(alike > _ALIKE and not apart)
