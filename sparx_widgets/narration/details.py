"""What a click shows: how the output goes with a feature, or what some neurons are and do."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.parts import code_text, in_order, mean_text
from sparx_widgets.methods.inspection import Trait
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.narration.effects import claim_of, output_text, unit_of
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.wording import Text, Wording

_LEVELS = 9


@dataclass(frozen=True, eq=False)
class Chart:
    """An output, or an effect on it, at some values of a feature."""

    title: str
    places: Array | None
    """The values, unless they are a category's levels."""
    labels: tuple[str, ...]
    heights: Array
    amounts: tuple[str, ...]
    own: int | None
    """Which is the case's."""
    least: float
    """The least range to draw, so that a slight change looks slight."""


@dataclass(frozen=True)
class Details:
    """Facts, each under a heading, or a chart."""

    facts: tuple[tuple[str, str], ...] = ()
    chart: Chart | None = None


def feature_chart(record: ReasonsRecord, say: Wording, position: int) -> Chart | None:
    """Return the model's output as one feature of the case varies, or its mean effect by value."""
    feature, effects, own = record.schema.features[position], record.effects(), None
    if feature.identifier:
        return None
    if record.case and record.reasons and (found := record.reasons.response(position)):
        order = in_order(feature, found.codes)
        codes, heights = found.codes[order], found.outputs[order, record.target]
        key = "chart.value" if record.regression else "chart.class"
        amounts = [output_text(record, height) for height in heights]
        own = next(iter(np.flatnonzero(codes == record.case.codes[position]).tolist()), None)
    elif record.case is None and effects and position in effects.features:
        trend = effects.trend(position)
        key = "chart.overall.value" if record.regression else "chart.overall.class"
        # The levels that the trend's words name are always there.
        named = np.isin(trend.values, trend.extremes) if trend.shape == "levels" else False
        kept = np.argsort(-trend.shares - named, kind="stable")[
            : _LEVELS if feature.levels else None
        ]
        kept = kept[in_order(feature, trend.values[kept])]
        codes, heights = trend.values[kept], trend.means[kept]
        codes = codes.round() if feature.date else codes
        amounts = [unit_of(record, say)(height, sided=True) for height in heights]
    else:
        return None
    names = {
        "claim": claim_of(record, say, record.target),
        "name": record.outputs.names[record.target],
    }
    title = str(say(key, feature=feature.name, **names))
    labels = [code_text(feature, c) for c in codes]
    least = float(abs(effects.values[0]).max(initial=0)) if effects else 0.0
    places = None if feature.levels else codes
    return (
        Chart(title, places, tuple(labels), heights, tuple(amounts), own, least)
        if len(codes) > 1
        else None
    )


def traits_text(record: ReasonsRecord, say: Wording, traits: list[Trait]) -> Text:
    """Say how some cases differ from all, in means and shares."""
    parts = []
    for position, level, theirs, overall in traits:
        feature = record.schema.features[position]
        if level is None:
            write = (
                percent if medium_of(record.schema).share_features else partial(mean_text, feature)
            )
            values = {"theirs": write(theirs), "overall": write(overall)}
            parts.append(say("trait.mean", name=feature.name, **values))
        else:
            name = say("feature.value", name=feature.name, value=feature.levels[level])
            parts.append(
                say("trait.share", name=name, theirs=percent(theirs), overall=percent(overall))
            )
    return say("trait.sentence", traits=say.listing(parts)) if parts else say("trait.none")
