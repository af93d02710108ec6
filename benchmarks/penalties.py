"""Measure a planted rule in a model by that model's own call, without any code of the package."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.planted import When, meets
from sparx_widgets.arrays import Array, Mask

_BAND = 0.3
"""A band has this share of the rows on its side of an edge: those nearest to it."""
_COPIES = 4
_FEWEST = 40


def chances(model: Any, rows: Any) -> Array:
    """Return the probability of the second class."""
    return np.asarray(model.predict_proba(rows)[:, 1], float)


def penalties(rows: pd.DataFrame, when: When, model: Any) -> Array:
    """Return what the conditions together do to those who meet them, and then to each band."""
    off = {name: rows[name][_zones(rows, name, when)[2]] for name in when}
    groups = [meets(rows, when), *_bands(rows, when)]
    return np.array([_penalty(model, rows[each], off) for each in groups])


def worst_group(rows: pd.DataFrame, when: When, changes: Array) -> float:
    """Return the largest mean change in a group of those who are far from the rule.

    For all but one of its conditions, those are in the further half of the rows that fail it. A
    group is a level or a fifth of one column, with or without each of the rule's conditions.
    """
    far = sum(_zones(rows, name, when, 0.5)[2].astype(int) for name in when) >= len(when) - 1
    means = []
    for column, name in product(rows, when):
        values = rows[column]
        if pd.api.types.is_numeric_dtype(values) and values.nunique() > 5:
            values = pd.qcut(values, 5, duplicates="drop")
        keys = [values.to_numpy()[far], meets(rows, {name: when[name]})[far]]
        groups = pd.Series(changes[far]).groupby(keys).agg(["mean", "size"])
        means += groups["mean"][groups["size"] >= _FEWEST].abs().tolist()
    return float(max(means))


def _zones(
    rows: pd.DataFrame, name: str, when: When, band: float = _BAND
) -> tuple[Mask, Mask, Mask]:
    """Return the rows just inside one condition, those just outside, and those further out."""
    met, values = meets(rows, {name: when[name]}), when[name]
    if not isinstance(values, tuple):
        return np.zeros_like(met), np.zeros_like(met), ~met
    distances = (rows[name] - next(end for end in values if end is not None)).abs()
    inside, outside = (
        side & (distances < distances[side].quantile(band)).to_numpy() for side in (met, ~met)
    )
    return inside, outside, ~met & ~outside


def _bands(rows: pd.DataFrame, when: When) -> Iterator[Mask]:
    for name in when:
        others = meets(rows, {other: own for other, own in when.items() if other != name})
        bands = (others & zone for zone in _zones(rows, name, when)[:2])
        yield from (band for band in bands if band.sum() >= _FEWEST)


def _penalty(model: Any, rows: pd.DataFrame, off: dict[str, pd.Series]) -> float:
    """Return how far some rows' probabilities are from the sum of what each column does alone."""
    rows, rng = pd.concat([rows] * _COPIES, ignore_index=True), np.random.default_rng(0)
    others = {name: rng.choice(values.to_numpy(), len(rows)) for name, values in off.items()}

    def score(*on: str) -> Array:
        switched = rows.assign(**{name: others[name] for name in off if name not in on})
        return np.asarray(logit(chances(model, switched).clip(1e-7, 1 - 1e-7)))

    alone = sum(map(score, off)) - (len(off) - 1) * score()
    return float((expit(score(*off)) - expit(alone)).mean())
