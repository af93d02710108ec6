"""Check that a model has one answer for each row."""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Indices
from sparx_widgets.errors import ModelError

_SINGLE = 2.0**-23
"""The resolution of single precision, in which a call often computes whatever type it returns."""


def trials(count: int) -> list[Indices]:
    """Return the batches that the check needs: all rows, all again, and a few in another order."""
    every = np.arange(count)
    return [every, every, every[::-1][:3]]


def check_deterministic(results: Sequence[np.ndarray], epsilon: float) -> None:
    """Refuse a model that is random, or whose answer for a row depends on the other rows.

    ``results`` has its outputs for each of the `trials`. ``epsilon`` is the resolution of the
    floats that it computes in.
    """
    first = results[0]

    def differs(trial: int) -> bool:
        places = trials(len(first))[trial]
        before, again = first[places], results[trial]
        if before.shape != again.shape:
            raise ModelError(
                f"The model returns {before.shape[1]} outputs for each of {len(first):,} rows, but "
                f"{again.shape[1]} for each of {len(places)}. Its first axis must be the rows."
            )
        if first.dtype.kind != "f":
            return bool((before != again).any())
        rounding = max(epsilon, _SINGLE)
        tolerance = rounding**0.5 * np.ptp(first) + 64 * rounding * abs(before).max()
        return bool(abs(before - again).max() > tolerance)

    if differs(1):
        raise ModelError(
            "The model is random: it gives the same rows other outputs each time, so it has no "
            "one answer to explain. Fix its seed, or switch off its dropout, noise or sampling, "
            "as F.dropout(x, p, self.training) does in torch."
        )
    if differs(2):
        raise ModelError(
            "The model's output for a row depends on the other rows of its batch, as with "
            "fit_transform, batch statistics, attention across rows or dynamic quantisation. Use "
            "statistics from training, check batch_first, pass the float model, or pass a function "
            "that calls the model on one row at a time."
        )
