"""Tell whether one column is a function of another in the data, and give that function."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices

EVIDENCE = 20
"""How many rows must fit a function that they would not fit by chance."""
TOLERANCE = 0.02
"""How far a number may miss its function, as a share of its mean distance from its median."""
_END = 0.1
"""Beyond the data, a curve goes on with the slope of this last share of its range."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A function through some points. Between them it is ``smooth``, or takes the nearest."""

    inputs: Array
    """In rising order."""
    outputs: Array
    smooth: bool

    @classmethod
    def through(cls, inputs: Array, outputs: Array, *, smooth: bool) -> "Curve":
        """Return the curve through the points that are known. Of equal inputs, the first counts."""
        known = np.isfinite(inputs) & np.isfinite(outputs)
        distinct, firsts = np.unique(inputs[known], return_index=True)
        return cls(distinct, outputs[known][firsts], smooth)

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import PchipInterpolator

        return PchipInterpolator(self.inputs, self.outputs)

    def __call__(self, values: Array) -> Array:
        """Return the function's values. At one of its points, that is exactly the point's."""
        nearest = nearest_places(self.inputs, values)
        if not self.smooth:
            return self.outputs[nearest]
        ends = self.inputs[[0, -1]]
        inner = ends + _END * np.ptp(ends) * np.array([1, -1])
        slopes = (self._spline(ends) - self._spline(inner)) / (ends - inner)
        inside = values.clip(*ends)
        between = self._spline(inside) + (values - inside) * slopes[(values > inside).astype(int)]
        return np.where(values == self.inputs[nearest], self.outputs[nearest], between)


def nearest_places(values: Array, wanted: Array) -> Indices:
    """Return for each wanted number the place of the nearest of some rising ``values``."""
    return np.searchsorted((values[1:] + values[:-1]) / 2, wanted)


def curve_of(given: Array, following: Array, *, ordered: bool, numeric: bool) -> Curve | None:
    """Return the function by which a column follows from a given one, if the rows show one.

    The given column may be ``ordered``, and the following one ``numeric``. Else they hold levels.
    """
    known = np.isfinite(given) & np.isfinite(following)
    given, following = given[known], following[known]
    inputs, firsts, places = np.unique(given, return_index=True, return_inverse=True)
    outputs = following[firsts]
    if len(inputs) < 2 or (outputs[places] != following).any():
        return None
    counts = np.unique(following, return_counts=True)[1]
    differ = 1 - ((counts / len(given)) ** 2).sum()
    # Rows of one person share all of that person's columns, so few repeats prove nothing.
    repeated = len(given) >= EVIDENCE * len(inputs) and len(given) * differ >= EVIDENCE
    telling = ordered and len(inputs) * differ >= EVIDENCE
    steps = np.count_nonzero(np.diff(outputs))
    stepped = telling and steps <= min(2 * len(counts), len(inputs) * differ / 4)
    smooth = ordered and numeric and not stepped
    if smooth and not repeated:
        # Every other point must be found from its neighbours.
        sparse = Curve(inputs[::2], outputs[::2], smooth=True)
        smooth = telling and fits(outputs[1:-1:2], sparse(inputs[1:-1:2]), share=0.95)
    return Curve(inputs, outputs, smooth) if repeated or stepped or smooth else None


def fits(target: Array, values: Array, share: float = 0.995) -> bool:
    """Whether this share of the rows is within the tolerance, and enough of them differ."""
    known = np.isfinite(target) & np.isfinite(values)
    if known.sum() < EVIDENCE:
        return False
    distances, misses = abs(target[known] - np.median(target[known])), abs(target - values)[known]
    tolerance = TOLERANCE * distances.mean()
    return bool((misses <= tolerance).mean() >= share and (distances > tolerance).sum() >= EVIDENCE)
