"""Lower a loss with scipy's L-BFGS."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from sparx_widgets.arrays import Array

_FIRST_STEP = 0.3
"""The length of the optimiser's first step, in coordinates in which 1 is a large change."""
_MEMORY = 30
"""How many steps L-BFGS remembers. With scipy's usual 10, a few graphs ended much worse."""
_WINDOW = 10
"""A run has stalled if this many evaluations in a row gain little."""


def minimise(
    function: Callable[[Array], tuple[float, Array]], size: int, evaluations: int, stall: float
) -> tuple[Array, float]:
    """Run L-BFGS from the zero vector, and return the best point and its loss.

    scipy counts evaluations only between its steps, and a loss with kinks can make one step take
    many. So we stop it ourselves, also once it gains less than ``stall`` in `_WINDOW` of them.
    """
    from scipy.optimize import minimize

    best, least = np.zeros(size), [np.inf]

    def watched(vector: Array) -> tuple[float, Array]:
        loss, slope = function(_FIRST_STEP * vector)
        if loss < least[-1]:
            best[:] = _FIRST_STEP * vector
        least.append(float(np.fmin(loss, least[-1])))
        stalled = len(least) > _WINDOW and least[-_WINDOW - 1] - least[-1] < stall
        if stalled or len(least) > evaluations:
            raise StopIteration
        return loss, _FIRST_STEP * slope

    with suppress(StopIteration):
        minimize(watched, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxcor": _MEMORY})
    return best, least[-1]
