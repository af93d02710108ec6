"""Which questions can be asked about a node, and who answers each."""

from typing import Any

from sparx_widgets.errors import OptionError, listing
from sparx_widgets.graph.arguments import OUTCOME, Node
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.network.outputs import Outputs
from sparx_widgets.text import dialogue
from sparx_widgets.text.dialogue import Answer
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.numbers import amount
from sparx_widgets.text.sparx import answers
from sparx_widgets.text.wording import Wording

_RIVALS_OFFERED = 2


def find_node(narrative: Narrative, about: Any) -> Node:
    """Return the node with this id, feature name or given name. None means the outcome."""
    nodes = [
        n
        for debate in (narrative.debate, narrative.whole)
        for layer in debate.layers
        for n in layer
    ]
    key = OUTCOME if about is None else str(about)
    for matches in (lambda n: n.id == key, lambda n: key == (n.label if n.renamed else n.name)):
        if found := next(filter(matches, nodes), None):
            return found
    known = dict.fromkeys(n.name or n.id for n in nodes if n.kind not in ("others", "outcome"))
    raise OptionError(f"Nothing is called {about!r}. There are {listing(known, 40)}.")


def offered(record: SparxRecord, node: Node, *, has_rows: bool) -> list[str]:
    """Return the questions to offer about a node."""
    questions = [
        "why",
        "against",
        *(f"why_not:{i}" for i in answers.rivals(record)[:_RIVALS_OFFERED]),
    ]
    questions += ["arithmetic", *(["evidence"] if node.id in record.evidence else [])]
    if node.kind == "argument":
        questions += ["members", *(["silence"] if record.case or has_rows else [])]
    return questions


def question_text(say: Wording, outputs: Outputs, question: str) -> str:
    """Return the words on a question's button."""
    kind, _, other = question.partition(":")
    return str(say(f"ui.{kind}", name=outputs.names[int(other or 0)]))


def answer_from_debate(narrative: Narrative, question: str, node: Node) -> Answer:
    """Answer one of the questions that any debate can."""
    debate = narrative.holding(node)
    if question == "why":
        own = (step for step in (*narrative.story, *narrative.asides) if step.about == node.id)
        return dialogue.why(debate, node, next(own, None))
    if question == "against":
        return dialogue.against(debate, node)
    if question == "arithmetic":
        result = narrative.verdict.graph if node.kind == "outcome" else amount(node.strength or 0)
        return dialogue.arithmetic(debate, node, result)
    raise OptionError(f"Unknown question {question!r}. Try 'why', 'against' or 'arithmetic'.")


def answer(
    record: SparxRecord, narrative: Narrative, question: str, node: Node, rows: Sample | None
) -> Answer:
    """Answer a question on a SpArX graph. ``rows`` are a global one's, if it still has them."""
    match question.split(":"):
        case ["why_not", other] if other.isdecimal() and int(other) < len(record.outputs.names):
            return answers.why_not(record, node.id, int(other))
        case ["evidence"]:
            return answers.evidence(record, node.id)
        case ["members"]:
            return answers.members(record, narrative.holding(node), node)
        case ["silence"]:
            return answers.silence(record, narrative.holding(node), node, rows)
    return answer_from_debate(narrative, question, node)
