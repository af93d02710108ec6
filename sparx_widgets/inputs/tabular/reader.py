"""Read a model and its data once, and then one case after another."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import DataError, ModelError, OptionError
from sparx_widgets.inputs.base import Finding
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.checks import check_data
from sparx_widgets.inputs.tabular.columns import model_columns, native_form
from sparx_widgets.inputs.tabular.describe import describe, widened, widened_to
from sparx_widgets.inputs.tabular.embedded import embedded_columns, indicators
from sparx_widgets.inputs.tabular.encoder import Encoder
from sparx_widgets.inputs.tabular.hints import Hints, gather_hints
from sparx_widgets.inputs.tabular.labels import (
    as_outcomes,
    named_outputs,
    pick_labels,
    speaks_of_two_classes,
)
from sparx_widgets.inputs.tabular.outliers import find_outliers
from sparx_widgets.inputs.tabular.pixels import picture_shape, pixel_names
from sparx_widgets.inputs.tabular.probing import (
    encode_tolerantly,
    probe_schema,
    read_case,
    synthetic_rows,
)
from sparx_widgets.inputs.tabular.schema import Case
from sparx_widgets.inputs.tabular.snapshot import Dataset, Snapshot
from sparx_widgets.inputs.tabular.tensors import as_bundle, as_one_row
from sparx_widgets.inputs.tabular.usual_rows import UsualRows
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.model import Model
from sparx_widgets.network.readers.network import Network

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
        shape: Any = None,
        seed: int,
    ) -> None:
        self._model, self._shape, self._seed = model, shape, seed
        self._feature_names, self._class_names = feature_names, class_names
        self._given: dict[str, tables.Table] = {}
        self._labels, self._outliers = None, 0
        self._findings: tuple[Finding, ...] = ()
        self._snapshots: dict[Hashable, Snapshot] = {}
        """The data as read, for each way in which a case has named its columns."""
        self._network: Network
        self._usual: tuple[Snapshot, UsualRows] | None = None
        self._expected: dict[bytes, Array] = {}
        self._known: dict[Hashable, tuple[dict[Hashable, str], bool, Hints]] = {}
        self._widened: dict[BaseNetwork, BaseNetwork] = {}
        self._embedded: set[Hashable] = set()
        self._lookups: dict[str, Any] = {}
        """What an encoder must know of the network's embeddings."""
        if data is not None:
            data = self.rows(data, "data")
            self._total = data.shape[0]
            self._positions = tables.pick_rows(self._total, np.random.default_rng(seed))
            self._given["data"] = tables.read_table(data, self._positions)
            self._leave_out_outliers()
            self._labels = pick_labels(labels, data, self._positions)
            shared, table = self.read(None), self._given["data"]
            if self._total > 1 and table.layout is None:
                usual = UsualRows(shared.encoder.codebook, named=table.named, shape=table.shape)
                self._usual = shared, usual
        elif labels is not None:
            raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")

    def rows(self, rows: Any, what: str) -> Any:
        """Return a table in a form that has a ``shape`` and can be indexed by rows."""
        return tables.as_rows(as_bundle(rows, self._model.arity, what), what)

    def _columns(self, given: list[tables.Table]) -> tuple[dict[Hashable, str], bool, Hints]:
        """Return the columns with their names, whether they go by name, and what is known."""
        key = tuple((tuple(t.frame.columns), t.shape) for t in given)
        if key not in self._known:
            names, named = model_columns(self._model.first, given, self._feature_names)
            shapes = [table.shape for table in given if self._feature_names is None]
            shape = picture_shape(self._shape, shapes, len(names))
            if shape and self._feature_names is None:
                names = dict(zip(names, pixel_names(shape), strict=True))
            hints = gather_hints(self._model.parts.steps, list(names))
            self._known[key] = names, named, replace(hints, shape=shape)
        names, named, hints = self._known[key]
        return names, named, replace(hints, codes=self._embedded)

    def _leave_out_outliers(self) -> None:
        table = self._given["data"]
        names, named, hints = self._columns([table])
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

    def read(self, x: Any, *, trace: bool = False, layer: Any = None) -> Snapshot:
        """Return the snapshot with ``x`` as its case. It may be None if there is data.

        A plain MLP is traced only if that is asked for, or a ``layer`` is named.
        """
        snapshot = self._read_usual(x) or self._read(x)
        if layer is None and (not trace or snapshot.network.layer):
            return snapshot
        return replace(snapshot, network=self._spelt_out(self._model.traced(layer).ours))

    def _spelt_out(self, network: BaseNetwork) -> BaseNetwork:
        """Return the network with room for the indicators: the same object for every case."""
        if not self._lookups:
            return network
        count = len(self._lookups["indicators"])
        return self._widened.setdefault(network, network.with_indicators(count))

    def expect(self, rows: list[Any]) -> None:
        """Encode the cases that are about to be read in one pass through the pipeline."""
        if self._usual:
            shared, usual = self._usual
            codes = [each for each in map(usual.codes, rows) if each is not None]
            width = shared.network.n_inputs
            encoded: Any = (
                encode_tolerantly(shared.encoder, np.array(codes), width, 0) if codes else []
            )
            pairs = zip(codes, encoded, strict=True)
            self._expected = {c.tobytes(): e[None] for c, e in pairs if np.isfinite(e).all()}

    def _read_usual(self, x: Any) -> Snapshot | None:
        """Read a case that the checks on the data cover, with one pass through the pipeline."""
        if self._usual is None or (codes := self._usual[1].codes(x)) is None:
            return None
        shared = self._usual[0]
        if (codebook := widened_to(shared.encoder.codebook, codes)) is None:
            return None
        encoder = replace(shared.encoder, codebook=codebook)
        if (encoded := self._expected.pop(codes.tobytes(), None)) is None:
            encoded = encoder.checked(codes[None], "x")
        if not shared.schema.covers(encoded):
            return None
        try:
            self._model.verify_network(replace(self._network, ours=shared.network), encoded)
        except ModelError:
            return None
        schema, case = shared.schema.with_ranges(codebook.features), frozen(codes)
        return replace(
            shared, schema=schema, encoder=encoder, case=Case(case, frozen(encoded[0]), case)
        )

    def _read(self, x: Any) -> Snapshot:
        given, first = dict(self._given), self._model.first
        if x is not None:
            width = getattr(first, "n_features_in_", None)
            x = as_one_row(x, given["data"].layout if given else None, self._model.arity)
            given["x"] = tables.read_row(x, given["data"].frame.shape[1] if given else width)
        names, named, hints = self._columns(list(given.values()))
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
        if schema.covers(encoded := encoder.checked(own[None], "x")[0]):
            schema = schema.with_ranges(codebook.features)
        else:
            assert shared.data is not None
            schema = probe_schema(encoder, shared.data.codes, shared.data.encoded, own, real=True)
            schema = replace(schema, medium=shared.schema.medium, shape=hints.shape)
        case = read_case(encoder, schema, own, encoded)
        network = self._verify_case(encoder, row, case)
        return replace(shared, network=network, schema=schema, encoder=encoder, case=case)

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
        encoder = Encoder(codebook, steps, native, model.settings, named, source.layout)
        encoder = replace(encoder, **self._lookups)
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
        if hints.shape:
            schema = replace(schema, medium="pixels", shape=hints.shape)
        case = None if own is None else read_case(encoder, schema, own)

        layout = encoder.layout(codes if own is None else own[None], hints.shape or source.shape)
        self._network = network = model.network(
            (encoded if case is None else np.vstack([case.encoded, encoded]))[:, : layout.width],
            layout,
            two_classes=speaks_of_two_classes(self._class_names, self._labels),
        )
        ours = self._spelt_out(network.ours)
        if ours.codes and not self._lookups:
            self._embedded = embedded_columns(schema, ours.codes, codes, encoded)
            spelt_out = indicators(schema, ours.codes, encoded)
            self._lookups = {"codes": ours.codes, "indicators": spelt_out}
            hints = replace(hints, codes=self._embedded)
            return self._snapshot(frames, names, hints, source, named=named)
        if case is not None:
            ours = self._verify_case(encoder, frames["x"], case)
        else:
            # Rebuilt from codes, the rows must still give what the model gives on the originals.
            originals = pd.DataFrame(frames["data"], copy=False)[:_ROWS_CHECKED]
            self._verify(network, encoder, encoded[:_ROWS_CHECKED], originals)
        outputs, notes = named_outputs(network, self._class_names, self._labels)
        if data is not None and self._labels is not None:
            outcomes = as_outcomes(self._labels, outputs, ours.head)
            predictions = ours.head(data.logits(ours))
            data = replace(data, outcomes=outcomes, predictions=predictions)
        snapshot = Snapshot(ours, schema, outputs, encoder, case, data, notes, hints, network.reach)
        return replace(snapshot, findings=(*check_data(snapshot), *self._findings))

    def _verify(self, network: Network, encoder: Encoder, encoded: Array, rows: Any) -> BaseNetwork:
        network = replace(network, ours=self._spelt_out(network.ours))
        self._model.verify(network, encoded, rows, encoder.native, encoder.transform)
        return network.ours

    def _verify_case(self, encoder: Encoder, row: tables.Columns, case: Case) -> BaseNetwork:
        """Run the model on the user's row, and return the network that gives the same."""
        # Gaps go in the form that the pipeline knows.
        gaps = [name for name, column in row.items() if pd.isna(column.array[0])]
        rebuilt = encoder.codebook.frame(case.codes[None]) if gaps else {}
        frame = pd.DataFrame({**row, **{name: rebuilt[name] for name in gaps}}, copy=False)
        try:
            return self._verify(self._network, encoder, case.encoded[None], frame)
        except ModelError as error:
            if not self._network.ours.layer:
                return self._verify(self._model.instead(error), encoder, case.encoded[None], frame)
            for feature, code in zip(encoder.codebook.features, case.codes, strict=True):
                if feature.levels and not feature.frequencies[int(code)]:
                    raise DataError(
                        f"The model cannot take {feature.levels[int(code)]} in the column "
                        f"{feature.name!r} of x, which no row of data has. {error}"
                    ) from error
            raise
