"""Mixes of a case and its reference rows, whose outputs give Shapley values by a linear map.

This is KernelSHAP with paired sampling (Covert and Lee, 2021). Unlike walks, it needs few rows for
many features, which suits a loss that is evaluated a hundred times.
"""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices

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
    pairs, players = len(starts), groups.max() + 1
    sizes = np.arange(1, players + 1)
    odds = 1 / (sizes[:-1] * (players - sizes[:-1]))
    chances = np.append((1 - _FULL_COALITIONS) * odds / (odds.sum() or 1), _FULL_COALITIONS)
    counts = rng.choice(sizes, (pairs, 1), p=chances / chances.sum())
    taken = rng.permuted(np.arange(players) < counts, axis=1)
    rows = [np.where(each[:, groups], case, starts) for each in (taken, ~taken)]
    # A feature has an effect only against the starts that differ in it.
    differs, (pair, changed) = np.zeros((pairs, players), bool), np.nonzero(starts != case)
    differs[pair, groups[changed]] = True
    design = (2 * taken - 1.0) * differs
    if players <= pairs:
        solved = np.linalg.solve(design.T @ design + 0.5 * np.eye(players), design.T)
    else:
        solved = np.linalg.solve(design @ design.T + 0.5 * np.eye(pairs), design).T
    solved *= differs.mean(0)[:, None]
    return Coalitions(np.vstack(rows), np.hstack([solved, -solved]), target)
