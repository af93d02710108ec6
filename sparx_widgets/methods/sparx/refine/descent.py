"""L-BFGS for many short runs on a loss with kinks.

scipy's L-BFGS spends about as long on each step as our loss does. Its line search also wastes
evaluations, since it assumes a smoothness that ReLU lacks. This version remembers every step, in
the compact form of Byrd, Nocedal and Schnabel (1994), and accepts the first point that is lower.
"""

from collections.abc import Callable

import numpy as np

from sparx_widgets.arrays import Array

_FIRST_STEP = 0.3
_WINDOW = 10


def minimise(
    function: Callable[[Array], tuple[float, Array]], size: int, evaluations: int, stall: float
) -> tuple[Array, float]:
    """Minimise a function from the zero vector, and return the last point and its loss.

    It stops early once ten evaluations in a row lower the loss by less than ``stall`` in all.
    """
    point = np.zeros(size)
    loss, slope = function(point)
    memory = _Memory(size, evaluations, _FIRST_STEP / max(float(np.linalg.norm(slope)), 1.0))
    direction, length, losses = memory.direction(slope), 1.0, [loss]
    for _ in range(evaluations - 1):
        step = length * direction
        expected = float(step @ slope)
        if not expected < -1e-12:
            break
        new_loss, new_slope = function(point + step)
        if new_loss <= loss + 1e-4 * expected:
            memory.add(step, new_slope - slope)
            point, loss, slope = point + step, new_loss, new_slope
            direction, length = memory.direction(slope), 1.0
        else:
            # Shorten the step to the minimum of a parabola through both ends, or to a tenth if the
            # step overflowed.
            share = expected / 2 / (expected - (new_loss - loss))
            length *= min(share, 0.5) if share > 0.1 else 0.1
        losses.append(loss)
        if len(losses) > _WINDOW and losses[-_WINDOW - 1] - loss < stall:
            break
    return point, loss


class _Memory:
    """The steps so far, and how the slope changed along each."""

    def __init__(self, size: int, most: int, scale: float) -> None:
        self._steps, self._changes = np.empty((2, most, size))
        self._curvatures, self._inverse = np.empty(most), np.zeros((most, most))
        self._count, self._scale = 0, scale

    def add(self, step: Array, change: Array) -> None:
        curvature, n = float(step @ change), self._count
        if not curvature > 1e-10 * float(change @ change):
            self._scale *= 2
            return
        self._inverse[:n, n] = self._inverse[:n, :n] @ (self._steps[:n] @ change) / -curvature
        self._inverse[n, n], self._curvatures[n] = 1 / curvature, curvature
        self._steps[n], self._changes[n] = step, change
        self._count, self._scale = n + 1, curvature / float(change @ change)

    def direction(self, slope: Array) -> Array:
        n = self._count
        steps, changes, inverse = self._steps[:n], self._changes[:n], self._inverse[:n, :n]
        first = inverse @ (steps @ slope)
        rest = self._scale * (slope - first @ changes)
        return -rest - (self._curvatures[:n] * first - changes @ rest) @ inverse @ steps
