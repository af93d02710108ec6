"""Say why another class did not win, by the model's reasons or by the graph."""

from dataclasses import replace

from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.narration import steps
from sparx_widgets.narration.effects import as_told, claim_of, output_text
from sparx_widgets.narration.reasons import steps as reasons
from sparx_widgets.narration.reasons.debate import reasons_debate, with_rows
from sparx_widgets.narration.sparx.names import sparx_debate
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Span, Text, Wording, joined
from sparx_widgets.qaf.graph import leading
from sparx_widgets.qaf.nodes import OUTCOME, ArgumentNode, FeatureNode, Node, OutcomeNode


def rival_in_reasons(record: ReasonsRecord, say: Wording, about: Node, other: int) -> Answer:
    """Say what speaks against another class and for it, or what one feature does to it."""
    record = as_told(replace(record, target=other), say)
    whole = reasons_debate(record, say)
    drawn = with_rows(whole, record)
    if record.case is None:
        told = [reasons.summary(record, drawn)]
    else:
        told = [say("verdict.label", claim=drawn.claim, model=drawn.outcome.amount)]
        if isinstance(about, FeatureNode):
            told.append(reasons.row_step(whole, whole, whole.node(about.id)).spans)
        else:
            told += [reasons.sides(drawn, -1, 3), reasons.sides(drawn, 1, 2)]
        told.append(drawn.baseline)
    terms = {term.phrase: term.value for term in whole.effects}
    labels = record.outputs.labels
    data = {"about": about.id, "other": labels[other], "terms": terms, "features": terms}
    data |= {"verdict": labels[record.favourite], "base": whole.outcome.base}
    # The picture is about another class, so nothing in it is pointed at.
    spans = Text(Span(span.text) for span in joined(told))
    title = say("ui.why_not", name=record.outputs.names[other])
    return Answer(replace(step(title, [spans], about.id), nodes=()), data)


def rival_in_graph(record: SparxRecord, say: Wording, about: str, other: int) -> Answer:
    """Hold the debate between the verdict and one other class."""
    winner = record.favourite
    debate = sparx_debate(replace(record, target=winner), say, rival=other)
    known = {node.id: node for node in debate.nodes()}
    node = known.get(about, debate.outcome)
    terms = debate.incoming(OUTCOME)
    sentences = []
    if answers := record.answers():
        shares = {
            key: output_text(record, answers[0][i])
            for key, i in (("ours", winner), ("theirs", other))
        }
        sentences.append(
            say(
                "answer.rival",
                claim=claim_of(record, say, winner),
                other=claim_of(record, say, other),
                **shares,
            )
        )
    if isinstance(node, OutcomeNode):
        sentences += [
            steps.sentence(debate, "answer.supported", leading(terms, 1), "answer.unsupported"),
            steps.sentence(debate, "sides.attacks", leading(terms, -1), "sides.no_attacks"),
        ]
        if len(debate.layers) > 2:
            sentences.append(
                steps.sentence(debate, "answer.decisive", leading(debate.net_effects(), 1))
            )
    else:
        sentences.append(
            steps.role(debate, node)
            if isinstance(node, ArgumentNode)
            else steps.feature_step(debate, node).spans
        )
    data = {
        "about": node.id,
        "verdict": record.outputs.labels[winner],
        "other": record.outputs.labels[other],
        "terms": {term.phrase: term.value for term in terms},
        "base": debate.outcome.base,
        "features": {term.phrase: term.value for term in debate.outcome.drivers},
    }
    return Answer(
        step(say("ui.why_not", name=record.outputs.names[other]), sentences, node.id), data
    )
