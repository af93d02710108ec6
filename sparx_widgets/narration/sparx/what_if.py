"""Edits of the case in words: what they change, and which would change the verdict."""

from dataclasses import replace
from typing import Any

from sparx_widgets.data.edits import changed, edits_between
from sparx_widgets.data.parts import code_text, feature_id, quantity
from sparx_widgets.data.schema import Case
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.counterfactuals.goals import Goal
from sparx_widgets.methods.counterfactuals.search import MOST_CHANGES, Found
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.questions import comparison
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.wording import Text, Wording, joined, mention

_MOST_STEPS = 2
"""If more steps of a series change, they are counted and not listed."""


def edit_sentence(record: ReasonsRecord, say: Wording) -> Text:
    """Tell what the edits did to the model."""
    case = record.require_case()
    before, after = (
        output_text(record, record.outputs_at(each)[record.target])
        for each in (record.unedited or case, case)
    )
    return say(
        "edit.stays" if before == after else "edit.moves",
        edits=_changes_text(record, say, record.unedited or case, case),
        name=record.outputs.names[record.target],
        model_before=before,
        model_after=after,
    )


def goal_text(record: ReasonsRecord, say: Wording, goal: Goal) -> Text:
    """Say what the suggested changes are to achieve."""
    claim, name = claim_of(record, say, goal.output), record.outputs.names[goal.output]
    if (cutoff := record.outputs.cutoff) and goal.value == cutoff.value:
        return say("goal.outlier" if cutoff.above == (goal.kind == "above") else "goal.normal")
    return say(
        f"goal.{goal.kind}",
        claim=claim,
        name=name,
        value=quantity(goal.value, 1e-3 * abs(goal.value)),
    )


def _shown_output(record: ReasonsRecord, after: Case) -> int:
    return after.decision(record.head) if record.head.exclusive else record.target


def change_sentence(record: ReasonsRecord, say: Wording, after: Case) -> Text:
    """Name the changes that lead to another case, and what the model then says."""
    shown = _shown_output(record, after)
    return say(
        "changes.class" if record.head.exclusive else "changes.value",
        edits=_changes_text(record, say, record.require_case(), after),
        claim=claim_of(record, say, shown),
        name=record.outputs.names[shown],
        model=output_text(record, record.outputs_at(after)[shown]),
    )


def nearest_sentence(record: ReasonsRecord, say: Wording, goal: Goal, nearest: Case) -> Text:
    """Say how near some changes come to a goal that they do not reach, unless that is no nearer."""
    case = record.require_case()
    before, after = (
        output_text(record, record.outputs_at(each)[goal.output]) for each in (case, nearest)
    )
    if before == after:
        return Text()
    edits, name = _changes_text(record, say, case, nearest), record.outputs.names[goal.output]
    return say("changes.nearest", edits=edits, name=name, before=before, after=after)


def suggestion(
    record: ReasonsRecord, say: Wording, snapshot: Snapshot, goal: Goal, after: Case
) -> dict[str, Any]:
    """Describe a counterfactual: its changes, and what the model then says."""
    before, outputs = record.require_case(), record.outputs_at(after)
    shown, text = _shown_output(record, after), change_sentence(record, say, after)
    found = {"changes": edits_between(snapshot, before, after), "model_output": outputs.tolist()}
    aim = goal_text(record, say, goal)
    text = joined([text, aim]) if record.regression else text
    verdict = int(outputs.argmax()) if record.outputs.guessed else shown
    return found | {"verdict": record.outputs.labels[verdict], "goal": str(aim), "text": str(text)}


def outcome_of(record: ReasonsRecord, say: Wording, goal: Goal, found: Found) -> Text:
    """State the goal and what became of the search. One that failed says how near it came."""
    case, sentences = record.require_case(), [goal_text(record, say, goal)]
    if found.cases or goal.reached(case):
        return joined([*sentences, say("changes.checked" if found.cases else "changes.reached")])
    sentences.append(say("changes.none", count=MOST_CHANGES))
    untried = (f for f in record.schema.variables if f.used and f.levels and not f.common_levels)
    if record.schema.source != "data" and record.schema.medium == "columns" and any(untried):
        sentences.append(say("changes.no_levels"))
    nearest = found.nearest and nearest_sentence(record, say, goal, found.nearest)
    return joined([*sentences, nearest or say("changes.no_nearer")])


def _changes_text(record: ReasonsRecord, say: Wording, before: Case, after: Case) -> Text:
    parts, left = [], list(changed(before.codes, after.codes))
    for position, steps in record.schema.series.items():
        if len(own := set(steps).intersection(left)) > _MOST_STEPS:
            name = mention(record.schema.features[position].name, feature_id(position))
            parts.append(say("what_if.series", name=name, count=len(own)))
            left = [each for each in left if each not in own]
    for position in left:
        feature = record.schema.features[position]
        old, new = (code_text(feature, case.codes[position]) for case in (before, after))
        now = mention(say("feature.value", name=feature.name, value=new), feature_id(position))
        parts.append(say("what_if.change", feature=now, before=old))
    return say.listing(parts) if parts else say("what_if.nothing")


def rewriting(before: ReasonsRecord, after: ReasonsRecord, say: Wording) -> dict[str, Any]:
    """Compare two texts. Each has a graph of its own, so no arguments are compared."""
    both = {"before": comparison(before), "after": comparison(replace(after, target=before.target))}
    model, graph = (
        {when: each[key]["after"] for when, each in both.items() if each[key]}
        for key in ("model", "graph")
    )
    written = {when: output_text(before, value) for when, value in model.items()}
    text = say("sentence.what_if", name=before.outputs.names[before.target], **written)
    return {"model": model, "graph": graph, "arguments": {}, "text": str(text)}
