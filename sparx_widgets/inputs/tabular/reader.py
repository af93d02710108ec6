"""Read a model and its data once, and then one case after another."""

import copy
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, ModelError, OptionError, UnreadableError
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
)
from sparx_widgets.inputs.tabular.pixels import picture_shape, pixel_names
from sparx_widgets.inputs.tabular.probing import (
    encode_tolerantly,
    probe_schema,
    read_case,
    synthetic_rows,
)
from sparx_widgets.inputs.tabular.reference import usual_reference, weighted_rows
from sparx_widgets.inputs.tabular.rows import OriginalRows, Reference, Rows
from sparx_widgets.inputs.tabular.schema import Schema
from sparx_widgets.inputs.tabular.sequences import (
    as_window,
    by_variable,
    step_names,
    variable_names,
    variables_axis,
)
from sparx_widgets.inputs.tabular.snapshot import Dataset, Snapshot
from sparx_widgets.inputs.tabular.tensors import Bundle, as_bundle, as_one_row
from sparx_widgets.inputs.tabular.usual_rows import UsualRows
from sparx_widgets.network.model import Model
from sparx_widgets.network.predictor import Predictor
from sparx_widgets.network.readers.network import Network
from sparx_widgets.network.tasks import Clues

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
        self.model, self._shape, self._seed = model, shape, seed
        self._feature_names, self._class_names = feature_names, class_names
        self._given: dict[str, tables.Table] = {}
        self._labels = self._own_labels = None
        self._notes: tuple[str, ...] = ()
        self._weighted: Reference | None = None
        if data is not None:
            data = self.rows(data, "data")
            self._total = data.shape[0]
            self._positions = tables.pick_rows(data.shape, np.random.default_rng(seed))
            self._given["data"] = tables.read_table(data, self._positions)
            if isinstance(data, Bundle):
                self._notes, self._own_labels = (data.note,) * bool(data.note), data.labels
            self._labels = pick_labels(labels, data, self._positions)
        elif labels is not None:
            raise OptionError("labels are the outcomes of the rows of data. Pass data as well.")
        self._start()
        if data is not None:
            with model.choice.deferring():
                self._find_weighted_rows(data)

    def with_model(self, model: Model) -> Self:
        """Return the reader of another model, or of another head, with the same data."""
        other = copy.copy(self)
        other.model = model
        other._start()
        return other

    def _start(self) -> None:
        """Read the model on the data, if there is any."""
        self._snapshots: dict[Hashable, Snapshot] = {}
        """The snapshot of the data, for each set of column names that cases have come with."""
        self._network: Network
        self._usual: tuple[Snapshot, UsualRows] | None = None
        self._expected: dict[bytes, Array] = {}
        self._known: dict[Hashable, tuple[dict[Hashable, str], bool, Hints]] = {}
        self._predictors: dict[Hashable, Predictor] = {}
        self._embedded: set[Hashable] = set()
        self._lookups: dict[str, Any] = {}
        """What an encoder must know of the network's embeddings."""
        if table := self._given.get("data"):
            with self.model.choice.deferring():
                shared = self.read(None)
                if self._total > 1 and table.layout is None:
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

    def _columns(self, given: list[tables.Table]) -> tuple[dict[Hashable, str], bool, Hints]:
        """Return the columns with their names, whether they match by name, and their hints."""
        key = tuple((tuple(t.frame.columns), t.shape) for t in given)
        if key not in self._known:
            shape, own, series = given[0].shape, self._feature_names, None
            if self._shape is None and len(shape) == 2:
                axis = variables_axis(shape, self.model.variables_axis(shape), own)
                series = None if axis is None else (axis, variable_names(shape[axis], own))
            names, named = model_columns(self.model.first, given, None if series else own)
            if series:
                names = dict(zip(names, step_names(shape, *series), strict=True))
            else:
                shapes = [table.shape for table in given if own is None]
                shape = picture_shape(self._shape, shapes, len(names))
                if shape and own is None:
                    names = dict(zip(names, pixel_names(shape), strict=True))
            hints = gather_hints(self.model.parts.steps, list(names))
            self._known[key] = names, named, replace(hints, shape=shape, series=series)
        names, named, hints = self._known[key]
        return names, named, replace(hints, codes=self._embedded)

    def read(self, x: Any, *, trace: bool = False, layer: Any = None) -> Snapshot:
        """Return the snapshot with ``x`` as its case. It may be None if there is data.

        A plain MLP is traced only if that is asked for, or a ``layer`` is named.
        """
        try:
            snapshot = self._read_usual(x) or self._read(x)
        except UnreadableError as error:
            self.model.hidden_because = str(error)
            snapshot = self._read(x)
        if layer is None and (not trace or snapshot.network.layer):
            return snapshot
        traced = self._predictor(self.model.traced(layer), snapshot.predictor)
        return replace(snapshot, predictor=traced)

    def _predictor(self, network: Network, like: Predictor | Rows) -> Predictor:
        """Return the predictor of a network, which is the same object for every case.

        ``like`` decides which call it makes, as in `Model.predictor`.
        """
        count = len(self._lookups.get("indicators", ()))
        if (key := (network.ours, count)) not in self._predictors:
            ours = network.ours.with_indicators(count)
            self._predictors[key] = self.model.predictor(network, ours, like)
        return self._predictors[key]

    def expect(self, rows: list[Any]) -> None:
        """Encode several cases in one pass through the pipeline, before each of them is `read`."""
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
        return replace(shared, schema=schema, encoder=encoder, case=case) if case.same else None

    def _read(self, x: Any) -> Snapshot:
        given, first = dict(self._given), self.model.first
        if x is not None:
            width = getattr(first, "n_features_in_", None)
            x = as_window(x, given["data"].shape, self._feature_names) if given else x
            x = as_one_row(x, given["data"].layout if given else None, self.model.signature)
            given["x"] = tables.read_row(x, given["data"].frame.shape[1] if given else width)
        names, named, hints = self._columns(list(given.values()))
        frames = {
            what: tables.align(table, list(names), what, named=named, optional=hints.dropped)
            for what, table in given.items()
        }
        source, row = next(iter(given.values())), frames.get("x")
        if row is not None and (not self._given or self._total == 1):
            # Without data to show how the features vary, they are taken to vary around the case.
            return self._snapshot(frames, names, hints, source, named=named)
        if (key := tuple(names.items())) not in self._snapshots:
            data = {"data": frames["data"]}
            snapshot = self._snapshot(data, names, hints, source, named=named)
            self._snapshots[key] = self._with_weighted(snapshot)
        shared = self._snapshots[key]
        if row is None:
            return shared
        codebook = widened(shared.encoder.codebook, row)
        codebook = codebook or describe(frames, names, hints, bare=self._bare)
        encoder, schema = replace(shared.encoder, codebook=codebook), shared.schema
        own = codebook.codes(row, "x")[0]
        if schema.covers(encoded := encoder.checked(own[None], "x")[0]):
            schema = schema.with_ranges(codebook.features)
        else:
            assert shared.data is not None
            schema = probe_schema(encoder, shared.data.codes, shared.data.encoded, own, real=True)
            schema = _with_medium(schema, hints)
        return self._with_case(replace(shared, schema=schema, encoder=encoder), row, own, encoded)

    @property
    def _bare(self) -> bool:
        """Whether the model is a network without preprocessing, which takes numbers alone."""
        return not (self.model.parts.steps or self.model.hidden_because)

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
        codebook = describe(frames, names, hints, bare=self._bare)
        native = native_form(model.first, named, source)
        encoder = Encoder(codebook, steps, native, model.sklearn_scope, named, source.layout)
        encoder = replace(
            encoder, call=model.call if model.hidden_because else None, **self._lookups
        )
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
        seen = np.vstack([case.encoded, rows.encoded]) if case else rows.encoded
        labels = self._own_labels if self._labels is None else self._labels
        clues = Clues(labels, self._class_names, sequence=bool(hints.series))
        first = (case or rows).take(slice(_ROWS_CHECKED))
        with encoder.naming_columns((case or rows).codes, "x" if case else "data"):
            if model.hidden_because:
                every = Rows(encoder, np.vstack([case.codes, rows.codes]), seen) if case else rows
                network = model.called(
                    lambda own: every.take(own).given(), len(seen), seen.shape[1], clues
                )
            else:
                layout = encoder.layout(hints.shape or source.shape)
                network = model.network(seen[:, : layout.width], layout, clues)
            predictor = self._predictor(network, first)
            if not case and predictor.call and not rows.prediction(predictor).same.all():
                network = model.traced_fallback() or network
                predictor = self._predictor(network, first)
        self._network = network
        if (looked_up := network.ours.codes) and not self._lookups:
            self._embedded = embedded_columns(schema, looked_up, rows.codes, rows.encoded)
            one_hot = indicators(schema, looked_up, rows.encoded)
            self._lookups = {"codes": looked_up, "indicators": one_hot}
            hints = replace(hints, codes=self._embedded)
            return self._snapshot(frames, names, hints, source, named=named)

        outputs, notes = named_outputs(network, model.choice, self._class_names, self._labels)
        if data is not None and self._labels is not None:
            outcomes = as_outcomes(self._labels, outputs, predictor.head)
            data = replace(
                data, outcomes=outcomes, predictions=predictor.head(data.logits(predictor))
            )
        notes = (*notes, *self._notes)
        snapshot = Snapshot(
            predictor,
            _with_medium(schema, hints),
            outputs,
            encoder,
            None,
            data,
            notes,
            hints,
            network.reach,
        )
        if case:
            snapshot = self._with_case(snapshot, frames["x"], case.codes[0], case.encoded[0])
        else:
            originals = pd.DataFrame(frames["data"], copy=False)[:_ROWS_CHECKED]
            self._check_originals(snapshot, originals, predictor.logits(first))
        return replace(snapshot, findings=check_data(snapshot))

    def _synthetic(self, encoder: Encoder) -> Rows:
        codes = synthetic_rows(encoder.codebook.features, np.random.default_rng(self._seed))
        encoded = encoder(codes)
        valid = np.isfinite(encoded).all(1)
        return Rows(encoder, codes[valid], encoded[valid])

    def _with_case(
        self, snapshot: Snapshot, row: tables.Columns, codes: Array, encoded: Array
    ) -> Snapshot:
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
        if not case.same and (traced := self.model.traced_fallback()):
            snapshot = replace(snapshot, predictor=self._predictor(traced, snapshot.predictor))
            case = snapshot.case_of(codes, encoded)
        if snapshot.encoder.call and snapshot.data:
            # A row on its own has lost the types of the data's columns, which the model may need.
            return replace(snapshot, case=case)
        # Write missing values in the form that the pipeline expects, such as NaN or None.
        gaps = [name for name, column in row.items() if pd.isna(column.array[0])]
        rebuilt = codebook.frame(codes[None]) if gaps else {}
        frame = pd.DataFrame({**row, **{name: rebuilt[name] for name in gaps}}, copy=False)
        self._check_originals(snapshot, frame, case.logits[None])
        return replace(snapshot, case=case)

    def _check_originals(self, snapshot: Snapshot, frame: pd.DataFrame, logits: Array) -> None:
        """Rows that are rebuilt from codes must give what the user's own rows give."""
        encoder, predictor = snapshot.encoder, snapshot.predictor
        rebuilt = encoder.steps or encoder.call
        encoded = encoder.transform(frame) if encoder.runs_steps else np.zeros((len(frame), 1))
        if rebuilt and not predictor.gives(OriginalRows(encoder, frame, encoded), logits):
            raise ModelError(
                "The model gives other outputs for copies of these rows than for the rows "
                "themselves. Does a step depend on the index, on the types of the columns or on "
                "how a missing value is written? Make it depend on the values alone."
            )
        self.model.check_verdicts(
            self._network, predictor.head(logits), partial(encoder.native, frame)
        )


def _with_medium(schema: Schema, hints: Hints) -> Schema:
    if hints.series:
        return by_variable(schema, hints.shape, *hints.series)
    return replace(schema, medium="pixels", shape=hints.shape) if hints.shape else schema
