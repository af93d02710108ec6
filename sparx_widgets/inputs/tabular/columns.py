"""Which columns the model takes, what they are called, and in which form it takes them."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from sparx_widgets.errors import OptionError, guess, listing
from sparx_widgets.inputs.tabular.tables import Table
from sparx_widgets.network import limits
from sparx_widgets.network.layout import Layout, Piece
from sparx_widgets.network.model import Function


def model_columns(
    first: Any, given: list[Table], feature_names: Iterable[Any] | None
) -> tuple[dict[Hashable, str], bool]:
    """Return the model's columns with the names to show, and whether columns go by name."""
    if isinstance(feature_names, Mapping):
        names, named = model_columns(first, given, None)
        if unknown := [key for key in feature_names if key not in names]:
            raise OptionError(
                f"feature_names has {listing(unknown)}, but the columns are {listing(names)}. "
                f"{guess(unknown[0], names)}".strip()
            )
        return {
            column: str(feature_names.get(column, name)) for column, name in names.items()
        }, named
    shown = None if feature_names is None else [str(name) for name in feature_names]
    labelled = [list(table.frame.columns) for table in given if table.named]
    width = getattr(first, "n_features_in_", None)
    columns: list[Any]
    if hasattr(first, "feature_names_in_"):
        columns = list(first.feature_names_in_)
    elif shown and (not labelled or set(shown) <= set(labelled[0])):
        columns = shown
    elif labelled and width in (None, len(labelled[0])):
        columns = labelled[0]
    else:
        count = width or given[0].frame.shape[1]
        limits.check_inputs(count)
        return {position: f"x{position}" for position in range(count)}, False
    limits.check_inputs(len(columns))
    shown = shown or [str(column) for column in columns]
    expected = len(columns) if labelled and not width else width or given[0].frame.shape[1]
    if len(shown) != expected or len(set(shown)) != expected:
        raise OptionError(
            f"feature_names needs {expected} different names, one per column, but it has "
            f"{len(set(shown))}."
            + " For one variable over time, give the rows a last axis of length 1."
            * (len(shown) == 1)
        )
    return dict(zip(columns, shown, strict=True)), True


def native_form(first: Any, named: bool, table: Table) -> Callable[[pd.DataFrame], Any]:
    """Return how to hand a frame to the first step: as polars, pandas, an array or a tensor."""
    if table.layout and not hasattr(first, "n_features_in_"):
        return partial(_to_arrays, table.layout, table.tensor is not None)
    if isinstance(first, Function) and not table.named:
        return partial(_to_array, table.shape, table.tensor)
    unnamed = hasattr(first, "n_features_in_") and not hasattr(first, "feature_names_in_")
    if unnamed or not named:
        return partial(pd.DataFrame.to_numpy, copy=True)
    # A step that is given polars may use its expressions; library steps take pandas as well.
    return _to_polars if table.polars else pd.DataFrame.copy


def _to_array(shape: tuple[int, ...], tensor: Any, frame: pd.DataFrame) -> Any:
    rows = frame.to_numpy(copy=True).reshape(-1, *shape)
    return rows if tensor is None else sys.modules["torch"].tensor(rows, dtype=tensor)


def _to_arrays(layout: Layout, tensors: bool, frame: pd.DataFrame) -> Any:
    def convert(values: Any, piece: Piece) -> Any:
        array = values.astype(piece.dtype)
        return sys.modules["torch"].tensor(array) if tensors else array

    return layout.split(frame.to_numpy(float), convert)


def _to_polars(frame: pd.DataFrame) -> Any:
    lists = {name: c.astype(object).where(c.notna(), None).tolist() for name, c in frame.items()}
    return sys.modules["polars"].DataFrame(lists, strict=False)
