"""Decide which names and values from other rows of the user's data may be shown.

A name or a value may be shown only if several rows have it, or if it summarises several rows. All
such decisions are made here.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.data.schema import MISSING, Case, Feature, Schema, blank_level
from sparx_widgets.errors import nearest

FEWEST = 5
"""How many rows must share a level, a word or a mean before it is shown."""
_LARGE_SHARE = 0.05
"""Anything that over this share of the rows have is common, however small the table."""
_ROWS_FOR_RULES = 100
"""A table needs so many rows to get rules, unless it is a complete truth table."""
_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|name|surname|e?mail|phone|ssn)s?$)|[a-z](Id|ID|Name)$")
_WORD = re.compile(r"[^\W_]{3,}")


def fewest_of(rows: int) -> int:
    """Return `FEWEST`, or less for a table that is too small for that."""
    return int(np.clip(rows // 10, 2, FEWEST))


def fewest_for_a_rule(features: Sequence[Feature], codes: Array) -> int:
    """Return how many rows must meet a rule, or 0 if the table is too small to show any.

    A truth table has every combination of its levels equally often, so no row of it is anybody's.
    """
    used = [i for i, feature in enumerate(features) if feature.used]
    if len(codes) >= _ROWS_FOR_RULES:
        return 2 * FEWEST
    combinations = math.prod(len(features[i].common_levels) for i in used)
    counts = np.unique(codes[:, used], axis=0, return_counts=True)[1]
    return int(combinations == len(counts) > 2 and np.ptp(counts) == 0)


def nameable_levels(feature: Feature, rows: int) -> tuple[int, ...]:
    """Return the levels that enough rows share to be named. Without data, ``rows`` is 0."""
    if rows > 1:
        shared = feature.frequencies * rows >= _rows_needed(feature, rows) - 1e-6
    else:
        # Nothing tells how rare a level is, but those of a flag give nobody away.
        shared = (feature.frequencies > 0) & _is_flag(feature)
    return tuple(np.flatnonzero(shared).tolist())


def _rows_needed(feature: Feature, rows: int) -> float:
    if _identifies(feature, rows):
        return max(FEWEST, rows * max(_LARGE_SHARE, 3 / np.count_nonzero(feature.frequencies)))
    return 0 if _is_flag(feature) else fewest_of(rows)


def _is_flag(feature: Feature) -> bool:
    return set(feature.levels) <= {"0", "1", "False", "True", MISSING}


def is_rare_indicator(count: int, rows: int) -> bool:
    """Whether so few rows have an indicator column on that its name is a rare level."""
    return count < fewest_of(rows) and count <= _LARGE_SHARE * rows


def with_own_indicators(schema: Schema, hidden: Sequence[Feature], case: Case | None) -> Schema:
    """Return the schema in which a rare indicator column has its name only if the case has it on.

    ``hidden`` has the same features under the names that anyone may see.
    """
    if not any(feature.private_name for feature in hidden):
        return schema
    features = list(schema.features)
    for position, (feature, public) in enumerate(zip(schema.variables, hidden, strict=True)):
        if feature.private_name:
            code = case.codes[position] if case and feature.used else 0
            on = feature.levels[int(code)] in ("1", "True") if feature.levels else code == 1
            name = feature.private_name if case and on else public.name
            features[position] = replace(feature, name=name)
    return replace(schema, features=tuple(features))


def _identifies(feature: Feature, rows: int) -> bool:
    present = [text for text, n in zip(feature.levels, feature.frequencies, strict=True) if n]
    count = len(present)
    numbered = all(sum(map(str.isdigit, text)) >= 3 for text in present[:50])
    return (
        count > 60
        or (count >= 20 and rows < 20 * count)
        or (count >= 10 and (numbered or bool(_NAME.search(feature.name))))
    )


def numbers_identify(name: str, values: Array, rows: int) -> bool:
    """Whether a column's numbers could identify single rows, in a table of this many ``rows``.

    Ids could. They are recognised by the column's name, or by being nearly consecutive. So could
    the values of a column that is missing in all but a few rows.
    """
    if 0 < len(values) < min(rows, fewest_of(rows)):
        return True
    distinct = np.unique(values)
    if not len(distinct):
        return bool(_NAME.search(name))
    if len(distinct) < 10 or not np.all(distinct == np.round(distinct)):
        return False
    counts = len(distinct) == len(values) >= 30 and np.ptp(distinct) < 2 * len(distinct)
    return bool(counts or _NAME.search(name))


def shown_levels(feature: Feature, position: int, cases: Iterable[Case | None]) -> set[int]:
    """Return the levels that may be named in an explanation of these cases."""
    own = (int(case.codes[position]) for case in cases if case and feature.used and feature.levels)
    return {*own, *feature.common_levels}


def nearest_level(text: str, feature: Feature, known: Iterable[int]) -> str | None:
    """Return which of some levels a misspelt one may mean.

    A rare level is named only if the text is that level, in other letter case or spacing.
    """
    common, plain = set(feature.common_levels), _squeezed(text)
    levels = [
        feature.levels[i] for i in known if i in common or _squeezed(feature.levels[i]) == plain
    ]
    return nearest(text, levels)


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def component_names(
    names: Sequence[str], features: Sequence[Feature], encoded: Array | None
) -> list[str]:
    """Return the names of the network's inputs, with a number for each that reveals a rare level.

    The preprocessing makes those names from its levels, or from the words in them. ``encoded`` has
    the rows of the data, if there are any.
    """
    rows, words = 0 if encoded is None else len(encoded), set[str]()
    for feature in features:
        words |= _private_words(feature, rows) | {*_WORD.findall(feature.private_name.casefold())}
    words -= {word for feature in features for word in _WORD.findall(feature.name.casefold())}
    private = np.array([not words.isdisjoint(_WORD.findall(name.casefold())) for name in names])
    if encoded is None:
        # A vectoriser names its outputs after words, and nothing tells which of those are rare.
        private |= any(feature.prose for feature in features)
    else:
        private |= (encoded != np.median(encoded, axis=0)).sum(0) < fewest_of(rows)
    return [f"component {i + 1}" if private[i] else name for i, name in enumerate(names)]


def _private_words(feature: Feature, rows: int) -> set[str]:
    common, counts, public = set(feature.common_levels), Counter[str](), set[str]()
    for level, text in enumerate(feature.levels):
        words = {*_WORD.findall(text.casefold()), _squeezed(text)}
        public |= words if level in common else set()
        counts.update(dict.fromkeys(words, round(feature.frequencies[level] * rows)))
    needed = max(FEWEST, _rows_needed(feature, rows)) if counts else 0
    return {word for word, count in counts.items() if count < needed} - public


def shown_range(values: Array, spread: float) -> tuple[float, float]:
    """Return a range that covers nearly all values, and whose ends reveal no single row's value."""
    fewest = min(fewest_of(len(values)), len(values))
    ends = np.partition(values, [fewest - 1, len(values) - fewest])[[fewest - 1, -fewest]]
    low, high = rounded_inwards(min(ends), max(ends), spread)
    shared = [(values == end).sum() >= fewest for end in ends]
    return float(min(ends)) if shared[0] else low, float(max(ends)) if shared[1] else high


def suggested_range(feature: Feature, values: Array) -> tuple[float, float]:
    """Return the range for suggestions: a little wider than is shown, but inside the extremes."""
    (low, high), margin = feature.shown, feature.spread / 2
    slight = 1e-6 * feature.spread
    ends = max(low - margin, values.min() + slight), min(high + margin, values.max() - slight)
    lowest, highest = rounded_inwards(*ends, feature.spread)
    return min(low, lowest), max(high, highest)


def rounded_inwards(low: float, high: float, spread: float) -> tuple[float, float]:
    """Round the ends of a range towards each other, to two digits of the spread."""
    digits = 1 - int(np.floor(np.log10(spread or 1.0)))
    scale = 10.0**digits
    ends = np.ceil(low * scale) / scale, np.floor(high * scale) / scale
    return float(min(ends)), float(max(ends))


def merged_bands(keys: Indices) -> Indices:
    """Merge each band that has too few rows with its neighbour, given each row's band number."""
    _, bands, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    fewest = fewest_of(len(keys))
    merged = np.empty(len(sizes), np.intp)
    current = 0
    held = 0
    for band, size in enumerate(sizes):
        merged[band], held = current, held + size
        if held >= fewest:
            current, held = current + 1, 0
    return np.minimum(merged, max(current - 1, 0))[bands]


def without_rare_rows(feature: Feature, rows: int) -> Feature:
    """Return a feature of several columns whose profile does not hold any single row's values.

    Its rare levels get random values instead, which have the same mean and covariance.
    """
    rare = np.setdiff1d(np.flatnonzero(feature.shares), feature.common_levels)
    profile, shares = feature.profile.copy(), feature.shares[rare]
    if shares.sum() * rows < 2 * FEWEST or len(rare) < 2 * FEWEST:
        profile[rare] = 0
    else:
        mean = np.average(profile[rare], 0, shares)
        spread = np.atleast_2d(np.cov(profile[rare].T, aweights=shares, ddof=0))
        profile[rare] = np.random.default_rng(0).multivariate_normal(mean, spread, len(rare))
    return replace(feature, profile=frozen(profile))


def for_a_file(schema: Schema, cases: Sequence[Case | None]) -> Schema:
    """Return the schema without what could identify other rows: ids, rare levels and extremes."""
    features = []
    for position, feature in enumerate(schema.features):
        if feature.nameable is not None:
            keep = shown_levels(feature, position, cases)
            levels = tuple(
                text if i in keep else blank_level(i) for i, text in enumerate(feature.levels)
            )
            mean = 0.0 if feature.identifier else feature.mean
            feature = replace(feature, levels=levels, mean=mean, low=-np.inf, high=np.inf)
        features.append(feature)
    return replace(schema, features=tuple(features))
