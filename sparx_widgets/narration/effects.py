"""Each reason in words, and what must be said of them all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.parts import feature_part
from sparx_widgets.data.schema import Feature
from sparx_widgets.methods.medium import medium_of
from sparx_widgets.methods.reasons.effects import OUTPUT, Effects
from sparx_widgets.methods.reasons.record import ReasonsRecord, Record
from sparx_widgets.methods.reasons.times import stretch_of
from sparx_widgets.methods.reasons.trends import Trend
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.narration.names import claim_for, part_label
from sparx_widgets.narration.numbers import amount, percent, probability
from sparx_widgets.narration.units import Unit
from sparx_widgets.narration.wording import Text, Wording
from sparx_widgets.neurons.head import Head
from sparx_widgets.qaf.nodes import FeatureNode

_STANDINGS = (
    "standing.very_low",
    "standing.low",
    "standing.middling",
    "standing.high",
    "standing.very_high",
)
_DATE_STANDINGS = ("standing.date.low", "standing.date.middling", "standing.date.high")
_BRIEF = dict.fromkeys(_STANDINGS[:2], "name.low") | dict.fromkeys(_STANDINGS[3:], "name.high")
"""How a group is named after a value of that standing."""


def claim_of(record: ReasonsRecord, say: Wording, output: int) -> Text:
    """Return what a support for this output is a support for."""
    name = record.outputs.names[output]
    return claim_for(say, name, regression=record.regression, drawn=output == record.target)


def as_told(record: Record, say: Wording) -> Record:
    """Return the record with the features that are spoken of: regions in the place of pixels."""
    return medium_of(record.schema).told(
        record, lambda kind, zone: str(say(f"region.{kind}", zone=say(f"zone.{zone}")))
    )


def output_text(record: ReasonsRecord, value: float) -> str:
    """Write one output of the model or the graph."""
    if record.regression:
        return amount(value)
    typical = effects.typical[OUTPUT] if (effects := record.effects()) else 0.5
    if record.head.smoothing and value in (0, 1):
        return percent(value)
    return probability(value, rare=not 0.01 < typical < 0.99)


def reasons_of(record: ReasonsRecord, say: Wording, scale: int = OUTPUT) -> list[FeatureNode]:
    """Return a node for each of the user's columns, with its effect as ``net``, strongest first."""
    effects, reasons = record.require_effects(), []
    for player, position in enumerate(effects.features):
        part = feature_part(record.schema, record.case, position)
        feature = record.schema.features[position]
        label, value, remark, brief, trend = part.name, "", "", part.name, ""
        if record.case is None:
            label = str(say("feature.name", name=part.name))
            trend, remark = (
                trend_text(feature, effects.trends[player], say, brief=b) for b in (False, True)
            )
        else:
            label = part_label(part, say)
            value = part.value if part.value and label.endswith(part.value) else ""
            if effects.against:
                other = effects.against[player]
                remark = str(
                    say("standing.same" if other == part.value else "standing.other", value=other)
                )
            elif (key := _standing(effects, player, feature)) is not None:
                remark = str(say(key))
                brief = str(say(_BRIEF[key], name=part.name)) if key in _BRIEF else brief
        if len(effects.times) and effects.times[player].any():
            label = str(_when(part.name, effects.times[player], say))
        net, error = float(effects.values[scale, player]), float(effects.errors[scale, player])
        node = FeatureNode(part.id, net=net, error=error, name=part.name, label=label, short=label)
        node = replace(node, position=position)
        reasons.append(replace(node, emphasis=value, remark=remark, brief=brief, trend=trend))
    return sorted(reasons, key=lambda reason: -abs(reason.net or 0))


def _when(name: str, times: Array, say: Wording) -> Text:
    """Return "wind, in the last three steps", given a variable's effect at each step."""
    steps, words = stretch_of(times), str(say("time.numbers")).split()
    if len(steps) == len(times):
        keys = ("time.all", "time.all")
    elif steps.stop == len(times):
        keys = ("time.last", "time.last.one")
    else:
        keys = ("time.between", "time.one") if steps.start else ("time.first", "time.first.one")
    count = words[len(steps) - 1] if len(steps) <= len(words) else len(steps)
    return say(keys[len(steps) == 1], name=name, count=count, first=steps[0] + 1, last=steps.stop)


def _standing(effects: Effects, player: int, feature: Feature) -> str | None:
    """Return the key of how a value stands among those of the reference, if that is of note."""
    share = effects.standing[player]
    if effects.source in ("zero", "row") or np.isnan(share):
        return None
    if effects.source == "pipeline" and (feature.guessed or feature.kind == "category"):
        # The made-up rows tell nothing of how common such a value is.
        return None
    if feature.kind == "category":
        return "standing.rare" if share < 0.1 else None
    if feature.date:
        return _DATE_STANDINGS[np.searchsorted([0.3, 0.7], share)]
    return _STANDINGS[np.searchsorted([0.05, 0.3, 0.7, 0.95], share)]


def trend_text(feature: Feature, trend: Trend, say: Wording, *, brief: bool = False) -> str:
    """Say in a word or two how the output goes with a feature."""
    best, worst = (feature.levels[i] for i in trend.extremes) if trend.shape == "levels" else "  "
    key = f"way.{trend.shape}" if brief else f"trend.{trend.shape}"
    return str(say(key, best=best, worst=worst))


def unit_of(record: ReasonsRecord, say: Wording, *, components: bool = False) -> Unit:
    """Return the unit of the model's own effects."""
    effects = record.effects(components=components) or record.require_effects()
    largest = float(abs(effects.values[OUTPUT]).max(initial=0))
    return Unit(say, "value" if record.regression else "points", largest, record.case is not None)


def compared(record: ReasonsRecord, say: Wording) -> Text:
    """Say what the reasons start from."""
    effects = record.require_effects()
    typical = output_text(record, effects.typical[OUTPUT])
    key = (
        "reference.row.overall"
        if effects.source == "row" and not record.case
        else f"reference.{effects.source}"
    )
    return say(key, rows=f"{effects.rows[0]:,}", typical=typical)


def direction_of(record: ReasonsRecord) -> int:
    """Return −1 for a value below the typical one, and else 1."""
    effects = record.effects() if record.regression and record.case else None
    return -1 if effects and effects.values[OUTPUT].sum() < 0 else 1


def is_outlier(record: ReasonsRecord) -> bool | None:
    """Return whether a detector flags the case, or None for any other model or for all cases."""
    cutoff = record.outputs.cutoff
    return bool(cutoff.flags(record.outputs_at()[0])) if cutoff and record.case else None


def cutoff_text(record: ReasonsRecord, say: Wording) -> Text:
    """Say from which score a detector flags a case. For any other model, say nothing."""
    if (cutoff := record.outputs.cutoff) is None:
        return Text()
    return say("cutoff.above" if cutoff.above else "cutoff.below", cutoff=amount(cutoff.value))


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
    return output_remarks(record.outputs, say, record.head, raw, brief=brief)


def case_notes(record: ReasonsRecord, say: Wording) -> list[Text]:
    """Say which case and which rows the reasons are about."""
    notes = head_notes(record.head, say, record.outputs.names)
    notes += [say("note.edited_case")] if record.unedited or record.rewritten else []
    if record.case is not None and record.row is not None:
        notes.append(say("note.row", row=record.row))
    if record.rows and record.rows[0] < record.rows[1]:
        notes.append(say("note.subsample", used=f"{record.rows[0]:,}", total=f"{record.rows[1]:,}"))
    return notes


def reasons_notes(record: ReasonsRecord, say: Wording, *, layer: bool = True) -> list[Text]:
    """Say where the effects are less than usual, and which ``layer`` is watched."""
    if (effects := record.effects()) is None:
        return [say("note.graph_effects")]
    notes = []
    if record.layer and layer:
        share = record.flows().unrouted
        key = "note.traced.all" if share < 0.001 else "note.traced.part"
        key = "note.no_layer" if record.layer == "output" else key
        notes.append(say(key, layer=record.layer, carried=percent(1 - share)))
        if (name := record.layer.removesuffix(":input")) != record.layer:
            notes.append(say("note.layer_input", layer=record.layer, name=name))
    if effects.skipped:
        notes.append(say("note.skipped", share=percent(effects.skipped)))
    if effects.shared:
        notes.append(say("note.shared"))
    if record.done < 1:
        notes.append(say("note.early"))
    elif effects.roughness:
        notes.append(say("note.rough", share=percent(min(effects.roughness, 1))))
    return notes
