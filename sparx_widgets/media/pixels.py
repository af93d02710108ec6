"""Columns that are the pixels of a small picture, and its regions as a reader would name them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.errors import OptionError

PictureShape = tuple[int, ...]
_CHANNELS = (1, 3, 4)
"""Grey, colour, and colour with opacity."""
_SMALLEST = 8
"""Rows with a shorter side are not taken for pictures."""
ZONES = tuple(
    f"{row}_{column}"
    for row in ("upper", "middle", "lower")
    for column in ("left", "middle", "right")
)
_INK = 0.25
"""A pixel is ink if it differs from the background by this much."""
_BLANK = 0.35
"""A picture is a drawing if at least this share of it is background."""


def picture_shape(given: Any, shapes: Iterable[PictureShape], count: int) -> PictureShape:
    """Return the shape of the picture that ``count`` columns form, or () if they form none.

    It is the ``given`` shape, or else the first of the rows' own ``shapes`` that looks like a
    picture.
    """
    if given is None:
        found = (s for s in shapes if math.prod(s) == count and min(_sides(s)) >= _SMALLEST)
        return next(found, ())
    shape = tuple(map(int, given))
    if math.prod(shape) != count:
        raise OptionError(
            f"shape={shape} has {math.prod(shape):,} values, but a row has {count:,}. Give the "
            "height and width of the picture, and its channels if it has several."
        )
    if not min(_sides(shape)):
        raise OptionError(f"shape={shape} needs 1, 3 or 4 channels, first or last.")
    return shape


def looks_like_a_picture(shape: PictureShape) -> bool:
    """Whether rows of two axes are large and square enough for pictures."""
    return min(shape) >= _SMALLEST and max(shape) < 2 * min(shape)


def _sides(shape: PictureShape) -> PictureShape:
    if len(shape) == 3 and (shape[0] in _CHANNELS or shape[2] in _CHANNELS):
        return shape[:2] if shape[2] in _CHANNELS else shape[1:]
    return shape if len(shape) == 2 else (0,)


def arranged(values: Any, shape: PictureShape) -> Any:
    """Return a value for each column as height × width × channels."""
    grid = np.reshape(values, shape)
    if len(shape) == 2:
        return grid[..., None]
    return grid if shape[2] in _CHANNELS else np.moveaxis(grid, 0, -1)


def pixel_names(shape: PictureShape) -> list[str]:
    """Name each pixel by its row and column in the picture, counted from 0."""
    columns, names = arranged(np.arange(math.prod(shape)), shape), [""] * math.prod(shape)
    for (row, column, channel), position in np.ndenumerate(columns):
        names[position] = f"pixel {row}, {column}"
        if columns.shape[2] > 1:
            names[position] += f", channel {channel}"
    return names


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
