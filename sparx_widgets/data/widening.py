"""Widen a codebook's ranges and levels, so that it covers further rows."""

from dataclasses import replace

import pandas as pd

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.codebook import Codebook, as_numbers, combinations
from sparx_widgets.data.features import typed_like
from sparx_widgets.data.levels import combination_text
from sparx_widgets.data.schema import MISSING
from sparx_widgets.data.tables import Columns
from sparx_widgets.errors import DataError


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
                    values[column] = typed_like(pd.Series(every, dtype=object), values[column])
                levels = (*feature.levels, *map(combination_text, new))
                shares = frozen([*feature.frequencies, *[0] * len(new)])
                ranks = (*feature.ranks, *[-1] * len(new)) if feature.ranks else ()
                features[position] = replace(
                    feature, levels=levels, frequencies=shares, ranks=ranks
                )
    return replace(codebook, features=tuple(features), values=values, followers=followers)
