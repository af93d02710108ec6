"""The rows that a case is compared with."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Indices
from sparx_widgets.data import tables
from sparx_widgets.data.encoder import PIPELINE_COST, Encoder
from sparx_widgets.data.probing import encode_tolerantly, synthetic_rows
from sparx_widgets.data.rows import Reference, ReferenceKind
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.data.tensors import as_bundle, as_one_row, exactly
from sparx_widgets.data.widening import with_levels_of
from sparx_widgets.errors import DataError, OptionError
from sparx_widgets.models.predictor import Predictor
from sparx_widgets.progress import tracked
from sparx_widgets.sampling import SKEWED, Sampler, chances_by, deviations, skew

_SCAN_WORK = 2e11
"""The most multiplications to spend on scanning a long table."""
_VALUES_AT_ONCE = 2_000_000
"""The most values in one batch of that scan."""


def usual_reference(snapshot: Snapshot, seed: int) -> Reference:
    """Return the data, or else rows that follow what the pipeline's fitted steps know."""
    data, encoder, width = snapshot.data, snapshot.encoder, snapshot.predictor.n_inputs
    if (baseline := snapshot.baseline) is not None:
        return Reference(encoder, baseline[None], baseline[None], "zero", 1)
    if data is not None and snapshot.schema.source == "data":
        return data.weighted or data.as_reference
    features = encoder.codebook.features
    codes = synthetic_rows(features, np.random.default_rng(seed))
    # A guessed number is centred on the case's own value, so the case would be compared with
    # itself. Zero is used instead, if the pipeline accepts it.
    zeroed = np.where([f.guessed and f.kind == "number" for f in features], 0.0, codes)
    takes_zeros = np.isfinite(encode_tolerantly(encoder, zeroed[:8], width, splits=0)).all()
    rows = zeroed if takes_zeros else codes
    encoded = encode_tolerantly(encoder, rows, width)
    valid = np.isfinite(encoded).all(1)
    source: ReferenceKind = "pipeline" if rows.any() else "zero"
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
        return read_part(encoder, tables.read_row(given, len(columns), "reference"), "row", 1)
    rows = tables.as_rows(given, "reference")
    plain = read_rows(encoder, rows, "reference", seed)[0]
    return weighted_rows(snapshot.predictor, plain, rows, seed) or plain


def as_table(encoder: Encoder, given: Any) -> Any:
    """Return one row, in any form that ``x`` may have, as a table. A table stays as it is."""
    columns = list(encoder.codebook.values)
    if encoder.given or not _is_one_row(given, len(columns)):
        return given
    if isinstance(given, Mapping | pd.Series):
        return pd.DataFrame([given]).infer_objects()
    return [given] if isinstance(given, list | tuple) else given.reshape(1, -1)


def read_rows(encoder: Encoder, rows: Any, what: str, seed: int) -> tuple[Reference, Indices]:
    """Read a table like the data, or a sample of a long one, and return its positions too."""
    total = rows.shape[0]
    positions = tables.pick_rows(rows.shape, np.random.default_rng(seed))
    source: ReferenceKind = "row" if total == 1 else "rows"
    return read_part(encoder, tables.read_table(rows, positions), source, total, what), positions


def weighted_rows(predictor: Predictor, plain: Reference, rows: Any, seed: int) -> Reference | None:
    """Return a weighted sample of a long table, or None if the uniform one, ``plain``, will do.

    A uniform sample fails when a few rows account for most of the output, as with a rare class.
    """
    # The uniform sample was readable, so an unreadable row elsewhere only ends the attempt.
    with suppress(DataError):
        return _weighted_rows(predictor, plain, rows, seed)
    return None


def _weighted_rows(
    predictor: Predictor, plain: Reference, rows: Any, seed: int
) -> Reference | None:
    """Pick rows by importance sampling.

    The model is run on as much of the table as `_SCAN_WORK` allows. The further a row's output is
    from the mean, the higher is its chance to be picked, and the lower is its weight.
    """
    count, total = len(plain.codes), plain.total
    if count == total:
        return None
    head, shares = predictor.head, plain.shares
    outputs = head(plain.logits(predictor))
    usual, spread = outputs.mean(0), deviations(outputs.T, shares)
    width = plain.encoded.shape[1] + plain.codes.shape[1]
    affordable = int(_SCAN_WORK / (predictor.walking_cost + PIPELINE_COST * width))
    if skew(spread, shares) < SKEWED or affordable < 2 * count:
        return None
    rng, means = np.random.default_rng(seed), np.maximum(spread.mean(1), 1e-300)
    scanned = np.sort(rng.permutation(total)[:affordable])
    sizes = []
    parts = np.array_split(scanned, len(scanned) * (width + len(usual)) // _VALUES_AT_ONCE + 1)
    for part in tracked(parts, "Finding the rare cases"):
        some = read_part(plain.encoder, tables.read_table(rows, part), plain.source, total)
        found = head(predictor.fast_logits(some))
        sizes.append((abs(found - usual) / means).max(1))
    size, even = np.concatenate(sizes), np.full(len(scanned), 1 / len(scanned))
    sampler = Sampler(np.argsort(size, kind="stable"), even, chances_by(size[None], even))
    taken, odds = sampler.distinct(count, rng)
    order = np.argsort(taken)
    table = tables.read_table(rows, scanned[taken[order]])
    weights = total / len(scanned) / odds[order]
    return replace(read_part(plain.encoder, table, plain.source, total), weights=weights)


def read_part(
    encoder: Encoder,
    table: tables.Table,
    source: ReferenceKind,
    total: int,
    what: str = "reference",
) -> Reference:
    """Encode some rows of a table that has ``total`` rows, with any levels that are new."""
    what, columns = "data" if source == "data" else what, list(encoder.codebook.values)
    unused = [c for f in encoder.codebook.features if not f.used for c in f.columns]
    frame = tables.align(table, columns, what, named=encoder.named, optional=unused)
    encoder = replace(encoder, codebook=with_levels_of(encoder.codebook, frame, what))
    codes = encoder.codebook.codes(frame, what)
    return Reference(encoder, codes, encoder.checked(codes, what), source, total)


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
