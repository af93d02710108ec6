"""Call a model on rows in the user's own form, and take one head of what it returns."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.errors import NOT_FINITE, ModelError, SparxError, cause
from sparx_widgets.libraries import is_sklearn
from sparx_widgets.models.returned import Returned, heads_of
from sparx_widgets.threads import framework_threads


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
