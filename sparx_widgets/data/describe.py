"""Decide what kind of feature each column is, and put the features into a codebook."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array
from sparx_widgets.data.codebook import Codebook, as_numbers, is_numeric
from sparx_widgets.data.dates import is_dates, to_days
from sparx_widgets.data.dummies import find_groups, named_group, rare_indicators
from sparx_widgets.data.features import Described, category_feature, group_feature, number_feature
from sparx_widgets.data.hints import Hints
from sparx_widgets.data.joining import as_combinations, led_by_a_number
from sparx_widgets.data.privacy import nameable_levels
from sparx_widgets.data.schema import Feature
from sparx_widgets.data.tables import Columns
from sparx_widgets.data.together import Follower
from sparx_widgets.data.widening import with_levels_of
from sparx_widgets.errors import DataError

_ROWS_TO_TRUST_TWO_VALUES = 20


def describe(
    given: Mapping[str, Columns], names: Mapping[Hashable, str], hints: Hints, *, bare: bool
) -> Codebook:
    """Return the features of the columns in ``names``.

    ``given`` has the tables "data" and "x", in this order, or one of them. A ``bare`` network has
    no preprocessing, and so takes numbers only.
    """
    source = next(iter(given.values()))
    described: dict[Hashable, Described] = {}
    numeric: dict[Hashable, dict[str, Array]] = {}
    for column, name in names.items():
        if column in hints.dropped:
            feature = Feature(name, "category", (column,), used=False)
            described[column] = feature, {column: source[column].iloc[:1]}
        elif column in hints.codes:
            for what, frame in given.items():
                if (as_numbers(frame[column], name, what) % 1 > 0).any():
                    raise DataError(
                        f"The column {name!r} of {what} holds codes of categories, which must be "
                        "whole numbers."
                    )
            described[column] = category_feature(column, name, given, [], hints)
        elif column in hints.declared:
            described[column] = category_feature(
                column, name, given, hints.levels.get(column, []), hints
            )
        elif column not in hints.levels and not bare and (like := _date(given, column)) is not None:
            days = {w: to_days(f[column], name, w, like) for w, f in given.items()}
            feature = number_feature(column, name, days, hints, bare=True)
            if feature.guessed:
                feature = replace(feature, spread=365.0, integer=feature.mean % 1 == 0)
            described[column] = replace(feature, date=True, identifier=False), {column: like}
        elif column not in hints.levels and (
            bare or column in hints.scales or _holds_numbers(source[column])
        ):
            marker = hints.placeholders.get(column)
            numeric[column] = {w: as_numbers(f[column], name, w, marker) for w, f in given.items()}
        else:
            described[column] = category_feature(
                column, name, given, hints.levels.get(column, []), hints
            )

    states = {c: s for c, v in numeric.items() if (s := _two_states(v.get("data"))) is not None}
    states = {} if hints.shape else states
    flags = {column: numeric[column]["data"] == on for column, (_, on) in states.items()}
    joined = {
        name: used
        for name, columns in hints.together.items()
        if (used := tuple(column for column in columns if column not in hints.dropped))
    }
    taken = {column for columns in joined.values() for column in columns}
    groups = find_groups({c: on for c, on in flags.items() if c not in taken}, names)
    for name, columns in list(joined.items()):
        if (
            len(columns) > 1
            and {*columns} <= {*flags}
            and np.sum([flags[c] for c in columns], 0).max() < 2
        ):
            groups.append(named_group(list(joined.pop(name)), names, name))
    for group in groups:
        described[group.columns[0]] = group_feature(group, flags, states, source)
        for column in group.columns:
            del numeric[column]
    for column, values in numeric.items():
        two_valued = column in flags and 0 < flags[column].mean() < 1
        if two_valued or (source[column].dtype.kind == "b" and not hints.shape):
            both = [False, True] if source[column].dtype.kind == "b" else []
            described[column] = category_feature(column, names[column], given, both, hints)
        else:
            feature = number_feature(column, names[column], values, hints, bare)
            described[column] = feature, {column: source[column].iloc[:0]}

    followers, combined = dict[Hashable, Follower](), set[str]()
    for name, columns in joined.items():
        parts = {column: described.pop(column) for column in columns}
        numeric = {column: values for column, values in numeric.items() if column not in columns}
        if len(columns) == 1:
            described[columns[0]] = replace(parts[columns[0]][0], name=name), parts[columns[0]][1]
        elif led := led_by_a_number(name, parts, source, hints):
            described[led[0][0].columns[0]] = led[0]
            followers |= led[1]
        else:
            described[columns[0]] = as_combinations(name, columns, source)
            combined.add(name)

    rows = len(next(iter(source.values()))) if "data" in given else 0
    # A column that the user has renamed is meant to be shown.
    own: dict[Hashable, Array] = {
        c: next(iter(v.values())) for c, v in numeric.items() if names[c] == c and not hints.shape
    }
    truths = [column for column in own if source[column].dtype.kind == "b"]
    hidden = rare_indicators(own, truths, informed=rows > 1)
    for number, column in enumerate(names, 1):
        if column in hidden:
            feature, levels = described[column]
            feature = replace(feature, name=f"column {number}", private_name=feature.name)
            described[column] = feature, levels

    tables = {c: series for _, part in described.values() for c, series in part.items()}
    features = tuple(
        replace(feature, nameable=nameable_levels(feature, rows))
        for feature in (described[column][0] for column in names if column in described)
    )
    tables = {column: tables[column] for column in names}
    codebook = Codebook(features, tables, hints.placeholders, followers, frozenset(combined))
    return with_levels_of(codebook, given["x"], "x") if joined and "x" in given else codebook


def _date(given: Mapping[str, Columns], column: Hashable) -> pd.Series | None:
    """Return one value of a column of dates, to tell their form."""
    source = next(iter(given.values()))[column]
    return source.dropna().iloc[:1] if is_dates(source) else None


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind == "b" or is_numeric(column)


def _two_states(values: Array | None) -> tuple[float, float] | None:
    """Return the off and on value of a flag, which may have been rescaled."""
    if values is None or len(values) < 2:
        return None
    low, high = float(values.min()), float(values.max())
    if not np.all((values == low) | (values == high)):
        return None
    if {low, high} <= {0, 1}:
        return 0.0, 1.0
    return (low, high) if low < high and len(values) >= _ROWS_TO_TRUST_TWO_VALUES else None
