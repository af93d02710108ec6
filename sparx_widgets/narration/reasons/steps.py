"""The first steps of the story, and what there is to say of each reason and group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparx_widgets.methods.reasons.effects import ROUGH
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.narration.effects import (
    as_told,
    claim_of,
    cutoff_text,
    is_outlier,
    output_text,
    remarks_on,
)
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import View
from sparx_widgets.narration.numbers import percent
from sparx_widgets.narration.reasons.debate import REMAINDER, reasons_debate, with_rows
from sparx_widgets.narration.rules import steps as of_rules
from sparx_widgets.narration.rules.debate import rules_that_matter, shows_rules, through_rules
from sparx_widgets.narration.steps import Step, step, terms_text
from sparx_widgets.narration.wording import Text, Wording, joined, mention
from sparx_widgets.qaf.nodes import OUTCOME, FeatureNode, GroupNode, Node, Term

_MOST_WORDS = 70
_LITTLE = 0.1
"""A side counts for little if, with its error, it has under this share of the other side."""


class _SideKeys(NamedTuple):
    """The sentences for one side: it has a main reason, none, little, or no clear one."""

    main: str
    none: str
    little: str
    unclear: str


_SIDES = {
    (False, 1): _SideKeys(
        "summary.for", "summary.none_for", "summary.little_for", "summary.unclear_for"
    ),
    (False, -1): _SideKeys(
        "summary.against",
        "summary.none_against",
        "summary.little_against",
        "summary.unclear_against",
    ),
    (True, 1): _SideKeys(
        "summary.value.for",
        "summary.value.none_for",
        "summary.value.little_for",
        "summary.value.unclear_for",
    ),
    (True, -1): _SideKeys(
        "summary.value.against",
        "summary.value.none_against",
        "summary.value.little_against",
        "summary.value.unclear_against",
    ),
}
"""The keys by whether it is a regression, and by side."""


def verdict_sentence(record: ReasonsRecord, say: Wording) -> Text:
    """Say what the model decides for the case."""
    if (outlier := is_outlier(record)) is not None:
        name, score = mention(record.outputs.names[0], OUTCOME), record.outputs_at()[0]
        key = "verdict.outlier" if outlier else "verdict.normal"
        verdict = say(key, name=name, model=output_text(record, score))
        return joined([verdict, cutoff_text(record, say)])
    if not record.head.exclusive:
        keys = ("verdict.label", "verdict.label.threshold")
    elif record.favourite == record.target:
        keys = ("verdict.same", "verdict.same.threshold")
    else:
        keys = ("verdict.other", "verdict.other.threshold")
    assert record.case is not None
    needed = record.head.needed(record.target)
    return say(
        "verdict.value" if record.regression else keys[bool(needed)],
        threshold=percent(needed or 0),
        claim=claim_of(record, say, record.target),
        predicted=claim_of(record, say, record.favourite),
        name=mention(record.outputs.names[record.target], OUTCOME),
        model=output_text(record, record.outputs_at()[record.target]),
    )


def answer_of(record: ReasonsRecord, say: Wording) -> Text:
    """Return the `summary` alone, which needs no groups of neurons."""
    record = as_told(record, say)
    debate = through_rules(reasons_debate(record, say), record, rules_that_matter(record))
    return summary(record, with_rows(debate, record))


def summary(record: ReasonsRecord, drawn: Debate, *, with_rule: bool = True) -> Text:
    """Give the answer: the verdict, the main reasons for and against, and the leading rule."""
    say, outcome = drawn.say, drawn.outcome
    if record.case:
        first = verdict_sentence(record, say)
    elif record.require_effects().source in ("row", "rows"):
        first = drawn.baseline
    else:
        key = "summary.overall.value" if record.regression else "summary.overall"
        first = say(key, claim=drawn.claim, name=drawn.name(outcome), typical=outcome.amount)
    first = joined([first, *remarks_on(record, say, brief=False)])
    rule = of_rules.leading_rule(record, drawn) if with_rule else Text()
    whole, brief = (
        joined([first, *main_reasons(record, drawn, full=full), rule]) for full in (True, False)
    )
    return whole if _is_short(whole) else brief


def strongest(drawn: Debate, sign: int) -> list[FeatureNode]:
    """Return the features of one side that have a row."""
    return [n for n in drawn.features if (n.net or 0) * sign > 1e-12]


def main_reasons(record: ReasonsRecord, drawn: Debate, *, full: bool) -> list[Text]:
    """Name the strongest reason of each side, or across all cases the two that matter most."""
    say, sentences = drawn.say, []
    if not (strongest(drawn, 1) or strongest(drawn, -1)):
        return [say("summary.nothing")]
    if record.case is None:
        return _what_matters_most(record, drawn, full=full)
    values = record.require_effects().values[0]
    for sign in (drawn.direction, -drawn.direction):
        found, keys = strongest(drawn, sign), _SIDES[record.regression, sign]
        reason = _leading(record, drawn, found, full=full) if found else None
        own, other = (np.maximum(values * each, 0).sum() for each in (sign, -sign))
        if not found:
            key = keys.none
        elif reason and not _close_behind(found):
            key = keys.main
        elif own + found[0].error < _LITTLE * other:
            key = keys.little
        else:
            key = keys.main if reason else keys.unclear
        sentences.append(say(key, reason=reason, claim=drawn.claim))
    return sentences


def _what_matters_most(record: ReasonsRecord, drawn: Debate, *, full: bool) -> list[Text]:
    """Name the leading feature across all cases, and the next if the first is clearly ahead."""
    say, found = drawn.say, strongest(drawn, 1)
    if not (first := _leading(record, drawn, found, full=full)):
        return [say("summary.unclear")]
    sentences = [say("summary.most", reason=first)]
    clearly_ahead = len(found) > 1 and not _close_behind(found)
    if clearly_ahead and (second := _leading(record, drawn, found[1:], full=full)):
        sentences.append(say("summary.next", reason=second))
    return sentences


def _close_behind(reasons: list[FeatureNode]) -> list[FeatureNode]:
    """Return the later reasons that show the same figure as the first, or are within its error."""
    first, size = reasons[0], abs(reasons[0].net or 0)
    return [
        other
        for other in reasons[1:]
        if other.amount == first.amount
        or size - abs(other.net or 0) < np.hypot(first.error, other.error)
    ]


def _leading(
    record: ReasonsRecord, drawn: Debate, reasons: list[FeatureNode], *, full: bool
) -> Text | None:
    """Name the strongest reason of one side, and say if its error leaves room for another."""
    first, close = reasons[0], _close_behind(reasons)
    if first.error > abs(first.net or 0) * (ROUGH if len(close) > 1 else 1):
        return None
    name = _reason_text(record, drawn, first, full=full and not close)
    if len(close) == 1:
        second = _reason_text(record, drawn, close[0], full=False)
        return drawn.say("summary.close", first=name, second=second)
    return drawn.say("summary.close.several", first=name) if close else name


def _reason_text(record: ReasonsRecord, drawn: Debate, reason: FeatureNode, *, full: bool) -> Text:
    """Name a reason with its effect. In ``full`` it has its unit, and what it is compared with."""
    say, name, effects = drawn.say, drawn.name(reason), record.require_effects()
    size = drawn.unit.with_name(reason.amount) if full else reason.amount
    if record.case and effects.against:
        other = effects.against[effects.features.index(reason.position)]
        if full and other != reason.emphasis:
            name = say("what_if.change", feature=name, before=other)
    elif full and reason.remark and (reason.trend or reason.brief != reason.name):
        return say("term.remark", name=name, amount=size, remark=reason.remark)
    return say("term", name=name, amount=size)


def answer_step(record: ReasonsRecord, drawn: Debate, *, with_rule: bool) -> Step:
    """Return the first step. It dims nothing, since the first view must be seen whole."""
    title = drawn.say("verdict.title" if record.case else "verdict.global.title")
    told = step(title, [summary(record, drawn, with_rule=with_rule)])
    return replace(told, nodes=(), view="reasons")


def after_edit(
    record: ReasonsRecord, drawn: Debate, answer: Step, title: str, change: Text
) -> Step:
    """Return the first step with what an edit did before it, if there is room for that."""
    for rest in (answer.spans, summary(record, drawn, with_rule=False)):
        if _is_short(spans := joined([change, rest])):
            return replace(answer, title=title, spans=spans)
    return answer


def _is_short(text: Text) -> bool:
    return len(str(text).split()) <= _MOST_WORDS


def features_step(drawn: Debate) -> Step:
    """Name the strongest reasons of each side."""
    say = drawn.say
    if not (strongest(drawn, 1) or strongest(drawn, -1)):
        sentences = [say("features.cancel", claim=drawn.claim), drawn.baseline]
    elif not drawn.local:
        terms = _listed(drawn, strongest(drawn, 1)[:4])
        sentences = [say("features.overall", terms=terms), say("features.sizes")]
    else:
        sentences = [drawn.baseline, sides(drawn, 1, 2), sides(drawn, -1, 2)]
    told = step(say("features.title"), sentences, also=[row.id for row in drawn.layers[0]])
    return replace(told, view="reasons")


def sides(drawn: Debate, sign: int, most: int) -> Text:
    """Name the strongest reasons of one side."""
    keys = (
        ("features.for", "features.none_for")
        if sign > 0
        else ("features.against", "features.none_against")
    )
    found = strongest(drawn, sign)[:most]
    found = found[:1] + [each for each in found[1:] if drawn.unit.read(each.amount)]
    return drawn.say(keys[not found], terms=_listed(drawn, found), claim=drawn.claim)


def _listed(debate: Debate, nodes: Sequence[Node]) -> Text:
    """Return "age = 28 (+3.1) and sex = male (+1.0)"."""
    return debate.say.listing(
        [debate.say("term", name=debate.called(n), amount=n.amount) for n in nodes]
    )


def _by_side(debate: Debate, node: Node, keys: tuple[str, str, str]) -> str:
    """Return the key for a node that is for the outcome, against it, or only has a size."""
    net = node.net or 0
    return keys[int(net < 0) if debate.local and abs(net) > 1e-12 else 2]


def groups_step(record: ReasonsRecord, drawn: Debate) -> Step:
    """Say how the network combines the reasons."""
    say, layer, middle = drawn.say, record.layer, drawn.layers[1]
    groups = sorted((g for g in middle if g.id != REMAINDER), key=lambda g: -abs(g.net or 0))
    keys = ("groups.traced.one", "groups.traced.many") if layer else ("groups.one", "groups.many")
    neurons = f"{sum(len(group.members) for group in groups):,}"
    sentences = [say(keys[len(groups) > 1], count=len(groups), neurons=neurons, layer=layer)]
    firsts: dict[str, Node] = {}
    for group in (each for each in groups if each.net and len(groups) > 1):
        firsts.setdefault(
            _by_side(drawn, group, ("groups.for", "groups.against", "groups.most")), group
        )
    sentences += [say(key, group=_listed(drawn, [group])) for key, group in firsts.items()]
    for rest in (group for group in middle if group.id == REMAINDER):
        sentences.append(
            say("groups.remainder", amount=mention(drawn.unit.with_name(rest.amount), rest.id))
        )
    told = step(say("groups.title"), sentences, also=[node.id for node in drawn.nodes(1)])
    return replace(told, view="reasons")


def later_steps(record: ReasonsRecord, drawn: Debate) -> list[Step]:
    """Return the steps on the reasons that follow the answer."""
    if shows_rules(record):
        middle = [of_rules.rules_step(record, drawn)]
    else:
        middle = [groups_step(record, drawn)] if len(drawn.layers) > 2 else []
    return [features_step(drawn), *middle]


def asides(record: ReasonsRecord, view: View) -> list[Step]:
    """Return what to say when a row, a card or the verdict is picked."""
    drawn = view.drawn
    verdict = step(drawn.say("verdict.title"), [summary(record, drawn), drawn.baseline], OUTCOME)
    told = [row_step(view.whole, drawn, row) for row in drawn.layers[0]]
    told += [
        _group_step(record, view, node) for node in drawn.nodes(1) if isinstance(node, GroupNode)
    ]
    told += [of_rules.rule_step(record, view.whole, node) for node in of_rules.cards(view.whole)]
    return [replace(each, view="reasons") for each in (*told, replace(verdict, nodes=()))]


def row_step(whole: Debate, debate: Debate, row: Node) -> Step:
    """Say what a feature does, or what all those without a row of their own do."""
    say, amount = debate.say, debate.unit.with_name(row.amount)
    if not isinstance(row, FeatureNode):
        minor = [whole.node(key) for key in row.members[:5]]
        first = say("reason.rest", amount=amount, terms=_listed(debate, minor))
    else:
        keys = ("reason.for", "reason.against") if row.error else ("fact.for", "fact.against")
        key = _by_side(debate, row, (*keys, "reason.size"))
        values = {"name": debate.name(row), "claim": debate.claim, "remark": row.remark}
        error = debate.unit.margin(row.error)
        first = say(
            key if debate.unit.read(row.amount) else "feature.idle",
            amount=amount,
            error=error,
            **values,
        )
    flows = debate.outgoing(row.id) if len(debate.layers) > 2 else []
    if of_rules.cards(debate):
        lit = [*(term.node for term in flows if term.value), OUTCOME]
        return step(row.name or row.label, [first, of_rules.routes(debate, row)], row.id, lit)
    through = [term for term in flows if abs(term.value) > 0.02 * abs(flows[0].value)]
    second = (
        say("reason.flows", groups=terms_text(debate, through))
        if through and len(flows) > 1
        else Text()
    )
    return step(row.name or row.label, [first, second], row.id, [term.node for term in flows])


def _group_step(record: ReasonsRecord, view: View, group: Node) -> Step:
    drawn, say = view.drawn, view.drawn.say
    key = _by_side(drawn, group, ("group.for", "group.against", "group.size"))
    values = {"name": drawn.called(group), "claim": drawn.claim, "layer": record.layer}
    amount = drawn.unit.with_name(group.amount)
    sentences = [say("remainder.told" if group.id == REMAINDER else key, amount=amount, **values)]
    terms: list[Term] = [term for term in group.drivers if term.node in view.ids][:3]
    if terms := [t for t in terms if abs(t.value) > max(0.1 * abs(terms[0].value), 1e-12)]:
        rest = (group.net or 0) - sum(term.value for term in terms)
        sentences.append(say("group.driven", terms=terms_text(drawn, terms)))
        if abs(rest) > 0.005 * sum(abs(term.value) for term in terms):
            sentences.append(say("group.rest", amount=drawn.unit(rest)))
    main = [link.source.id for link in view.links if link.target.id == group.id and link.shown(0)]
    return step(group_title(say, group), sentences, group.id, [*sorted(main), OUTCOME])


def group_title(say: Wording, group: Node) -> Text:
    """Return "Group G1", or what the remainder is called."""
    return say("remainder.title" if group.id == REMAINDER else "group.title", id=group.id)
