"""The rows that a case is compared with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from sparx_widgets.errors import DataError, OptionError
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.describe import with_levels_of
from sparx_widgets.inputs.tabular.probing import encode_tolerantly, synthetic_rows
from sparx_widgets.inputs.tabular.rows import Rows
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.inputs.tabular.tensors import as_bundle, as_one_row, exactly

Source = Literal["data", "row", "rows", "pipeline", "zero"]


@dataclass(frozen=True, eq=False, repr=False)
class Reference(Rows):
    """Our copy of those rows, with an encoder that knows their levels."""

    source: Source
    total: int
    """How many rows there were, of which these may be a subsample."""

    def __repr__(self) -> str:
        return f"Reference({self.total:,} row{'s' * (self.total != 1)})"


def usual_reference(snapshot: Snapshot, seed: int) -> Reference:
    """Return the data, or else rows that follow what the pipeline's fitted steps know."""
    data, encoder, width = snapshot.data, snapshot.encoder, snapshot.network.n_inputs
    if (baseline := snapshot.baseline) is not None:
        return Reference(encoder, baseline[None], baseline[None], "zero", 1)
    if data is not None and snapshot.schema.source == "data":
        return Reference(encoder, data.codes, data.encoded, "data", data.total, known=data.known)
    features = encoder.codebook.features
    codes = synthetic_rows(features, np.random.default_rng(seed))
    # A number that nothing is known of varies around the case, which would compare it with itself.
    zeroed = np.where([f.guessed and f.kind == "number" for f in features], 0.0, codes)
    takes_zeros = np.isfinite(encode_tolerantly(encoder, zeroed[:8], width, splits=0)).all()
    rows = zeroed if takes_zeros else codes
    encoded = encode_tolerantly(encoder, rows, width)
    valid = np.isfinite(encoded).all(1)
    source: Source = "pipeline" if rows.any() else "zero"
    return Reference(encoder, rows[valid], encoded[valid], source, int(valid.sum()))


def read_reference(snapshot: Snapshot, given: Any, seed: int) -> Reference | None:
    """Read the user's row or rows, in any form that ``x`` or ``data`` may have."""
    if given is None or isinstance(given, Reference):
        return given
    if snapshot.baseline is not None:
        raise OptionError("A word is compared with its absence, so a text takes no reference.")
    encoder, columns = snapshot.encoder, list(snapshot.encoder.codebook.values)
    inputs = exactly(encoder.given)
    if encoder.given and isinstance(given, tuple | list | Mapping):
        parts = given.values() if isinstance(given, Mapping) else given
        if sum(math.prod(np.shape(part)) for part in parts if part is not None) == len(columns):
            given = as_one_row(given, encoder.given, inputs)
    given = as_bundle(given, inputs, "reference")
    if _is_one_row(given, len(columns)):
        table, total = tables.read_row(given, len(columns), "reference"), 1
    else:
        rows = tables.as_rows(given, "reference")
        total = rows.shape[0]
        table = tables.read_table(rows, tables.pick_rows(total, np.random.default_rng(seed)))
    unused = [c for f in encoder.codebook.features if not f.used for c in f.columns]
    frame = tables.align(table, columns, "reference", named=encoder.named, optional=unused)
    encoder = replace(encoder, codebook=with_levels_of(encoder.codebook, frame, "reference"))
    codes = encoder.codebook.codes(frame, "reference")
    encoded = encoder.checked(codes, "reference")
    return Reference(encoder, codes, encoded, "row" if total == 1 else "rows", total)


def _is_one_row(given: Any, width: int) -> bool:
    if isinstance(given, Mapping):
        return all(np.ndim(value) == 0 for value in given.values())
    if isinstance(given, pd.Series):
        if given.dtype == bool and len(given) != width:
            raise DataError("reference must be rows, not a mask. Pass the rows, such as X[mask].")
        return True
    if isinstance(given, list | tuple):
        return len(given) > 0 and all(
            np.isscalar(v) or (np.ndim(v) == 0 and not isinstance(v, Mapping)) for v in given
        )
    return not hasattr(given, "columns") and np.prod(getattr(given, "shape", 0)) == width
