"""A SpArX graph in words."""

from dataclasses import replace

from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.inputs.tabular.parts import row_input
from sparx_widgets.methods.reasons.rules import each_met
from sparx_widgets.methods.sparx.contributions import sparx_graph, with_reasons
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.effects import (
    as_told,
    claim_of,
    compared,
    output_text,
    unit_of,
)
from sparx_widgets.text.names import Debate, in_words
from sparx_widgets.text.numbers import amount
from sparx_widgets.text.rules.conditions import conditions_text
from sparx_widgets.text.wording import Text, Wording, joined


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
    if answers := record.answers():
        debate = debate.with_value(output_text(record, answers[1][record.target]))
        if record.regression and debate.edges[-1].sum() < 0:
            debate = replace(debate, direction=-1)
    if rival is not None or (effects := record.effects()) is None:
        return debate
    chosen = compared(record, say) if effects.source in ("row", "rows") else Text()
    unit = unit_of(record, say, components=True)
    return replace(debate, effect_unit=unit, compared_otherwise=chosen)


def _activity(record: SparxRecord, argument: str, say: Wording) -> Text:
    """Say where an argument is active, as that was measured on rows that were held out."""
    if not (activity := record.activities[argument]).conditions:
        return say("activity.mixed")
    told = say(
        "activity.renamed" if argument in record.naming.names else "activity.named",
        cases=say("cases.global" if record.case is None else "cases.local"),
        conditions=conditions_text(activity.conditions, record.schema, say),
        inside=amount(activity.inside),
        outside=amount(activity.outside),
    )
    if record.case is None:
        return told
    met = each_met(activity.conditions, record.schema.features, record.case.codes[None]).all()
    return joined([told, say("activity.met" if met else "activity.unmet")])
