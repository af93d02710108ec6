"""Find values such as 999999, which would decide every mean and spread on their own."""

from collections.abc import Hashable, Mapping

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.hints import Hints
from sparx_widgets.inputs.tabular.tables import Columns

_GAP, _MOST, _FEWEST_ROWS = 20, 0.05, 10


def find_outliers(frame: Columns, hints: Hints) -> Mapping[Hashable, Indices]:
    """Return the rows of each column that has a few values far beyond all the others."""
    found = {}
    for column, values in () if hints.shape else frame.items():
        if (
            values.dtype.kind in "iuf"
            and column not in hints.dropped
            and column not in hints.levels
        ):
            numbers = values.to_numpy(float, na_value=np.nan)
            known = np.isfinite(numbers) & (numbers != hints.placeholders.get(column))
            if known.sum() >= _FEWEST_ROWS and len(far := _beyond_a_gap(numbers[known])):
                found[column] = np.sort(np.flatnonzero(known)[far])
    return found


def _beyond_a_gap(values: Array) -> Indices:
    distances, most = abs(values - np.median(values)), max(1, int(_MOST * len(values)))
    order = np.argpartition(-distances, most)[: most + 1]
    order = order[np.argsort(-distances[order])]
    farther, nearer = distances[order[:-1]], distances[order[1:]]
    # A column that is nearly always the same, such as a rare flag, has no bulk to be far from.
    gaps = np.flatnonzero((farther > _GAP * nearer) & (distances[order[-1]] > 0))
    return order[: gaps[-1] + 1 if len(gaps) else 0]
