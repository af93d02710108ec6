"""What the methods work on: our copies of a model, its data and one case."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.data.cache import Cache
from sparx_widgets.data.encoder import Encoder
from sparx_widgets.data.hints import Hints
from sparx_widgets.data.privacy import with_own_indicators
from sparx_widgets.data.probing import encode_tolerantly, read_case
from sparx_widgets.data.rows import Reference, Rows
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.errors import DataError, OptionError, needs_neurons, quoted
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.models.predictor import Prediction, Predictor
from sparx_widgets.neurons.network import Network

_REPEATED = 0.01


@dataclass(frozen=True)
class Finding:
    """A reason to distrust an explanation: the template ``check.<key>``, and what fills it."""

    key: str
    values: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Dataset(Rows):
    """Our copy of the user's data, or of a subsample of it."""

    positions: Indices
    """Where these rows are in the user's table."""
    total: int
    outcomes: Array | None = None
    """The true outcomes, with a column for each of the model's outputs."""
    predictions: Array | None = None
    """The model's outputs, where there are outcomes to compare them with."""
    weighted: Reference | None = None
    """A weighted sample of a long table, which has the few rows that dominate a skewed output."""

    @property
    def picked(self) -> Array:
        return np.full(len(self.codes), len(self.codes) / self.total)

    @property
    def as_reference(self) -> Reference:
        """The same rows, to compare a case with."""
        rows = self.encoder, self.codes, self.encoded
        return Reference(*rows, "data", self.total, cache=self.cache)

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """The lowest and the highest code of each feature."""
        return np.fmin.reduce(self.codes), np.fmax.reduce(self.codes)

    def outcome_at(self, row: int | None) -> Array | None:
        """Return the true outcome of one of these rows, if it is known."""
        return None if row is None or self.outcomes is None else self.outcomes[row]

    def rows_like(self, codes: Array) -> Indices:
        """Return the rows that have just these codes."""
        rows = np.arange(len(self.codes))
        for column, code in zip(self.codes.T, codes.tolist(), strict=True):
            rows = rows[np.isnan(column[rows]) if np.isnan(code) else column[rows] == code]
        return rows

    @cached_property
    def is_distinct(self) -> bool:
        """Whether rows so seldom repeat that a case which equals one of them is that row."""
        return bool(pd.DataFrame(self.codes).duplicated().mean() < _REPEATED)

    @property
    def counts(self) -> tuple[int, int]:
        """How many rows are used, and how many they were drawn from."""
        return len(self.codes), self.total


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model with its data and a case. The snapshots of one explainer share all but the case."""

    predictor: Predictor
    schema: Schema
    outputs: Outputs
    encoder: Encoder
    case: Case | None
    data: Dataset | None
    notes: tuple[str, ...]
    """Assumptions that the screen must state."""
    hints: Hints
    reach: float
    """A bound far above any logit that the network gave in training, or infinity if unknown."""
    no_neurons_note: str
    """What to tell the user if the predictor has no neurons."""
    findings: tuple[Finding, ...] = ()
    """What the checks say of the data."""

    def neurons_for(self, purpose: str) -> Network:
        """Return the model's neurons, or say that a ``purpose`` cannot be served without them."""
        if self.predictor.neurons is None:
            raise needs_neurons(self.no_neurons_note, purpose)
        return self.predictor.neurons

    def case_of(self, codes: Array, encoded: Array | None = None) -> Case:
        """Return the case with these codes, encoded by the pipeline and run through the model."""
        return read_case(self.predictor, self.encoder, self.schema, codes, encoded)

    def with_case(self, case: Case | None) -> "Snapshot":
        """Return the snapshot of another case, with the names that may be shown for that."""
        schema = with_own_indicators(self.schema, self.encoder.codebook.features, case)
        return replace(self, schema=schema, case=case)

    def rows_of(self, case: Case) -> Rows:
        """Return a case as a table of one row, on which the model need not run again."""
        cache = Cache({self.predictor: Prediction(case.logits[None], np.array([case.same]))})
        return Rows(self.encoder, case.codes[None], case.encoded[None], cache=cache)

    def run(self, codes: Array) -> tuple[Mask, Rows, Array]:
        """Return which of some made-up rows the preprocessing takes, those, and their logits."""
        encoded = encode_tolerantly(self.encoder, codes, self.predictor.n_inputs)
        valid: Any = np.isfinite(encoded).all(1)
        rows = Rows(self.encoder, codes[valid], encoded[valid])
        return valid, rows, self.predictor.logits(rows)

    @property
    def baseline(self) -> Array | None:
        """The one row that reasons compare with, where that is not the data."""
        return None

    @property
    def mixes(self) -> bool:
        """Whether the network has an answer for a mix of two rows of the data."""
        return True

    @property
    def positions(self) -> Indices | None:
        """The positions, in the user's data, of the rows that can be browsed to."""
        return self.data.positions if self.data else None

    def overall(self) -> "Snapshot":
        """Return the snapshot that a global explanation is about."""
        return self

    def without_case(self) -> "Snapshot":
        """Return the snapshot of the data alone, without the levels that only the case has."""
        assert self.data is not None
        schema = self.schema.with_ranges(self.data.encoder.codebook.features)
        return replace(self, schema=schema, encoder=self.data.encoder).with_case(None)

    def with_text(self, text: str) -> "Snapshot":
        """Return the snapshot of another text, which has other features than this one."""
        raise NotImplementedError

    def edits_for(self, codes: Array) -> dict[str, Any] | None:
        """Return the edits that give these codes, or None if each feature has its own edit."""
        return None

    def at_row(self, row: int) -> "Snapshot":
        """Return the snapshot whose case is the row at this position of the user's data."""
        index = find_row(self.positions, self.data.total if self.data else 0, row)
        assert self.data is not None
        case = self.case_of(self.data.codes[index], self.data.encoded[index])
        return self.with_case(case).with_outcome(self.data.outcome_at(index))

    def with_outcome(self, outcome: Array | None) -> "Snapshot":
        """Return the snapshot whose case has this true outcome, if that is known."""
        if outcome is None or self.case is None:
            return self
        return replace(self, case=replace(self.case, outcome=frozen(outcome)))

    def target(self, named: Any = None) -> int:
        """Return the output to argue about: the one that is named, or else the likeliest.

        Of raw outputs it is the highest, and of quantities the first.
        """
        if named is not None:
            return self.outputs.index(named)
        head = self.predictor.head
        if head.kind == "regression" and not self.outputs.guessed:
            return 0
        if self.case is not None:
            return self.case.decision(head)
        if self.data is None or self.predictor.has_two_classes:
            return min(1, self.predictor.n_outputs - 1)
        return int(head(self.data.logits(self.predictor)).mean(0).argmax())


def find_row(positions: Indices | None, total: int, row: int) -> int:
    """Return where a row of the user's data is among those that are used."""
    if positions is None:
        raise DataError("There are no rows to browse. Pass them as data=X.")
    if row >= total:
        raise OptionError(f"row must be a position from 0 to {total - 1}, not {quoted(row)}.")
    if row not in positions:
        raise OptionError(
            f"Row {row} is not among the {len(positions):,} that are used of the data. Explain it "
            "by passing it as x."
        )
    return int(np.searchsorted(positions, row))
