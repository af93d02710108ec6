"""Recognise an argument in another clustering of the same neurons."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.cluster import membership


def overlaps(first: Indices, second: Indices, gram: Array) -> Array:
    """Return the Jaccard index of each pair of clusters, counting neurons by their activity."""
    activity = np.sqrt(np.diag(gram))
    activity = activity + 1e-6 * (activity.max() or 1.0)
    ours, theirs = membership(first), membership(second)
    shared = ours * activity @ theirs.T
    return shared / ((ours @ activity)[:, None] + theirs @ activity - shared)


def pairs(overlap: Array) -> dict[int, int]:
    """Pair rows with columns so that the total overlap is largest."""
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))
