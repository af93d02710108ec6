"""The model's own reasons in words. None of this needs a graph."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.graph.arguments import Term
from sparx_widgets.inputs.tabular.parts import feature_part
from sparx_widgets.inputs.tabular.schema import Feature
from sparx_widgets.methods.reasons.effects import OUTPUT, Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.trends import Trend
from sparx_widgets.text.names import claim_for, effect_text, part_label
from sparx_widgets.text.numbers import amount, percent, probability
from sparx_widgets.text.steps import Step, step
from sparx_widgets.text.wording import Text, Wording, mention

_ROUGH = 0.15
"""Errors beyond this share of the effects are worth a note."""


@dataclass(frozen=True)
class Reason:
    """One feature's effect on one case, or its mean size and trend across all."""

    id: str
    position: int
    name: str
    label: str
    effect: float
    error: float
    trend: str


def claim_of(record: ReasonsRecord, say: Wording, output: int) -> Text:
    """Return what a support for this output is a support for."""
    name = record.outputs.names[output]
    return claim_for(say, name, regression=record.regression, drawn=output == record.target)


def output_text(record: ReasonsRecord, value: float) -> str:
    """Write one output of the model or the graph."""
    return amount(value) if record.regression else probability(value)


def reasons_of(record: ReasonsRecord, say: Wording, scale: int = OUTPUT) -> list[Reason]:
    """Return a reason for each of the user's columns, strongest first."""
    effects, reasons = record.require_effects(), []
    for player, position in enumerate(effects.features):
        part, trend = feature_part(record.schema, record.case, position), ""
        label = part_label(part, say) if record.case else part.name
        if record.case and effects.against and effects.against[player] != part.value:
            label = str(say("what_if.change", feature=label, before=effects.against[player]))
        if effects.trends:
            trend = trend_text(record.schema.features[position], effects.trends[player], say)
        numbers = float(effects.values[scale, player]), float(effects.errors[scale, player])
        reasons.append(Reason(part.id, position, part.name, label, *numbers, trend))
    return sorted(reasons, key=lambda reason: -abs(reason.effect))


def trend_text(feature: Feature, trend: Trend, say: Wording) -> str:
    """Say in a word or two how the output goes with a feature."""
    best, worst = (feature.levels[i] for i in trend.extremes) if trend.shape == "levels" else "  "
    return str(say(f"trend.{trend.shape}", best=best, worst=worst))


def reference_text(record: ReasonsRecord, say: Wording, effects: Effects) -> Text:
    """Say what the case is compared with."""
    typical = output_text(record, effects.typical[OUTPUT])
    return say(f"reference.{effects.source}", rows=f"{effects.rows[1]:,}", typical=typical)


def features_step(record: ReasonsRecord, say: Wording) -> Step:
    """Name the strongest reasons."""
    reasons, claim = reasons_of(record, say), claim_of(record, say, record.target)
    reasons = [r for r in reasons if abs(r.effect) > max(0.02 * abs(reasons[0].effect), 1e-9)]

    def listed(key: str, some: list[Reason], otherwise: str) -> Text:
        named = [_with_amount(record, say, reason) for reason in some]
        return say(key if some else otherwise, terms=say.listing(named), claim=claim)

    if not reasons:
        sentences = [say("features.cancel", claim=claim)]
    elif record.case is None:
        sentences = [listed("features.overall", reasons[:4], ""), say("features.sizes")]
    else:
        supports, attacks = ([r for r in reasons if r.effect * sign > 0][:3] for sign in (1, -1))
        sentences = [
            listed("features.for", supports, "features.none_for"),
            listed("features.against", attacks, "features.none_against"),
        ]
    compared = reference_text(record, say, record.require_effects())
    return step(say("features.title"), [*sentences, compared])


def reasons_notes(record: ReasonsRecord, say: Wording) -> list[Text]:
    """Say where the effects are less than usual."""
    if (effects := record.effects()) is None:
        return [say("note.graph_effects")]
    notes = []
    size, error = (float(np.linalg.norm(each[OUTPUT])) for each in (effects.values, effects.errors))
    if effects.skipped:
        notes.append(say("note.skipped", share=percent(effects.skipped)))
    if effects.shared:
        notes.append(say("note.shared"))
    if error > _ROUGH * size > 1e-6:
        notes.append(say("note.rough", share=percent(min(error / size, 1))))
    return notes


def _with_amount(record: ReasonsRecord, say: Wording, reason: Reason) -> Text:
    size = effect_text(
        say, Term(reason.id, reason.effect, sided=not reason.trend), regression=record.regression
    )
    key = "term.trend" if reason.trend else "term"
    return say(key, name=mention(reason.label, reason.id), amount=size, trend=reason.trend)
