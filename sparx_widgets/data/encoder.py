"""Run rows through the user's own preprocessing, and name the column or step when it fails."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets import limits
from sparx_widgets.arrays import Array
from sparx_widgets.data.codebook import Codebook
from sparx_widgets.data.parts import code_text
from sparx_widgets.data.schema import MISSING, Feature
from sparx_widgets.data.tensors import as_array, pieces_of
from sparx_widgets.errors import DataError, ModelError, SparxError, cause
from sparx_widgets.libraries import ContextMaker, has_own_code, is_sklearn, is_sparse
from sparx_widgets.models.wrappers import PipelineStep
from sparx_widgets.neurons.layout import Layout, single
from sparx_widgets.threads import quiet

PIPELINE_COST = 400
"""The time that a pipeline takes for one value, in units of one multiplication."""
Attempt = Callable[[Array], tuple[Array | None, SparxError | None]]
"""Tries some rows, and returns a result, or else None and any error."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns codes into the network's input."""

    codebook: Codebook
    steps: Sequence[PipelineStep]
    native: Callable[[pd.DataFrame], Any]
    """Puts a frame into the form in which the model takes rows."""
    scope: ContextMaker
    named: bool
    """Whether columns go by name."""
    given: Layout | None = None
    """The layout of the user's rows, if they come as several arrays."""
    codes: tuple[int, ...] = ()
    """The inputs that are indices into an embedding, so that their size means nothing."""
    indicators: tuple[tuple[int, float], ...] = ()
    """The (input, code) pair of each one-hot input that is appended to the network's own inputs."""
    layouts: list[Layout] = field(default_factory=list)
    """The layout of the last step's result. It has one item once the steps have run."""
    call: Callable[[Any], Any] | None = None
    """The whole model, if it can only be called. It then runs its own steps, and is given no
    encoded rows, so those are just the codes."""

    @property
    def runs_steps(self) -> bool:
        """Whether rows are encoded by the user's preprocessing."""
        return bool(self.steps) and self.call is None

    def __call__(self, codes: Array) -> Array:
        """Encode rows. Those that the preprocessing cannot encode come back with NaN."""
        if self.call:
            return np.nan_to_num(codes)
        if self.steps:
            return self.transform(self.codebook.frame(codes))
        return self._with_indicators(self.codebook.numbers(codes))

    @property
    def runs_own_code(self) -> bool:
        """Whether any step is the user's own code, which may treat rare rows in its own way."""
        return any(has_own_code(step) for _, step in self.steps)

    def transform(self, frame: pd.DataFrame) -> Array:
        """Encode rows of the user's table."""
        flat, layout = self._flat(frame)
        self.layouts[:] = [layout]
        return self._with_indicators(flat)

    def layout(self, shape: tuple[int, ...]) -> Layout:
        """Return how the network is given the rows that were encoded, which had this ``shape``."""
        return self.layouts[0] if self.runs_steps else self.given or single(shape)

    def _with_indicators(self, inputs: Array) -> Array:
        if not self.indicators:
            return inputs
        columns, values = zip(*self.indicators, strict=True)
        return np.hstack([inputs, inputs[:, columns] == values])

    def _flat(self, frame: pd.DataFrame) -> tuple[Array, Layout]:
        values = self.native(frame) if self.steps else frame
        for name, step in self.steps:
            try:
                # Sampled rows would repeat the user's warnings, such as for an unseen category.
                with self.scope(), quiet(), np.errstate(all="ignore"):
                    values = step.transform(values)
            except Exception as error:
                if is_sklearn(error, "NotFittedError"):
                    raise ModelError(
                        f"The step {name!r} is not fitted. Fit the pipeline."
                    ) from error
                what = f"The pipeline's step {name!r} ({type(step).__name__})"
                raise DataError(
                    f"{name if name == 'preprocess' else what} fails: {cause(error)}"
                ) from error
        layout, listed = None, isinstance(values, list) and any(np.ndim(v) > 1 for v in values[:64])
        if isinstance(values, tuple | Mapping) or (listed and len(values[0]) == len(frame)):
            arrays, layout = pieces_of(values, len(frame), "What the preprocessing gives")
            values = np.hstack([np.empty((len(frame), 0)), *arrays])
        if not hasattr(values, "columns") and not is_sparse(values):
            values = as_array(values, "What the preprocessing gives")
            layout = layout or single(values.shape[1:] or (1,))
            values = values.reshape(len(values), -1) if values.size else values
        if np.ndim(values) != 2 or values.shape[0] != len(frame):
            raise DataError(
                f"The preprocessing turns {len(frame):,} rows into the shape {np.shape(values)}. "
                "It must give one row for each, and drop none."
            )
        limits.check_inputs(values.shape[1])
        if isinstance(values, pd.DataFrame):
            values = values.fillna(np.nan) if values.isna().any(axis=None) else values
        try:
            flat = np.asarray(values.toarray() if is_sparse(values) else values, float)
        except (TypeError, ValueError) as error:
            raise DataError(
                f"The network is given something other than numbers: {error}"
            ) from error
        return flat, layout or single(flat.shape[1:])

    def checked(self, codes: Array, what: str) -> Array:
        """Encode the user's rows, or name the column and the value that the model cannot take."""
        encoded, failure = self._attempt(codes)
        if encoded is not None:
            return encoded
        self._name_the_column(codes, what, self._attempt, failure)
        raise failure or DataError(f"The model's preprocessing turns {what} into NaN or infinity.")

    @contextmanager
    def naming_columns(self, codes: Array, what: str) -> Iterator[None]:
        """If a model that is only called fails on these rows, name the value that it refuses."""
        try:
            yield
        except ModelError:
            if self.call and (failure := self._attempt_call(codes)[1]):
                self._name_the_column(codes, what, self._attempt_call, failure)
            raise

    def _name_the_column(
        self, codes: Array, what: str, attempt: Attempt, failure: SparxError | None
    ) -> None:
        """Find a failing row by bisection, and then the column that makes a typical row fail."""
        row = codes
        while len(row) > 1:
            half = row[: len(row) // 2]
            row = half if attempt(half)[0] is None else row[len(half) :]
        typical = np.array([[typical_code(f) for f in self.codebook.features]])
        if attempt(typical)[0] is not None:
            for position, feature in enumerate(self.codebook.features):
                trial = np.where(np.arange(row.shape[1]) == position, row, typical)
                if attempt(trial)[0] is None:
                    raise DataError(
                        _column_error(feature, row[0, position], what, failure)
                    ) from failure
        elif self.call:
            return
        gaps = [f for f, code in zip(self.codebook.features, row[0], strict=True) if np.isnan(code)]
        if gaps:
            raise DataError(_column_error(gaps[0], np.nan, what, failure)) from failure

    def _attempt_call(self, codes: Array) -> tuple[Array | None, SparxError | None]:
        assert self.call is not None
        try:
            self.call(self.native(self.codebook.frame(codes)))
        except Exception as error:
            return None, DataError(f"It fails with {cause(error)}")
        return codes, None

    def check_rows_independent(self, codes: Array, encoded: Array) -> None:
        """Refuse preprocessing that encodes a row differently alone than in a batch."""
        if not self.runs_steps or len(codes) < 2:
            return
        alone, among = self._attempt(codes[-1:])[0], encoded[-1:]
        if alone is None or alone.shape != among.shape or not np.allclose(alone, among, 1e-3, 1e-4):
            raise ModelError(
                "The preprocessing treats a row differently alone than among others, as "
                "fit_transform, get_dummies and subtracting rows.mean() do. Use what was learned "
                "in training: fixed means, and a fixed list of columns."
            )

    def output_names(self, count: int) -> list[str]:
        """Return what the preprocessing calls the network's inputs."""
        names = None
        for _, step in self.steps:
            try:
                names = step.get_feature_names_out(
                    None if hasattr(step, "feature_names_in_") else names
                )
            except (AttributeError, ValueError):
                names = None
        if names is None or len(names) != count:
            return [f"component {position + 1}" for position in range(count)]
        short = [str(name).rpartition("__")[2] for name in names]
        return short if len(set(short)) == count else list(map(str, names))

    def _attempt(self, codes: Array) -> tuple[Array | None, SparxError | None]:
        try:
            encoded = self(codes)
        except DataError as error:
            return None, error
        return (encoded if np.isfinite(encoded).all() else None), None


def typical_code(feature: Feature) -> float:
    """Return a value that the model surely takes: the mean, or the commonest level."""
    if feature.kind == "number":
        return round(feature.mean) if feature.integer else feature.mean
    if not feature.used:
        return 0.0
    present = np.array(feature.levels) != MISSING
    return float(np.argmax(feature.frequencies * present))


def _column_error(feature: Feature, code: float, what: str, failure: SparxError | None) -> str:
    value = code if feature.kind == "number" else feature.levels[int(code)]
    if np.isnan(code) or value == MISSING:
        return (
            f"The column {feature.name!r} of {what} has a missing value, and no step of the "
            "model fills it. Fill it in, or add an imputer to the pipeline or as preprocess=."
        )
    reason = f" {failure}" if failure else " It is encoded as NaN or infinity."
    shown = code_text(feature, code) if feature.kind == "number" else repr(value)
    return (
        f"The model cannot take {shown} in the column {feature.name!r} of {what}. Use a value "
        f"like those that it was trained on.{reason}"
    )
