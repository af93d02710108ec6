"""The true outcomes of the rows of the data."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import DataError, OptionError, listing
from sparx_widgets.inputs.tabular.tables import in_memory
from sparx_widgets.network.head import Head
from sparx_widgets.network.outputs import Outputs, name_outputs, plain
from sparx_widgets.network.readers.network import Network


def paired(values: Any, data: Any, what: str) -> np.ndarray:
    """Return a value for each row of a table: by index where both have one of their own."""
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
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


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
    if pd.isna(values).any():
        raise DataError("labels has missing values. Leave those rows out of data and labels.")
    return values.reshape(len(positions), -1)


def text_classes(labels: np.ndarray | None) -> list[str]:
    """Return the classes that labels in words name, in the sorted order that encoders use."""
    one_column = labels is not None and labels.shape[1] == 1
    distinct = pd.unique(labels[:, 0]) if labels is not None and one_column else []
    return sorted(map(str, distinct)) if all(isinstance(each, str) for each in distinct) else []


def speaks_of_two_classes(class_names: Any, labels: np.ndarray | None) -> bool:
    """Whether the user's names or labels show that a single raw output is a logit."""
    if class_names is not None:
        return (
            isinstance(class_names, Sized)
            and not isinstance(class_names, str)
            and len(class_names) == 2
        )
    return labels is not None and (set(labels.flat) == {0, 1} or len(text_classes(labels)) == 2)


def as_outcomes(labels: np.ndarray, outputs: Outputs, head: Head) -> Array:
    """Return the labels with one column per output: 1 for the true class, or the true value."""
    count = len(outputs.labels)
    if head.exclusive and labels.shape[1] == 1:
        rows, distinct = pd.factorize(labels[:, 0])
        try:
            return np.eye(count)[np.array([outputs.index(label) for label in distinct])[rows]]
        except OptionError as error:
            raise DataError(
                f"labels holds {listing(map(plain, distinct))}, but the model's classes are "
                f"{listing(outputs.labels)}. Use those, or name them with class_names."
            ) from error
    if labels.shape[1] != count or labels.dtype.kind not in "biuf":
        raise DataError(f"labels needs {count} number(s) in each row, one for each output.")
    if head.kind != "regression" and not np.isin(labels, (0, 1)).all():
        raise DataError(
            "The outputs are read as probabilities, but labels holds other values than 0 and 1. "
            "If they are quantities, pass task='regression'."
        )
    return labels.astype(float)


def named_outputs(
    network: Network, class_names: Any, labels: np.ndarray | None
) -> tuple[Outputs, tuple[str, ...]]:
    """Return the network's outputs with their names, and notes on what was assumed of them."""
    ours, classes, notes = network.ours, network.classes, tuple(filter(None, [network.note]))
    words, unnamed = text_classes(labels), classes is None and class_names is None
    if unnamed and ours.head.exclusive and len(words) == ours.n_outputs:
        classes = words
        notes += (f"The classes are taken to be {listing(words)}, in this order.",)
    names = network.names if class_names is None else class_names
    return name_outputs(ours.n_outputs, ours.head.kind, classes, names), notes
