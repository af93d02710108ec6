"""A SpArX graph in words."""

from collections.abc import Sequence
from dataclasses import replace

from sparx_widgets.data.parts import feature_id, row_input
from sparx_widgets.methods.reasons.rules import Condition, each_met
from sparx_widgets.methods.sparx.activity import Activity
from sparx_widgets.methods.sparx.contributions import sparx_graph, with_reasons
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration.effects import as_told, claim_of, compared, output_text, unit_of
from sparx_widgets.narration.names import Debate, in_words
from sparx_widgets.narration.numbers import amount
from sparx_widgets.narration.rules.conditions import conditions_text
from sparx_widgets.narration.wording import Text, Wording, joined
from sparx_widgets.qaf.nodes import OUTCOME, ArgumentNode, Node


def sparx_debate(record: SparxRecord, say: Wording, rival: int | None = None) -> Debate:
    """Return the whole debate. With a ``rival``, it is about the target against that class."""
    record, claim = as_told(record, say), claim_of(record, say, record.target)
    if rival is not None:
        claim = say("claim.rather", claim=claim, other=claim_of(record, say, rival))
    labels = {**record.naming.names, OUTCOME: record.outputs.names[record.target]}
    shown = row_input(record.schema, record.case)
    graph = sparx_graph(record, rival)
    graph = with_reasons(graph, record) if rival is None else graph
    checked = {
        key: str(conditions_text(each.conditions, record.schema, say))
        for key, each in record.activities.items()
    }
    debate = replace(
        in_words(graph, shown, say, claim, labels, checked),
        baseline=say("answer.of_graph"),
        source="graph",
        activities={key: _activity(record, key, say) for key in record.activities},
    )
    debate = debate.with_nodes(lambda node: _with_conditions(record, node, say))
    if answers := record.answers():
        debate = debate.with_value(output_text(record, answers[1][record.target]))
        if record.regression and debate.edges[-1].sum() < 0:
            debate = replace(debate, direction=-1)
    if rival is not None or (effects := record.effects()) is None:
        return debate
    chosen = compared(record, say) if effects.source in ("row", "rows") else Text()
    unit = unit_of(record, say, components=True)
    return replace(debate, effect_unit=unit, compared_otherwise=chosen)


def _with_conditions(record: SparxRecord, node: Node, say: Wording) -> Node:
    """Note which features an argument's name has, and whether the case fails it."""
    conditions = record.activities.get(node.id, Activity()).conditions
    if not (conditions and isinstance(node, ArgumentNode)):
        return node
    node = replace(node, named_after=tuple(feature_id(each.position) for each in conditions))
    fails = _fits(record, conditions) is False and not node.silent
    return replace(node, remark=str(say("activity.remark"))) if fails else node


def _fits(record: SparxRecord, conditions: Sequence[Condition]) -> bool | None:
    if record.case is None:
        return None
    return bool(each_met(conditions, record.schema.features, record.case.codes[None]).all())


def _activity(record: SparxRecord, argument: str, say: Wording) -> Text:
    """Say where an argument is active, as that was measured on rows that were held out."""
    if not (activity := record.activities[argument]).conditions:
        return say("activity.mixed")
    told = say(
        "activity.renamed" if argument in record.naming.names else "activity.named",
        cases=say(
            "cases.local" if record.case and record.graph.fit != "shared" else "cases.global"
        ),
        conditions=conditions_text(activity.conditions, record.schema, say),
        inside=amount(activity.inside),
        outside=amount(activity.outside),
    )
    if record.case is None:
        return told
    return joined(
        [told, say("activity.met" if _fits(record, activity.conditions) else "activity.unmet")]
    )
