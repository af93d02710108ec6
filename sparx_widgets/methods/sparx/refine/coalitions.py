"""Mixes of a case and its reference rows, whose outputs give Shapley values by a linear map."""

import math
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.reasons.kernel_shap import KernelShap, draw_subsets

_FULL_COALITIONS = 0.15
"""The share of pairs that are the unmixed case and reference row. They make the values add up."""


@dataclass(frozen=True, eq=False)
class Coalitions:
    """Encoded mixes, and the matrix that estimates Shapley values from the outputs on them."""

    rows: Array
    estimator: Array
    """Features × rows. Multiplying it by the ``target`` output of each row gives the values."""
    target: int


def draw_coalitions(
    case: Array, starts: Array, groups: Indices, target: int, rng: np.random.Generator
) -> Coalitions:
    """Return a row and its complement for each start. ``groups`` has each input's feature."""
    players, full = groups.max() + 1, math.ceil(_FULL_COALITIONS * len(starts))
    subsets = draw_subsets(players, len(starts) - full, rng)
    taken = np.vstack([subsets, np.ones((full, players), bool)])
    rows = [np.where(each[:, groups], case, starts) for each in (taken, ~taken)]
    regression = KernelShap(subsets)
    by_gap = np.hstack([regression.by_gap, np.outer(regression.by_total, np.full(full, 1 / full))])
    return Coalitions(np.vstack(rows), np.hstack([by_gap, -by_gap]), target)
