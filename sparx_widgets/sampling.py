"""Sampling with unequal chances, for outputs that a few rows carry, such as the risk of fraud."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices

SKEWED = 2.0
"""The `skew` from which rows are no longer drawn with equal chances."""
_EVEN = 1 / 3
"""The part of the draws that ignores the rows' sizes, in case those mislead."""


def skew(sizes: Array, shares: Array) -> float:
    """Return the root mean square of some rows' sizes over their mean, for the most skewed kind.

    ``sizes`` is kinds × rows, and ``shares`` are the rows' weights. Equal sizes give 1, and if
    only a share p of the rows has any, the result is 1 / √p.
    """
    means = sizes @ shares
    return float(np.max(np.sqrt(sizes**2 @ shares)[means > 0] / means[means > 0], initial=1))


def deviations(values: Array, shares: Array) -> Array:
    """Return how far each of kinds × rows is from the mean of its kind."""
    return abs(values - (values @ shares)[:, None])


def chances_by(sizes: Array, shares: Array) -> Array:
    """Return chances that grow with the rows' sizes, where each kind of size has an equal say."""
    means = sizes @ shares
    relative = sizes[means > 0] / means[means > 0, None]
    if not len(relative):
        return shares
    largest = relative.max(0)
    return shares * (_EVEN + (1 - _EVEN) * largest / (largest @ shares))


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws rows by their chances, from strata in the order of the model's output."""

    order: Indices
    shares: Array
    """How much each row counts. They sum to 1."""
    chances: Array

    @cached_property
    def weights(self) -> Array:
        """What a drawn row is multiplied by, so that a mean of draws is right on average."""
        return self.shares / self.chances

    @cached_property
    def _bounds(self) -> Array:
        return np.cumsum(self.chances[self.order])

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Indices:
        """Draw one row from each of ``shape[-1]`` strata that are equally likely."""
        places = (np.arange(shape[-1]) + rng.random(shape)) / shape[-1]
        return self.order[np.searchsorted(self._bounds[:-1], places, "right")]

    def variance(self, values: Array, strata: int) -> Array:
        """Return the variance of the mean of one `draw` from so many strata, for kinds × rows."""
        edges, bounds = np.linspace(0, 1, strata + 1), np.r_[0, self._bounds]
        chances, ordered = self.chances[self.order], values[:, self.order]

        def means(each: Array) -> Array:
            return strata * np.diff(np.interp(edges, bounds, np.r_[0, np.cumsum(chances * each)]))

        return np.array([(means(v**2) - means(v) ** 2).mean() / strata for v in ordered]).clip(0)

    def distinct(self, count: int, rng: np.random.Generator) -> tuple[Indices, Array]:
        """Return so many different rows, with the probability that each had of being among them."""
        if count >= len(self.order):
            return self.order, np.ones(len(self.order))
        chances, certain = self.chances[self.order], np.zeros(len(self.order), bool)
        while True:
            odds = np.where(certain, 1, chances * (count - certain.sum()) / chances[~certain].sum())
            if odds.max() <= 1:
                break
            certain = odds >= 1
        # Evenly spaced points cannot fall twice on a row whose stretch is at most 1 long.
        taken = np.searchsorted(np.cumsum(odds)[:-1], np.arange(count) + rng.random(), "right")
        return self.order[taken], odds[taken]
