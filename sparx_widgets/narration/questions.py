"""The table of questions. A button and its method both get their answer from here.

To add a question, write its answer, list it in `QUESTIONS`, and give it the template ``ui.<name>``.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sparx_widgets.data.checks import layers_hold
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.questions import rivals
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.narration import dialogue, steps
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.narration.reasons import answers as of_reasons
from sparx_widgets.narration.reasons.steps import row_step
from sparx_widgets.narration.rules import answers as of_rules
from sparx_widgets.narration.rules.debate import rule_of
from sparx_widgets.narration.sparx import answers as of_graph
from sparx_widgets.narration.sparx.carriers import carriers_data, carriers_text
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import joined
from sparx_widgets.qaf.graph import Node

_RIVALS_OFFERED = 2


@dataclass(frozen=True)
class Asked:
    """The node that a question is about, in the view whose numbers the answer uses."""

    record: Any
    narrative: Narrative
    view: str
    debate: Debate
    node: Node
    rows: Callable[[], Sample | None]
    """Gives the rows that a global graph was fitted on, if it still has them."""
    other: int = 0
    """The class of a question on another class."""

    @property
    def fitted(self) -> SparxRecord:
        """The record, for a question that needs the graph."""
        if not isinstance(self.record, SparxRecord):
            raise OptionError("That is a question on a SpArX graph, and there is none here yet.")
        return self.record


class Question(NamedTuple):
    """How a question is answered, and where the screen offers it."""

    answer: Callable[[Asked], Answer]
    offered: Callable[[Asked], bool]
    numbers: bool = False
    """Whether the answer has the view's own numbers, and so names their baseline."""


def _why(asked: Asked) -> Answer:
    narrative, debate, node = asked.narrative, asked.debate, asked.node
    if node.kind == "rule":
        return of_rules.why(asked.record, debate, node)
    if node.kind == "outcome":
        return dialogue.why(debate, node, narrative.story[0])
    if debate.source == "model":
        return dialogue.why(debate, node, row_step(narrative.named(asked.view).whole, debate, node))
    told = (
        s
        for s in (*narrative.story, *narrative.asides)
        if s.about == node.id and s.view in ("", asked.view)
    )
    return dialogue.why(debate, node, next(told, None) or steps.node_step(debate, node))


def _why_not(asked: Asked) -> Answer:
    record = asked.record
    if not isinstance(record, ReasonsRecord) or asked.other not in rivals(record):
        raise OptionError(
            f"{record.outputs.names[asked.other]!r} is the verdict itself. Ask about another class."
            if isinstance(record, ReasonsRecord) and record.head.exclusive
            else "This model's outputs do not compete. Ask what speaks against one instead."
        )
    if asked.node.kind == "rule":
        return of_rules.why_not(record, asked.debate, asked.node, asked.other)
    if asked.debate.source == "model":
        return of_reasons.why_not(record, asked.debate.say, asked.node, asked.other)
    return of_graph.why_not(asked.fitted, asked.debate.say, asked.node.id, asked.other)


def _arithmetic(asked: Asked) -> Answer:
    if asked.node.kind == "rule" and not asked.debate.local:
        return of_rules.overall_arithmetic(asked.record, asked.debate, asked.node)
    return dialogue.arithmetic(asked.debate, asked.node)


def _evidence(asked: Asked) -> Answer:
    if asked.node.kind == "rule":
        return of_rules.evidence(asked.record, asked.debate, asked.node)
    if not isinstance(asked.record, ReasonsRecord):
        raise OptionError("Evidence is gathered for reasons and SpArX graphs, and this has none.")
    found = of_graph.evidence(asked.record, asked.debate.say, _claim(asked.node))
    about = asked.node.id
    return Answer(replace(found.step, about=about), found.data | {"about": about}, found.table)


def _claim(node: Node) -> str:
    """A group rests on the feature that flows through it most."""
    return node.drivers[0].node if node.kind == "group" and node.drivers else node.id


def _members(asked: Asked) -> Answer:
    if asked.node.kind == "rule":
        found = of_rules.members(asked.record, asked.debate, asked.node)
        if "graph" not in asked.narrative.views:
            return found
        given = asked.record, asked.narrative.graph.whole, asked.node
        told = step(found.step.title, [found.step.spans, carriers_text(*given)], asked.node.id)
        return Answer(told, found.data | carriers_data(*given))
    if _with_neurons(asked).kind == "group":
        return of_reasons.members(asked.record, asked.narrative, asked.debate, asked.node)
    return of_graph.members(asked.fitted, asked.debate, asked.node)


def _silence(asked: Asked) -> Answer:
    if asked.node.kind == "rule":
        return of_rules.silence(asked.record, asked.debate, asked.node)
    if _with_neurons(asked).kind == "group":
        return of_reasons.silence(asked.record, asked.debate, asked.node)
    return of_graph.silence(asked.fitted, asked.debate, asked.node, asked.rows())


def _with_neurons(asked: Asked) -> Node:
    if not _has_neurons(asked):
        raise OptionError(
            f"{asked.node.label!r} is no hidden argument, rule or group of neurons. Name one by "
            "its id, such as 'A', 'R1' or 'G1'."
        )
    return asked.node


def _has_neurons(asked: Asked) -> bool:
    own = asked.node.kind in ("argument", "group") and bool(asked.node.members)
    return own and isinstance(asked.record, ReasonsRecord)


def _is_argued(asked: Asked) -> bool:
    return isinstance(asked.record, ReasonsRecord) or asked.node.kind in ("argument", "outcome")


def _has_rival(asked: Asked) -> bool:
    record = asked.record
    return (
        asked.view == "graph"
        or asked.node.kind == "rule"
        or (asked.node.kind == "outcome" and record.has_effects(asked.other))
    )


def _has_evidence(asked: Asked) -> bool:
    if asked.node.kind == "rule":
        return bool(len(rule_of(asked.record, asked.node).observed))
    return _claim(asked.node) in getattr(asked.record, "evidence", ())


def _can_silence(asked: Asked) -> bool:
    record = asked.record
    if asked.node.kind == "rule":
        return True
    if not _has_neurons(asked) or not layers_hold(record.findings, overall=record.case is None):
        return False
    return bool(
        record.case or asked.rows() or (asked.node.kind == "group" and len(record.silenced()))
    )


QUESTIONS = {
    "why": Question(_why, _is_argued, numbers=True),
    "against": Question(lambda q: dialogue.against(q.debate, q.node), _is_argued, numbers=True),
    "why_not": Question(_why_not, _has_rival, numbers=True),
    "arithmetic": Question(_arithmetic, _is_argued, numbers=True),
    "evidence": Question(_evidence, _has_evidence),
    "members": Question(_members, lambda q: q.node.kind == "rule" or _has_neurons(q)),
    "silence": Question(_silence, _can_silence),
}


def answer(asked: Asked, question: str) -> Answer:
    """Answer a question by its name. That on another class is like ``"why_not:2"``."""
    name, _, other = question.partition(":")
    fits = other.isdecimal() and int(other) < len(asked.record.outputs.names)
    if name not in QUESTIONS or fits != (name == "why_not") or (other and not fits):
        raise OptionError(f"Unknown question {question!r}. There are {listing(QUESTIONS)}.")
    found, debate = QUESTIONS[name].answer(replace(asked, other=int(other or 0))), asked.debate
    if not (QUESTIONS[name].numbers and debate.source):
        return found
    # An answer about another class has named that class's baseline itself.
    own = name == "why_not" and debate.source == "model"
    told = replace(found.step, spans=joined([found.step.spans, *[debate.baseline] * (not own)]))
    return replace(found, step=told, data=found.data | {"source": debate.source})


def offered(asked: Asked) -> dict[str, str]:
    """Return the questions that the screen offers about a node, with the words of each."""
    say, names, found = asked.debate.say, asked.record.outputs.names, {}
    others = (
        rivals(asked.record)[:_RIVALS_OFFERED] if isinstance(asked.record, ReasonsRecord) else []
    )
    for name, question in QUESTIONS.items():
        for other in others if name == "why_not" else [0]:
            if question.offered(replace(asked, other=other)):
                key = f"{name}:{other}" if name == "why_not" else name
                found[key] = str(say(f"ui.{name}", name=names[other]))
    return found
