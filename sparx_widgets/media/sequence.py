"""Rows that are windows of steps × variables."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import frozen
from sparx_widgets.data.schema import Feature, Schema
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.media.pixels import PictureShape, looks_like_a_picture
from sparx_widgets.neurons.layout import PICTURE


def variables_axis(shape: PictureShape, told: int | None, names: Any) -> int | None:
    """Return the axis of the variables in rows of this shape, or None if they are no sequences.

    ``told`` is what the model's layers say, and ``names`` are the user's ``feature_names``.
    """
    count = None if names is None or isinstance(names, Mapping) else len(names)
    if count == math.prod(shape) or (count not in shape and told == PICTURE):
        return None
    if told is None or told == PICTURE or (count in shape and count != shape[told]):
        if count not in shape and (looks_like_a_picture(shape) or shape[0] == shape[1]):
            return None
        told = int(count != shape[0] or count == shape[1])
    return told if shape[1 - told] > 1 else None


def variable_names(count: int, given: Any) -> list[str]:
    """Return a name for each variable, given the user's ``feature_names``."""
    names = [f"variable {position + 1}" for position in range(count)]
    if isinstance(given, Mapping):
        if unknown := [key for key in given if key not in range(count)]:
            raise OptionError(
                f"feature_names has {listing(unknown)}, but the variables are 0 to {count - 1}."
            )
        names = [str(given.get(position, name)) for position, name in enumerate(names)]
    elif given is not None:
        names = list(map(str, given))
    if len(names) != count or len(set(names)) != count:
        raise OptionError(
            f"The rows are sequences, so feature_names needs {count} different names, one for "
            f"each variable, but it has {len(set(names))}."
        )
    return names


def window_names(x: Any, data: Any) -> list[str] | None:
    """Return the names of the variables, if ``x`` is a data frame of one window of the data."""
    shape = tuple(getattr(data, "shape", ()))[1:]
    if not isinstance(x, pd.DataFrame) or x.shape != shape or len(x) < 2:
        return None
    named = all(isinstance(name, str) and not name.isdecimal() for name in x.columns)
    return list(x.columns) if named else None


def as_window(x: Any, shape: PictureShape, names: Any) -> Any:
    """Return a data frame of steps × variables as an array, and any other ``x`` as it is.

    Its columns are put in the order of the user's ``feature_names``, if it has those.
    """
    if not isinstance(x, pd.DataFrame) or x.shape != shape:
        return x
    named = np.ndim(names) == 1 and len(names) == shape[1] and set(names) == set(x.columns)
    return (x[list(names)] if named else x).to_numpy()


def step_names(shape: PictureShape, axis: int, names: list[str]) -> list[str]:
    """Name each value of a row by its variable and its step, counted from 1."""
    return [f"{names[at[axis]]}, step {at[1 - axis] + 1}" for at in np.ndindex(*shape)]


def by_variable(schema: Schema, shape: PictureShape, axis: int, names: list[str]) -> Schema:
    """Return the schema with a series for each variable, which takes over its steps' inputs."""
    schema = replace(schema, medium="sequence", shape=shape, variables_first=axis == 0)
    cells, series = schema.variables, []
    for name, positions in zip(names, schema.series.values(), strict=True):
        steps = [cells[position] for position in positions]
        taken = [step for step in steps if step.encoded]
        # Across all cases, a variable is taken to be higher or lower at all of its steps together.
        profile = np.hstack([np.empty((2, 0)), *(step.profile[[0, -1]] for step in taken)])
        series.append(
            Feature(
                name,
                "series",
                encoded=tuple(index for step in taken for index in step.encoded),
                used=any(step.used for step in steps),
                mean=float(np.mean([step.mean for step in steps])),
                spread=float(np.mean([step.spread for step in steps])),
                profile=frozen(profile),
                shares=frozen([0.5, 0.5]),
            )
        )
    bare = (replace(cell, encoded=(), profile=frozen([]), shares=frozen([])) for cell in cells)
    return replace(schema, features=(*bare, *series, *schema.features[len(cells) :]))
