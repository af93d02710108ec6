"""Columns that are the pixels of a small picture."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sparx_widgets.errors import OptionError

Shape = tuple[int, ...]
_CHANNELS, _SMALLEST = (1, 3, 4), 8


def picture_shape(given: Any, shapes: Iterable[Shape], count: int) -> Shape:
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


def looks_like_a_picture(shape: Shape) -> bool:
    """Whether rows of two axes are large and square enough for pictures."""
    return min(shape) >= _SMALLEST and max(shape) < 2 * min(shape)


def _sides(shape: Shape) -> Shape:
    if len(shape) == 3 and (shape[0] in _CHANNELS or shape[2] in _CHANNELS):
        return shape[:2] if shape[2] in _CHANNELS else shape[1:]
    return shape if len(shape) == 2 else (0,)


def arranged(values: Any, shape: Shape) -> Any:
    """Return a value for each column as height × width × channels."""
    grid = np.reshape(values, shape)
    if len(shape) == 2:
        return grid[..., None]
    return grid if shape[2] in _CHANNELS else np.moveaxis(grid, 0, -1)


def pixel_names(shape: Shape) -> list[str]:
    """Name each pixel by its row and column in the picture, counted from 0."""
    columns, names = arranged(np.arange(math.prod(shape)), shape), [""] * math.prod(shape)
    for (row, column, channel), position in np.ndenumerate(columns):
        names[position] = f"pixel {row}, {column}" + f", channel {channel}" * (columns.shape[2] > 1)
    return names
