"""Work out how one column varies, from the data or else from the pipeline."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.data.codebook import is_plain, keys
from sparx_widgets.data.dummies import OneHotGroup
from sparx_widgets.data.hints import Hints
from sparx_widgets.data.levels import level_ranks, level_text
from sparx_widgets.data.privacy import (
    nameable_levels,
    numbers_identify,
    rounded_inwards,
    shown_range,
)
from sparx_widgets.data.schema import Feature
from sparx_widgets.data.tables import Columns
from sparx_widgets.errors import DataError

Described = tuple[Feature, dict[Hashable, pd.Series]]
"""A feature, and for each of its columns the values that the codebook needs."""
_FEWEST_SENTENCES = 30
_GAP = 20
"""An outlier is this many times as far from the median as the next value."""
_MOST = 0.05
"""At most this share of a column's values can be outliers."""
_FEWEST_ROWS = 10
"""A column with fewer values has no outliers."""


def number_feature(
    column: Hashable, name: str, values: Mapping[str, Array], hints: Hints, bare: bool
) -> Feature:
    """Describe a column of numbers, by the data, or else by a fitted scaler, or else by a guess."""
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


def category_feature(
    column: Hashable, name: str, given: Mapping[str, Columns], trained: list[Any], hints: Hints
) -> Described:
    """Describe a column of levels. ``trained`` lists those that the pipeline has learned."""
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
    values = typed_like(pd.Series([levels[key] for key in order], dtype=object), source)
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


def typed_like(values: pd.Series, source: pd.Series) -> pd.Series:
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


def group_feature(
    group: OneHotGroup,
    flags: Mapping[Hashable, np.ndarray],
    states: Mapping[Hashable, tuple[float, float]],
    source: Columns,
) -> Described:
    """Describe some one-hot columns as one category."""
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
