"""Answers that follow from a debate alone: why, what speaks against it, and the arithmetic."""

from typing import Any

from sparx_widgets.narration import steps
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.numbers import amount
from sparx_widgets.narration.reasons.debate import printed_total
from sparx_widgets.narration.steps import Answer, Step, step
from sparx_widgets.narration.wording import Text, joined
from sparx_widgets.qaf.graph import Node, Term

_NAMED, _LISTED = 4, 8


def why(debate: Debate, node: Node, own: Step) -> Answer:
    """Name what supports a node, or keeps it silent. A feature is told of by its ``own`` step."""
    say, title = debate.say, debate.say("ui.why")
    if not debate.place(node.id)[0] or node.kind == "others":
        given = say("answer.given") if node.kind == "feature" else Text()
        return Answer(step(title, [given, own.spans], node.id), _data(node, debate.onward(node)))
    terms = _side(debate.inputs(node), _leaning(debate, node))
    if node.kind == "group":
        keys = "group.because", "group.because.none"
    elif node.silent:
        keys = "answer.silent", "answer.silent_anyway"
    else:
        keys = (
            ("answer.lowered", "answer.unlowered")
            if _leaning(debate, node) < 0
            else ("answer.supported", "answer.unsupported")
        )
    told = [_listing(debate, node, keys, terms)]
    by_default = debate.local and not node.silent and node.base > sum(term.value for term in terms)
    if by_default and debate.source != "model":
        told.append(say("basis.default", base=amount(node.base)))
    return Answer(step(title, told, node.id), _data(node, terms))


def against(debate: Debate, node: Node) -> Answer:
    """Name what pulls the other way."""
    say, title = debate.say, debate.say("ui.against")
    if not debate.place(node.id)[0]:
        told = say("answer.unassailable", name=debate.name(node))
        return Answer(step(title, [told], node.id), _data(node, []))
    sign = -1 if node.silent else -_leaning(debate, node)
    if node.kind == "group":
        keys = "group.held", "group.held.none"
    elif node.kind == "rule":
        keys = "rule.held", "rule.held.none"
    elif not debate.unit.sided:
        keys = "answer.sizes", "answer.sizes"
    else:
        keys = (
            ("answer.raised", "answer.unraised")
            if sign > 0
            else ("answer.attacked", "answer.unattacked")
        )
    terms = _side(debate.inputs(node), sign)
    return Answer(step(title, [_listing(debate, node, keys, terms)], node.id), _data(node, terms))


def _leaning(debate: Debate, node: Node) -> int:
    """Return the sign of the terms that made a node what it is."""
    if node.kind == "outcome":
        return debate.direction
    return -1 if node.silent or (node.kind in ("group", "rule") and (node.net or 0) < 0) else 1


def _listing(debate: Debate, node: Node, keys: tuple[str, str], terms: list[Term]) -> Text:
    """Name the strongest terms and sum the others up, or use the second key if there are none."""
    say, drawn = debate.say, {each.id for each in debate.nodes()}
    named = [term for term in terms[:_NAMED] if abs(term.value) > 0.1 * abs(terms[0].value)]
    named = [term for term in named if term.node in drawn or debate.source != "model"] or named
    name = (
        debate.name(node)
        if node.kind == "outcome" and debate.direction < 0
        else debate.called(node)
    )
    key = (
        "features.overall"
        if terms and node.kind == "outcome" and not debate.unit.sided
        else keys[not terms]
    )
    told = [say(key, name=name, terms=steps.terms_text(debate, named))]
    if debate.local and (rest := [term.value for term in terms if term not in named]):
        told.append(say("answer.more", amount=debate.unit(sum(rest))))
    return joined(told)


def arithmetic(debate: Debate, node: Node) -> Answer:
    """Add up a node: base + supports − attacks + remainder."""
    say, is_input, own = debate.say, not debate.place(node.id)[0], debate.source == "model"
    terms = (
        debate.onward(node)
        if is_input
        else debate.inputs(node)
        if own
        else debate.incoming(node.id)
    )
    rows = {each.id for each in debate.nodes() if each.kind != "others"}
    named = [term for term in terms if term.node in rows and abs(term.value) > 1e-12]
    supports, attacks = (_side(named[: None if own else _LISTED], sign) for sign in (1, -1))
    named = supports + attacks
    data: dict[str, Any] = {
        "about": node.id,
        "supports": _by_name(supports),
        "attacks": _by_name(attacks),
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
        + [row.id for row in debate.layers[0] if own and row.kind == "others"],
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
    rows[:0] = [(str(say("table.base")), amount(node.base))] * bool(debate.place(node.id)[0])
    rows += [(str(say("table.remainder")), debate.unit(remainder))] * (abs(remainder) > 1e-12)
    rows.append(
        (str(say("table.total")), amount(node.base + remainder + sum(t.value for t in named)))
    )
    if node.kind == "argument":
        rows.append((str(say("table.argument")), amount(node.strength or 0)))
    return rows + [(str(say("table.outcome")), node.amount)] * (node.kind == "outcome")


def _effects(
    debate: Debate, node: Node, named: list[Term], remainder: float
) -> list[tuple[str, str]]:
    """Return rows of the model's own effects, which add up as they are printed."""
    say, unit = debate.say, debate.unit
    if node.kind == "outcome":
        rows = [(row.label, row.amount) for row in debate.layers[0]]
        rows.append((str(say("table.total")), unit(printed_total(debate))))
        return rows + [(node.remark, f"→ {node.amount}")] * debate.local
    labels = [term.phrase for term in named] + [str(say("table.remainder"))] * bool(remainder)
    values = [term.value for term in named] + [remainder] * bool(remainder)
    amounts = unit.adding_up(values, unit.read(node.amount))
    return [*zip(labels, amounts, strict=True), (str(say("table.total")), node.amount)]


def _side(terms: list[Term], sign: int) -> list[Term]:
    return [term for term in terms if term.value * sign > 1e-12]


def _by_name(terms: list[Term]) -> dict[str, float]:
    return {term.phrase: term.value for term in terms}


def _data(node: Node, terms: list[Term]) -> dict[str, Any]:
    return {"about": node.id, "terms": _by_name(terms)}
