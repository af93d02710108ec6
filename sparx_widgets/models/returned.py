"""Bring whatever a model's call returns into arrays with one row for each row that it was given."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, plain
from sparx_widgets.errors import ModelError, listing
from sparx_widgets.libraries import is_sparse, library
from sparx_widgets.neurons.choice import unnamed

_BATCH = (
    "It is given many rows at once, and must return one number, one row of numbers or one class "
    "for each."
)


@dataclass(frozen=True, eq=False)
class Returned:
    """One head of a result: numbers, or the classes that were picked."""

    values: np.ndarray
    """Rows × outputs."""
    shape: tuple[int, ...]
    """The shape that one row had."""
    names: tuple[Any, ...] | None = None
    """What the result itself calls its outputs, or the classes among which it picks."""

    @property
    def numeric(self) -> bool:
        """Whether these are numbers, rather than words or truth values."""
        return self.values.dtype.kind in "fiu"

    def numbers(self, classes: tuple[Hashable, ...] | None = None) -> Array:
        """Return the numbers, or for each of some ``classes`` whether it was picked."""
        if classes is None:
            if self.values.dtype.kind not in "fiub":
                raise ModelError(
                    f"The model returns {self.values.shape[1]} values for each row that are no "
                    "numbers. Pass a function that returns one of them."
                )
            return self.values.astype(float)
        places = places_among(classes, self.values[:, 0])
        if places.min() < 0:
            raise ModelError(
                f"The model answers {plain(self.values[places.argmin(), 0])!r} for some rows, but "
                f"only {listing(classes)} for the data. Name all of its classes with class_names."
            )
        return np.eye(len(classes))[places]


def places_among(classes: tuple[Hashable, ...], picked: np.ndarray) -> Indices:
    """Return the position of each picked class, or −1 for one that is not among them."""
    positions = {label: position for position, label in enumerate(classes)}
    rows, distinct = pd.factorize(picked, use_na_sentinel=False)
    return np.array([positions.get(plain(each), -1) for each in distinct], np.intp)[rows]


def heads_of(result: Any, count: int) -> dict[str, Returned]:
    """Return the parts of a result that have ``count`` rows, by name. A lone one has no name."""
    if isinstance(result, tuple):
        result = result._asdict() if hasattr(result, "_asdict") else _numbered(result)
    parts = result.items() if isinstance(result, Mapping) else [("", result)]
    arrays = {str(name): _as_array(part) for name, part in parts if part is not None}
    heads = {
        name: Returned(values.reshape(count, -1), values.shape[1:], names)
        for name, (values, names) in arrays.items()
        # A function that squeezes its result drops the axis of a single row.
        if values.size and (values.shape[:1] == (count,) or count == 1)
    }
    if not heads:
        shapes = " and ".join(str(values.shape) for values, _ in arrays.values())
        got = f"the shape {shapes}" if shapes else "nothing"
        raise ModelError(f"The model returns {got} for {count:,} row(s). {_BATCH}")
    return heads


def _numbered(parts: tuple[Any, ...]) -> dict[str, Any]:
    return {unnamed(position): part for position, part in enumerate(parts)}


def _as_array(part: Any) -> tuple[np.ndarray, tuple[Any, ...] | None]:
    if isinstance(part, list) and part and (first := _by_label(part[0])) is not None:
        names, rows = tuple(sorted(first)), [_by_label(row) or {} for row in part]
        if any(row.keys() != first.keys() for row in rows):
            raise ModelError(
                "The model gives scores for other labels from one row to the next. It must give "
                "a score for every label, as a pipeline does with top_k=None."
            )
        return np.array([[row[name] for name in names] for row in rows]), names
    if "torch" in library(part):
        part = part.detach().cpu()
        part = part.float() if part.element_size() == 2 else part
    if isinstance(getattr(part, "dtype", None), pd.CategoricalDtype):
        return np.asarray(part, object), tuple(part.dtype.categories)
    named = isinstance(part, pd.DataFrame) and not isinstance(part.columns, pd.RangeIndex)
    try:
        values = np.asarray(part.toarray() if is_sparse(part) else part)
    except ValueError as error:
        raise ModelError(f"The model returns rows of different lengths. {_BATCH}") from error
    if values.dtype.kind == "O" and values.size:
        values = pd.Series(values.ravel()).infer_objects().to_numpy().reshape(values.shape)
    return values, tuple(part.columns) if named else None


def _by_label(row: Any) -> Mapping[Any, Any] | None:
    """Return one row's scores by label, if it has them as ONNX or a Hugging Face pipeline does."""
    if isinstance(row, list) and row and isinstance(row[0], Mapping) and "score" in row[0]:
        return {each["label"]: each["score"] for each in row}
    if not isinstance(row, Mapping):
        return None
    if row.keys() == {"label", "score"}:
        raise ModelError(
            "The model gives the score of its best label alone. It must give a score for every "
            "label, as a pipeline does with top_k=None."
        )
    return dict(zip(row["labels"], row["scores"], strict=True)) if "scores" in row else row
