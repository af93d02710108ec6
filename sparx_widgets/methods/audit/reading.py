"""Check what an audit is given, and run the models on its rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets import limits
from sparx_widgets.arrays import Indices
from sparx_widgets.data import tables
from sparx_widgets.data.labels import as_outcomes, paired, pick_labels
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.data.tensors import Bundle
from sparx_widgets.errors import DataError, ModelError, OptionError, guess, listing, quoted
from sparx_widgets.media.table import TableReader
from sparx_widgets.methods.audit.groups import grouping_of
from sparx_widgets.methods.audit.record import AuditRecord, Rival
from sparx_widgets.methods.audit.scored import Scored

FEWEST_ROWS = 100
NO_TABLE = "An audit searches the columns of a table. It takes no texts, pictures or sequences."
NO_ROWS = "An audit needs rows, best some that the model was not trained on. Pass them as data."
NO_LABELS = "An audit compares the model with what happened. Pass the true outcomes as labels."
_ONE_COLUMN = (
    "by must be the name of one column, or have a group for each row. To cross several columns, "
    "join their values into one."
)


@dataclass(frozen=True, eq=False)
class _Audited:
    """The rows of an audit: the user's ``table``, or those that an explainer kept of it."""

    table: Any
    positions: Indices
    labels: np.ndarray | None
    read: Callable[[Indices], tables.Table]


def _audited(reader: TableReader, data: Any, labels: Any) -> _Audited:
    if reader.kept is None:
        raise DataError(
            NO_ROWS if data is None else "Give this Explainer data of its own to audit."
        )
    if data is not None:
        rows = reader.rows(data, "data")
        every = np.arange(rows.shape[0])
        own = rows.labels if isinstance(rows, Bundle) else None
        labels = own if labels is None else labels
        return _Audited(
            rows, every, pick_labels(labels, rows, every), partial(tables.read_table, rows)
        )
    kept, index, positions, known = reader.kept
    table = pd.DataFrame(index=index)
    known = known if labels is None else pick_labels(labels, table, positions)
    return _Audited(
        table, positions, known, lambda part: replace(kept, frame=kept.frame.iloc[part])
    )


def read_audit(
    reader: TableReader,
    rival: TableReader | None,
    data: Any,
    labels: Any,
    by: Any,
    target: Any,
    seed: int,
) -> AuditRecord:
    """Return the audit of some rows, or else of the reader's own."""
    rows, snapshot = _audited(reader, data, labels), reader.read(None)
    count = len(rows.positions)
    if snapshot.schema.medium != "columns":
        raise DataError(NO_TABLE)
    if rows.labels is None:
        raise DataError(NO_LABELS)
    if count < FEWEST_ROWS:
        raise DataError(
            f"An audit needs at least {FEWEST_ROWS} rows to tell a weak spot from chance, but data "
            f"has {count}."
        )
    values = count * len(snapshot.schema.variables)
    limits.within(values, limits.AUDITED, "values in an audit", "Audit a sample of the rows.")
    _check_meaning(reader, snapshot)
    outcomes = as_outcomes(rows.labels, snapshot.outputs, snapshot.predictor.head)
    if not np.isfinite(outcomes).all():
        raise DataError("labels holds infinity. Leave those rows out of data and labels.")
    grouping = None if by is None else grouping_of(*_column(by, rows, snapshot))
    other = None
    if rival is not None:
        theirs = rival.read(None)
        places = _places(snapshot, theirs)
        other = Rival(Scored.of(theirs, count, rows.read), places)
    scored = Scored.of(snapshot, count, rows.read)
    return AuditRecord(scored, outcomes, snapshot.target(target), grouping, other, seed)


def _check_meaning(reader: TableReader, snapshot: Snapshot) -> None:
    """Refuse outputs that cannot be compared with labels."""
    if snapshot.outputs.guessed:
        raise OptionError(
            "The model's outputs are raw, so they cannot be compared with labels. Pass "
            "task='classification' or task='regression'."
        )
    if reader.read_model and reader.read_model.reading.scores:
        raise ModelError(
            "The model gives a score that is not in the units of labels, so it expects no outcome "
            "that could be checked. Audit a model that gives probabilities, or the outcome itself."
        )


def _column(by: Any, rows: _Audited, snapshot: Snapshot) -> tuple[pd.Series, str]:
    """Return the group of each row, and what the groups are called."""
    if not isinstance(by, Hashable) or isinstance(by, tuple | range):
        if isinstance(by, list | tuple) and 0 < len(by) < FEWEST_ROWS:
            raise DataError(_ONE_COLUMN)
        values = paired(by, rows.table, "by")[rows.positions]
        if values.ndim != 1:
            raise DataError(_ONE_COLUMN)
        column = pd.Series(values).infer_objects()
        if isinstance(dtype := getattr(by, "dtype", None), pd.CategoricalDtype):
            column = column.astype(dtype)
        return column, str(getattr(by, "name", None) or "group")
    frame = rows.read(np.arange(1)).frame
    features = {each.name: each for each in snapshot.encoder.codebook.features}
    known = {name: each.columns[0] for name, each in features.items() if len(each.columns) == 1}
    known = {name: own for name, own in known.items() if own in frame} | {c: c for c in frame}
    if by not in known:
        raise OptionError(
            f"data has no column {quoted(by)}. {guess(by, known)}by may be one of "
            f"{listing(known)}, or a Series with a group for each row."
        )
    parts = np.array_split(np.arange(len(rows.positions)), len(rows.positions) // 100_000 + 1)
    return pd.concat([rows.read(part).frame[known[by]] for part in parts]), str(by)


def _places(ours: Snapshot, theirs: Snapshot) -> list[int]:
    """Return where another model has each of our outputs, or refuse one that has others."""
    kinds = [
        (h.kind == "regression", h.exclusive) for h in (s.predictor.head for s in (ours, theirs))
    ]
    one, other = ours.outputs, theirs.outputs
    if kinds[0] == kinds[1] and len(one.labels) == len(other.labels):
        for own, their in ((one.labels, other.labels), (one.names, other.names)):
            if {*own} == {*their}:
                return [list(their).index(each) for each in own]
        if not ours.predictor.head.exclusive:
            return list(range(len(one.labels)))
    raise ModelError(
        f"The two models have different classes or outputs: {listing(one.names)}, and "
        f"{listing(other.names)} for the one in against. Compare models of the same outcome."
    )
