"""Find which inputs of the network each feature sets, by varying one feature at a time.

The preprocessing stays a black box, so the user's own transformers work like the library's.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from sparx_widgets.arrays import Array, Mask, frozen, plain
from sparx_widgets.data.encoder import Encoder, typical_code
from sparx_widgets.data.privacy import component_names, without_rare_rows
from sparx_widgets.data.rows import Rows
from sparx_widgets.data.schema import MISSING, Case, Feature, Schema
from sparx_widgets.errors import DataError, ModelError, listing
from sparx_widgets.models.predictor import Predictor

_BACKGROUND = 512
_PROBES_AT_ONCE = 4096
_MOST_LEVELS_PROBED = 4096
_BANDS = 5


def synthetic_rows(features: tuple[Feature, ...], rng: np.random.Generator) -> Array:
    """Return codes that stand in for absent data, spread evenly so that their mean is exact."""
    even = (np.arange(_BACKGROUND) + 0.5) / _BACKGROUND
    columns = []
    for feature in features:
        if not feature.used:
            column = np.zeros(_BACKGROUND)
        elif feature.kind == "number":
            column = np.clip(feature.mean + feature.spread * ndtri(even), feature.low, feature.high)
        else:
            column = np.searchsorted(np.cumsum(feature.frequencies), even).astype(float)
        columns.append(rng.permutation(column))
    return np.column_stack(columns)


def probe_schema(
    encoder: Encoder, codes: Array, encoded: Array, own: Array | None, *, real: bool
) -> Schema:
    """Return the schema, with the encoded inputs that each feature sets.

    ``codes`` and ``encoded`` are ``real`` or synthetic rows, and ``own`` has the case's codes.
    """
    variables = encoder.codebook.features
    known = codes if own is None else np.vstack([own, codes])
    reach = _dependencies(encoder, known, encoded.shape[1])
    alone = reach.sum(0) == 1
    reference = encoded.mean(0)
    if not real:
        # The average of a guessed number is unknown, so zero is used as its reference.
        guessed = [f.guessed and f.kind == "number" for f in variables]
        reference[reach[guessed].any(0)] = 0.0
    if encoder.codes:
        # The size of an embedding's index means nothing, and it may be someone's id, so it is
        # hidden.
        encoded = encoded.copy()
        encoded[:, encoder.codes] = reference[list(encoder.codes)]
    features = []
    for position, feature in enumerate(variables):
        inputs = np.flatnonzero(reach[position] & alone)
        feature = replace(feature, encoded=tuple(inputs.tolist()), used=bool(reach[position].any()))
        feature = _profiled(feature, codes[:, position], encoded, reference)
        combined = feature.name in encoder.codebook.combined and feature.encoded
        features.append(without_rare_rows(feature, len(codes)) if combined else feature)
    mixed = [
        i for i in np.flatnonzero(~alone).tolist() if reach[:, i].any() or np.ptp(encoded[:, i]) > 0
    ]
    names = encoder.output_names(encoded.shape[1]) if mixed else []
    names = names and component_names(names, variables, encoded if real else None)
    for index in mixed:
        values = encoded[:, index]
        taken = any(f.name == names[index] for f in variables)
        name = f"{names[index]} (mixed)" if taken else names[index]
        component = Feature(
            name, "component", encoded=(index,), mean=reference[index], spread=values.std()
        )
        features.append(_profiled(component, values, encoded, reference))
    if real:
        return Schema(tuple(features), frozen(reference), "data")
    informed = any(f.used and not f.guessed for f in features[: len(variables)])
    return Schema(tuple(features), frozen(reference), "pipeline" if informed else "default")


def read_case(
    predictor: Predictor,
    encoder: Encoder,
    schema: Schema,
    codes: Array,
    encoded: Array | None = None,
) -> Case:
    """Encode one row unless that is done, and run the model on it."""
    encoded = encoder.checked(codes[None], "x")[0] if encoded is None else encoded
    row = Rows(encoder, codes[None], encoded[None])
    with encoder.naming_columns(row.codes, "x"):
        logits, same = predictor.run(row)
    filled = codes if encoder.call else _filled(encoder, schema, codes, encoded)
    case = Case(
        frozen(codes), frozen(encoded), frozen(filled), frozen(logits[0]), None, bool(same[0])
    )
    if predictor.predict and predictor.head.exclusive:
        own = predictor.own_decisions(row).item()
        if own < 0 and predictor.classes:
            said = plain(predictor.own_verdicts(row)[0, 0])
            raise ModelError(
                f"For this case, the model's predict says {said!r}, which is none of its classes "
                f"{listing(predictor.classes)}. Pass data= in which every class occurs, or a "
                "function that returns just the probabilities."
            )
        if own not in (-1, case.decision(predictor.head)):
            return replace(case, verdict=own)
    return case


def _filled(encoder: Encoder, schema: Schema, codes: Array, encoded: Array) -> Array:
    """Return the codes with each missing value replaced by what the pipeline imputes for it.

    That value is found by searching for one that is encoded just as the missing value is.
    """
    filled = codes.copy()
    for position, feature in enumerate(schema.variables):
        number = feature.kind == "number"
        if (
            feature.identifier
            or not feature.encoded
            or not (
                np.isnan(codes[position])
                if number
                else feature.levels[int(codes[position])] == MISSING
            )
        ):
            continue
        if number:
            reach = 8 * (feature.spread or 1.0)
            trials = np.linspace(feature.mean - reach, feature.mean + reach, 513)
        else:
            trials = np.flatnonzero(np.array(feature.levels) != MISSING).astype(float)
        rows = np.tile(codes, (len(trials), 1))
        rows[:, position] = trials
        inputs = list(feature.encoded)
        gaps = encode_tolerantly(encoder, rows, len(encoded))[:, inputs] - encoded[inputs]
        if number:
            filled[position] = _root(trials, gaps[:, 0])
        elif len(same := trials[np.all(gaps == 0, axis=1)]):
            filled[position] = same[0]
    return filled


def _root(points: Array, gaps: Array) -> float:
    """Return the point at which the differences cross zero, or NaN unless there is exactly one."""
    points, gaps = points[np.isfinite(gaps)], gaps[np.isfinite(gaps)]
    if len(gaps) < 2 or not gaps.min() <= 0 <= gaps.max() or np.count_nonzero(gaps == 0) > 1:
        return np.nan
    order = np.argsort(gaps)
    root = float(np.interp(0, gaps[order], points[order]))
    return 0.0 if abs(root) < 1e-9 * np.ptp(points) else root


def _dependencies(encoder: Encoder, known: Array, width: int) -> Mask:
    """Return, for each feature, the encoded inputs that change when only it does."""
    features = encoder.codebook.features
    reach = np.zeros((len(features), width), dtype=bool)
    if encoder.call:
        return np.diag([feature.used for feature in features])
    if not encoder.steps:
        order = {column: index for index, column in enumerate(encoder.codebook.values)}
        for position, feature in enumerate(features):
            reach[position, [order[column] for column in feature.columns]] = True
        own = [column for column, _ in encoder.indicators]
        reach[:, width - len(own) :] = reach[:, own]
        return reach
    # The rows that are varied have no missing values. Otherwise, an imputer that looks at other
    # columns would seem to mix them.
    typical = np.array([typical_code(feature) for feature in features])
    bases = np.where(np.isnan(known[:64]), typical, known[:64])
    before = encode_tolerantly(encoder, bases, width)
    noise = 1e-6 * np.nanmax(abs(before), axis=0, initial=0) + 1e-12
    points = int(np.clip(_PROBES_AT_ONCE // len(features), 8, 128))
    trials = [_trial_values(f, known[:, i], points) for i, f in enumerate(features)]
    varied = np.repeat(np.arange(len(features)), [len(values) for values in trials])
    values = np.concatenate(trials)
    for start in range(0, len(values), _PROBES_AT_ONCE):
        part = np.arange(start, min(start + _PROBES_AT_ONCE, len(values)))
        rows = bases[part % len(bases)]
        rows[np.arange(len(part)), varied[part]] = values[part]
        changed = abs(encode_tolerantly(encoder, rows, width) - before[part % len(bases)]) > noise
        probes, inputs = np.nonzero(changed)
        reach[varied[part][probes], inputs] = True
    return reach


def _trial_values(feature: Feature, seen: Array, points: int) -> Array:
    if not feature.used:
        return np.empty(0)
    if feature.kind == "category":
        # Each level is tried on several rows, since a row that already has it does not change.
        levels = np.arange(min(len(feature.levels), _MOST_LEVELS_PROBED), dtype=float)
        return np.repeat(levels, max(3, points // len(levels)))
    present = seen[~np.isnan(seen)]
    gaps = [np.nan] if len(present) < len(seen) else []
    if not len(present) or np.ptp(present) == 0:
        return np.array([feature.mean + 1, feature.mean, *gaps])
    even = np.linspace(present.min(), present.max(), points // 2)
    marks = np.quantile(present, np.linspace(0, 1, points // 2), method="nearest")
    return np.concatenate([marks, np.round(even) if feature.integer else even, gaps])


def encode_tolerantly(encoder: Encoder, rows: Array, width: int, splits: int = 7) -> Array:
    """Encode made-up rows, with NaN for those that the preprocessing refuses.

    A batch that fails is halved up to ``splits`` times, so a bad row may take its neighbours with
    it.
    """
    try:
        return encoder(rows)
    except DataError:
        if len(rows) == 1 or not splits:
            return np.full((len(rows), width), np.nan)
        halves = np.array_split(rows, 2)
        return np.vstack([encode_tolerantly(encoder, half, width, splits - 1) for half in halves])


def _profiled(feature: Feature, codes: Array, encoded: Array, reference: Array) -> Feature:
    """Summarise how the feature's encoded inputs vary with it, without keeping any row."""
    inputs = list(feature.encoded)
    if not inputs:
        return feature
    if feature.kind == "category":
        # The inputs depend on this feature alone, so one row of each level tells them.
        levels, examples = codes.astype(int), np.zeros(len(feature.levels), dtype=int)
        examples[levels] = np.arange(len(levels))
        sizes = np.bincount(levels, minlength=len(examples))
        profile = (encoded[examples][:, inputs] - reference[inputs]) * (sizes > 0)[:, None]
        return replace(feature, profile=frozen(profile), shares=frozen(sizes / sizes.sum()))
    codes = np.where(np.isnan(codes), feature.mean, codes)
    centred = encoded[:, inputs] - reference[inputs]
    if len(inputs) == 1:
        step = centred.std() * (-1 if (codes - codes.mean()) @ centred[:, 0] < 0 else 1)
        return replace(feature, profile=frozen([[-step], [step]]), shares=frozen([0.5, 0.5]))
    edges = np.quantile(codes, np.arange(1, _BANDS) / _BANDS)
    bands = np.unique(np.searchsorted(edges, codes), return_inverse=True)[1]
    sizes = np.bincount(bands)
    profile = np.column_stack([np.bincount(bands, column) / sizes for column in centred.T])
    return replace(feature, profile=frozen(profile), shares=frozen(sizes / sizes.sum()))
