"""How a feature's effect changes with its value, without keeping any row."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sparx_widgets.arrays import Array, Mask, frozen
from sparx_widgets.inputs.tabular.schema import Feature

Shape = Literal["rises", "falls", "u_shaped", "peaks", "levels", "none"]
_BANDS, _ROWS_PER_BAND = 12, 8
_TURN = 0.25
"""A turn counts if the effect comes back by this share of its range."""
_EXPLAINED = 0.25
"""The share of the effect's variance that the value must account for."""


@dataclass(frozen=True, eq=False)
class Trend:
    """A feature's mean effect at each of its levels, or in bands of its values."""

    shape: Shape
    values: Array
    """A level's code, or a band's mean."""
    means: Array
    spreads: Array
    shares: Array

    @property
    def extremes(self) -> tuple[int, int]:
        """The codes of the levels with the highest and the lowest effect."""
        return int(self.values[self.means.argmax()]), int(self.values[self.means.argmin()])

    def sign(self, level: int | None) -> int:
        """Return whether a higher number, or this level, speaks for the output. 0 is neither."""
        if self.shape == "levels" and level in self.values:
            return 1 if self.means[self.values == level][0] >= self.shares @ self.means else -1
        return {"rises": 1, "falls": -1}.get(self.shape, 0)


def trend_of(feature: Feature, codes: Array, effects: Array) -> Trend:
    """Sum up a feature's effects on some rows, given its codes there."""
    known, keys = _levels(feature, codes) if feature.kind == "category" else _bands(codes)
    if feature.identifier:
        known, keys = np.zeros_like(known), keys[:0]
    codes, effects = codes[known], effects[known]
    _, bands, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    values, means = (np.bincount(bands, each, len(sizes)) / sizes for each in (codes, effects))
    spreads = np.sqrt(np.bincount(bands, (effects - means[bands]) ** 2, len(sizes)) / sizes)
    shares = sizes / max(1, sizes.sum())
    shape: Shape = "none"
    if len(sizes) > 1 and effects.var() > 1e-24:
        # Adjusted for what so many bands would account for by chance.
        chance = (len(codes) - 1) / max(1, len(codes) - len(sizes))
        if 1 - shares @ spreads**2 / effects.var() * chance >= _EXPLAINED:
            steady = means[sizes >= min(4, sizes.max())]
            shape = "levels" if feature.kind == "category" else _shape(steady)
    return Trend(shape, *map(frozen, (values, means, spreads, shares)))


def _levels(feature: Feature, codes: Array) -> tuple[Mask, Array]:
    """A level's mean needs a few rows, or it would be one row's own effect."""
    counts = np.bincount(codes.astype(int), minlength=len(feature.levels))
    fewest = np.clip(len(codes) // 4, 1, 3)
    known = np.isin(codes, [i for i in feature.common_levels if counts[i] >= fewest])
    return known, codes[known]


def _bands(codes: Array) -> tuple[Mask, np.ndarray]:
    """Tied values share a band, and one that many rows have gets its own."""
    known = ~np.isnan(codes)
    values, count = codes[known], int(np.clip(known.sum() // _ROWS_PER_BAND, 2, _BANDS))
    edges = np.quantile(values, np.arange(1, count) / count) if len(values) else values
    tied = np.array([(values == edge).sum() >= 3 for edge in edges], dtype=bool)
    return known, np.searchsorted(edges, values) + np.searchsorted(edges[tied], values, "right")


def _shape(means: Array) -> Shape:
    def dip(values: Array) -> bool:
        left, right = np.maximum.accumulate(values), np.maximum.accumulate(values[::-1])[::-1]
        return bool((np.minimum(left, right) - values).max() > _TURN * np.ptp(values))

    if len(means) < 2 or (dip(means) and dip(-means)):
        return "none"
    if dip(means) or dip(-means):
        return "u_shaped" if dip(means) else "peaks"
    return "rises" if means[-1] > means[0] else "falls"
