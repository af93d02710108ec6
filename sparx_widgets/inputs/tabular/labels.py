"""The true outcomes of the rows of the data."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import DataError, OptionError, listing
from sparx_widgets.network.mlp import Head
from sparx_widgets.network.outputs import Outputs, plain


def pick_labels(labels: Any, data: Any, positions: Indices) -> np.ndarray | None:
    """Return the labels of the rows in use, as a matrix."""
    if labels is None:
        return None
    total = data.shape[0]
    if not isinstance(labels, Sized) or isinstance(labels, str) or len(labels) != total:
        raise DataError(f"labels needs one outcome for each of the {total:,} rows of data.")
    if isinstance(labels, pd.Series | pd.DataFrame):
        rows = data.index[positions] if isinstance(data, pd.DataFrame) else labels.index[positions]
        if not rows.equals(labels.index[positions]) and rows.isin(labels.index).all():
            raise DataError(
                "labels has the index of data, but in another order. Pass labels.loc[data.index] "
                "to pair them by index, or labels.to_numpy() to pair them by position."
            )
        values = labels.iloc[positions].to_numpy()
    else:
        values = np.asarray(labels.detach().cpu() if hasattr(labels, "detach") else labels)[
            positions
        ]
    if pd.isna(values).any():
        raise DataError("labels has missing values. Leave those rows out of data and labels.")
    return values.reshape(len(positions), -1)


def speaks_of_two_classes(class_names: Any, labels: np.ndarray | None) -> bool:
    """Whether the user's names or labels show that a single raw output is a logit."""
    if class_names is not None:
        return (
            isinstance(class_names, Sized)
            and not isinstance(class_names, str)
            and len(class_names) == 2
        )
    return labels is not None and set(labels.flat) == {0, 1}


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
