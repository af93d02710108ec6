"""Numbers that come in steps, such as whole numbers or prices, and how round a number is."""

from functools import lru_cache

import numpy as np

from sparx_widgets.arrays import Array

SECOND = 1 / 86_400
"""The step of dates that have a time, whose codes are days."""


def step_of(values: Array, *, date: bool) -> float:
    """Return the distance between a column's possible values, or 0 if they have many decimals."""
    if date:
        return 1.0 if (values == values.round()).all() else SECOND
    steps = (10.0**-digits for digits in range(4))
    return next((s for s in steps if (on_steps(values, s) == values.round(_digits(s))).all()), 0.0)


def on_steps(values: Array, step: float) -> Array:
    """Return the values, with 0.3 in place of what single precision has made of 0.3."""
    if step in (0, 1, SECOND):
        return values
    rounded = values.round(_digits(step))
    with np.errstate(over="ignore"):
        return np.where(rounded.astype(np.float32) == values, rounded, values)


def beside(value: float, way: int, step: float) -> float:
    """Return the next possible value above this one, or below it if ``way`` is −1."""
    return (
        round(value + way * step, 9) + 0.0
        if step
        else float(np.nextafter(value, way * np.inf)) + 0.0
    )


def is_rounder(one: float, other: float) -> bool:
    """Whether a person would sooner say one number than the other. 0 is the roundest of all."""
    return _figures(one) < _figures(other)


@lru_cache(4096)
def _figures(number: float) -> float:
    """Return how many significant figures a number has. A last 5 counts as half of one."""
    written = np.format_float_scientific(abs(number))
    figures = written.partition("e")[0].replace(".", "").rstrip("0")
    return len(figures) - 0.5 * figures.endswith("5")


def _digits(step: float) -> int:
    return round(-np.log10(step))
