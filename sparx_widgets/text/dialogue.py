"""Answers that follow from a debate alone: why, what speaks against it, and the arithmetic."""

from typing import Any

from sparx_widgets.errors import OptionError
from sparx_widgets.graph.arguments import Node, Term
from sparx_widgets.text import steps
from sparx_widgets.text.names import Debate
from sparx_widgets.text.narrative import Narrative
from sparx_widgets.text.numbers import amount, signed
from sparx_widgets.text.steps import Answer, Step, step
from sparx_widgets.text.wording import Text

QUESTIONS = ("why", "against", "arithmetic")
_NAMED, _LISTED = 4, 8


def answer(narrative: Narrative, question: str, about: Any) -> Answer:
    """Answer one of the `QUESTIONS`."""
    debate, node = narrative.find(about)
    if question == "why":
        told = (*narrative.story, *narrative.asides)
        own = (step for step in told if step.about == node.id and step.view != "reasons")
        return _why(debate, node, next(own, None))
    if question == "against":
        return _against(debate, node)
    if question == "arithmetic":
        result = narrative.verdict.graph if node.kind == "outcome" else amount(node.strength or 0)
        return _arithmetic(debate, node, result)
    raise OptionError(f"Unknown question {question!r}. Try 'why', 'against' or 'arithmetic'.")


def _why(debate: Debate, node: Node, own: Step | None) -> Answer:
    """Name what supports a node, or keeps it silent. ``own`` is its step, if any."""
    say, title = debate.say, debate.say("ui.why")
    if not debate.place(node.id)[0] or node.kind == "others":
        told = own or steps.node_step(debate, node)
        given = say("answer.given") if node.kind == "feature" else Text()
        return Answer(step(title, [given, told.spans], node.id), _data(node, debate.onward(node)))
    inputs = debate.inputs(node)
    terms = _side(inputs, -1 if node.silent else 1)
    values = {"name": debate.called(node), "terms": steps.terms_text(debate, _named(terms))}
    if node.silent:
        sentences = [say("answer.silent" if terms else "answer.silent_anyway", **values)]
    else:
        sentences = [say("answer.supported" if terms else "answer.unsupported", **values)]
        if debate.local and node.base > sum(term.value for term in terms):
            sentences.append(say("basis.default", base=amount(node.base)))
    return _listing(debate, node, title, sentences, terms)


def _against(debate: Debate, node: Node) -> Answer:
    """Name what attacks a node."""
    say, title = debate.say, debate.say("ui.against")
    if not debate.place(node.id)[0]:
        told = say("answer.unassailable", name=debate.name(node))
        return Answer(step(title, [told], node.id), _data(node, []))
    terms = _side(debate.inputs(node), -1)
    values = {"name": debate.called(node), "terms": steps.terms_text(debate, _named(terms))}
    told = say("answer.attacked" if terms else "answer.unattacked", **values)
    return _listing(debate, node, title, [told], terms)


def _arithmetic(debate: Debate, node: Node, result: str) -> Answer:
    """Add up a node: base + supports − attacks + remainder. ``result`` is its strength in words."""
    say, is_input = debate.say, not debate.place(node.id)[0]
    terms = debate.onward(node) if is_input else debate.incoming(node.id)
    named = [t for t in terms if debate.node(t.node).kind != "others" and abs(t.value) > 1e-12]
    supports, attacks = (_side(named[:_LISTED], sign) for sign in (1, -1))
    data: dict[str, Any] = {
        "about": node.id,
        "supports": _by_name(supports),
        "attacks": _by_name(attacks),
    }
    rows = [(str(debate.called(debate.node(t.node))), signed(t.value)) for t in supports + attacks]
    key = "answer.routes" if is_input else "answer.sum" if debate.local else "sides.typical"
    if debate.local:
        total = node.base + sum(term.value for term in terms)
        remainder = sum(term.value for term in terms if term not in supports + attacks)
        data |= {
            "base": node.base,
            "remainder": float(remainder),
            "total": total,
            "strength": node.strength,
        }
        rows = [
            *([] if is_input else [(str(say("table.base")), amount(node.base))]),
            *rows,
            *([(str(say("table.remainder")), signed(remainder))] if abs(remainder) > 1e-12 else []),
            (str(say("table.total")), amount(total)),
            *(
                [(str(say(f"table.{node.kind}")), result)]
                if node.kind in ("argument", "outcome")
                else []
            ),
        ]
    told = say(key, name=debate.called(node), claim=debate.claim)
    also = [term.node for term in terms]
    header = (str(say("table.term")), str(say("table.amount")))
    return Answer(step(say("answer.arithmetic"), [told], node.id, also), data, (header, *rows))


def _named(terms: list[Term]) -> list[Term]:
    return [term for term in terms[:_NAMED] if abs(term.value) > 0.1 * abs(terms[0].value)]


def _side(terms: list[Term], sign: int) -> list[Term]:
    return [term for term in terms if term.value * sign > 1e-12]


def _by_name(terms: list[Term]) -> dict[str, float]:
    return {term.phrase: term.value for term in terms}


def _data(node: Node, terms: list[Term]) -> dict[str, Any]:
    return {"about": node.id, "terms": _by_name(terms)}


def _listing(
    debate: Debate, node: Node, title: Text, sentences: list[Text], terms: list[Term]
) -> Answer:
    if rest := terms[len(_named(terms)) :]:
        more = debate.say("answer.more", amount=signed(sum(term.value for term in rest)))
        sentences.insert(1, more if debate.local else Text())
    return Answer(step(title, sentences, node.id), _data(node, terms))
