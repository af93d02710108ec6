"""Each reason in words, and what must be said of them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparx_widgets.graph.arguments import Term
from sparx_widgets.inputs.tabular.parts import feature_part
from sparx_widgets.inputs.tabular.schema import Feature
from sparx_widgets.methods.reasons.effects import OUTPUT, Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.reasons.regions import Record, by_region
from sparx_widgets.methods.reasons.trends import Trend
from sparx_widgets.network.head import Head
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.text.names import claim_for, effect_text, part_label
from sparx_widgets.text.numbers import amount, percent, probability
from sparx_widgets.text.wording import Text, Wording, mention


@dataclass(frozen=True, eq=False)
class Reason:
    """One feature's effect on one case, or its mean size and trend across all."""

    id: str
    position: int
    name: str
    label: str
    value: str
    """The end of the label that gives the case's value, if any."""
    remark: str
    """How the value stands to the reference's, or how the output goes with the feature."""
    brief: str
    """What a group that is named after it is called: "low salary", or just the name."""
    effect: float
    error: float
    trend: str


def claim_of(record: ReasonsRecord, say: Wording, output: int) -> Text:
    """Return what a support for this output is a support for."""
    name = record.outputs.names[output]
    return claim_for(say, name, regression=record.regression, drawn=output == record.target)


def as_told(record: Record, say: Wording) -> Record:
    """Return the record with the features that are spoken of: regions in the place of pixels."""
    return by_region(
        record, lambda kind, zone: str(say(f"region.{kind}", zone=say(f"zone.{zone}")))
    )


def output_text(record: ReasonsRecord, value: float) -> str:
    """Write one output of the model or the graph."""
    return amount(value) if record.regression else probability(value)


def reasons_of(record: ReasonsRecord, say: Wording, scale: int = OUTPUT) -> list[Reason]:
    """Return a reason for each of the user's columns, strongest first."""
    effects, reasons = record.require_effects(), []
    for player, position in enumerate(effects.features):
        part, feature = (
            feature_part(record.schema, record.case, position),
            record.schema.features[position],
        )
        label, value, remark, brief, trend = part.name, "", "", part.name, ""
        if record.case is None:
            label = str(say("feature.name", name=part.name))
            trend, remark = (
                trend_text(feature, effects.trends[player], say, k) for k in ("trend", "way")
            )
        else:
            label = part_label(part, say)
            value = part.value if part.value and label.endswith(part.value) else ""
            if effects.against:
                other = effects.against[player]
                remark = str(
                    say("standing.same" if other == part.value else "standing.other", value=other)
                )
            elif word := _standing(effects, player, ordered=part.ordered):
                side = word.removeprefix("very_")
                remark = str(say(f"standing.date.{side}" if part.date else f"standing.{word}"))
                if side in ("high", "low") and not part.date:
                    brief = str(say(f"name.{side}", name=part.name))
        numbers = float(effects.values[scale, player]), float(effects.errors[scale, player])
        reasons.append(
            Reason(part.id, position, part.name, label, value, remark, brief, *numbers, trend)
        )
    return sorted(reasons, key=lambda reason: -abs(reason.effect))


def _standing(effects: Effects, player: int, *, ordered: bool) -> str:
    share = effects.standing[player]
    if effects.source == "zero" or np.isnan(share):
        return ""
    if not ordered:
        return "rare" if share < 0.1 else ""
    words = ("very_low", "low", "middling", "high", "very_high")
    return words[np.searchsorted([0.05, 0.3, 0.7, 0.95], share)]


def trend_text(feature: Feature, trend: Trend, say: Wording, kind: str = "trend") -> str:
    """Say in a word or two how the output goes with a feature."""
    best, worst = (feature.levels[i] for i in trend.extremes) if trend.shape == "levels" else "  "
    return str(say(f"{kind}.{trend.shape}", best=best, worst=worst))


def size_text(record: ReasonsRecord, say: Wording, value: float, *, unit: bool = True) -> str:
    """Write an effect or a flow. Across all cases it is a size, and has no plus sign."""
    term = Term("", value, sided=record.case is not None or value < 0)
    largest = float(abs(record.require_effects().values[OUTPUT]).max(initial=0))
    return effect_text(say, term, largest, regression=record.regression, unit=unit)


def reason_text(record: ReasonsRecord, say: Wording, reason: Reason, *, full: bool) -> Text:
    """Name a reason with its effect. In ``full`` it has its unit, and what it is compared with."""
    name, size = mention(reason.label, reason.id), size_text(record, say, reason.effect, unit=full)
    effects = record.require_effects()
    if record.case and effects.against:
        other = effects.against[effects.features.index(reason.position)]
        name = (
            say("what_if.change", feature=name, before=other)
            if full and other != reason.value
            else name
        )
    elif full and reason.remark and (reason.trend or reason.brief != reason.name):
        return say("term.remark", name=name, amount=size, remark=reason.remark)
    return say("term", name=name, amount=size)


def head_notes(head: Head, say: Wording, names: Sequence[str]) -> list[Text]:
    """Say where the model's probabilities or its verdict are not the network's own."""
    notes = [say("note.calibrated")] if head.calibrated else []
    if needed := head.needed(1):
        key = "note.threshold" if head.exclusive else "note.threshold.label"
        notes.append(say(key, name=names[-1], threshold=percent(needed)))
    return notes


def output_remarks(
    outputs: Outputs, say: Wording, head: Head, raw: float | None, *, brief: bool
) -> list[Text]:
    """Say which of several heads is shown, and how a raw output is read if that is a guess."""
    remarks = []
    if outputs.head_name and outputs.names != (outputs.head_name,):
        remarks.append(say("head.of_several" if brief else "verdict.head", head=outputs.head_name))
    if outputs.guessed and head.kind == "regression":
        remarks.append(say("head.raw.value" if brief else "verdict.raw.value"))
    elif outputs.guessed and raw is None:
        remarks.append(say("head.raw.overall" if brief else "verdict.raw.overall"))
    elif outputs.guessed and raw is not None:
        remarks.append(say("head.raw.class" if brief else "verdict.raw.class", raw=amount(raw)))
    return remarks


def remarks_on(record: ReasonsRecord, say: Wording, *, brief: bool) -> list[Text]:
    """Return the `output_remarks` for a record's target."""
    raw = record.case.logits[record.target] if record.case and record.outputs.guessed else None
    return output_remarks(record.outputs, say, record.model.head, raw, brief=brief)


def case_notes(record: ReasonsRecord, say: Wording) -> list[Text]:
    """Say which case and which rows the reasons are about."""
    notes = head_notes(record.model.head, say, record.outputs.names)
    notes += [say("note.edited_case")] if record.unedited or record.rewritten else []
    if record.case is not None and record.row is not None:
        notes.append(say("note.row", row=record.row))
    if record.rows and record.rows[0] < record.rows[1]:
        notes.append(say("note.subsample", used=f"{record.rows[0]:,}", total=f"{record.rows[1]:,}"))
    return notes


def reasons_notes(record: ReasonsRecord, say: Wording) -> list[Text]:
    """Say where the effects are less than usual."""
    if (effects := record.effects()) is None:
        return [say("note.graph_effects")]
    notes = []
    if record.layer:
        share = record.flows().unrouted
        key = "no_layer" if record.layer == "output" else "traced" + ".all" * (share < 0.001)
        notes.append(say(f"note.{key}", layer=record.layer, share=percent(share)))
    if effects.skipped:
        notes.append(say("note.skipped", share=percent(effects.skipped)))
    if effects.shared:
        notes.append(say("note.shared"))
    if effects.roughness:
        notes.append(say("note.rough", share=percent(min(effects.roughness, 1))))
    return notes
