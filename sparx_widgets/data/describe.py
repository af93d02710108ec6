"""Work out each column's kind and how it varies, from the data or else from the pipeline."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.data.codebook import (
    Codebook,
    as_numbers,
    combinations,
    is_numeric,
    is_plain,
    keys,
)
from sparx_widgets.data.dates import is_dates, to_days
from sparx_widgets.data.dummies import OneHotGroup, find_groups, named_group, rare_indicators
from sparx_widgets.data.hints import Hints
from sparx_widgets.data.levels import level_ranks
from sparx_widgets.data.privacy import (
    nameable_levels,
    numbers_identify,
    rounded_inwards,
    shown_range,
)
from sparx_widgets.data.schema import MISSING, Feature
from sparx_widgets.data.tables import Columns
from sparx_widgets.data.together import Follower
from sparx_widgets.errors import DataError

_ROWS_TO_TRUST_TWO_VALUES = 20
_FEWEST_SENTENCES = 30
_Described = tuple[Feature, dict[Hashable, pd.Series]]
_GAP = 20
"""An outlier is this many times as far from the median as the next value."""
_MOST = 0.05
"""At most this share of a column's values can be outliers."""
_FEWEST_ROWS = 10
"""A column with fewer values has no outliers."""


def describe(
    given: Mapping[str, Columns], names: Mapping[Hashable, str], hints: Hints, *, bare: bool
) -> Codebook:
    """Return the features of the columns in ``names``.

    ``given`` has the tables "data" and "x", in this order, or one of them. A ``bare`` network has
    no preprocessing, and so takes numbers only.
    """
    source = next(iter(given.values()))
    described: dict[Hashable, _Described] = {}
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
            described[column] = _category(column, name, given, [], hints)
        elif column in hints.declared:
            described[column] = _category(column, name, given, hints.levels.get(column, []), hints)
        elif column not in hints.levels and not bare and (like := _date(given, column)) is not None:
            days = {w: to_days(f[column], name, w, like) for w, f in given.items()}
            feature = _number(column, name, days, hints, bare=True)
            if feature.guessed:
                feature = replace(feature, spread=365.0, integer=feature.mean % 1 == 0)
            described[column] = replace(feature, date=True, identifier=False), {column: like}
        elif column not in hints.levels and (
            bare or column in hints.scales or _holds_numbers(source[column])
        ):
            marker = hints.placeholders.get(column)
            numeric[column] = {w: as_numbers(f[column], name, w, marker) for w, f in given.items()}
        else:
            described[column] = _category(column, name, given, hints.levels.get(column, []), hints)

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
        described[group.columns[0]] = _group(group, flags, states, source)
        for column in group.columns:
            del numeric[column]
    for column, values in numeric.items():
        two_valued = column in flags and 0 < flags[column].mean() < 1
        if two_valued or (source[column].dtype.kind == "b" and not hints.shape):
            both = [False, True] if source[column].dtype.kind == "b" else []
            described[column] = _category(column, names[column], given, both, hints)
        else:
            feature = _number(column, names[column], values, hints, bare)
            described[column] = feature, {column: source[column].iloc[:0]}

    followers, combined = dict[Hashable, Follower](), set[str]()
    for name, columns in joined.items():
        parts = {column: described.pop(column) for column in columns}
        numeric = {column: values for column, values in numeric.items() if column not in columns}
        if len(columns) == 1:
            described[columns[0]] = replace(parts[columns[0]][0], name=name), parts[columns[0]][1]
        elif led := _led_by_a_number(name, parts, source, hints):
            described[led[0][0].columns[0]] = led[0]
            followers |= led[1]
        else:
            described[columns[0]] = _combined(name, columns, source)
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


def _led_by_a_number(
    name: str, parts: Mapping[Hashable, _Described], data: Columns, hints: Hints
) -> tuple[_Described, dict[Hashable, Follower]] | None:
    """Return the first of some columns that the others follow from, as the feature of them all."""
    for first, (feature, values) in parts.items():
        if feature.kind != "number" or feature.identifier:
            continue
        number = Codebook((feature,), values, hints.placeholders).number(data, feature, "data")
        others = [column for column in parts if column != first]
        found = {c: follower for c in others if (follower := Follower.of(number, data[c]))}
        if len(found) == len(others):
            values = values | {column: data[column].iloc[:0] for column in others}
            return (replace(feature, name=name, columns=(first, *others)), values), found
    return None


def _combined(name: str, columns: tuple[Hashable, ...], data: Columns) -> _Described:
    """Return the category whose levels are the combinations of some columns' values."""
    feature = Feature(name, "category", columns)
    rows = combinations(data, feature)
    counts, examples = Counter(rows), {each: row for row, each in enumerate(rows)}
    order = sorted(counts, key=combination_text)
    shares = frozen([counts[each] / len(rows) for each in order])
    feature = replace(feature, levels=tuple(map(combination_text, order)), frequencies=shares)
    # Where most rows have a combination of their own, a new one is typed like a text.
    common = shares[list(nameable_levels(feature, len(rows)))].sum()
    picked = [examples[each] for each in order]
    values = {column: data[column].iloc[picked].reset_index(drop=True) for column in columns}
    return replace(feature, prose=bool(common < 0.5)), values


def combination_text(values: Sequence[Any]) -> str:
    """Write the values of several columns as one level."""
    return ", ".join(map(level_text, values))


def widened(codebook: Codebook, row: Columns) -> Codebook | None:
    """Return the codebook with its ranges widened to include a row.

    Return None if that is not enough, as when the row has a new level.
    """
    try:
        return widened_to(codebook, codebook.codes(row, "x")[0])
    except (DataError, TypeError):
        return None


def widened_to(codebook: Codebook, codes: Array) -> Codebook | None:
    """Do what `widened` does, for a row of codes."""
    features = []
    for feature, own in zip(codebook.features, codes.tolist(), strict=True):
        if feature.guessed or (feature.levels and feature.levels[int(own)] == MISSING):
            return None
        fraction = feature.integer and own % 1 > 0
        if fraction or own < feature.low or own > feature.high:
            ends = {"low": min(feature.low, own), "high": max(feature.high, own)}
            feature = replace(feature, integer=feature.integer and not fraction, **ends)
        features.append(feature)
    return replace(codebook, features=tuple(features))


def with_levels_of(codebook: Codebook, rows: Columns, what: str) -> Codebook:
    """Add the levels that only these rows have. They come last, so existing codes stay valid."""
    features, values = list(codebook.features), dict(codebook.values)
    followers = dict(codebook.followers)
    for position, feature in enumerate(features):
        if feature.used and feature.kind == "number":
            for column in feature.columns[1:]:
                number = codebook.number(rows, feature, what)
                followers[column] = followers[column].with_rows(number, rows[column])
        elif feature.used and (len(feature.columns) == 1 or feature.name in codebook.combined):
            for column in (c for c in feature.columns if values[c].dtype.kind in "biuf"):
                as_numbers(rows[column], feature.name, what)
            own = {column: rows[column] for column in feature.columns}
            if len(own) == 1:
                own = {column: each.drop_duplicates() for column, each in own.items()}
            usual = set(combinations(values, feature))
            new = {k: row for row, k in enumerate(combinations(own, feature)) if k not in usual}
            if new:
                for column in feature.columns:
                    every = [*values[column], *own[column].iloc[list(new.values())]]
                    values[column] = _typed_like(pd.Series(every, dtype=object), values[column])
                levels = (*feature.levels, *map(combination_text, new))
                shares = frozen([*feature.frequencies, *[0] * len(new)])
                ranks = (*feature.ranks, *[-1] * len(new)) if feature.ranks else ()
                features[position] = replace(
                    feature, levels=levels, frequencies=shares, ranks=ranks
                )
    return replace(codebook, features=tuple(features), values=values, followers=followers)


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


def _number(
    column: Hashable, name: str, values: Mapping[str, Array], hints: Hints, bare: bool
) -> Feature:
    own = float(values["x"][0]) if "x" in values else np.nan
    seen = values.get("data", np.empty(0))
    seen = seen[~np.isnan(seen)]
    integer = guessed = False
    if len(seen) > 1 or (len(seen) and "x" not in values):
        # Outliers stay in the data, but are left out of the mean and the spread.
        usual = seen if hints.shape else np.delete(seen, find_outliers(seen))
        mean, spread = usual.mean(), usual.std() * (np.ptp(usual) > 0)
        low, high, shown = seen.min(), seen.max(), shown_range(seen, spread)
        integer = bool(np.all(seen == np.round(seen)) and not own % 1 > 0)
    elif column in hints.scales:
        mean, spread, low, high = hints.scales[column]
        shown = rounded_inwards(low, high, spread)
    else:
        mean = np.nan_to_num(own)
        spread, low, high, guessed = max(1.0, abs(mean) / 10), -np.inf, np.inf, True
        if not bare and mean >= 0:
            # An unknown step may take a logarithm or a root.
            low = mean / 100
        shown = low, high
    return Feature(
        name,
        "number",
        (column,),
        mean=float(mean),
        spread=float(spread),
        low=float(np.fmin(low, own)),
        high=float(np.fmax(high, own)),
        shown=shown,
        integer=integer,
        identifier=not hints.shape and numbers_identify(name, seen, len(values.get("data", ()))),
        guessed=guessed,
    )


def _category(
    column: Hashable, name: str, given: Mapping[str, Columns], trained: list[Any], hints: Hints
) -> _Described:
    source = next(iter(given.values()))[column]
    try:
        distinct = [v for frame in given.values() for v in frame[column].drop_duplicates()]
        # The first of equal values wins, so that x takes the types of the training data.
        every = [*trained, *distinct]
        levels = dict(zip(reversed(keys(every)), reversed(every), strict=True))
    except TypeError as error:
        raise DataError(
            f"The column {name!r} holds lists or other compound values. Give each its own column."
        ) from error
    order = list(dict.fromkeys(keys(every)))
    if any(v is None for v in trained) and any(v is not None and pd.isna(v) for v in distinct):
        raise DataError(
            f"The pipeline learned None as a category of {name!r}, but is now given NaN there, "
            "which it treats differently. Write those gaps as None, in a column of objects."
        )
    if None in levels and None not in keys(trained) and column in hints.placeholders:
        levels[None] = hints.placeholders[column]
    if not trained:
        # A level that only x has comes last, so that the data's codes hold for every case.
        usual = set(keys(source.drop_duplicates()))
        order.sort(
            key=lambda k: (k not in usual, k is None, isinstance(k, str), 0 if k is None else k)
        )
    informed = "data" in given and (len(source) > 1 or "x" not in given)
    counts = Counter(() if informed else keys(trained) or order)
    if informed:
        rows, present = pd.factorize(source, use_na_sentinel=False)
        for key, count in zip(keys(present), np.bincount(rows), strict=True):
            counts[key] += count
    frequencies = np.array([counts[key] for key in order], dtype=float)
    values = _typed_like(pd.Series([levels[key] for key in order], dtype=object), source)
    texts = tuple(map(level_text, order))
    feature = Feature(
        name,
        "category",
        (column,),
        levels=texts,
        ranks=() if column in hints.codes or column in hints.texts else level_ranks(texts, values),
        frequencies=frozen(frequencies / frequencies.sum()),
        guessed=not informed and not trained,
        prose=not trained and (column in hints.texts or _are_sentences(order)),
    )
    return feature, {column: values}


def _are_sentences(levels: list[Any]) -> bool:
    """Whether there are many levels, and most of them are texts of several words."""
    long = sum(isinstance(level, str) and len(level.split()) > 2 for level in levels)
    return len(levels) >= _FEWEST_SENTENCES and long > len(levels) / 2


def _typed_like(values: pd.Series, source: pd.Series) -> pd.Series:
    """Give the levels the column's own type, unless that would change one of them."""
    dtype = source.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        # A new level comes last, so that the codes of the others stay as the model knows them.
        new = values[~values.isin(dtype.categories)].dropna()
        dtype = pd.CategoricalDtype([*dtype.categories, *new], dtype.ordered) if len(new) else dtype
    elif any(value is None for value in values):
        return values
    try:
        typed = values.astype(dtype)
    except (TypeError, ValueError):
        return values.infer_objects()
    return typed if keys(typed) == keys(values) else values.infer_objects()


def level_text(key: Any) -> str:
    """Write one value of a category."""
    if key is None:
        return MISSING
    if isinstance(key, float):
        return str(int(key)) if key.is_integer() else f"{key:.6g}"
    if isinstance(key, pd.Timestamp):
        return str(key).removesuffix(" 00:00:00")
    return str(key) or "(empty)"


def _group(
    group: OneHotGroup,
    flags: Mapping[Hashable, np.ndarray],
    states: Mapping[Hashable, tuple[float, float]],
    source: Columns,
) -> _Described:
    shares = [int(np.count_nonzero(flags[column])) / len(flags[column]) for column in group.columns]
    levels = group.levels
    if sum(shares) < 1 - 1e-9:
        # get_dummies(drop_first=True) leaves one level without a column.
        shares, levels = [*shares, 1 - sum(shares)], (*levels, "none of the others")
    values = {}
    for position, column in enumerate(group.columns):
        off, on = states[column]
        pattern = np.where(np.arange(len(levels)) == position, on, off)
        dtype = source[column].dtype
        values[column] = (
            pd.Series(pattern.astype(dtype), copy=False)
            if is_plain(dtype)
            else pd.Series(pattern).astype(dtype)
        )
    feature = Feature(
        group.name,
        "category",
        group.columns,
        levels=levels,
        frequencies=frozen(shares),
        ranks=level_ranks(levels, pd.Series(levels)),
    )
    if not group.name:
        common = nameable_levels(feature, len(flags[group.columns[0]]))
        names = [levels[i] for i in common if i < len(group.columns)]
        first = list(source).index(group.columns[0])
        name = f"{names[0]}…{names[-1]}" if names else f"columns from {first}"
        feature = replace(feature, name=name)
    return feature, values


def find_outliers(values: Array) -> Indices:
    """Return the positions of a few values that lie far beyond all the others, in order."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < _FEWEST_ROWS:
        return known[:0]
    distances, most = abs(values[known] - np.median(values[known])), max(1, int(_MOST * len(known)))
    order = np.argpartition(-distances, most)[: most + 1]
    order = order[np.argsort(-distances[order])]
    farther, nearer = distances[order[:-1]], distances[order[1:]]
    # In a column that is nearly constant, such as a rare flag, the other values are no outliers.
    gaps = np.flatnonzero((farther > _GAP * nearer) & (distances[order[-1]] > 0))
    return np.sort(known[order[: gaps[-1] + 1 if len(gaps) else 0]])
