"""A condition in words, and in the form that ``allowed=`` takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sparx_widgets.data.dates import date_text
from sparx_widgets.data.parts import code_text
from sparx_widgets.data.rounding import beside
from sparx_widgets.data.schema import Case, Feature, Schema
from sparx_widgets.methods.reasons.rules import Condition
from sparx_widgets.narration.wording import Text, Wording, joined, mention

_LISTED = 3


def conditions_text(
    conditions: Iterable[Condition], schema: Schema, say: Wording, *, whole: bool = False
) -> Text:
    """Return "age over 55 and sex = female". Only the ``whole`` text has all of many levels."""
    return say.listing([condition_text(each, schema, say, whole=whole) for each in conditions])


def condition_text(
    condition: Condition, schema: Schema, say: Wording, *, whole: bool = False
) -> Text:
    """Write a condition. Of "over 55" and "at least 56", it takes the rounder number."""
    feature, others = schema.features[condition.position], condition.others
    if run := _run(condition.levels, feature):
        return _run_text(run, feature, say)
    if condition.levels:
        by_others = 0 < len(others) < len(condition.levels)
        if by_others and len(others) == 1:
            return say("when.not", name=feature.name, value=others[0])
        values = _any_of(others if by_others else condition.levels, say, whole=whole)
        return say("when.other" if by_others else "when.level", name=feature.name, values=values)
    (low, over), (high, under) = condition.lower, condition.upper
    if feature.date:
        low = condition.low
        over = False
        high = beside(condition.high, 1, condition.step)
        under = True
    first, last = (code_text(feature, end) if np.isfinite(end) else "" for end in (low, high))
    if first and last:
        if condition.low == condition.high:
            return say("when.level", name=feature.name, values=code_text(feature, condition.low))
        ends = (
            say("when.end.over", value=first) if over else first,
            say("when.end.before" if feature.date else "when.end.under", value=last)
            if under
            else last,
        )
        return say("when.between", name=feature.name, low=ends[0], high=ends[1])
    if first:
        key = "when.since" if feature.date else "when.over" if over else "when.at_least"
    elif last:
        key = "when.before" if feature.date else "when.under" if under else "when.at_most"
    else:
        key = "when.missing" if condition.missing else "when.known"
    return say(key, name=feature.name, value=first or last)


def _run(levels: Sequence[str], feature: Feature) -> list[str]:
    """Return some levels in their order, if they have one and leave no gap in it."""
    ranks = dict(zip(feature.levels, feature.ranks, strict=False))
    own = sorted((ranks.get(level, -1), level) for level in levels)
    whole = own and own[0][0] >= 0 and own[-1][0] - own[0][0] == len(own) - 1
    return [level for _, level in own] if whole else []


def _run_text(run: Sequence[str], feature: Feature, say: Wording) -> Text:
    if len(run) < 3:
        return say("when.level", name=feature.name, values=_any_of(run, say, whole=True))
    lowest, highest = (feature.ranks[feature.levels.index(run[end])] for end in (0, -1))
    key = "when.from_level" if highest == max(feature.ranks) else "when.between"
    return say(key if lowest else "when.up_to_level", name=feature.name, low=run[0], high=run[-1])


def _any_of(levels: Sequence[str], say: Wording, *, whole: bool) -> Text:
    names = [mention(level, None) for level in levels]
    if len(names) > _LISTED and not whole:
        names[_LISTED - 1 :] = [say("when.more", count=len(names) - _LISTED + 1)]
    if len(names) == 1:
        return names[0]
    return say("when.or", first=joined(names[:-1], str(say("list.comma"))), last=names[-1])


def conditions_data(
    conditions: Iterable[Condition], schema: Schema, case: Case | None
) -> list[dict[str, Any]]:
    """Return each condition's feature and values, and whether the case meets it."""
    found = []
    for each in conditions:
        feature = schema.features[each.position]
        met = bool(each.meets(feature, case.codes[[each.position]])[0]) if case else None
        found.append({"feature": feature.name, "when": as_allowed(each, feature), "met": met})
    return found


def as_when(conditions: Iterable[Condition], schema: Schema) -> dict[str, Any]:
    """Return some conditions as the column ``when`` has them, by the names of their features."""
    pairs = ((each, schema.features[each.position]) for each in conditions)
    return {feature.name: as_allowed(each, feature) for each, feature in pairs}


def as_allowed(condition: Condition, feature: Feature) -> list[Any] | tuple[Any, Any]:
    """Return a list of values, or a range whose ends belong to it. None is missing, or no end."""
    if condition.levels or condition.missing:
        return [None] if condition.missing else list(condition.values)

    def plain(end: float) -> Any:
        if not np.isfinite(end):
            return None
        return date_text(end) if feature.date else int(end) if condition.step == 1 else end

    return plain(condition.low), plain(condition.high)
