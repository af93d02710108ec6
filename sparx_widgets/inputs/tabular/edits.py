"""Change a case in the user's own terms."""

import numbers
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import DataError, OptionError, guess, listing
from sparx_widgets.inputs.tabular.codebook import keys
from sparx_widgets.inputs.tabular.dates import date_text, day_of
from sparx_widgets.inputs.tabular.schema import Case, Schema
from sparx_widgets.inputs.tabular.snapshot import Snapshot


def position_of(schema: Schema, name: object) -> int:
    """Return the position among the codes of the feature with this name."""
    usable = {f.name: position for position, f in enumerate(schema.variables) if f.used}
    if str(name) not in usable:
        raise OptionError(
            f"The model uses no feature {name!r}. {guess(name, usable)}It uses {listing(usable)}."
        )
    return usable[str(name)]


def edited(snapshot: Snapshot, case: Case, edits: Mapping[str, Any]) -> Case:
    """Return the case with these features set to these values, encoded by the real pipeline."""
    codes = case.codes.copy()
    for name, value in edits.items():
        position = position_of(snapshot.schema, name)
        codes[position] = code_of(snapshot, position, value)
    return snapshot.case_of(codes)


def edits_between(snapshot: Snapshot, before: Case, after: Case) -> dict[str, Any]:
    """Return the features in which two cases differ, with the values of the second."""
    if edits := snapshot.edits_for(after.codes):
        return edits
    features, positions = snapshot.schema.variables, changed(before.codes, after.codes)
    return {features[i].name: plain_value(snapshot, i, after.codes[i]) for i in positions}


def plain_value(snapshot: Snapshot, position: int, code: float) -> Any:
    """Return the plain value that a code stands for. None is a missing one."""
    feature = snapshot.schema.variables[position]
    if feature.date:
        return None if np.isnan(code) else date_text(code)
    if feature.kind == "number":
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
    value = keys([value])[0]
    if feature.kind == "category":
        choices: list[list[Any]] = [_level_values(snapshot, position), list(feature.levels)]
        for known in choices:
            if isinstance(value, Hashable) and value in known:
                return float(known.index(value))
        common = [feature.levels[level] for level in feature.common_levels]
        takes = listing(common) if common else "the values that the data has"
        raise DataError(
            f"{feature.name!r} cannot be {value!r}. {guess(value, common)}It takes {takes}."
        )
    if value is None:
        return np.nan
    if feature.date:
        return day_of(value, feature.name, snapshot.encoder.codebook.values[feature.columns[0]])
    if not isinstance(value, numbers.Real) or not np.isfinite(float(value)):
        raise DataError(f"{feature.name!r} needs a finite number, not {value!r}.")
    return float(value)
