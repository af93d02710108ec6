"""Shapley values by weighted least squares, on subsets of the players and their complements.

This is KernelSHAP with paired sampling (Covert and Lee, 2021), with each size of subset equally
likely (Musco and Witter, 2025). With one reference row, it needs about half the rows that walks do.
"""

import numpy as np
from scipy.special import stdtrit

from sparx_widgets.arrays import Array, Mask


def draw_subsets(players: int, count: int, rng: np.random.Generator) -> Mask:
    """Return subsets × players. Their sizes are spread evenly from one player to all but one."""
    sizes = 1 + ((np.arange(count) + rng.random()) / count * (players - 1)).astype(int)
    return rng.permuted(np.arange(players) < sizes[:, None], axis=1)


def regress(subsets: Mask, gaps: Array, totals: Array) -> tuple[Array, Array]:
    """Return the values and their 95% half-widths, each as scales × players.

    ``gaps`` is scales × subsets: what each subset is worth more than its complement. The values
    add up to the ``totals``.
    """
    (count, players), sizes = subsets.shape, subsets.sum(1)
    roots = (sizes * (players - sizes)) ** -0.5
    design = (subsets - sizes[:, None] / players) * roots[:, None]
    wanted = ((gaps + totals[:, None]) / 2 - totals[:, None] * sizes / players) * roots
    solver = np.linalg.pinv(design.T @ design, 1e-10, hermitian=True) @ design.T
    shifts = wanted @ solver.T
    values = shifts + totals[:, None] / players
    if (freedom := count - players + 1) < 1:
        # With one equation for each value, nothing is left over to tell the error.
        return values, np.sqrt((values**2).mean(1, keepdims=True)) * np.ones(players)
    # The errors are those of the sandwich estimator, with each residual corrected for its leverage.
    leverages = np.minimum((design * solver.T).sum(1), 0.99)
    variances = (wanted - shifts @ design.T) ** 2 / (1 - leverages) @ (solver**2).T
    return values, stdtrit(freedom, 0.975) * np.sqrt(variances)
