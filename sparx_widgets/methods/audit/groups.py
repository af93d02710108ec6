"""Cut rows into the groups of ``by``, and measure each group's rates with their intervals."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sparx_widgets.arrays import Array, Indices, Mask, frozen
from sparx_widgets.data.codebook import keys
from sparx_widgets.data.dates import is_dates, to_days
from sparx_widgets.data.levels import level_ranks, level_text
from sparx_widgets.data.privacy import FEWEST, nameable_levels, numbers_identify
from sparx_widgets.data.rounding import step_of
from sparx_widgets.data.schema import MISSING, Feature
from sparx_widgets.errors import DataError
from sparx_widgets.methods.audit.scored import Scored
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.methods.rules.bins import Bins, roundest

MOST_GROUPS = 20
_MOST_VALUES = 12
"""A number with more distinct values is cut into ranges, near its quartiles."""
_QUARTILES = np.array([[0.21, 0.29], [0.46, 0.54], [0.71, 0.79]])
_Z = 1.959964


class Group(NamedTuple):
    """The rows that have a ``level``, or lie in a ``range``. With neither, all that are left."""

    rows: Mask
    level: Hashable | None = None
    range: Condition | None = None


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one column, whose description is the ``feature``."""

    feature: Feature
    groups: tuple[Group, ...]


class Estimate(NamedTuple):
    """A mean over some rows, with its 95% interval."""

    value: float
    low: float
    high: float
    rows: int


def grouping_of(column: pd.Series, name: str) -> Grouping:
    """Return the groups of a column. Levels that may not be named are put together."""
    try:
        places, distinct = pd.factorize(column, use_na_sentinel=False)
    except TypeError as error:
        raise DataError("by must have one plain value for each row, and no lists.") from error
    date = is_dates(column)
    if len(distinct) > _MOST_VALUES and (date or column.dtype.kind in "iuf"):
        values = (
            to_days(column, name, "by", column.dropna()[:1])
            if date
            else column.to_numpy(float, na_value=np.nan)
        )
        found = _ranges(values, name, date=date)
    else:
        found = _levels(places, pd.Series(distinct), name)
    if len(found.groups) < 2:
        raise DataError(
            f"by must have at least two groups of {FEWEST} rows or more, but {name!r} does not. "
            "Choose a column with a few common values."
        )
    return found


def _levels(places: Indices, distinct: pd.Series, name: str) -> Grouping:
    values, counts = keys(distinct), np.bincount(places)
    texts = tuple(level_text(each) for each in values)
    feature = Feature(name, "category", levels=texts, frequencies=frozen(counts / len(places)))
    named = [level for level in nameable_levels(feature, len(places)) if counts[level] >= FEWEST]
    named = sorted(named, key=lambda level: -counts[level])[:MOST_GROUPS]
    ranks = level_ranks([texts[level] for level in named], distinct.iloc[named])
    order = dict(zip(named, ranks or [texts[level] for level in named], strict=True))
    named.sort(key=lambda level: (values[level] is None, order[level]))
    groups = [Group(places == i, MISSING if values[i] is None else values[i]) for i in named]
    rest = ~np.isin(places, named)
    if rest.sum() >= FEWEST and groups:
        groups.append(Group(rest))
    return Grouping(feature, tuple(groups))


def _ranges(values: Array, name: str, *, date: bool) -> Grouping:
    known = values[np.isfinite(values)]
    feature = Feature(name, "number", spread=float(known.std()), date=date)
    if not date and numbers_identify(name, known, len(values)):
        return Grouping(feature, ())
    limits = np.quantile(known, _QUARTILES, method="nearest")
    edges = {roundest(low, high, date=date) if low < high else high for low, high in limits}
    bins = Bins(0, np.empty(0, np.intp), step=step_of(known, date=date), tied=tuple(edges))
    ranges = [bins.range(*ends) for ends in pairwise([-np.inf, *sorted(edges), np.inf])]
    groups = (
        Group(c.meets(feature, values), None, c) for c in (*ranges, Condition(0, missing=True))
    )
    return Grouping(feature, tuple(each for each in groups if each.rows.sum() >= FEWEST))


def rate(happened: Mask) -> Estimate:
    """Return a share with Wilson's interval."""
    if not (count := len(happened)):
        return Estimate(np.nan, np.nan, np.nan, 0)
    share, doubt = float(happened.mean()), _Z**2 / count
    centre = (share + doubt / 2) / (1 + doubt)
    half = np.sqrt(doubt * share * (1 - share) + doubt**2 / 4) / (1 + doubt)
    return Estimate(share, max(centre - half, 0.0), min(centre + half, 1.0), count)


def mean(values: Array) -> Estimate:
    """Return a mean with Student's interval."""
    centre, count = float(values.mean()), len(values)
    half = stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count)
    return Estimate(centre, centre - half, centre + half, count)


def rates_of(scored: Scored, outcomes: Array, target: int, rows: Mask) -> dict[str, Estimate]:
    """Return how the model does on some rows. The error rates are about the target."""
    head, true = scored.snapshot.predictor.head, outcomes[rows, target]
    if head.kind == "regression":
        said = scored.outputs[rows, target]
        return {
            "prediction": mean(said),
            "outcome": mean(true),
            "mean absolute error": mean(abs(said - true)),
        }
    names, says = scored.snapshot.outputs.names, scored.says(target)[rows]
    classes = range(len(names)) if head.exclusive else [target]
    return {f"rate of {names[each]}": rate(scored.says(each)[rows]) for each in classes} | {
        "true rate": rate(true == 1),
        "accuracy": rate(scored.right(outcomes, target)[rows]),
        "false positive rate": rate(says[true == 0]),
        "false negative rate": rate(~says[true == 1]),
    }
