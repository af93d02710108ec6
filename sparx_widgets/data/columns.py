"""Which columns the model takes, what they are called, and in which form it takes them."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from sparx_widgets import limits
from sparx_widgets.data.tables import ARRAY, PANDAS, Container, Table, name_key
from sparx_widgets.errors import OptionError, guess, listing
from sparx_widgets.models.adapters.base import KnownColumns
from sparx_widgets.neurons.layout import Layout, Piece


def for_tables(known: KnownColumns, given: list[Table]) -> KnownColumns:
    """Forget names that only count the columns, unless a table has them in another order.

    Some libraries give such names to the columns of an array.
    """
    counting = tuple(map(str, range(known.width or 0)))
    used = any(each.named and {*map(str, each.frame.columns)} == {*counting} for each in given)
    return replace(known, names=None) if known.names == counting and not used else known


def model_columns(
    known: KnownColumns, given: list[Table], feature_names: Iterable[Any] | None
) -> tuple[dict[Hashable, str], bool]:
    """Return the model's columns with the names to show, and whether columns go by name."""
    if isinstance(feature_names, Mapping):
        names, named = model_columns(known, given, None)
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
    if labelled and given[0].container == PANDAS and {*labelled[0]} == {*given[0].frame.columns}:
        # The data sets the order, also if its columns are only numbered.
        labelled[0] = list(given[0].frame.columns)
    width = known.width
    columns: list[Any]
    if known.names is not None:
        columns = _as_the_user_spells(known, labelled[0] if labelled else [])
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
        message = (
            f"feature_names needs {expected} different names, one per column, but it has "
            f"{len(set(shown))}."
        )
        if len(shown) == 1:
            message += " For one variable over time, give the rows a last axis of length 1."
        raise OptionError(message)
    return dict(zip(columns, shown, strict=True)), True


def _as_the_user_spells(known: KnownColumns, given: list[Hashable]) -> list[Hashable]:
    """Return the model's names, but the user's own for those that its library has respelt."""
    own: dict[str, Hashable] = {}
    for column in given:
        name = str(column).strip()
        if known.respelt(name) != name or not isinstance(column, str):
            own[name_key(known.respelt(name))] = column
    exact = set(given)
    return [name if name in exact else own.get(name_key(name), name) for name in known.names or ()]


def native_form(known: KnownColumns, table: Table) -> Callable[[pd.DataFrame], Any]:
    """Return how to hand a frame to the model: in the user's own container, if it takes that.

    A function takes whatever the user gave. An estimator gets names only if it knows some.
    """
    own, function = table.container, known.width is None
    if table.layout and function:
        return partial(_to_arrays, table.layout, own.kind == "tensor")
    numbers = all(dtype.kind in "biuf" for dtype in table.frame.dtypes)
    if own.kind == "sparse" and known.takes_sparse and not known.needs_names:
        container = own
    elif function and not table.named:
        container = own if own.kind == "tensor" else ARRAY
    elif known.needs_names or function or (known.names and table.named):
        as_it_is = (own.kind == "polars" and known.takes_polars) or (
            own.kind == "arrow" and function
        )
        container = own if as_it_is else PANDAS
    else:
        container = PANDAS if known.prepare and not numbers else ARRAY
    shape = table.shape if function else (known.width or 0,)
    return partial(_handed_over, container, shape, known.prepare if container == PANDAS else None)


def _handed_over(
    container: Container, shape: tuple[int, ...], prepare: Any, frame: pd.DataFrame
) -> Any:
    rows = container.holding(frame, shape)
    return prepare(rows) if prepare else rows


def _to_arrays(layout: Layout, tensors: bool, frame: pd.DataFrame) -> Any:
    def convert(values: Any, piece: Piece) -> Any:
        array = values.astype(piece.dtype)
        return sys.modules["torch"].tensor(array) if tensors else array

    return layout.split(frame.to_numpy(float), convert)
