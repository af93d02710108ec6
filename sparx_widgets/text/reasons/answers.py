"""Answers in the first view's own unit, from the model's reasons and flows."""

from dataclasses import replace

from sparx_widgets.graph.arguments import OUTCOME
from sparx_widgets.text.reasons import steps
from sparx_widgets.text.reasons.overview import Group, Overview, overview_of
from sparx_widgets.text.reasons.words import Reason
from sparx_widgets.text.steps import Answer, step
from sparx_widgets.text.wording import Span, Text

_NAMED, _LISTED = 4, 8


def answer(view: Overview, question: str, about: Reason | Group | None) -> Answer:
    """Answer "why", "against" or "arithmetic" on a row, a group, or else the verdict."""
    say, key = view.say, about.id if about else OUTCOME
    if question == "arithmetic":
        return _arithmetic(view, about)
    sign, terms = 1 if question == "why" else -1, {}
    if isinstance(about, Group):
        # A group that attacks the verdict is so because of the flows against it.
        own = [t for t in about.flows if t.value * sign * (about.effect or 1) > 0]
        named = [t for t in own[:_NAMED] if abs(t.value) > 0.05 * abs(own[0].value)]
        verb = "group.because" if sign > 0 else "group.held"
        values = {"name": steps.quoted(say, about), "terms": steps.flows_text(view, named)}
        told, terms = (
            [say(verb if named else f"{verb}.none", **values)],
            {t.phrase: t.value for t in own},
        )
    elif about:
        told = [steps.aside(view, about).spans]
    elif view.record.case:
        told = [steps.sides(view, sign, _NAMED), steps.compared(view)]
    else:
        told = [steps.features_step(view).spans]
    return Answer(
        step(say(f"ui.{question}"), told, key), {"about": key, "terms": terms, "source": "model"}
    )


def why_not(view: Overview, other: int) -> Answer:
    """Say what speaks against another class, and for it."""
    theirs, say = overview_of(replace(view.record, target=other), view.say), view.say
    told = [steps.summary(theirs)]
    if view.record.case:
        first = say("verdict.label", claim=theirs.claim, model=theirs.ends[1])
        told = [
            first,
            steps.sides(theirs, 1, 2),
            steps.sides(theirs, -1, 3),
            steps.compared(theirs),
        ]
    # The picture is about another class, so nothing in it is pointed at.
    spans = Text(Span(span.text) for span in step("", told).spans)
    title = say("ui.why_not", name=view.record.outputs.names[other])
    return Answer(replace(step(title, [spans], OUTCOME), nodes=()), {})


def _arithmetic(view: Overview, about: Reason | Group | None) -> Answer:
    say, key = view.say, about.id if about else OUTCOME
    if isinstance(about, Group):
        parts, name = [(t.phrase, t.value) for t in about.flows], steps.quoted(say, about)
    elif about:
        parts, name = (
            [(g.name, value) for g, value in view.flows(about)],
            Text([Span(about.label, key)]),
        )
    else:
        parts, name = [(row.label, row.effect) for row in view.rows], view.claim
    named, total = parts[: _LISTED if isinstance(about, Group) else None], sum(v for _, v in parts)
    rest = sum(value for _, value in parts[len(named) :])
    rows = [
        *named,
        *([(str(say("table.remainder")), rest)] if rest else []),
        (str(say("table.total")), total),
    ]
    unit = "table.amount" if view.record.regression else "table.points"
    table = [
        (str(say("table.term")), str(say(unit))),
        *((n, view.size(v, unit=False)) for n, v in rows),
    ]
    if about is None and view.record.case:
        table.append((str(say("table.from_typical", typical=view.ends[0])), view.ends[1]))
    data = {
        "about": key,
        "base": 0.0,
        "supports": {name: value for name, value in named if value > 0},
        "attacks": {name: value for name, value in named if value < 0},
        "remainder": rest,
        "total": total,
        "source": "model",
    }
    told = step(say("answer.arithmetic"), [say("answer.sum", name=name)], key, view.ids)
    return Answer(told, data, tuple(table))
