"""The Graph view: the model's verdict beside the graph's, and how far the graph can be trusted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.opening import expects_debate
from sparx_widgets.methods.sparx.questions import disagreement
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import READABLE
from sparx_widgets.narration.effects import claim_of, head_notes, output_text, reasons_notes
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Badge, BadgeState, View, headings
from sparx_widgets.narration.numbers import percent, percent_at_least
from sparx_widgets.narration.points.debate import drawn_part, in_points, links_in_points, uncaptured
from sparx_widgets.narration.sparx.carriers import carriers_of, carrying
from sparx_widgets.narration.sparx.names import sparx_debate
from sparx_widgets.narration.wording import Text, Wording, joined, mention
from sparx_widgets.qaf.links import links_of
from sparx_widgets.qaf.nodes import Node, RuleNode

AnyDebate = TypeVar("AnyDebate", bound=Debate)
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
        "agreement": percent_at_least(measured.agreement),
        "baseline": percent_at_least(measured.baseline or 0),
        "explained": percent_at_least(measured.explained),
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
    answers, graph = record.answers(), whole.outcome.amount
    drawn, name = whole.folded(record.naming.order), record.outputs.names[record.target]
    model = output_text(record, answers[0][record.target]) if answers else ""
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
        badges=(_badge(record, say),),
        headings=headings(say, len(record.naming.ids), last),
        key=str(joined(key)) if record.naming.ids else "",
        warnings=_warnings(record, say),
        notes=_notes(record, say),
        rules=tuple(rules),
    )


def points_view(record: SparxRecord, reasons: View, rules: Sequence[RuleNode]) -> View:
    """Return the view of a graph whose arguments have effects. It has the header of the reasons."""
    say, rules = reasons.drawn.say, [rule for rule in rules if carriers_of(record, rule)]
    whole = in_points(sparx_debate(record, say), record, reasons.drawn)
    whole = _with_rules(record, whole, rules)
    drawn, depth = drawn_part(whole, record), len(record.sizes)
    middle = headings(say, depth, "ui.local")[1:-1] if depth > 1 else [str(say("ui.inside"))]
    missed = uncaptured(drawn) if record.case else 0
    rest = say("points.rest", amount=whole.unit(missed)) if missed else ""
    chosen = record.require_effects().source in ("row", "rows")
    return View(
        whole=whole,
        drawn=drawn,
        links=links_in_points(drawn),
        headline=reasons.headline,
        subline=reasons.subline,
        badges=(_badge(record, say)._replace(detail=""),),
        headings=(str(say("ui.facts")), *middle, ""),
        key=str(whole.baseline) if chosen else "",
        uncaptured=str(rest),
        warnings=_warnings(record, say),
        notes=_notes(record, say),
        rules=tuple(rules),
    )


def with_note_on_graph(reasons: View, record: ReasonsRecord) -> View:
    """Say under the reasons why they come first, if the debate usually would."""
    if not (isinstance(record, SparxRecord) and record.own_argument_effects):
        return reasons
    if record.faithfulness.useful or record.graph.method == "paper" or not expects_debate(record):
        return reasons
    return replace(reasons, notes=(*reasons.notes, str(reasons.drawn.say("note.poor_graph"))))


def _badge(record: SparxRecord, say: Wording) -> Badge:
    values, (grade, state) = trust_values(record, say), _GRADES[record.faithfulness.grade]
    if record.regression:
        trust, context = say("trust.variance", **values), say("trust.close", **values)
    else:
        trust, context = say("trust.agreement", **values), say("trust.baseline", **values)
    if record.faithfulness.reasons is not None:
        context = say("trust.with_reasons", context=str(context), **values)
    return Badge(str(say(grade, trust=str(trust))), str(context), state)


def _warnings(record: SparxRecord, say: Wording) -> tuple[str, ...]:
    return tuple(map(str, filter(None, [_disagreement(record, say), _doubt(record, say)])))


def _notes(record: SparxRecord, say: Wording) -> tuple[str, ...]:
    return *record.notes, *map(str, _assumptions(record, say) + reasons_notes(record, say))


def _with_rules(record: SparxRecord, debate: AnyDebate, rules: Sequence[RuleNode]) -> AnyDebate:
    """Write on each argument which rules it carries."""

    def marked(node: Node) -> Node:
        own = [mention(rule.id, None) for rule in rules if node.id in carrying(record, rule)]
        remark = str(debate.say("carriers.remark", rules=debate.say.listing(own)))
        return replace(node, remark="; ".join(filter(None, [node.remark, remark]))) if own else node

    return debate.with_nodes(marked)


def _disagreement(record: SparxRecord, say: Wording) -> Text | None:
    kind, answers = disagreement(record), record.answers() or ()
    if kind == "class":
        theirs, ours = (claim_of(record, say, record.head.verdict(answer)) for answer in answers)
        return say("warning.class", model=theirs, graph=ours)
    if kind is None:
        return None
    model, graph = (output_text(record, answer[record.target]) for answer in answers)
    return say("warning.gap", model=model, graph=graph)


def _doubt(record: SparxRecord, say: Wording) -> Text | None:
    measured = record.faithfulness
    if measured.useful:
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
