"""Read a model and its data once, and then one case after another."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.errors import OptionError, listing
from sparx_widgets.inputs.base import Finding
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.checks import check_data
from sparx_widgets.inputs.tabular.columns import model_columns, native_form
from sparx_widgets.inputs.tabular.describe import describe, widened
from sparx_widgets.inputs.tabular.encoder import Encoder
from sparx_widgets.inputs.tabular.hints import Hints, gather_hints
from sparx_widgets.inputs.tabular.labels import (
    as_outcomes,
    pick_labels,
    speaks_of_two_classes,
    text_classes,
)
from sparx_widgets.inputs.tabular.outliers import find_outliers
from sparx_widgets.inputs.tabular.probing import probe_schema, read_case, synthetic_rows
from sparx_widgets.inputs.tabular.schema import Case
from sparx_widgets.inputs.tabular.snapshot import Dataset, Snapshot
from sparx_widgets.network.model import Model
from sparx_widgets.network.outputs import name_outputs

_ROWS_CHECKED = 200


class TableReader:
    """Holds our copies of a model that takes rows of a table, and of its data."""

    def __init__(
        self,
        model: Model,
        data: Any,
        labels: Any,
        feature_names: Any,
        class_names: Any,
        *,
        seed: int,
    ) -> None:
        self._model, self._seed = model, seed
        self._feature_names, self._class_names = feature_names, class_names
        self._given: dict[str, tables.Table] = {}
        self._labels, self._outliers = None, 0
        self._findings: tuple[Finding, ...] = ()
        self._snapshots: dict[Hashable, Snapshot] = {}
        """The data as read, for each way in which a case has named its columns."""
        if data is not None:
            data = tables.as_rows(data)
            self._total = data.shape[0]
            self._positions = tables.pick_rows(self._total, np.random.default_rng(seed))
            self._given["data"] = tables.read_table(data, self._positions)
            self._leave_out_outliers()
            self._labels = pick_labels(labels, data, self._positions)
            self.read(None)
        elif labels is not None:
            raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")

    def _leave_out_outliers(self) -> None:
        table = self._given["data"]
        names, named = model_columns(self._model.first, [table], self._feature_names)
        hints = gather_hints(self._model.parts.steps, list(names))
        frame = tables.align(table, list(names), "data", named=named, optional=hints.dropped)
        found = find_outliers(frame, hints)
        far = np.unique(np.concatenate([np.empty(0, np.intp), *found.values()]))
        # Where many rows have one somewhere, such values are the table's nature.
        if not 0 < len(far) <= max(1, len(self._positions) // 10):
            return
        for column, rows in list(found.items())[:3]:
            values = {"name": names[column], "row": str(self._positions[rows[0]])}
            key = "outliers" if len(rows) > 1 else "outlier"
            self._findings += (Finding(key, values | {"count": f"{len(rows):,}"}),)
        kept = table.frame.drop(index=far).reset_index(drop=True)
        self._given["data"], self._outliers = replace(table, frame=kept), len(far)
        self._positions = np.delete(self._positions, far)

    def read(self, x: Any) -> Snapshot:
        """Return the snapshot with ``x`` as its case. It may be None if there is data."""
        given, first = dict(self._given), self._model.first
        if x is not None:
            width = getattr(first, "n_features_in_", None)
            given["x"] = tables.read_row(x, given["data"].frame.shape[1] if given else width)
        names, named = model_columns(first, list(given.values()), self._feature_names)
        hints = gather_hints(self._model.parts.steps, list(names))
        frames = {
            what: tables.align(table, list(names), what, named=named, optional=hints.dropped)
            for what, table in given.items()
        }
        source, row = next(iter(given.values())), frames.get("x")
        if row is not None and (not self._given or self._total == 1):
            # Without a table to tell how features vary, they vary around the case.
            return self._snapshot(frames, names, hints, source, named=named)
        if (key := tuple(names.items())) not in self._snapshots:
            data = {"data": frames["data"]}
            self._snapshots[key] = self._snapshot(data, names, hints, source, named=named)
        shared = self._snapshots[key]
        if row is None:
            return shared
        codebook = widened(shared.encoder.codebook, row)
        codebook = codebook or describe(frames, names, hints, bare=not self._model.parts.steps)
        encoder, schema = replace(shared.encoder, codebook=codebook), shared.schema
        own = codebook.codes(row, "x")[0]
        if schema.covers(encoder.checked(own[None], "x")[0]):
            schema = schema.with_ranges(codebook.features)
        else:
            assert shared.data is not None
            schema = probe_schema(encoder, shared.data.codes, shared.data.encoded, own, real=True)
        case = read_case(encoder, schema, own)
        self._verify_case(encoder, row, case)
        return replace(shared, schema=schema, encoder=encoder, case=case)

    def _snapshot(
        self,
        frames: Mapping[str, tables.Columns],
        names: Mapping[Hashable, str],
        hints: Hints,
        source: tables.Table,
        *,
        named: bool,
    ) -> Snapshot:
        model, steps = self._model, self._model.parts.steps
        codebook = describe(frames, names, hints, bare=not steps)
        native = native_form(model.first, named, source)
        encoder = Encoder(codebook, steps, native, model.settings, named)
        own = data = None
        if "x" in frames:
            own = codebook.codes(frames["x"], "x")[0]
            encoder.checked(own[None], "x")
        if "data" in frames:
            codes = codebook.codes(frames["data"], "data")
            encoded = encoder.checked(codes, "data")
            data = Dataset(codes, encoded, self._positions, self._total, self._outliers)
        if own is not None:
            codes = synthetic_rows(codebook.features, np.random.default_rng(self._seed))
            encoded = encoder(codes)
            valid = np.isfinite(encoded).all(1)
            codes, encoded = codes[valid], encoded[valid]
        encoder.check_rows_apart(codes, encoded)
        schema = probe_schema(encoder, codes, encoded, own, real=own is None)
        case = None if own is None else read_case(encoder, schema, own)

        checked = encoded[:_ROWS_CHECKED]
        network = model.network(
            checked if case is None else np.vstack([case.encoded, checked]),
            (checked.shape[1],) if steps else source.shape,
            two_classes=speaks_of_two_classes(self._class_names, self._labels),
        )
        mlp = network.mlp
        if case is not None:
            self._verify_case(encoder, frames["x"], case)
        else:
            # Rebuilt from codes, the rows must still give what the model gives on the originals.
            originals = pd.DataFrame(frames["data"], copy=False)[:_ROWS_CHECKED]
            model.verify(checked, originals, encoder.native, encoder.transform)
        notes, classes = tuple(filter(None, [network.note])), network.classes
        words = text_classes(self._labels)
        unnamed = classes is None and self._class_names is None
        if unnamed and mlp.head.exclusive and len(words) == mlp.n_outputs:
            classes = words
            notes += (f"The classes are taken to be {listing(words)}, in this order.",)
        outputs = name_outputs(mlp.n_outputs, mlp.head.kind, classes, self._class_names)
        if data is not None and self._labels is not None:
            outcomes = as_outcomes(self._labels, outputs, mlp.head)
            parts = np.array_split(data.encoded, len(outcomes) // 1000 + 1)
            predictions = np.vstack([mlp.predict(part) for part in parts])
            data = replace(data, outcomes=outcomes, predictions=predictions)
        snapshot = Snapshot(mlp, schema, outputs, encoder, case, data, notes, hints, network.reach)
        return replace(snapshot, findings=(*check_data(snapshot), *self._findings))

    def _verify_case(self, encoder: Encoder, row: tables.Columns, case: Case) -> None:
        """Run the model on the user's row, with its gaps in the form that the pipeline knows."""
        gaps = [name for name, column in row.items() if pd.isna(column.array[0])]
        rebuilt = encoder.codebook.frame(case.codes[None]) if gaps else {}
        frame = pd.DataFrame({**row, **{name: rebuilt[name] for name in gaps}}, copy=False)
        self._model.verify(case.encoded[None], frame, encoder.native, encoder.transform)
