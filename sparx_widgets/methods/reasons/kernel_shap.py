"""Shapley values by weighted least squares, on subsets of the players and their complements.

This is KernelSHAP with paired sampling (Covert and Lee, 2021), with each size of subset equally
likely (Musco and Witter, 2025). It gives the reasons of a text, for which it needs about half the
rows that walks do. It is linear in the outputs, so the loss of a refined graph can use it too.
"""

import numpy as np
from scipy.special import stdtrit

from sparx_widgets.arrays import Array, Mask

_SINGULAR = 1e-10
"""Directions that the subsets cover less than this, beside the best one, are left at zero."""
_MOST_LEVERAGE = 0.99


def draw_subsets(players: int, count: int, rng: np.random.Generator) -> Mask:
    """Return subsets × players. Their sizes are spread evenly from one player to all but one."""
    sizes = 1 + ((np.arange(count) + rng.random()) / count * (players - 1)).astype(int)
    return rng.permuted(np.arange(players) < sizes[:, None], axis=1)


class KernelShap:
    """The regression on some subsets. A *gap* is what one is worth more than its complement.

    Attributes
    ----------
    by_gap, by_total : array
        The values are ``by_gap @ gaps + by_total * total``, where the total is the gap between
        all players and none. They add up to that total.
    """

    def __init__(self, subsets: Mask) -> None:
        (count, players), sizes = subsets.shape, subsets.sum(1)
        self._roots = np.maximum(sizes * (players - sizes), 1) ** -0.5
        self._design = design = (subsets - sizes[:, None] / players) * self._roots[:, None]
        # Both forms are the pseudo-inverse of the design. Each inverts the smaller matrix.
        if players <= count:
            self._solver = np.linalg.pinv(design.T @ design, _SINGULAR, hermitian=True) @ design.T
        else:
            self._solver = design.T @ np.linalg.pinv(design @ design.T, _SINGULAR, hermitian=True)
        self._of_total = (0.5 - sizes / players) * self._roots
        self.by_gap: Array = self._solver * self._roots / 2
        self.by_total: Array = self._solver @ self._of_total + 1 / players

    def estimate(self, gaps: Array, totals: Array) -> tuple[Array, Array]:
        """Return the values and their 95% half-widths, given the gaps as scales × subsets."""
        count, players = self._design.shape
        values = gaps @ self.by_gap.T + np.outer(totals, self.by_total)
        if (freedom := count - players + 1) < 1:
            # With one equation for each value, nothing is left over to tell the error.
            return values, np.sqrt((values**2).mean(1, keepdims=True)) * np.ones(players)
        # This is the sandwich estimator, with each residual corrected for its leverage.
        wanted = gaps * self._roots / 2 + np.outer(totals, self._of_total)
        leverages = np.minimum((self._design * self._solver.T).sum(1), _MOST_LEVERAGE)
        variances = (wanted - values @ self._design.T) ** 2 / (1 - leverages) @ (self._solver**2).T
        return values, stdtrit(freedom, 0.975) * np.sqrt(variances)
