"""The check that ends the reading of every model: our outputs and verdicts are its own.

`agreeing` compares the verdicts on the rows in use, and adopts what the model's ``predict`` shows
of its classes or its threshold. Where ``predict`` may follow no threshold, each case asks it for
its own verdict. The two other functions compare the outputs on the rows as the user gave them.
"""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Mask, plain
from sparx_widgets.data.encoder import Encoder
from sparx_widgets.data.probing import encode_tolerantly
from sparx_widgets.data.rows import OriginalRows, Rows
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.data.tables import Columns, Table
from sparx_widgets.errors import DataError, ModelError
from sparx_widgets.libraries import is_sparse, overrides
from sparx_widgets.models.predictor import AnyRows, GivenRows, Predictor
from sparx_widgets.models.reading import ReadModel, whole_call

_ROWS = 200
"""How many rows of the data are compared."""
_CLEAR = 1e-4
"""Rounding may tip the verdict on a row whose probability is closer than this to a tie."""
_ROUNDS = 4
_BLENDS = 62
"""A threshold is narrowed down in `_ROUNDS` rounds, each on this many rows between two others."""
_FAR = 20
"""If all rows get one verdict, rows this many times as far from their mean are tried too."""


def agreeing(read: ReadModel, rows: Rows) -> ReadModel:
    """Return the model with the call and the decision rule that give its own answers."""
    rows = rows.take(slice(None, None, len(rows.codes) // _ROWS + 1))
    read = _with_own_call(read, rows)
    predictor, head = read.predictor, read.predictor.head
    if predictor.predict is None:
        return read
    outputs, said = predictor.outputs(rows), predictor.own_verdicts(rows)
    if cutoff := read.reading.cutoff:
        # PyOD's predict marks an outlier with 1, and scikit-learn's with −1.
        flagged = said == (1 if cutoff.above else -1)
        holds = (cutoff.flags(outputs) == flagged) | np.isclose(outputs, cutoff.value)
        reading = replace(read.reading, cutoff=cutoff if holds.all() else None)
        return replace(read, reading=reading, predictor=replace(predictor, predict=None))
    if said.shape != head.decisions(outputs).shape:
        # It picks one class, although its probabilities are those of separate labels.
        return replace(read, predictor=replace(predictor, predict=None))
    if head.exclusive and read.reading.classes is None:
        read = read.with_classes(_classes_said(outputs, said[:, 0], read.clues.labels))
    agree = _agree(read.predictor, rows)
    parts = read.model.parts
    own_code = any(overrides(each, "predict") for each in (*parts.wrappers, parts.core))
    if agree and not own_code:
        # A library's network needs no further check, which would slow each case down.
        predict = None if predictor.neurons else predictor.predict
        return replace(read, predictor=replace(read.predictor, predict=predict))
    if not (agree and predictor.neurons is None):
        with suppress(ModelError):
            read = read.with_threshold(_own_threshold(read.predictor, rows))
    if not (head.exclusive or _agree(read.predictor, rows)):
        raise ModelError(
            "The model's predict does not pick the labels that its probabilities favour, so the "
            "verdict shown would not be its own. To explain the probabilities, pass threshold=."
        )
    return read


def check_data_outputs(predictor: Predictor, rows: Rows, columns: Columns, table: Table) -> None:
    """Refuse a model that gives other outputs for the user's ``table`` than for our ``rows``."""
    encoder = rows.encoder
    if encoder.steps or encoder.call:
        first = rows.take(slice(_ROWS))
        originals = _originals(encoder, pd.DataFrame(columns, copy=False)[:_ROWS])
        _check_outputs(predictor, originals, predictor.logits(first))
    if encoder.call and (own := _in_own_container(rows, table)) is not None:
        _check_outputs(predictor, own, rows.logits(predictor))


def check_case_outputs(snapshot: Snapshot, row: Columns, x: Table, source: Table) -> None:
    """Do the same for the case. The model is given rows in the container of the ``source``."""
    encoder, case, predictor = snapshot.encoder, snapshot.case, snapshot.predictor
    assert case is not None
    rows = snapshot.rows_of(case)
    # A row on its own has lost the types of the data's columns, which a call may need.
    if encoder.runs_steps or (encoder.call and not snapshot.data):
        # Write missing values in the form that the pipeline expects, such as NaN or None.
        gaps = [name for name, column in row.items() if pd.isna(column.array[0])]
        rebuilt = encoder.codebook.frame(rows.codes) if gaps else {}
        frame = pd.DataFrame({**row, **{name: rebuilt[name] for name in gaps}}, copy=False)
        _check_outputs(predictor, _originals(encoder, frame), case.logits[None])
    kinds = {x.container.kind, source.container.kind}
    if encoder.call and "sparse" in kinds and kinds <= {"sparse", "array"}:
        own = GivenRows(x.frame.to_numpy(float) if x.own is None else x.own, rows.encoded)
        # A model that takes only one of the two forms has no other answer to compare with.
        with suppress(ModelError):
            _check_outputs(predictor, own, case.logits[None], sparse=True)


def _originals(encoder: Encoder, frame: pd.DataFrame) -> AnyRows:
    encoded = encoder.transform(frame) if encoder.runs_steps else np.zeros((len(frame), 1))
    return OriginalRows(encoder, frame, encoded)


def _in_own_container(rows: Rows, table: Table) -> AnyRows | None:
    """Return the user's sparse matrix or polars frame, if the model is given one like it."""
    if table.own is None or type(ours := rows.take(slice(1)).given()) is not type(table.own):
        return None
    if is_sparse(ours):
        return GivenRows(table.own, rows.encoded)
    same_names = set(ours.columns) <= set(table.own.columns)
    return GivenRows(table.own.select(ours.columns), rows.encoded) if same_names else None


def _check_outputs(
    predictor: Predictor, originals: AnyRows, logits: Array, *, sparse: bool = False
) -> None:
    if predictor.gives(originals, logits):
        return
    if sparse or is_sparse(originals.given()):
        raise DataError(
            "The model tells an absent entry from a zero, but the sparse rows store some zeros, or "
            "only one of x and data is sparse. Pass both as dense rows, with NaN for each absent "
            "entry."
        )
    raise ModelError(
        "The model gives other outputs for copies of these rows than for the rows themselves. Does "
        "it depend on the index, on the types of the columns or on how a missing value is written? "
        "Make it depend on the values alone."
    )


def _with_own_call(read: ReadModel, rows: Rows) -> ReadModel:
    """Call a bare network, which is faster, unless the wrappers around it change its outputs."""
    if (whole := whole_call(read)) is None:
        return read
    inner, outer = read.predictor, replace(read.predictor, call=whole)
    if whole.branches or read.model.parts.calibrator is not None:
        return replace(read, predictor=outer)
    # A wrapper may change the outputs without overriding any method, so compare the two calls.
    if outer.run(rows).same.all() or not inner.run(rows).same.all():
        return read
    return replace(read, predictor=replace(inner, call=replace(whole, branches=True)))


def _agree(predictor: Predictor, rows: Rows) -> bool:
    head = predictor.head
    outputs = head(rows.logits(predictor))
    if head.exclusive and outputs.shape[1] > 2:
        clear = np.diff(np.sort(outputs)[:, -2:]) > _CLEAR
    else:
        clear = abs(outputs[:, int(head.exclusive) :] - head.threshold) > _CLEAR
    return not (clear & (head.decisions(outputs) != predictor.own_decisions(rows))).any()


def _classes_said(
    outputs: Array, said: np.ndarray, labels: np.ndarray | None
) -> tuple[Hashable, ...] | None:
    """Return the classes of a model that lists none, if its verdicts show which is which."""
    count, (places, picked) = outputs.shape[1], pd.factorize(said)
    means = np.array([outputs[places == place].mean(0) for place in range(len(picked))])
    # Whatever the threshold, a class is likelier in the rows that get it than in the others.
    positions = (means - means.mean(0) if len(picked) > 1 else means).argmax(1).tolist()
    seen = dict(zip(positions, map(plain, picked), strict=True))
    if len(seen) < len(picked):
        return None
    pairs = list(seen.items())
    # Classes that no row gets are taken from the user's labels, or by counting on.
    position, label = pairs[0]
    guesses = [] if labels is None else [tuple(sorted({*map(plain, labels.flat)}))]
    if isinstance(label, bool):
        guesses.append((False, True))
    elif isinstance(label, int):
        guesses.append(tuple(range(label - position, label - position + count)))
    for classes in guesses:
        if len(classes) == count and all(classes[at] == own for at, own in pairs):
            return classes
    return tuple(seen.get(at, f"unnamed class {at}") for at in range(count))


def _own_threshold(predictor: Predictor, rows: Rows) -> float:
    """Return the probability at which ``predict`` turns, or the present one if it has no other."""
    head, rng = predictor.head, np.random.default_rng(0)
    if head.exclusive and predictor.n_outputs > 2:
        return head.threshold
    numbers = np.array([feature.kind == "number" for feature in rows.encoder.codebook.features])
    codes, chances, turned = _judged(predictor, rows, rows.codes)
    if turned.all() or not turned.any():
        middle = np.median(np.nan_to_num(codes), axis=0)
        far = np.where(numbers, middle + _FAR * (codes - middle), codes)
        codes, chances, turned = _judged(predictor, rows, np.vstack([codes, far]))
    for _ in range(_ROUNDS):
        if turned.all() or not turned.any():
            return head.threshold
        low = codes[np.where(turned, -1, chances).max(1).argmax()]
        high = codes[np.where(turned, chances, 2).min(1).argmin()]
        shares = np.linspace(0, 1, _BLENDS + 2)[:, None]
        blends = np.where(rng.random(len(low)) < shares, high, low)
        blends = np.where(numbers & np.isfinite(high - low), low + shares * (high - low), blends)
        codes, chances, turned = _judged(predictor, rows, np.vstack([codes, blends]))
    below, above = chances[~turned].max(), chances[turned].min()
    if below >= above or below <= head.threshold < above:
        return head.threshold
    # A person chose the threshold, so it is likely to be the roundest number that fits.
    rounded = (np.floor(above * 10**digits + 1e-9) / 10**digits for digits in range(1, 16))
    return float(min(next((each for each in rounded if each >= below), below), above - 1e-12))


def _judged(predictor: Predictor, like: Rows, codes: Array) -> tuple[Array, Array, Mask]:
    """Return the rows that the model takes, their probabilities, and where its verdict turns."""
    encoded = encode_tolerantly(like.encoder, codes, like.encoded.shape[1])
    rows = Rows(like.encoder, codes, encoded).take(np.flatnonzero(np.isfinite(encoded).all(1)))
    chances = predictor.outputs(rows)[:, int(predictor.head.exclusive) :]
    return rows.codes, chances, predictor.own_decisions(rows) == 1
