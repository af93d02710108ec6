"""Search for a few small, valid changes that turn the model's verdict. The graph has no say."""

import numbers
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
from scipy.special import log_softmax

from sparx_widgets.arrays import Array
from sparx_widgets.errors import OptionError
from sparx_widgets.inputs.tabular.edits import changed, position_of
from sparx_widgets.inputs.tabular.probing import encode_tolerantly, read_case
from sparx_widgets.inputs.tabular.schema import MISSING, Case, Feature
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.sparx.record import SparxRecord

MOST_CHANGES = 5
_BEAM, _FEATURES, _COARSE, _FINE = 8, 12, 9, 60
_CLEAR = 0.05
"""The log-odds by which a verdict must have turned, so that no rounding can turn it back."""
Goal = Callable[[Array], Array]
"""From rows of logits to how far each is beyond the goal: positive where it is reached."""


def counterfactuals(
    record: SparxRecord, snapshot: Snapshot, locked: Iterable[Any], to: Any, count: int
) -> list[Case]:
    """Return changed cases for which the model decides otherwise."""
    case, names = record.require_case(), [locked] if isinstance(locked, str) else locked
    positions = {position_of(snapshot.schema, name) for name in names}
    found = _search(snapshot, case, _goal(record, to), positions, count)
    return [read_case(snapshot.encoder, snapshot.schema, codes) for codes in found]


def _goal(record: SparxRecord, to: Any) -> Goal:
    """Return the test for another class, a flipped label, or a value at or beyond ``to``."""
    model, target = record.graph.original, record.target
    logits = model.logits(record.require_case().encoded)
    if record.regression:
        now, spread = model.head(logits)[0, target], record.graph.output_spread[target]
        if to is None:
            to = now + (spread if now < record.graph.output_mean[target] else -spread)
        if not isinstance(to, numbers.Real) or not np.isfinite(float(to)):
            raise OptionError(f"For a regression, to is the value to reach, not {to!r}.")
        value = float(to)
        return lambda z: (model.head(z)[:, target] - value) * np.sign(value - now)
    if not model.head.exclusive:
        if to is not None:
            raise OptionError("For a multi-label model, choose the label with target, not to.")
        return lambda z: z[:, target] * (-1 if logits[0, target] > 0 else 1) - _CLEAR
    winner = record.favourite
    wanted = target if to is None else record.outputs.index(to)
    if to is not None and wanted == winner:
        raise OptionError(f"{to!r} is already the verdict. Ask for another class.")

    def lead(z: Array) -> Array:
        scores = log_softmax(np.hstack([0 * z, z]) if model.head.kind == "binary" else z, axis=1)
        margin = scores[:, wanted] - np.delete(scores, wanted, axis=1).max(1)
        return (-margin if wanted == winner else margin) - _CLEAR

    return lead


def _search(
    snapshot: Snapshot, case: Case, goal: Goal, locked: Collection[int], count: int
) -> list[Array]:
    """Return the codes of up to ``count`` changed cases: the least changed first, no two alike."""
    features = snapshot.schema.variables

    def progress(rows: Array) -> Array:
        encoded = encode_tolerantly(snapshot.encoder, rows, snapshot.mlp.n_inputs)
        valid = np.isfinite(encoded).all(1)
        return np.where(valid, goal(snapshot.mlp.logits(np.nan_to_num(encoded))), -np.inf)

    def differing(row: Array) -> frozenset[int]:
        return frozenset(changed(case.codes, row))

    def cost(row: Array) -> float:
        return sum(0.5 + _distance(features[i], case.filled[i], row[i]) for i in differing(row))

    free = [i for i, feature in enumerate(features) if feature.used and i not in locked]
    moves = [(i, value) for i in free for value in _values(features[i], case.codes[i])]
    beam, found = [case.codes], []
    start = progress(case.codes[None])[0]
    for depth in range(MOST_CHANGES if moves and start <= 0 else 0):
        steps = [
            (row, i, value)
            for row in beam
            for used in [differing(row)]
            for i, value in moves
            if i not in used
        ]
        if not steps:
            break
        rows = np.array([row for row, _, _ in steps])
        rows[np.arange(len(rows)), [i for _, i, _ in steps]] = [value for _, _, value in steps]
        gains = np.concatenate(
            [progress(part) for part in np.array_split(rows, len(rows) // 2000 + 1)]
        )
        if depth == 0:
            ranked = dict.fromkeys(steps[n][1] for n in np.argsort(-gains, kind="stable"))
            moves = [move for move in moves if move[0] in list(ranked)[:_FEATURES]]
        reached = _distinct(sorted(rows[gains > 0], key=cost), differing, 2 * count)
        found += [_shrunk(features, case, row, differing(row), progress) for row in reached]
        found = _distinct(sorted(found, key=cost), differing, count)
        if len(found) >= count:
            break
        short = [n for n in np.argsort(-gains, kind="stable") if start < gains[n] <= 0]
        known = [differing(row) for row in found]
        fresh = [rows[n] for n in short if not any(each <= differing(rows[n]) for each in known)]
        beam = _distinct(fresh, differing, _BEAM)
    return found


def _distinct(
    rows: list[Array], differing: Callable[[Array], frozenset[int]], most: int
) -> list[Array]:
    """Keep the first rows whose changed features do not include all of an earlier row's."""
    kept: dict[frozenset[int], Array] = {}
    for row in rows:
        if len(kept) == most:
            break
        if not any(earlier <= differing(row) for earlier in kept):
            kept[differing(row)] = row
    return list(kept.values())


def _shrunk(
    features: tuple[Feature, ...], case: Case, row: Array, moved: frozenset[int], progress: Goal
) -> Array:
    """Take each change back, wholly or as far as the verdict allows."""
    for position in sorted(moved):
        own, feature = case.codes[position], features[position]
        values = np.array([own, row[position]])
        if feature.kind == "number" and not np.isnan(own):
            between = _rounded(feature, np.linspace(own, row[position], _FINE))
            inside = between[(between - own) * (row[position] - between) > 0]
            values = np.array([own, *inside, row[position]])
        trials = np.tile(row, (len(values), 1))
        trials[:, position] = values
        works = progress(trials) > 0
        row = trials[works.argmax()] if works.any() else row
    return row


def _values(feature: Feature, own: float) -> list[float]:
    """Return other values that real cases have."""
    if feature.kind == "category":
        common = np.argsort(-feature.frequencies, kind="stable")[:50]
        real = [i for i in common if feature.frequencies[i] and feature.levels[i] != MISSING]
        return [float(level) for level in real if level != own]
    centre, reach = np.nan_to_num(own, nan=feature.mean), 3 * feature.spread
    near = np.linspace(
        min(centre, feature.mean) - reach, max(centre, feature.mean) + reach, _COARSE
    )
    ends = [end for end in (feature.low, feature.high) if np.isfinite(end)]
    grid = np.unique(
        np.clip(_rounded(feature, np.array([*near, *ends])), feature.low, feature.high)
    )
    return [float(value) for value in grid if value != own]


def _rounded(feature: Feature, values: Array) -> Array:
    """Round to what a person would type, so that the value shown is the value that was checked."""
    digits = 1 - int(np.floor(np.log10(feature.spread or 1.0)))
    return np.round(values, min(digits, 0) if feature.integer else digits)


def _distance(feature: Feature, before: float, after: float) -> float:
    if feature.kind == "category" or np.isnan(before):
        return 1.0
    return abs(after - before) / (feature.spread or 1.0)
