"""A condition in words, and in the form that ``allowed=`` takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sparx_widgets.inputs.tabular.dates import date_text
from sparx_widgets.inputs.tabular.parts import code_text
from sparx_widgets.inputs.tabular.schema import Feature, Schema
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.methods.rules.bins import is_rounder
from sparx_widgets.text.wording import Text, Wording, joined, mention

_LISTED = 3


def conditions_text(conditions: Iterable[Condition], schema: Schema, say: Wording) -> Text:
    """Return "age over 55 and sex = female"."""
    return say.listing([condition_text(each, schema, say) for each in conditions])


def condition_text(condition: Condition, schema: Schema, say: Wording) -> Text:
    """Write a condition. Of "over 55" and "at least 56", it takes the rounder number."""
    feature, others = schema.features[condition.position], condition.others
    if condition.levels:
        by_others = 0 < len(others) < len(condition.levels)
        values = _any_of(others if by_others else condition.levels, say)
        return say("when.other" if by_others else "when.level", name=feature.name, values=values)
    low, high, step = condition.low, condition.high, condition.step
    if np.isfinite(low) and np.isfinite(high):
        ends = {"low": code_text(feature, low), "high": code_text(feature, high)}
        key = "when.level" if low == high else "when.between"
        return say(key, name=feature.name, values=ends["low"], **ends)
    if np.isfinite(low):
        beyond = round(low - step, 12)
        key, value = ("when.over", beyond) if is_rounder(beyond, low) else ("when.at_least", low)
        key, value = ("when.since", low) if feature.date else (key, value)
    elif np.isfinite(high):
        beyond = round(high + step, 12)
        key, value = ("when.under", beyond) if is_rounder(beyond, high) else ("when.at_most", high)
        if feature.date:
            key, value = "when.before" if step else "when.until", beyond
    else:
        return say("when.missing" if condition.missing else "when.known", name=feature.name)
    return say(key, name=feature.name, value=code_text(feature, value))


def _any_of(levels: Sequence[str], say: Wording) -> Text:
    names = [mention(level, None) for level in levels]
    if len(names) > _LISTED:
        names[_LISTED - 1 :] = [say("when.more", count=len(names) - _LISTED + 1)]
    if len(names) == 1:
        return names[0]
    return say("when.or", first=joined(names[:-1], str(say("list.comma"))), last=names[-1])


def as_allowed(condition: Condition, feature: Feature) -> list[Any] | tuple[Any, Any]:
    """Return a list of values, or a range whose ends belong to it. None is missing, or no end."""
    if condition.levels or condition.missing:
        return [None] if condition.missing else list(condition.values)

    def plain(end: float) -> Any:
        if not np.isfinite(end):
            return None
        return date_text(end) if feature.date else int(end) if condition.step == 1 else end

    return plain(condition.low), plain(condition.high)
