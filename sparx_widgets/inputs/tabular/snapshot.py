"""What the methods work on: our copies of a model, its data and one case."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.encoder import Encoder
from sparx_widgets.inputs.tabular.schema import Case, Schema
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.outputs import Outputs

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
    """A model with its data and a case. The snapshots of one explainer share all but the case."""

    mlp: MLP
    schema: Schema
    outputs: Outputs
    encoder: Encoder
    case: Case | None
    data: Dataset | None
    notes: tuple[str, ...]
    """Assumptions that the screen must state."""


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
