"""The true outcomes of the rows of the data."""

import re
from collections.abc import Hashable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, plain
from sparx_widgets.data.privacy import fewest_of
from sparx_widgets.data.tables import in_memory
from sparx_widgets.errors import DataError, OptionError, listing
from sparx_widgets.models.meaning import words_in
from sparx_widgets.models.outputs import Outputs, name_outputs, position_among
from sparx_widgets.models.reading import ReadModel
from sparx_widgets.neurons.head import Head

_PLACEHOLDER = re.compile(r"(not )?LABEL_\d+")
"""What transformers calls a class that nobody has named."""


def paired(values: Any, data: Any, what: str) -> np.ndarray:
    """Return the value for each row of a table. They pair by index if both have a custom one."""
    total, values = data.shape[0], in_memory(values)
    index = data.index if isinstance(data, pd.DataFrame) else None
    if isinstance(values, Mapping):
        by_row = all(np.ndim(each) == 0 for each in values.values())
        values = pd.Series(values) if by_row else pd.DataFrame(values)
        if by_row:
            values = _by_index(values, pd.RangeIndex(total) if index is None else index, what)
    if isinstance(values, pd.Series | pd.DataFrame) and index is not None:
        plain_rows, plain_values = (i.equals(pd.RangeIndex(len(i))) for i in (index, values.index))
        if index.equals(values.index):
            pass
        elif len(values) != total or not (plain_rows or plain_values):
            values = values if plain_rows else _by_index(values, index, what)
        elif index.is_unique and index.isin(values.index).all():
            raise DataError(
                f"{what} has the index of the rows, but in another order. Pass "
                f"{what}.loc[rows.index] to pair them by index, or {what}.to_numpy() to pair them "
                "by position."
            )
    if not isinstance(values, Sized) or isinstance(values, str) or len(values) != total:
        raise DataError(f"{what} needs one value for each of the {total:,} rows.")
    try:
        return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except ValueError as error:
        raise DataError(
            f"{what} has lists of different lengths. Give each label a column of 0 and 1."
        ) from error


def _by_index(values: Any, index: pd.Index, what: str) -> Any:
    if not values.index.is_unique or not index.isin(values.index).all():
        raise DataError(
            f"{what} has another index than the rows, so it may be about other rows. Pass those "
            f"that belong to them, or {what} as an array to pair them by position."
        )
    return values.loc[index]


def pick_labels(labels: Any, data: Any, positions: Indices) -> np.ndarray | None:
    """Return the labels of the rows in use, as a matrix."""
    if labels is None:
        return None
    values = paired(labels, data, "labels")[positions]
    if values.dtype.names:
        # A survival model's outcomes are records of an event and a time. Only the first is kept.
        values = values[values.dtype.names[0]]
    if pd.isna(values).any():
        raise DataError("labels has missing values. Leave those rows out of data and labels.")
    return values.reshape(len(positions), -1)


def as_outcomes(labels: np.ndarray, outputs: Outputs, head: Head) -> Array:
    """Return the labels with one column per output: 1 for the true class, or the true value."""
    count = len(outputs.labels)
    if head.exclusive and labels.shape[1] == 1:
        rows, distinct = pd.factorize(labels[:, 0])
        try:
            return np.eye(count)[np.array([outputs.index(label) for label in distinct])[rows]]
        except OptionError as error:
            # One value for all rows is a typing mistake, and tells nothing about anyone.
            common = np.bincount(rows) >= min(fewest_of(len(rows)), len(rows))
            named = isinstance(distinct[0], str)
            held = [listing(map(plain, distinct[common]))] if common.any() else []
            if not common.all():
                held.append(f"{(~common).sum():,} rare value(s)")
            raise DataError(
                f"labels holds {' and '.join(held)}, but the model's classes are "
                f"{listing(outputs.names if named else outputs.labels)}. Use those, or name the "
                "classes with class_names. If the outputs are no classes, pass task='regression' "
                "or task='multilabel'."
            ) from error
    if labels.shape[1] != count or labels.dtype.kind not in "biuf":
        raise DataError(
            f"labels needs {count} number(s) in each row, one for each output. Give so many, or "
            "leave labels out. If the outputs are scores for classes, pass task='classification'."
        )
    if head.kind != "regression" and not np.isin(labels, (0, 1)).all():
        raise DataError(
            "The outputs are read as probabilities, but labels holds other values than 0 and 1. "
            "If they are quantities, pass task='regression'."
        )
    if head.exclusive and (labels.sum(1) != 1).any():
        raise DataError(
            "The model picks exactly one class, but some rows of labels have several or none. If "
            "its outputs are separate labels, pass task='multilabel' and no final softmax."
        )
    return labels.astype(float)


def named_outputs(read: ReadModel, labels: np.ndarray | None) -> tuple[Outputs, tuple[str, ...]]:
    """Return a model's outputs with their names, and notes on what was assumed of them."""
    reading, choice, class_names = read.reading, read.heads, read.clues.class_names
    head, count, notes = reading.head, read.predictor.n_outputs, reading.notes
    classes: Sequence[Hashable] | None = reading.classes
    own: Sequence[str] | None = reading.names
    if labels is not None and reading.scores:
        notes += ("The model’s score is not in the units of labels, so the two are not compared.",)
    if (
        own
        and all(_PLACEHOLDER.fullmatch(name) for name in own)
        and (class_names is not None or words_in(labels))
    ):
        own = None
    words = words_in(labels) if classes is None and class_names is None and head.exclusive else []
    if own and words:
        # The model's own names fix the order of the classes. The labels only supply the spelling.
        by_position = {position_among(word, own): word for word in words}
        classes = [by_position.get(position, name) for position, name in enumerate(own)]
    elif len(words) == count:
        classes = words
        notes += (f"The classes are taken to be {listing(words)}, in this order.",)
    if choice.name and count == 1 and head.kind == "regression":
        own = own or [choice.name]
    outputs = name_outputs(count, head.kind, classes, class_names, own)
    if reading.names and own and any(position_among(n, own) is None for n in outputs.names):
        notes += (f"The model's own {listing(own)} are called {listing(outputs.names)} here.",)
    others = tuple(name for name in choice.names if name != choice.name) if choice.name else ()
    if others:
        notes += (f"The model also returns {listing(others)}. To explain one, pass it as target=.",)
    return replace(
        outputs,
        head_name=choice.name,
        guessed=reading.raw,
        cutoff=reading.cutoff,
        other_heads=others,
    ), notes
