"""The Graph view: the model's verdict beside the graph's, and how far the graph can be trusted."""

from collections.abc import Sequence
from dataclasses import replace

from sparx_widgets.methods.sparx.questions import disagreement
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.narration.effects import claim_of, head_notes, output_text, reasons_notes
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Badge, BadgeState, View, headings
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.sparx.carriers import carriers_of, carrying
from sparx_widgets.narration.sparx.names import sparx_debate
from sparx_widgets.narration.wording import Text, Wording, joined, mention
from sparx_widgets.qaf.links import links_of
from sparx_widgets.qaf.nodes import Node, RuleNode

_GRADES: dict[str, tuple[str, BadgeState]] = {
    "faithful": ("grade.faithful", "good"),
    "sketch": ("grade.sketch", "fair"),
    "rough": ("grade.rough", "doubtful"),
    "none": ("grade.none", "doubtful"),
}


def trust_values(record: SparxRecord, say: Wording) -> dict[str, object]:
    """Return the values that the sentences on faithfulness share."""
    measured = record.faithfulness
    return {
        "agreement": percent(measured.agreement),
        "baseline": percent(measured.baseline or 0),
        "explained": percent(measured.explained),
        "distance": _distance(measured.reasons),
        "rows": f"{measured.rows:,}",
        "cases": say("cases.global" if record.case is None else "cases.local"),
    }


def _distance(share: float | None) -> str:
    return percent(share or 0) if (share or 0) < 0.995 else "over 99%"


def graph_view(record: SparxRecord, say: Wording, mains: Text, rules: Sequence[RuleNode]) -> View:
    """Return the view of the graph. ``mains`` names the model's own main reasons."""
    rules = [rule for rule in rules if carriers_of(record, rule)]
    whole = _with_rules(record, sparx_debate(record, say), rules)
    answers, values = record.answers(), trust_values(record, say)
    drawn, name = whole.folded(record.naming.order), record.outputs.names[record.target]
    model = output_text(record, answers[0][record.target]) if answers else ""
    graph = whole.outcome.amount
    keys = (
        ("trust.variance", "trust.close")
        if record.regression
        else ("trust.agreement", "trust.baseline")
    )
    trust, context = (str(say(key, **values)) for key in keys)
    if record.faithfulness.reasons is not None:
        context = str(say("trust.with_reasons", context=context, **values))
    grade, state = _GRADES[record.faithfulness.grade]
    last = "picture.prediction" if record.regression else "picture.verdict"
    key = [say("picture.key", claim=drawn.claim)]
    if drawn.local:
        key.append(say("picture.key.strength"))
    if any(each.conditions for each in record.activities.values()):
        key.append(say("activity.key"))
    if drawn.compared_otherwise:
        key.append(
            say("picture.key.from_average" if record.from_average else "picture.key.from_zero")
        )
    return View(
        whole=whole,
        drawn=drawn,
        links=links_of(drawn),
        headline=f"{name}: {model}" if model else name,
        aside=str(say("picture.graph", value=graph) if answers else say("picture.all_cases")),
        subline=str(joined([drawn.compared_otherwise, mains])),
        badges=(Badge(str(say(grade, trust=trust)), context, state),),
        headings=headings(say, len(record.naming.ids), last),
        key=str(joined(key)) if record.naming.ids else "",
        warnings=tuple(
            map(str, filter(None, [_disagreement(record, say, model, graph), _doubt(record, say)]))
        ),
        notes=(*record.notes, *map(str, _assumptions(record, say) + reasons_notes(record, say))),
        rules=tuple(rules),
    )


def _with_rules(record: SparxRecord, debate: Debate, rules: Sequence[RuleNode]) -> Debate:
    """Write on each argument which rules it carries."""

    def marked(node: Node) -> Node:
        own = [mention(rule.id, None) for rule in rules if node.id in carrying(record, rule)]
        remark = str(debate.say("carriers.remark", rules=debate.say.listing(own)))
        return replace(node, remark="; ".join(filter(None, [node.remark, remark]))) if own else node

    return debate.with_nodes(marked)


def _disagreement(record: SparxRecord, say: Wording, model: str, graph: str) -> Text | None:
    kind, answers = disagreement(record), record.answers() or ()
    if kind == "class":
        theirs, ours = (claim_of(record, say, record.head.verdict(answer)) for answer in answers)
        return say("warning.class", model=theirs, graph=ours)
    return kind and say("warning.gap", model=model, graph=graph)


def _doubt(record: SparxRecord, say: Wording) -> Text | None:
    measured = record.faithfulness
    if measured.grade in ("faithful", "sketch"):
        return None
    if measured.grade == "none":
        key = "warning.useless.value" if record.regression else "warning.useless"
        return say(key, **trust_values(record, say))
    if measured.score >= 0.85 and not measured.follows_target:
        return say("warning.target", claim=claim_of(record, say, record.target))
    if measured.same_answers:
        return say("warning.reasons", distance=_distance(measured.reasons))
    if len(record.sizes) < len(record.widths):
        return say("warning.one_layer")
    if record.none_faithful:
        return say("warning.unreadable", count=READABLE)
    more = max(record.sizes, default=READABLE) < READABLE
    return say("warning.unfaithful" if more else "warning.rough")


def _assumptions(record: SparxRecord, say: Wording) -> list[Text]:
    schema, notes = record.schema, head_notes(record.head, say, record.outputs.names)
    if record.graph.fit == "afresh":
        notes.append(say("note.afresh"))
    if record.unedited is not None:
        notes.append(say("note.edited"))
    if record.case is not None and record.row is not None:
        notes.append(say("note.row", row=record.row))
    if record.case is not None and schema.source != "data":
        notes.append(say(f"note.{schema.source}"))
        guessed = [mention(f.name, None) for f in schema.variables if f.guessed and f.used]
        if guessed and schema.source == "pipeline":
            rest = (
                [say("others.features", count=len(guessed) - 3)]
                if len(guessed) > 4
                else guessed[3:]
            )
            notes.append(say("note.guessed", names=say.listing([*guessed[:3], *rest])))
    if record.rows and record.rows[0] < record.rows[1]:
        notes.append(say("note.subsample", used=f"{record.rows[0]:,}", total=f"{record.rows[1]:,}"))
    if not record.faithfulness.held_out:
        notes.append(say("trust.seen"))
    if any(feature.kind == "component" for feature in schema.features):
        notes.append(say("note.components"))
    names = {f.name for f in record.graph.network.functions if not f.monotone}
    return notes + [say("note.not_monotone", name=name) for name in sorted(names)]
