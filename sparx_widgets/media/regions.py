"""The regions of a small picture, as a reader would name them."""

from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.media.pixels import arranged

ZONES = tuple(
    f"{row}_{column}"
    for row in ("upper", "middle", "lower")
    for column in ("left", "middle", "right")
)
_INK, _BLANK = 0.25, 0.35
"""A pixel is ink if it differs from the background by `_INK`.

A picture is a drawing if at least the share `_BLANK` of it is background.
"""


def brightness(schema: Schema, case: Case | None) -> Array:
    """Return the case's picture, or the mean one, as height × width × channels from 0 to 1."""
    values = np.nan_to_num(case.filled if case else [each.mean for each in schema.variables])
    return arranged((values - values.min()) / (np.ptp(values) or 1.0), schema.shape)


def ink(schema: Schema, case: Case | None) -> Array | None:
    """Return how far each pixel is from the background, if the picture is a drawing on one."""
    grey = brightness(schema, case).mean(2)
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    distance = abs(grey - np.median(border))
    distance /= distance.max() or 1.0
    return distance if (distance < 0.05).mean() >= _BLANK else None


def regions(schema: Schema, case: Case | None) -> dict[tuple[str, str], Indices]:
    """Return the columns of each region, by its kind and its zone.

    A drawing is cut into three by three zones around its ink, and each into stroke and blank.
    """
    columns = arranged(np.arange(len(schema.variables)), schema.shape)
    drawn = ink(schema, case) if case else None
    inked = np.ones(columns.shape[:2], bool) if drawn is None else drawn > _INK
    rows, across = (_thirds(inked.any(axis)) for axis in (1, 0))
    zones = 3 * rows[:, None] + across
    kinds = {"area": inked} if drawn is None else {"stroke": inked, "blank": ~inked}
    found = {
        (kind, name): columns[mask & (zones == zone)].ravel()
        for kind, mask in kinds.items()
        for zone, name in enumerate(ZONES)
    }
    return {key: np.sort(own) for key, own in found.items() if len(own)}


def _thirds(used: Any) -> Indices:
    """Return which third of an axis each position is in.

    The thirds divide the part that is ``used``, widened to at least half of the axis.
    """
    first, last = np.flatnonzero(used)[[0, -1]] if used.any() else (0, len(used) - 1)
    span = max(last - first + 1, len(used) / 2)
    places = (np.arange(len(used)) - (first + last) / 2) / span
    return np.searchsorted([-1 / 6, 1 / 6], places)
