"""Read a model and its data once, and then one case after another."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data import tables
from sparx_widgets.data.agreement import agreeing, check_case_outputs, check_data_outputs
from sparx_widgets.data.checks import check_data
from sparx_widgets.data.codebook import UsualRows
from sparx_widgets.data.columns import for_tables, model_columns, native_form
from sparx_widgets.data.describe import describe
from sparx_widgets.data.embedded import embedded_columns, indicators
from sparx_widgets.data.encoder import Encoder
from sparx_widgets.data.hints import Hints, gather_hints
from sparx_widgets.data.labels import as_outcomes, named_outputs, pick_labels
from sparx_widgets.data.probing import encode_tolerantly, probe_schema, read_case, synthetic_rows
from sparx_widgets.data.reference import usual_reference, weighted_rows
from sparx_widgets.data.rows import Reference, Rows
from sparx_widgets.data.schema import Schema
from sparx_widgets.data.snapshot import Dataset, Snapshot
from sparx_widgets.data.tensors import Bundle, as_bundle, as_one_row
from sparx_widgets.data.together import resolved
from sparx_widgets.data.widening import widened, widened_to
from sparx_widgets.errors import DataError, ModelError, OptionError, UnreadableError
from sparx_widgets.media.pixels import picture_shape, pixel_names
from sparx_widgets.media.reader import ModelReader
from sparx_widgets.media.sequence import (
    as_window,
    by_variable,
    step_names,
    variable_names,
    variables_axis,
)
from sparx_widgets.models.adapters.base import KnownColumns
from sparx_widgets.models.model import Model
from sparx_widgets.models.predictor import Predictor
from sparx_widgets.models.reading import DIFFERS, ReadModel
from sparx_widgets.neurons.layout import single
from sparx_widgets.neurons.readers.base import Probe

_NUMBERED = (
    "A column that may stand for another row’s rare level goes by its number, unless the case has "
    "it. To show it, give it a new name in feature_names."
)


class TableReader(ModelReader[Model]):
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
        together: Mapping[str, list[Any]] | None = None,
        seed: int,
    ) -> None:
        super().__init__(model, class_names)
        self._shape, self._seed, self._feature_names = shape, seed, feature_names
        self._together = together or {}
        self._given: dict[str, tables.Table] = {}
        self._labels = self._own_labels = None
        self._notes: tuple[str, ...] = ()
        self._weighted: Reference | None = None
        if data is not None:
            data = self.rows(data, "data")
            self._total = data.shape[0]
            self._index = (
                data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(self._total)
            )
            # The rows in use do not depend on the seed, so neither do the rules found on them.
            self._positions = tables.pick_rows(data.shape, np.random.default_rng(0))
            self._given["data"] = tables.read_table(data, self._positions)
            if isinstance(data, Bundle):
                self._notes = (data.note,) if data.note else ()
                self._own_labels = data.labels
            self._labels = pick_labels(labels, data, self._positions)
        elif labels is not None:
            raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")
        if together and (data is None or self._total == 1):
            raise OptionError("together needs data, to see which values of those columns occur.")
        self._start()
        if data is not None:
            with self._deferring():
                self._find_weighted_rows(data)

    def _start(self) -> None:
        self._snapshots: dict[Hashable, Snapshot] = {}
        """The snapshot of the data, for each set of column names that cases have come with."""
        self._usual: tuple[Snapshot, UsualRows] | None = None
        self._expected: dict[bytes, Array] = {}
        self._known: dict[Hashable, tuple[dict[Hashable, str], bool, Hints]] = {}
        self._predictors: dict[Hashable, Predictor] = {}
        self._embedded: set[Hashable] = set()
        self._lookups: dict[str, Any] = {}
        """What an encoder must know of the network's embeddings."""
        if table := self._given.get("data"):
            with self._deferring():
                shared = self.read(None)
                if self._total > 1 and table.layout is None and table.container.kind != "sparse":
                    usual = UsualRows(shared.encoder.codebook, named=table.named, shape=table.shape)
                    self._usual = shared, usual

    def _find_weighted_rows(self, data: Any) -> None:
        """Scan a long table for its influential rows now, before the user can change the table."""
        shared = self.read(None)
        if shared.data and self._total > len(self._positions):
            plain = usual_reference(shared, self._seed)
            self._weighted = weighted_rows(shared.predictor, plain, data, self._seed)
            self._snapshots = {
                key: self._with_weighted(each) for key, each in self._snapshots.items()
            }
            if self._usual:
                self._usual = self._with_weighted(self._usual[0]), self._usual[1]

    def _with_weighted(self, snapshot: Snapshot) -> Snapshot:
        """Add the weighted rows, which were picked for the default head but suit any."""
        rows, data = self._weighted, snapshot.data
        if (
            rows is None
            or data is None
            or list(rows.encoder.codebook.values) != list(snapshot.encoder.codebook.values)
        ):
            return snapshot
        return replace(snapshot, data=replace(data, weighted=rows))

    def rows(self, rows: Any, what: str) -> Any:
        """Return a table in a form that has a ``shape`` and can be indexed by rows."""
        return tables.as_rows(as_bundle(rows, self.model.signature, what), what)

    def _known_columns(self, given: list[tables.Table]) -> KnownColumns:
        """Return what the model knows of its columns, unless it is given several arrays."""
        several = given[0].layout and self.model.signature.fewest > 1
        return KnownColumns() if several else for_tables(self.model.columns, given)

    def _variables_axis(self, shape: tuple[int, ...]) -> int | None:
        with self.model.scope():
            return self.model.network.variables_axis(shape) if self.model.network else None

    def _columns(self, given: list[tables.Table]) -> tuple[dict[Hashable, str], bool, Hints]:
        """Return the columns with their names, whether they match by name, and their hints."""
        key = tuple((tuple(t.frame.columns), t.shape) for t in given)
        if key not in self._known:
            shape, own, series = given[0].shape, self._feature_names, None
            if self._shape is None and len(shape) == 2:
                axis = variables_axis(shape, self._variables_axis(shape), own)
                series = None if axis is None else (axis, variable_names(shape[axis], own))
            known = self._known_columns(given)
            names, named = model_columns(known, given, None if series else own)
            if series:
                names = dict(zip(names, step_names(shape, *series), strict=True))
            else:
                shapes = [table.shape for table in given if own is None]
                shape = picture_shape(self._shape, shapes, len(names))
                if shape and own is None:
                    names = dict(zip(names, pixel_names(shape), strict=True))
            hints = gather_hints(self.model.parts.steps, list(names), self.model.core_columns)
            if self._together and shape:
                raise OptionError("together joins columns of a table, and no pixels or steps.")
            joined = resolved(self._together, names)
            hints = replace(hints, shape=shape, series=series, together=joined)
            self._known[key] = names, named, hints
        names, named, hints = self._known[key]
        return names, named, replace(hints, codes=self._embedded)

    def read(self, x: Any, *, trace: bool = False, layer: Any = None) -> Snapshot:
        """Return the snapshot with ``x`` as its case. It may be None if there is data.

        A plain MLP is traced only if that is asked for, or a ``layer`` is named.
        """
        try:
            snapshot = self._read_usual(x) or self._read(x)
        except UnreadableError as error:
            self.model = self.model.without_neurons(str(error))
            snapshot = self._read(x)
        if snapshot.case and snapshot.data and snapshot.data.outcomes is not None:
            snapshot = snapshot.with_outcome(snapshot.data.outcome_at(self._row_of(x, snapshot)))
        neurons = snapshot.predictor.neurons
        if layer is None and (not trace or (neurons and neurons.layer)):
            return snapshot
        return replace(snapshot, predictor=self._predictor(self._watched(layer)))

    def _row_of(self, x: Any, snapshot: Snapshot) -> int | None:
        """Return which row of the data the case is. Someone else may have the same values."""
        assert snapshot.data is not None
        assert snapshot.case is not None
        rows = snapshot.data.rows_like(snapshot.case.codes)
        label = (
            x.index[0]
            if isinstance(x, pd.DataFrame)
            else x.name
            if isinstance(x, pd.Series)
            else None
        )
        own = [row for row in rows.tolist() if self._index[self._positions[row]] == label]
        if len(own) == 1:
            return own[0]
        return int(rows[0]) if len(rows) == 1 and snapshot.data.is_distinct else None

    @property
    def kept(self) -> tuple[tables.Table, pd.Index, Indices, np.ndarray | None] | None:
        """The rows in use, the whole table's index, their positions in it, and their labels."""
        table = self._given.get("data")
        return None if table is None else (table, self._index, self._positions, self._labels)

    def _predictor(self, read: ReadModel) -> Predictor:
        """Return the predictor of a model as it was read. It is the same object for every case."""
        predictor, count = read.predictor, len(self._lookups.get("indicators", ()))
        if predictor.neurons is None or not count:
            return predictor
        if (read, count) not in self._predictors:
            neurons = predictor.neurons.with_indicators(count)
            self._predictors[read, count] = predictor.with_neurons(neurons)
        return self._predictors[read, count]

    def _traced_instead(self, predictor: Predictor) -> Predictor:
        """Return the traced network if there is one, for use where our MLP is not the model."""
        network, neurons = self.model.network, predictor.neurons
        if network and network.traces and neurons and not neurons.layer:
            return self._predictor(self._watched(None, DIFFERS))
        return predictor

    def expect(self, rows: list[Any]) -> None:
        """Encode several cases in one pass through the pipeline, before each of them is `read`."""
        if self._usual:
            shared, usual = self._usual
            codes = [each for each in map(usual.codes, rows) if each is not None]
            width = shared.predictor.n_inputs
            encoded: Any = (
                encode_tolerantly(shared.encoder, np.array(codes), width, 0) if codes else []
            )
            pairs = zip(codes, encoded, strict=True)
            self._expected = {c.tobytes(): e[None] for c, e in pairs if np.isfinite(e).all()}

    def _read_usual(self, x: Any) -> Snapshot | None:
        """Read a case that is like the rows of the data, or return None for any other.

        This is a faster `_read`. It skips the checks that the data has already passed, and runs the
        pipeline only once.
        """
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
        schema = shared.schema.with_ranges(codebook.features)
        case = read_case(shared.predictor, encoder, schema, codes, encoded[0])
        return (
            replace(shared, schema=schema, encoder=encoder).with_case(case) if case.same else None
        )

    def _read(self, x: Any) -> Snapshot:
        given = dict(self._given)
        if x is not None:
            width = self.model.columns.width
            x = as_window(x, given["data"].shape, self._feature_names) if given else x
            x = as_one_row(x, given["data"].layout if given else None, self.model.signature)
            given["x"] = tables.read_row(x, given["data"].frame.shape[1] if given else width)
        names, named, hints = self._columns(list(given.values()))
        frames = {
            what: tables.align(table, list(names), what, named=named, optional=hints.dropped)
            for what, table in given.items()
        }
        source, row = next(iter(given.values())), frames.get("x")
        hints = hints.fitting(next(iter(frames.values())))
        if row is not None and (not self._given or self._total == 1):
            # Without data to show how the features vary, they are taken to vary around the case.
            snapshot = self._snapshot(frames, names, hints, source, named=named)
            check_case_outputs(snapshot, row, given["x"], source)
            return snapshot
        if (key := tuple(names.items())) not in self._snapshots:
            data = {"data": frames["data"]}
            snapshot = self._snapshot(data, names, hints, source, named=named)
            self._snapshots[key] = self._with_weighted(snapshot)
        shared = self._snapshots[key]
        if row is None:
            return shared
        codebook = widened(shared.encoder.codebook, row)
        codebook = codebook or describe(frames, names, hints, bare=self.model.takes_numbers)
        encoder, schema = replace(shared.encoder, codebook=codebook), shared.schema
        own = codebook.codes(row, "x")[0]
        if schema.covers(encoded := encoder.checked(own[None], "x")[0]):
            schema = schema.with_ranges(codebook.features)
        else:
            assert shared.data is not None
            schema = probe_schema(encoder, shared.data.codes, shared.data.encoded, own, real=True)
            schema = _with_medium(schema, hints)
        snapshot = self._with_case(replace(shared, schema=schema, encoder=encoder), own, encoded)
        check_case_outputs(snapshot, row, given["x"], source)
        return snapshot

    def _snapshot(
        self,
        frames: Mapping[str, tables.Columns],
        names: Mapping[Hashable, str],
        hints: Hints,
        source: tables.Table,
        *,
        named: bool,
    ) -> Snapshot:
        model, steps = self.model, self.model.parts.steps
        codebook = describe(frames, names, hints, bare=self.model.takes_numbers)
        native = native_form(self._known_columns([source]), source)
        encoder = Encoder(codebook, steps, native, model.sklearn_scope, named, source.layout)
        encoder = replace(encoder, call=None if model.network else model.call, **self._lookups)
        case = data = None
        if "x" in frames:
            own = codebook.codes(frames["x"], "x")
            case = Rows(encoder, own, encoder.checked(own, "x"))
        if "data" in frames:
            codes = codebook.codes(frames["data"], "data")
            data = Dataset(
                encoder, codes, encoder.checked(codes, "data"), self._positions, self._total
            )
        rows = self._synthetic(encoder) if case or not data else data
        encoder.check_rows_independent(rows.codes, rows.encoded)
        own_codes = case.codes[0] if case else None
        schema = probe_schema(encoder, rows.codes, rows.encoded, own_codes, real=case is None)
        every = rows
        if case:
            both = (np.vstack([case.codes, rows.codes]), np.vstack([case.encoded, rows.encoded]))
            every = Rows(encoder, *both)
        with encoder.naming_columns((case or rows).codes, "x" if case else "data"):
            read = self._read_model(every, hints.shape or source.shape)
            predictor = self._predictor(read)
            if not case and predictor.call and not rows.prediction(predictor).same.all():
                predictor = self._traced_instead(predictor)
        looked_up = predictor.neurons.codes if predictor.neurons else ()
        if looked_up and not self._lookups:
            self._embedded = embedded_columns(schema, looked_up, rows.codes, rows.encoded)
            one_hot = indicators(schema, looked_up, rows.encoded)
            self._lookups = {"codes": looked_up, "indicators": one_hot}
            hints = replace(hints, codes=self._embedded)
            return self._snapshot(frames, names, hints, source, named=named)

        outputs, notes = named_outputs(read, self._labels)
        if data is not None and self._labels is not None and not read.reading.scores:
            outcomes = as_outcomes(self._labels, outputs, predictor.head)
            data = replace(
                data, outcomes=outcomes, predictions=predictor.head(data.logits(predictor))
            )
        notes = (*notes, *self._notes)
        if any(feature.private_name for feature in codebook.features):
            notes += (_NUMBERED,)
        snapshot = Snapshot(
            predictor,
            _with_medium(schema, hints),
            outputs,
            encoder,
            None,
            data,
            notes,
            hints,
            read.reach,
            model.no_neurons_note,
        )
        if case:
            snapshot = self._with_case(snapshot, case.codes[0], case.encoded[0])
        else:
            check_data_outputs(predictor, rows, frames["data"], source)
        return replace(snapshot, findings=check_data(snapshot))

    def _read_model(self, rows: Rows, shape: tuple[int, ...]) -> ReadModel:
        """Read the model on some rows of this shape, unless it was read on rows as wide."""
        encoder = rows.encoder
        layout = single(rows.encoded.shape[1:]) if encoder.call else encoder.layout(shape)
        if self.read_model is None or self.read_model.probe.layout.width != layout.width:
            probe = Probe(rows.encoded[:, : layout.width], partial(_given, rows), layout)
            read = self._read_on(probe, self._own_labels if self._labels is None else self._labels)
            self.read_model = agreeing(read, rows)
        return self.read_model

    def _synthetic(self, encoder: Encoder) -> Rows:
        codes = synthetic_rows(encoder.codebook.features, np.random.default_rng(self._seed))
        encoded = encoder(codes)
        valid = np.isfinite(encoded).all(1)
        return Rows(encoder, codes[valid], encoded[valid])

    def _with_case(self, snapshot: Snapshot, codes: Array, encoded: Array) -> Snapshot:
        """Run the model on the user's row. Where our MLP differs from it, trace it if we can."""
        codebook = snapshot.encoder.codebook
        try:
            case = snapshot.case_of(codes, encoded)
        except ModelError as error:
            for feature, code in zip(codebook.features, codes, strict=True):
                if feature.levels and not feature.frequencies[int(code)]:
                    raise DataError(
                        f"The model cannot take {feature.levels[int(code)]} in the column "
                        f"{feature.name!r} of x, which no row of data has. {error}"
                    ) from error
            raise
        if not case.same:
            snapshot = replace(snapshot, predictor=self._traced_instead(snapshot.predictor))
            case = snapshot.case_of(codes, encoded)
        return snapshot.with_case(case)


def _given(rows: Rows, places: Indices) -> Any:
    return rows.take(places).given()


def _with_medium(schema: Schema, hints: Hints) -> Schema:
    if hints.series:
        return by_variable(schema, hints.shape, *hints.series)
    return replace(schema, medium="pixels", shape=hints.shape) if hints.shape else schema
