"""Call a model on the user's own form of rows, check that it repeats itself, and guess its cost."""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import NOT_FINITE, ModelError, SparxError, cause
from sparx_widgets.libraries import is_sklearn
from sparx_widgets.models.returned import Returned, heads_of
from sparx_widgets.threads import framework_threads

_SINGLE = 2.0**-23
"""The resolution of single precision, in which a call often computes whatever type it returns."""


def returned_by(call: Callable[[Any], Any], rows: Any) -> dict[str, Returned]:
    """Return each head of what a call gives, or say why it fails."""
    count = _count(rows)
    try:
        with framework_threads():
            return heads_of(call(rows), count)
    except SparxError:
        raise
    except Exception as error:
        if is_sklearn(error, "NotFittedError"):
            raise ModelError("The model is not fitted. Call its fit method first.") from error
        raise ModelError(f"The model fails on these rows ({cause(error)}).") from error


@dataclass(frozen=True, eq=False)
class HeadCall:
    """Calls a model, and gives one head as rows of numbers."""

    call: Callable[[Any], Any]
    head: str
    classes: tuple[Hashable, ...] | None = None
    """The classes, if the model picks one. Each then gets a column of 0 and 1."""
    width: int = 0

    def __call__(self, rows: Any) -> Array:
        found = self.returned(rows)
        if found.values.shape[1] != self.width:
            raise ModelError(
                f"The model returns {found.values.shape[1]} outputs for each of some rows, and "
                f"{self.width} for others. It must always return the same outputs."
            )
        return found.numbers(self.classes)

    def returned(self, rows: Any) -> Returned:
        """Return the head as the model gives it."""
        found = returned_by(self.call, rows)[self.head]
        if not np.isfinite(found.values).all() if found.numeric else pd.isna(found.values).any():
            raise ModelError(NOT_FINITE)
        return found


def _count(rows: Any) -> int:
    if isinstance(rows, dict):
        rows = tuple(rows.values())
    first = rows[0] if isinstance(rows, tuple) else rows
    return len(first) if isinstance(first, list) else int(first.shape[0])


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


@contextmanager
def counting_products() -> Iterator[list[int]]:
    """Collect the multiplications of each dense or convolutional torch layer that runs."""
    torch, counts = sys.modules.get("torch"), list[int]()

    def count(layer: Any, given: Any, output: Any) -> None:
        if type(layer).__name__.startswith(("Linear", "Conv")) and hasattr(output, "numel"):
            weights: Any = getattr(layer, "weight", None)
            if hasattr(weights, "shape") and weights.ndim > 1:
                counts.append(output.numel() * weights[0].numel())

    with torch.nn.modules.module.register_module_forward_hook(count) if torch else nullcontext():
        yield counts
