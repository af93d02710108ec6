"""Add a node up, as a table."""

from typing import Any

from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import amount
from sparx_widgets.narration.reasons.debate import REMAINDER, printed_total
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.qaf.nodes import (
    ArgumentNode,
    GroupNode,
    Node,
    OthersNode,
    OutcomeNode,
    RuleNode,
    Term,
)

_LISTED = 8


def arithmetic(debate: Debate, node: Node) -> Answer:
    """Add up a node: base + supports − attacks + remainder."""
    say = debate.say
    is_input = not debate.place(node.id)[0]
    own = debate.source == "model"
    terms = (
        debate.onward(node)
        if is_input
        else debate.inputs(node)
        if own
        else debate.incoming(node.id)
    )
    rows = {each.id for each in debate.nodes() if not isinstance(each, OthersNode)}
    named = [term for term in terms if term.node in rows and abs(term.value) > 1e-12]
    supports, attacks = (one_side(named[: None if own else _LISTED], sign) for sign in (1, -1))
    named = supports + attacks
    data: dict[str, Any] = {
        "about": node.id,
        "supports": by_name(supports),
        "attacks": by_name(attacks),
    }
    remainder = float(sum(term.value for term in terms if term not in named))
    total = node.base + sum(term.value for term in terms)
    if debate.local:
        data |= {
            "base": node.base,
            "remainder": remainder,
            "total": total,
            "strength": node.strength,
        }
    table = (
        _effects(debate, node, named, remainder) if own else _scores(debate, node, named, remainder)
    )
    key = "answer.routes" if is_input else "answer.sum" if debate.local or own else "sides.typical"
    told = step(
        say("answer.arithmetic"),
        [say(key, name=debate.called(node), claim=debate.claim)],
        node.id,
        [term.node for term in terms]
        + [row.id for row in debate.layers[0] if own and isinstance(row, OthersNode)],
    )
    heading = say("table.points" if debate.unit.kind == "points" else "table.amount")
    return Answer(told, data, ((str(say("table.term")), str(heading)), *table))


def _scores(
    debate: Debate, node: Node, named: list[Term], remainder: float
) -> list[tuple[str, str]]:
    """Return the rows from a node's base score to its strength."""
    say = debate.say
    rows = [(str(debate.called(debate.node(term.node))), debate.unit(term.value)) for term in named]
    if not debate.local:
        return rows
    if debate.place(node.id)[0]:
        rows.insert(0, (str(say("table.base")), amount(node.base)))
    if abs(remainder) > 1e-12:
        rows.append((str(say("table.remainder")), debate.unit(remainder)))
    rows.append(
        (str(say("table.total")), amount(node.base + remainder + sum(t.value for t in named)))
    )
    if isinstance(node, ArgumentNode):
        rows.append((str(say("table.argument")), amount(node.strength or 0)))
    if isinstance(node, OutcomeNode):
        rows.append((str(say("table.outcome")), node.amount))
    return rows


def _effects(
    debate: Debate, node: Node, named: list[Term], remainder: float
) -> list[tuple[str, str]]:
    """Return rows of the model's own effects, which add up as they are printed."""
    say, unit = debate.say, debate.unit
    if isinstance(node, OutcomeNode):
        rows = [(row.label, row.amount) for row in debate.layers[0]]
        rows.append((str(say("table.total")), unit(printed_total(debate))))
        return [*rows, (node.remark, f"→ {node.amount}")] if debate.local else rows
    labels = [_way(debate, term) for term in named]
    values = [term.value for term in named]
    if remainder:
        labels.append(str(say("table.remainder")))
        values.append(remainder)
    amounts = unit.adding_up(values, unit.read(node.amount))
    return [*zip(labels, amounts, strict=True), (str(say("table.total")), node.amount)]


def _way(debate: Debate, term: Term) -> str:
    """A group is named after a feature, so its row says that it is a way and not that feature."""
    node = debate.node(term.node)
    if isinstance(node, GroupNode | RuleNode) and node.id != REMAINDER:
        return str(debate.say("table.through", id=node.id, name=node.label))
    return term.phrase


def one_side(terms: list[Term], sign: int) -> list[Term]:
    """Return the terms that have this sign."""
    return [term for term in terms if term.value * sign > 1e-12]


def by_name(terms: list[Term]) -> dict[str, float]:
    """Return terms as plain data."""
    return {term.phrase: term.value for term in terms}
