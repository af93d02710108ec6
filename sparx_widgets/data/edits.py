"""Change a case in the user's own terms."""

import numbers
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, frozen, plain
from sparx_widgets.data.codebook import combinations, keys
from sparx_widgets.data.dates import date_text, day_of
from sparx_widgets.data.levels import combination_text, level_text
from sparx_widgets.data.privacy import nearest_level
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.data.tensors import as_array
from sparx_widgets.data.widening import with_levels_of
from sparx_widgets.errors import DataError, OptionError, guess, listing, quoted


def position_of(schema: Schema, name: object, *, series: bool = False) -> int:
    """Return the position of the feature with this name: one with a code, or also a ``series``."""
    positions = [*(schema.series if series else ()), *range(len(schema.variables))]
    usable = {schema.features[i].name: i for i in positions if schema.features[i].used}
    if str(name) not in usable:
        # A rare indicator column is shown by its number, but its owner knows its name.
        for position, feature in enumerate(schema.variables):
            if feature.used and feature.private_name and name == feature.private_name:
                return position
        raise OptionError(
            f"The model uses no feature {quoted(name)}. {guess(name, usable)}It uses "
            f"{listing(usable)}."
        )
    return usable[str(name)]


def positions_of(schema: Schema, name: object) -> list[int]:
    """Return the position of a feature's code, or those of all steps of a series."""
    position = position_of(schema, name, series=True)
    return list(map(int, schema.series.get(position, [position])))


def edited(snapshot: Snapshot, edits: Mapping[str, Any]) -> Snapshot:
    """Return the snapshot whose case has these values, encoded by the real pipeline.

    A series takes a value for each of its steps, or one for all of them.
    """
    assert snapshot.case is not None
    codes = snapshot.case.codes.copy()
    for name, value in edits.items():
        positions = positions_of(snapshot.schema, name)
        several = len(positions) > 1 and np.ndim(value) > 0
        values = as_array(value, repr(name)).ravel() if several else [value] * len(positions)
        if len(values) != len(positions):
            raise DataError(
                f"{name!r} needs one value, or one for each of its {len(positions)} steps, but "
                f"has {len(values)}."
            )
        for position, each in zip(positions, values, strict=True):
            snapshot = _with_level(snapshot, position, each)
            codes[position] = code_of(snapshot, position, each)
    return replace(snapshot, case=snapshot.case_of(codes))


def _with_level(snapshot: Snapshot, position: int, value: Any) -> Snapshot:
    """Give a new level to a column of free text, or to a category whose levels are unknown."""
    schema, codebook, case = snapshot.schema, snapshot.encoder.codebook, snapshot.case
    feature = schema.features[position]
    unknown = feature.kind == "category" and feature.guessed and np.isscalar(value)
    combined = feature.name in codebook.combined
    if not (case and (unknown or combined or (feature.prose and isinstance(value, str)))):
        return snapshot
    if np.isscalar(value) and value in feature.levels:
        return snapshot
    if combined:
        values = _combination(snapshot, position, value)
    elif isinstance(value, str) and codebook.values[feature.columns[0]].dtype.kind in "iuf":
        # The screen sends a level as it was typed, and the codes of categories are whole numbers.
        values = (int(value) if value.isdecimal() else value,)
    else:
        values = (value,)
    rows = dict(codebook.frame(case.codes[None]).items())
    for column, each in zip(feature.columns, values, strict=True):
        rows[column] = pd.Series([each], dtype=object)
    encoder = replace(snapshot.encoder, codebook=with_levels_of(codebook, rows, "x"))
    features = list(schema.with_ranges(encoder.codebook.features).features)
    # Words that no row of the data has reach inputs that belonged to no feature so far.
    encoded = encoder.checked(encoder.codebook.codes(rows, "x"), "x")[0]
    new = schema.constants[encoded[schema.constants] != case.encoded[schema.constants]].tolist()
    if new and feature.encoded:
        profile = frozen(np.pad(feature.profile, ((0, 0), (0, len(new)))))
        features[position] = replace(
            features[position], encoded=(*feature.encoded, *new), profile=profile
        )
    return replace(snapshot, encoder=encoder, schema=replace(schema, features=tuple(features)))


def _combination(snapshot: Snapshot, position: int, value: Any) -> tuple[Any, ...]:
    """Return a value for each of a feature's columns. The screen sends them as one text."""
    feature, known = snapshot.schema.features[position], snapshot.encoder.codebook.values
    typed = isinstance(value, str)
    values = [each.strip() for each in value.split(",")] if typed else value
    if not isinstance(values, list | tuple) or len(values) != len(feature.columns):
        raise DataError(
            f"{feature.name!r} needs a value for each of {listing(feature.columns)}, in this "
            f"order, not {quoted(value)}."
        )
    if not typed:
        return tuple(keys(values))
    found = []
    for column, text in zip(feature.columns, values, strict=True):
        levels = {level_text(each): each for each in keys(known[column].drop_duplicates())}
        number = pd.to_numeric(text, errors="coerce") if known[column].dtype.kind in "iuf" else None
        found.append(levels.get(text, text) if pd.isna(number) else plain(number))
    return tuple(found)


def edits_between(snapshot: Snapshot, before: Case, after: Case) -> dict[str, Any]:
    """Return the features in which two cases differ, with the values of the second."""
    if edits := snapshot.edits_for(after.codes):
        return edits
    features, positions = snapshot.schema.variables, changed(before.codes, after.codes)
    return {features[i].name: plain_value(snapshot, i, after.codes[i]) for i in positions}


def plain_value(snapshot: Snapshot, position: int, code: float) -> Any:
    """Return the plain value that a code stands for. None is a missing one."""
    feature = snapshot.schema.features[position]
    if feature.date:
        return None if np.isnan(code) else date_text(code)
    if feature.kind != "category":
        whole = feature.integer and code % 1 == 0
        return None if np.isnan(code) else int(code) if whole else float(code)
    value = _level_values(snapshot, position)[int(code)]
    return (
        value if isinstance(value, bool | int | float | str | None) else feature.levels[int(code)]
    )


def changed(before: Array, after: Array) -> list[int]:
    """Return the positions at which two rows of codes differ."""
    same = (before == after) | (np.isnan(before) & np.isnan(after))
    return np.flatnonzero(~same).tolist()


def _level_values(snapshot: Snapshot, position: int) -> list[Any]:
    feature = snapshot.schema.variables[position]
    if len(feature.columns) > 1:
        return list(feature.levels)
    return keys(snapshot.encoder.codebook.values[feature.columns[0]])


def code_of(snapshot: Snapshot, position: int, value: Any) -> float:
    """Return the code of a value that the user gives for a feature."""
    feature = snapshot.schema.variables[position]
    codebook = snapshot.encoder.codebook
    if feature.name in codebook.combined and not (np.isscalar(value) and value in feature.levels):
        values, every = (
            _combination(snapshot, position, value),
            combinations(codebook.values, feature),
        )
        if values in every:
            return float(every.index(values))
        value = combination_text(values)
    value = keys([value])[0]
    if feature.kind == "category":
        choices: list[list[Any]] = [_level_values(snapshot, position), list(feature.levels)]
        for known in choices:
            if isinstance(value, Hashable) and value in known:
                return float(known.index(value))
        common = [feature.levels[level] for level in feature.common_levels]
        takes = listing(common) if common else "the values that the data or the model has"
        close = nearest_level(str(value), feature, range(len(feature.levels)))
        hint = f"Did you mean {close!r}? " if close and isinstance(value, str) else ""
        raise DataError(f"{feature.name!r} cannot be {quoted(value)}. {hint}It takes {takes}.")
    if value is None:
        return np.nan
    if feature.date:
        return day_of(value, feature.name, snapshot.encoder.codebook.values[feature.columns[0]])
    if not isinstance(value, numbers.Real) or not np.isfinite(float(value)):
        raise DataError(f"{feature.name!r} needs a finite number, not {quoted(value)}.")
    return float(value)
