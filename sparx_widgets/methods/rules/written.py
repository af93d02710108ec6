"""Read a rule that the user writes, in the form of the column ``when`` of ``rules()``."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from sparx_widgets.arrays import frozen
from sparx_widgets.data.edits import code_of, plain_value, position_of
from sparx_widgets.data.privacy import FEWEST
from sparx_widgets.data.rounding import step_of
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError, OptionError
from sparx_widgets.methods.reasons.rules import Condition, Rule, each_met

ONE_CONDITION = (
    "A rule has at least two conditions, like {'age': (56, None), 'sex': ['female']}. To reject "
    "one feature, give its name."
)


def written_rule(snapshot: Snapshot, when: Mapping[str, Any]) -> Rule:
    """Return the rule with these conditions. Nothing has been measured of it but its cases.

    A condition is a list of values, or a range as ``{"from": low, "to": high}``.
    """
    assert snapshot.data is not None
    if len(when) < 2:
        raise OptionError(ONE_CONDITION)
    features = snapshot.schema.features
    given = {position_of(snapshot.schema, name): values for name, values in when.items()}
    conditions = tuple(_condition(snapshot, at, given[at]) for at in sorted(given))
    met = each_met(conditions, features, snapshot.data.codes)
    if (count := int(met.all(1).sum())) < FEWEST:
        raise DataError(
            f"Fewer than {FEWEST} rows of data meet this rule, which is too few to learn from. "
            "Widen a condition, or pass more rows as data."
        )
    for each, column in zip(conditions, met.T, strict=True):
        if column.all():
            raise OptionError(
                f"Every row of data meets the condition on {features[each.position].name!r}. "
                "Narrow it, or leave it out."
            )
    weights, nothing = frozen(np.zeros(snapshot.predictor.n_logits)), frozen([])
    return Rule(conditions, weights, 0.0, count, 0.0, 0.0, 0.0, nothing, nothing)


def _condition(snapshot: Snapshot, position: int, given: Any) -> Condition:
    assert snapshot.data is not None
    feature, is_range = snapshot.schema.features[position], isinstance(given, Mapping)
    values = [given["from"], given["to"]] if is_range else given
    if is_range and feature.ranks:
        values = _levels_between(snapshot, position, *values)
    codes = [code_of(snapshot, position, value) for value in values]
    if feature.kind == "category" and codes:
        levels = sorted(set(map(int, codes)))
        names = tuple(feature.levels[level] for level in levels)
        return Condition(position, names, tuple(plain_value(snapshot, position, i) for i in levels))
    if not codes or (not is_range and len(codes) > 1):
        form = (
            "a list of its levels" if feature.levels else "a range such as (18, 65), or one value"
        )
        raise OptionError(f"The condition on {feature.name!r} must be {form}, not {given!r}.")
    if not is_range and np.isnan(codes[0]):
        return Condition(position, missing=True)
    low, high = float(np.fmax(codes[0], -np.inf)), float(np.fmin(codes[-1], np.inf))
    if low > high:
        raise OptionError(f"The range of {feature.name!r} ends before it starts.")
    column = snapshot.data.codes[:, position]
    step = step_of(
        np.r_[column[~np.isnan(column)], np.compress(np.isfinite(codes), codes)], date=feature.date
    )
    return Condition(position, low=low, high=high, step=step)


def _levels_between(snapshot: Snapshot, position: int, *ends: Any) -> list[Any]:
    """Return the ordered levels in a range. If they are numbers, its ends may be any numbers."""
    ranks = snapshot.schema.features[position].ranks
    values = {
        level: plain_value(snapshot, position, level) for level, at in enumerate(ranks) if at >= 0
    }
    places = values
    if not all(isinstance(each, Real | None) for each in (*values.values(), *ends)):
        places = {level: ranks[level] for level in values}
        ends = tuple(e if e is None else ranks[int(code_of(snapshot, position, e))] for e in ends)
    low, high = -np.inf if ends[0] is None else ends[0], np.inf if ends[1] is None else ends[1]
    return [values[level] for level, place in places.items() if low <= place <= high]
