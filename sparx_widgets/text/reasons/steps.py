"""The first steps of the story, and what there is to say of each reason and group."""

from dataclasses import replace

import numpy as np

from sparx_widgets.graph.arguments import OUTCOME, Term
from sparx_widgets.methods.reasons.effects import ROUGH
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.text.numbers import percent
from sparx_widgets.text.reasons.overview import REMAINDER, REST, Group, Overview
from sparx_widgets.text.reasons.words import Reason, claim_of, output_text, reason_text, remarks_on
from sparx_widgets.text.steps import Step, step
from sparx_widgets.text.wording import Text, Wording, joined, mention

_MOST_WORDS = 70


def verdict_sentence(record: ReasonsRecord, say: Wording) -> Text:
    """Say what the model decides for the case."""
    if record.model.head.exclusive:
        key = "same" if record.favourite == record.target else "other"
    else:
        key = "value" if record.regression else "label"
    assert record.case is not None
    needed = record.model.head.needed(record.target)
    return say(
        f"verdict.{key}{'.threshold' * bool(needed)}",
        threshold=percent(needed or 0),
        claim=claim_of(record, say, record.target),
        predicted=claim_of(record, say, record.favourite),
        name=mention(record.outputs.names[record.target], OUTCOME),
        model=output_text(record, record.outputs_at()[record.target]),
    )


def summary(view: Overview) -> Text:
    """Give the answer: the verdict, the main reason for it, and the main reason against."""
    record, name = view.record, mention(view.record.outputs.names[view.record.target], OUTCOME)
    if record.case:
        first = verdict_sentence(record, view.say)
    else:
        key = "summary.overall.value" if record.regression else "summary.overall"
        first = view.say(key, claim=view.claim, name=name, typical=view.ends[0])
    first = joined([first, *remarks_on(record, view.say, brief=False)])
    whole = joined([first, *main_reasons(view, full=True)])
    return whole if _is_short(whole) else joined([first, *main_reasons(view, full=False)])


def main_reasons(view: Overview, *, full: bool) -> list[Text]:
    """Name the strongest reason of each side, or across all cases the two that matter most."""
    say, record, sentences = view.say, view.record, []
    if not (view.strongest(1) or view.strongest(-1)):
        return [say("summary.nothing")]
    if record.case is None:
        pairs = zip(("summary.most", "summary.next"), view.strongest(1), strict=False)
        return [say(key, reason=reason_text(record, say, r, full=full)) for key, r in pairs]
    kind = "summary.value" if record.regression else "summary"
    for sign in (1, -1):
        side, found = "for" if sign > 0 else "against", view.strongest(sign)
        if not found:
            sentences.append(say(f"{kind}.none_{side}", claim=view.claim))
        elif reason := _leading(view, found, full=full):
            sentences.append(say(f"{kind}.{side}", reason=reason, claim=view.claim))
        else:
            sentences.append(say(f"{kind}.unclear_{side}", claim=view.claim))
    return sentences


def _leading(view: Overview, reasons: list[Reason], *, full: bool) -> Text | None:
    """Name the strongest reason of one side, and say if its error leaves room for another."""
    first, record, say = reasons[0], view.record, view.say
    close = [
        r for r in reasons[1:] if abs(first.effect - r.effect) < np.hypot(first.error, r.error)
    ]
    if first.error > abs(first.effect) * (ROUGH if len(close) > 1 else 1):
        return None
    name = reason_text(record, say, first, full=full and not close)
    if len(close) == 1:
        return say(
            "summary.close", first=name, second=reason_text(record, say, close[0], full=False)
        )
    return say("summary.close.several", first=name) if close else name


def answer_step(view: Overview) -> Step:
    """Return the first step. It dims nothing, since the first view must be seen whole."""
    title = view.say("verdict.title" if view.record.case else "verdict.global.title")
    return replace(step(title, [summary(view)]), nodes=(), view="reasons")


def after_edit(answer: Step, title: str, change: Text) -> Step:
    """Return the first step with what an edit did before it, if there is room for that."""
    spans = joined([change, answer.spans])
    return replace(answer, title=title, spans=spans) if _is_short(spans) else answer


def _is_short(text: Text) -> bool:
    return len(str(text).split()) <= _MOST_WORDS


def compared(view: Overview) -> Text:
    """Say what the reasons start from."""
    effects = view.record.require_effects()
    values = {"rows": f"{effects.rows[0]:,}", "typical": view.ends[0]}
    return view.say(f"reference.{effects.source}", **values)


def features_step(view: Overview) -> Step:
    """Name the strongest reasons of each side."""
    say, record = view.say, view.record
    if not (view.strongest(1) or view.strongest(-1)):
        sentences = [say("features.cancel", claim=view.claim), compared(view)]
    elif record.case is None:
        terms = listed(view, view.strongest(1)[:4])
        sentences = [say("features.overall", terms=terms), say("features.sizes")]
    else:
        sentences = [compared(view), sides(view, 1, 2), sides(view, -1, 2)]
    told = step(say("features.title"), sentences, also=[row.id for row in view.rows])
    return replace(told, view="reasons")


def sides(view: Overview, sign: int, most: int) -> Text:
    """Name the strongest reasons of one side."""
    found, side = view.strongest(sign)[:most], "for" if sign > 0 else "against"
    key = f"features.{side}" if found else f"features.none_{side}"
    return view.say(key, terms=listed(view, found), claim=view.claim)


def listed(view: Overview, reasons: list[Reason]) -> Text:
    """Return "age = 28 (+3.1) and sex = male (+1.0)"."""
    return view.say.listing([reason_text(view.record, view.say, r, full=False) for r in reasons])


def groups_step(view: Overview) -> Step:
    """Say how the network combines the reasons."""
    say, layer = view.say, view.record.layer
    groups = sorted((g for g in view.groups if g.id != REMAINDER), key=lambda g: -abs(g.effect))
    key = f"groups{'.traced' * bool(layer)}.{'one' if len(groups) == 1 else 'many'}"
    sentences = [say(key, count=len(groups), neurons=f"{len(groups[0].neurons):,}", layer=layer)]
    for side in dict.fromkeys(view.side(group.effect) for group in groups if len(groups) > 1):
        first = next(group for group in groups if view.side(group.effect) == side)
        key = {True: "groups.for", False: "groups.against", None: "groups.most"}[side]
        sentences.append(
            say(key, group=_group_text(view, first, first.effect)) if first.effect else Text()
        )
    if isinstance(rest := view.find(REMAINDER), Group):
        sentences.append(say("groups.remainder", amount=mention(view.size(rest.effect), rest.id)))
    told = step(say("groups.title"), sentences, also=[*(g.id for g in view.groups), OUTCOME])
    return replace(told, view="reasons")


def first_steps(view: Overview) -> list[Step]:
    """Return the steps that come before the graph."""
    return [answer_step(view), features_step(view), *([groups_step(view)] if view.groups else [])]


def asides(view: Overview) -> tuple[Step, ...]:
    """Return a step for each row and group, and for the verdict."""
    return tuple(aside(view, about) for about in (*view.rows, *view.groups, None))


def aside(view: Overview, about: Reason | Group | None) -> Step:
    """Return what to say when a row, a group or the verdict is picked."""
    if about is None:
        told = step(view.say("verdict.title"), [summary(view), compared(view)], OUTCOME)
        return replace(told, nodes=(), view="reasons")
    told = _group_step(view, about) if isinstance(about, Group) else _reason_step(view, about)
    return replace(told, view="reasons")


def _reason_step(view: Overview, reason: Reason) -> Step:
    say = view.say
    values = {
        "name": mention(reason.label, reason.id),
        "claim": view.claim,
        "remark": reason.remark,
    }
    if reason.id == REST:
        minor = [each for each in view.reasons if each not in view.shown]
        first = say("reason.rest", amount=view.size(reason.effect), terms=listed(view, minor[:5]))
    else:
        side = {True: "for", False: "against", None: "size"}[view.side(reason.effect)]
        key = f"reason.{side}" if abs(reason.effect) > 1e-12 else "feature.idle"
        error = view.size(reason.error, unit=False).removeprefix("+")
        first = say(key, amount=view.size(reason.effect), error=error, **values)
    flows = sorted(view.flows(reason), key=lambda pair: -abs(pair[1]))
    through = [_group_text(view, g, v) for g, v in flows if abs(v) > 0.02 * abs(flows[0][1])]
    second = (
        say("reason.flows", groups=say.listing(through)) if through and len(flows) > 1 else Text()
    )
    return step(reason.name, [first, second], reason.id, [group.id for group, _ in flows])


def _group_step(view: Overview, group: Group) -> Step:
    say, side = view.say, {True: "for", False: "against", None: "size"}[view.side(group.effect)]
    values = {"name": quoted(say, group), "claim": view.claim, "amount": view.size(group.effect)}
    key = "remainder.told" if group.id == REMAINDER else f"group.{side}"
    sentences = [say(key, layer=view.record.layer, **values)]
    terms = [term for term in group.flows if term.node in view.ids][:3]
    terms = [term for term in terms if abs(term.value) > max(0.1 * abs(terms[0].value), 1e-12)]
    if terms:
        rest = group.effect - sum(term.value for term in terms)
        sentences.append(say("group.driven", terms=flows_text(view, terms)))
        if abs(rest) > 0.005 * float(np.abs([term.value for term in terms]).sum()):
            sentences.append(say("group.rest", amount=view.size(rest, unit=False)))
    return step(group_title(say, group), sentences, group.id, [*sorted(group.main), OUTCOME])


def group_title(say: Wording, group: Group) -> Text:
    """Return "Group G1", or what the remainder is called."""
    return say("remainder.title" if group.id == REMAINDER else "group.title", id=group.id)


def flows_text(view: Overview, terms: list[Term]) -> Text:
    """List what some features send through a group."""
    parts = [
        view.say("term", name=mention(t.phrase, t.node), amount=view.size(t.value, unit=False))
        for t in terms
    ]
    return view.say.listing(parts)


def quoted(say: Wording, group: Group) -> Text:
    """Return a group's name as a sentence has it."""
    return say("group.named", name=group.called, id=group.id)


def _group_text(view: Overview, group: Group, value: float) -> Text:
    return view.say("term", name=quoted(view.say, group), amount=view.size(value, unit=False))
