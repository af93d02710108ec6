"""Read a model together with the rows that it is to be explained on."""

import copy
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.describe import describe
from sparx_widgets.inputs.tabular.encoder import Encoder
from sparx_widgets.inputs.tabular.hints import gather_hints
from sparx_widgets.inputs.tabular.labels import as_outcomes, pick_labels, speaks_of_two_classes
from sparx_widgets.inputs.tabular.probing import probe_schema, read_case, synthetic_rows
from sparx_widgets.inputs.tabular.schema import Case, Schema
from sparx_widgets.network import limits
from sparx_widgets.network.kinds import library
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.outputs import Outputs, name_outputs
from sparx_widgets.network.readers.frameworks import read_network, reader_for, verify
from sparx_widgets.network.readers.sklearn_reader import Parts, Step, is_mlp, unwrap

TASKS = ("classification", "regression", "multilabel")
_ROWS_CHECKED = 200
_PRODUCTS = 10**9
"""Beyond this many multiplications, the commonest class is judged on a part of the rows."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Our copy of the user's data, or of a subsample of it."""

    codes: Array
    encoded: Array
    positions: Indices
    """Where these rows are in the user's table."""
    total: int
    outcomes: Array | None = None
    """The true outcomes, with a column for each of the model's outputs."""
    predictions: Array | None = None
    """The model's outputs, where there are outcomes to compare them with."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Everything that the methods need to know of the user's objects."""

    mlp: MLP
    schema: Schema
    outputs: Outputs
    encoder: Encoder
    case: Case | None
    data: Dataset | None
    notes: tuple[str, ...]
    """Assumptions that the screen must state."""


def read(
    model: Any,
    x: Any,
    data: Any,
    *,
    labels: Any = None,
    task: str | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Any = None,
    seed: int = 0,
) -> Snapshot:
    """Read the model, the case ``x`` and the table ``data``; one of the two may be None."""
    if task is not None and task not in TASKS:
        raise OptionError(f"Unknown task {task!r}. The choices are {listing(TASKS)}.")
    parts = unwrap(model)
    reader = reader_for(parts, task)
    rng = np.random.default_rng(seed)
    first = parts.steps[0][1] if parts.steps else parts.network
    width = getattr(first, "n_features_in_", None)

    given: dict[str, tables.Table] = {}
    if data is not None:
        data = tables.as_rows(data)
        positions = tables.pick_rows(data.shape[0], rng)
        given["data"] = tables.read_table(data, positions)
    if x is not None:
        given["x"] = tables.read_row(x, given["data"].frame.shape[1] if given else width)
    names, named = _columns(first, list(given.values()), feature_names)
    hints = gather_hints(parts.steps, list(names))
    frames = {
        what: tables.align(table, list(names), what, named=named, optional=hints.dropped)
        for what, table in given.items()
    }
    codebook = describe(frames.get("x"), frames.get("data"), names, hints, bare=not parts.steps)
    encoder = Encoder(
        codebook, _own_copy(parts.steps), _native_form(first, named, x if data is None else data)
    )

    own = None
    if x is not None:
        own = codebook.codes(frames["x"], "x")[0]
        encoder.checked(own[None], "x")
    rows = None
    if data is not None:
        codes = codebook.codes(frames["data"], "data")
        labels = pick_labels(labels, data, positions)
        rows = Dataset(codes, encoder.checked(codes, "data"), positions, data.shape[0])
    elif labels is not None:
        raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")
    real = rows is not None and (rows.total > 1 or own is None)
    if rows is not None and real:
        codes, encoded = rows.codes, rows.encoded
    else:
        codes = synthetic_rows(codebook.features, rng)
        encoded = encoder(codes)
        valid = np.isfinite(encoded).all(1)
        codes, encoded = codes[valid], encoded[valid]
    schema = probe_schema(encoder, codes, encoded, own, real)
    case = None if own is None else read_case(encoder, schema, own)

    checked = encoded[:_ROWS_CHECKED]
    checked = checked if case is None else np.vstack([case.encoded, checked])
    shape = (checked.shape[1],) if parts.steps else next(iter(given.values())).shape
    network = read_network(reader, parts, checked, shape)
    if network.note and network.mlp.n_outputs == 1 and speaks_of_two_classes(class_names, labels):
        network = read_network(reader_for(parts, "classification"), parts, checked, shape)
        note = "The network's single raw output is read as the logit of the second class."
        network = replace(network, note=f"{note} If it is a quantity, pass task='regression'.")
    if model is not parts.network:
        # Rebuilt from codes, the rows must still give what the whole model gives on the originals.
        run = _whole_model(model, parts, network.mlp.head.kind, network.run, encoder)
        if case is not None:
            verify(network, case.encoded[None], run, _as_trained(frames["x"], encoder, case))
        if rows is not None:
            originals = pd.DataFrame(frames["data"], copy=False)[:_ROWS_CHECKED]
            verify(network, rows.encoded[:_ROWS_CHECKED], run, originals)
    outputs = name_outputs(
        network.mlp.n_outputs, network.mlp.head.kind, network.classes, class_names
    )
    if rows is not None and labels is not None:
        outcomes = as_outcomes(labels, outputs, network.mlp.head)
        parts_of_rows = np.array_split(rows.encoded, len(outcomes) // 1000 + 1)
        predictions = np.vstack([network.mlp.predict(part) for part in parts_of_rows])
        rows = replace(rows, outcomes=outcomes, predictions=predictions)
    notes = (network.note,) if network.note else ()
    return Snapshot(network.mlp, schema, outputs, encoder, case, rows, notes)


def likeliest(snapshot: Snapshot) -> int:
    """Return the output to argue about unless the user names one."""
    mlp = snapshot.mlp
    if mlp.head.kind == "regression":
        return 0
    if snapshot.case is not None:
        return int(mlp.predict(snapshot.case.encoded).argmax())
    if snapshot.data is None or (mlp.head.exclusive and mlp.n_outputs == 2):
        return 1
    rows, most = snapshot.data.encoded, max(_PRODUCTS // mlp.n_weights, 1000)
    if len(rows) > most:
        rows = rows[np.random.default_rng(0).choice(len(rows), most, replace=False)]
    return int(mlp.predict(rows).mean(0).argmax())


def _columns(
    first: Any, given: list[tables.Table], feature_names: Iterable[Any] | None
) -> tuple[dict[Hashable, str], bool]:
    """Return the model's columns with the names to show, and whether columns go by name."""
    if isinstance(feature_names, Mapping):
        names, named = _columns(first, given, None)
        if unknown := [key for key in feature_names if key not in names]:
            raise OptionError(
                f"feature_names has {listing(unknown)}, but the columns are {listing(names)}."
            )
        return {
            column: str(feature_names.get(column, name)) for column, name in names.items()
        }, named
    if isinstance(feature_names, str) or not isinstance(feature_names, Iterable | None):
        raise OptionError("feature_names must be a list with one name per column.")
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
        )
    return dict(zip(columns, shown, strict=True)), True


def _own_copy(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Copy the preprocessing, so that a widget outlives a refit of the user's pipeline."""
    try:
        return copy.deepcopy(steps)
    except TypeError:
        # A step that holds a lock or a connection cannot be copied. It is only ever read.
        return steps


def _native_form(first: Any, named: bool, rows: Any) -> Callable[[pd.DataFrame], Any]:
    """Return how to hand a frame to the first step: as polars, pandas or an array."""
    unnamed = hasattr(first, "n_features_in_") and not hasattr(first, "feature_names_in_")
    if unnamed or not named:
        return partial(pd.DataFrame.to_numpy, copy=True)
    # A step that is given polars may use its expressions; library steps take pandas as well.
    return _to_polars if "polars" in library(rows) else pd.DataFrame.copy


def _to_polars(frame: pd.DataFrame) -> Any:
    lists = {name: c.astype(object).where(c.notna(), None).tolist() for name, c in frame.items()}
    return sys.modules["polars"].DataFrame(lists, strict=False)


def _whole_model(
    model: Any, parts: Parts, kind: str, run: Callable[[Array], Array], encoder: Encoder
) -> Callable[[pd.DataFrame], Any]:
    method = "predict" if kind == "regression" else "predict_proba"
    if is_mlp(parts.network):
        return lambda frame: getattr(model, method)(encoder.native(frame))
    # Other networks take one float type only, which a pipeline need not give them.
    return lambda frame: run(encoder.transform(frame))


def _as_trained(row: tables.Columns, encoder: Encoder, case: Case) -> pd.DataFrame:
    """Return the user's row with its gaps in the form that the pipeline knows, not as None."""
    gaps = [name for name, column in row.items() if pd.isna(column.array[0])]
    rebuilt = encoder.codebook.frame(case.codes[None]) if gaps else {}
    return pd.DataFrame({**row, **{name: rebuilt[name] for name in gaps}}, copy=False)
