"""Find values such as 999999, which would decide a column's spread on their own."""

import numpy as np

from sparx_widgets.arrays import Array, Indices

_GAP, _MOST, _FEWEST_ROWS = 20, 0.05, 10


def find_outliers(values: Array) -> Indices:
    """Return the positions of a few values that lie far beyond all the others, in order."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < _FEWEST_ROWS:
        return known[:0]
    distances, most = abs(values[known] - np.median(values[known])), max(1, int(_MOST * len(known)))
    order = np.argpartition(-distances, most)[: most + 1]
    order = order[np.argsort(-distances[order])]
    farther, nearer = distances[order[:-1]], distances[order[1:]]
    # In a column that is nearly constant, such as a rare flag, the other values are no outliers.
    gaps = np.flatnonzero((farther > _GAP * nearer) & (distances[order[-1]] > 0))
    return np.sort(known[order[: gaps[-1] + 1 if len(gaps) else 0]])
