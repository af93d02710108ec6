"""How a feature's effect changes with its value, without keeping any row."""

from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from sparx_widgets.arrays import Array, Mask, frozen
from sparx_widgets.data.privacy import merged_bands
from sparx_widgets.data.schema import Feature

TrendShape = Literal["rises", "falls", "u_shaped", "peaks", "levels", "none"]
_BANDS = 12
"""The most bands of values that a trend has."""
_ROWS_PER_BAND = 8
_TURN = 0.25
"""A turn counts if the effect comes back by this share of its range, and by more than its noise."""
_NOISE = 3
"""A difference between two bands counts from this many standard errors."""
_EXPLAINED = 0.25
"""The share of the effect's variance that a category's levels, or a turn, must account for."""


@dataclass(frozen=True, eq=False)
class Trend:
    """A feature's mean effect at each of its levels, or in bands of its values."""

    shape: TrendShape
    values: Array
    """A level's code, or a band's mean."""
    means: Array
    spreads: Array
    shares: Array

    @property
    def extremes(self) -> tuple[int, int]:
        """The codes of the levels with the highest and the lowest effect."""
        return int(self.values[self.means.argmax()]), int(self.values[self.means.argmin()])

    @property
    def telling(self) -> int | None:
        """The code of the level that says most about the output, if this is a trend of levels."""
        if self.shape != "levels":
            return None
        # Of two levels either tells as much, and the later is "yes", 1 or True.
        odds = self.shares / np.maximum(1 - self.shares, 1e-12)
        return int(self.values[-1 if len(odds) < 3 else (odds * self.means**2).argmax()])

    @property
    def sign(self) -> int:
        """Whether a higher number speaks for the output or against it. 0 is neither."""
        return {"rises": 1, "falls": -1}.get(self.shape, 0)


def trend_of(feature: Feature, codes: Array, effects: Array, weights: Array) -> Trend:
    """Sum up a feature's effects on some rows, given its codes there and how much each counts."""
    known, keys = _levels(feature, codes) if feature.kind == "category" else _bands(codes)
    if feature.identifier:
        known, keys = np.zeros_like(known), keys[:0]
    codes = codes[known]
    effects = effects[known]
    weights = weights[known] / (weights[known].sum() or 1)
    _, bands, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    shares: Array = np.bincount(bands, weights, len(sizes)).astype(float)

    def mean(values: Array) -> Array:
        return np.bincount(bands, weights * values, len(sizes)) / shares

    values = np.round(mean(codes)) if feature.kind == "category" else mean(codes)
    means = mean(effects)
    spreads = np.sqrt(mean((effects - means[bands]) ** 2))
    variance = weights @ (effects - weights @ effects) ** 2
    shape: TrendShape = "none"
    if len(sizes) > 1 and variance > 1e-24:
        # Adjusted for what so many bands would account for by chance.
        chance = (len(codes) - 1) / max(1, len(codes) - len(sizes))
        explained = 1 - shares @ spreads**2 / variance * chance >= _EXPLAINED
        if feature.kind == "category":
            shape = "levels" if explained else "none"
        else:
            noise = np.bincount(bands, (weights * (effects - means[bands])) ** 2) / shares**2
            shape = _shape(means, noise * sizes / np.maximum(sizes - 1, 1), shares)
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
    keys = np.searchsorted(edges, values) + np.searchsorted(edges[tied], values, "right")
    return known, merged_bands(keys)


def _shape(means: Array, variances: Array, shares: Array) -> TrendShape:
    """Name the course of the bands' means, given the variance of each of those."""
    changes = means - means[:, None]
    clear = abs(changes) > _NOISE * np.sqrt(variances + variances[:, None])
    large = np.triu(changes * (abs(changes) > _TURN * np.ptp(means)))
    moves = large * clear
    ends = means[[0, -1]] - shares @ means
    for shape, sign in (("u_shaped", 1), ("peaks", -1)):
        # The words say that both ends raise the output, or that both lower it.
        turn, away, back = np.argmin(sign * means), sign * moves < 0, sign * moves > 0
        if away[0, turn] and back[turn, -1] and (sign * ends > 0).all():
            waves = back[:turn, :turn].any() or away[turn:, turn:].any()
            return "none" if waves else cast(TrendShape, shape)
    way = np.sign(large[0, -1])
    if (
        not (np.triu(clear) & (way * changes > 0)).any()
        or (way * large).min() < -abs(large).max() / 2
    ):
        return "none"
    return "rises" if way > 0 else "falls"
