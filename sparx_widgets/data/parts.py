"""A row as parts, with its values written in the user's units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sparx_widgets.data.dates import date_text
from sparx_widgets.data.schema import MISSING, Case, Feature, Schema


@dataclass(frozen=True)
class Part:
    """A piece of an input that an explanation can credit: a column, or a region of a photo."""

    id: str
    name: str
    value: str | None = None
    """The value as a reader would write it. None across all cases, or if the part has no value."""
    filled: str | None = None
    """What the model is given in place of a missing value, if that is known."""
    ordered: bool = False
    """Whether its values can be higher or lower."""
    levels: tuple[str, ...] = ()
    date: bool = False
    """Whether higher means later."""
    region: bool = False
    picture: str = ""
    """A picture of the input with this part highlighted, as a data URI."""


@dataclass(frozen=True)
class Input:
    """What is explained, cut into parts."""

    parts: tuple[Part, ...]
    picture: str = ""
    """A picture of the whole input as a data URI, if there is one."""


def feature_id(position: int) -> str:
    """Return the id of the feature at this position of the schema."""
    return f"feature-{position}"


def row_input(schema: Schema, case: Case | None) -> Input:
    """Return a part for each feature that the network takes, with its value if there is a case."""
    taken = (i for i, feature in enumerate(schema.features) if feature.encoded)
    return Input(tuple(feature_part(schema, case, position) for position in taken))


def feature_part(schema: Schema, case: Case | None, position: int) -> Part:
    """Return the feature at this position of the schema."""
    feature, value, filled = schema.features[position], None, None
    if feature.kind in ("region", "series"):
        region = feature.kind == "region"
        return Part(feature_id(position), feature.name, ordered=case is None, region=region)
    if case and feature.kind == "component":
        value = quantity(case.encoded[feature.encoded[0]], feature.spread)
    elif case:
        value, filled = (code_text(feature, row[position]) for row in (case.codes, case.filled))
        if feature.levels and case.filled[position] not in feature.common_levels:
            filled = None
    filled = None if filled in (value, MISSING) else filled
    ordered = feature.kind != "category"
    return Part(
        feature_id(position),
        feature.name,
        value,
        filled,
        ordered,
        feature.levels,
        date=feature.date,
    )


def code_text(feature: Feature, code: float) -> str:
    """Write the value that a code stands for."""
    if feature.kind == "category":
        return feature.levels[int(code)]
    if np.isnan(code):
        return MISSING
    if feature.date:
        return date_text(code)
    # A value with a decimal or two, such as a price, is written in full.
    short = abs(code) < 1e9 and abs(code - round(code, 2)) < 1e-9
    return quantity(float(code), min(feature.spread or 1.0, 1.0) if short else feature.spread)


def in_order(feature: Feature, codes: Iterable[float]) -> list[int]:
    """Return the positions that sort some codes. A level such as 2–4 comes before 10."""
    codes = list(codes)

    def key(position: int) -> tuple[float, ...]:
        if feature.kind != "category":
            return (codes[position],)
        rank = feature.ranks[int(codes[position])] if feature.ranks else -1
        return rank if rank >= 0 else math.inf, codes[position]

    return sorted(range(len(codes)), key=key)


def mean_text(feature: Feature, mean: float) -> str:
    """Write the mean of a number, or of a date."""
    return date_text(round(mean)) if feature.date else quantity(mean, 10 * feature.spread)


def quantity(value: float, spread: float = 0.0) -> str:
    """Write a feature's value in its own units, with the digits that its spread calls for."""
    if value and not 1e-5 <= abs(value) < 1e15:
        text = f"{value:.3g}"
    else:
        scale = min(spread or math.inf, abs(value) or 1.0)
        digits = max(0, 2 - math.floor(math.log10(scale)))
        text = np.format_float_positional(round(value, digits) + 0.0, trim="-")
        if abs(value) >= 10_000:
            whole, point, fraction = text.partition(".")
            text = f"{int(whole):,}{point}{fraction}"
    return "−" + text[1:] if text.startswith("-") else text
