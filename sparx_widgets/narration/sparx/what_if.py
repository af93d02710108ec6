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
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.effects import claim_of, output_text
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import amount
from sparx_widgets.narration.steps import Step, step
from sparx_widgets.narration.wording import Text, Wording, joined, mention

_MOST_STEPS = 2
"""If more steps of a series change, they are counted and not listed."""


def edit_sentence(record: ReasonsRecord, say: Wording) -> Text:
    """Tell what the edits did to the model, and to the graph if there is one."""
    data, case = comparison(record), record.require_case()
    outputs = {
        f"{key}_{when}": output_text(record, v)
        for key in ("model", "graph")
        for when, v in data[key].items()
    }
    keys = ("what_if.stays", "what_if.edits") if data["graph"] else ("edit.stays", "edit.moves")
    key = keys[outputs["model_before"] != outputs["model_after"]]
    edits = _changes_text(record, say, record.unedited or case, case)
    return say(key, edits=edits, name=record.outputs.names[record.target], **outputs)


def what_if_step(record: SparxRecord, debate: Debate) -> Step:
    """Tell what the edits did to the arguments too."""
    say = debate.say
    data = comparison(record)
    sentences = [edit_sentence(record, debate.say)]
    names = {node.id: debate.name(node) for node in debate.nodes(1)}
    moves = sorted(
        data["arguments"].items(), key=lambda item: -abs(item[1]["after"] - item[1]["before"])
    )
    moved = [
        say(
            "what_if.move",
            id=names.get(key, key),
            before=amount(each["before"]),
            after=amount(each["after"]),
        )
        for key, each in moves[:4]
        if amount(each["before"]) != amount(each["after"])
    ]
    sentences.append(
        say("what_if.moves", moves=say.listing(moved)) if moved else say("what_if.still")
    )
    return step(say("ui.what_if"), sentences, also=["outcome"])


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


def suggestion(
    record: ReasonsRecord, say: Wording, snapshot: Snapshot, goal: Goal, after: Case
) -> dict[str, Any]:
    """Describe a counterfactual: its changes, and what the model then says."""
    before, head = record.require_case(), record.head
    outputs = record.outputs_at(after)
    shown = after.decision(head) if head.exclusive else record.target
    text = say(
        "changes.class" if head.exclusive else "changes.value",
        edits=_changes_text(record, say, before, after),
        claim=claim_of(record, say, shown),
        name=record.outputs.names[shown],
        model=output_text(record, outputs[shown]),
    )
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
    if found.nearest is None:
        return joined([*sentences, say("changes.no_nearer")])
    before, after = (
        output_text(record, record.outputs_at(each)[goal.output]) for each in (case, found.nearest)
    )
    edits, name = _changes_text(record, say, case, found.nearest), record.outputs.names[goal.output]
    nearest = say("changes.nearest", edits=edits, name=name, before=before, after=after)
    return joined([*sentences, nearest])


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
