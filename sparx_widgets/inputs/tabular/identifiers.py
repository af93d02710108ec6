"""Decide which of a column's values may be named unasked. Others could identify a person."""

import re

import numpy as np

from sparx_widgets.inputs.tabular.schema import Feature

_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|name|surname|e?mail|phone|ssn)s?$)|[a-z](Id|ID|Name)$")
_FEWEST_ROWS, _LARGE_SHARE = 5, 0.05


def nameable_levels(feature: Feature, rows: int) -> tuple[int, ...]:
    """Return the levels that enough of this many rows of data have. Without data, it is 0."""
    present = [text for text, n in zip(feature.levels, feature.frequencies, strict=True) if n]
    count = len(present)
    numbered = all(sum(map(str.isdigit, text)) >= 3 for text in present[:50])
    identifies = (
        count > 60
        or (count >= 20 and rows < 20 * count)
        or (count >= 10 and (numbered or bool(_NAME.search(feature.name))))
    )
    if not rows:
        return () if identifies else tuple(range(len(feature.levels)))
    fewest = np.clip(rows // 10, 2, _FEWEST_ROWS)
    if identifies:
        fewest = max(_FEWEST_ROWS, rows * max(_LARGE_SHARE, 3 / count))
    elif set(feature.levels) <= {"0", "1", "False", "True"}:
        fewest = 0
    return tuple(np.flatnonzero(feature.frequencies * rows >= fewest - 1e-6).tolist())


def numbers_identify(name: str, values: np.ndarray) -> bool:
    """Whether a column of numbers looks like ids: by its name, or by counting the rows."""
    distinct = np.unique(values)
    if not len(distinct):
        return bool(_NAME.search(name))
    if len(distinct) < 10 or not np.all(distinct == np.round(distinct)):
        return False
    counts = len(distinct) == len(values) >= 30 and np.ptp(distinct) < 2 * len(distinct)
    return bool(counts or _NAME.search(name))
