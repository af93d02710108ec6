"""The questions, with the answers that hold for a node of any kind."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import OptionError, listing, quoted
from sparx_widgets.methods.reasons.record import ReasonsRecord
from sparx_widgets.methods.sparx.questions import rivals
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.narration import steps
from sparx_widgets.narration.answers.arithmetic import arithmetic, by_name, one_side
from sparx_widgets.narration.answers.rivals import rival_in_graph, rival_in_reasons
from sparx_widgets.narration.details import Details
from sparx_widgets.narration.evidence import evidence
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.narrative import Narrative
from sparx_widgets.narration.numbers import amount
from sparx_widgets.narration.steps import Answer, step
from sparx_widgets.narration.wording import Text, joined
from sparx_widgets.qaf.nodes import Node, Term

QUESTIONS = ("why", "against", "why_not", "arithmetic", "evidence", "members", "silence")
"""Each is a method of `Answers`, and has its button's words in the template ``ui.<name>``."""
_IN_OWN_NUMBERS = ("why", "against", "why_not", "arithmetic")
"""These answers have the view's own numbers, and so end by naming their baseline."""
_RIVALS_OFFERED = 2
_NAMED = 4
_SLIGHT = 0.1
"""A term is not named if it is below this share of the strongest."""
Keys = tuple[str, str]
"""The templates for a list of some terms, and for none."""


@dataclass(frozen=True)
class Answers:
    """Answers questions about one node, in the numbers of one view."""

    record: Any
    narrative: Narrative
    view: str
    debate: Debate
    node: Node
    rows: Callable[[], Sample | None]
    """Gives the rows that a global graph was fitted on, if it still has them."""

    def answer(self, question: str) -> Answer:
        """Answer a question by its name. That on another class is like ``"why_not:2"``."""
        name, _, other = question.partition(":")
        if name == "why_not" and other.isdecimal() and int(other) < len(self.record.outputs.names):
            found = self.why_not(self._rival(int(other)))
        elif question in QUESTIONS and name != "why_not":
            found = getattr(self, name)()
        else:
            raise OptionError(
                f"Unknown question {quoted(question)}. There are {listing(QUESTIONS)}."
            )
        source = self.debate.source
        if not (source and name in _IN_OWN_NUMBERS):
            return found
        told = replace(found.step, spans=joined([found.step.spans, self._baseline(name)]))
        return replace(found, step=told, data=found.data | {"source": source})

    def buttons(self) -> dict[str, str]:
        """Return the questions that the screen offers, with the words of each."""
        say, record, found = self.debate.say, self.record, {}
        for name in QUESTIONS:
            if name == "why_not" and isinstance(record, ReasonsRecord):
                for other in filter(self.offers_rival, rivals(record)[:_RIVALS_OFFERED]):
                    found[f"{name}:{other}"] = say("ui.why_not", name=record.outputs.names[other])
            elif self.offers(name):
                found[name] = say(f"ui.{name}")
        return {question: str(words) for question, words in found.items()}

    def offers(self, question: str) -> bool:
        """Whether the screen has a button for a question, other than that on another class."""
        if question == "evidence":
            return self._rests_on in getattr(self.record, "evidence", ())
        return question in ("why", "against", "arithmetic") and self._is_argued

    def offers_rival(self, other: int) -> bool:
        """Whether the screen has a button that asks why another class did not win."""
        return self.view == "graph"

    def details(self, snapshot: Snapshot | None) -> Details:
        """Return what a click shows. Without a ``snapshot``, that which needs no pipeline."""
        return Details()

    def why(self) -> Answer:
        """Name what made the node what it is."""
        debate, node = self.debate, self.node
        terms = one_side(debate.inputs(node), self._leaning)
        told = [self._listing(self._why_keys, terms)]
        by_default = debate.local and not node.silent and node.base > sum(t.value for t in terms)
        if by_default and debate.source != "model":
            told.append(debate.say("basis.default", base=amount(node.base)))
        return self._with_terms("ui.why", told, terms)

    def against(self) -> Answer:
        """Name what pulls the other way."""
        terms = one_side(self.debate.inputs(self.node), self._opposing)
        return self._with_terms("ui.against", [self._listing(self._against_keys, terms)], terms)

    def why_not(self, other: int) -> Answer:
        """Say what the node does to another class."""
        if self.debate.source == "model":
            return rival_in_reasons(self.record, self.debate.say, self.node, other)
        return rival_in_graph(self._fitted, self.debate.say, self.node.id, other)

    def arithmetic(self) -> Answer:
        """Add the node up."""
        return arithmetic(self.debate, self.node)

    def evidence(self) -> Answer:
        """Say what happened to the cases that share what the node rests on."""
        if not isinstance(self.record, ReasonsRecord):
            raise OptionError(
                "Evidence is gathered for reasons and SpArX graphs, and this has none."
            )
        found, about = evidence(self.record, self.debate.say, self._rests_on), self.node.id
        return Answer(replace(found.step, about=about), found.data | {"about": about}, found.table)

    def members(self) -> Answer:
        """List what the node is made of."""
        raise self._has_no_neurons()

    def silence(self) -> Answer:
        """Say what the output would be without the node."""
        raise self._has_no_neurons()

    def _baseline(self, question: str) -> Text:
        """Return the sentence that says what an answer's numbers are measured from."""
        # An answer about another class has named that class's baseline itself.
        named = question == "why_not" and self.debate.source == "model"
        return Text() if named else self.debate.baseline

    @property
    def _is_argued(self) -> bool:
        return isinstance(self.record, ReasonsRecord)

    @property
    def _rests_on(self) -> str:
        """The id under which its evidence is kept."""
        return self.node.id

    @property
    def _leaning(self) -> int:
        """The sign of the terms that made the node what it is."""
        return 1

    @property
    def _opposing(self) -> int:
        return -self._leaning

    @property
    def _why_keys(self) -> Keys:
        if self._leaning < 0:
            return "answer.lowered", "answer.unlowered"
        return "answer.supported", "answer.unsupported"

    @property
    def _against_keys(self) -> Keys:
        if not self.debate.unit.sided:
            return "answer.sizes", "answer.sizes"
        if self._opposing > 0:
            return "answer.raised", "answer.unraised"
        return "answer.attacked", "answer.unattacked"

    @property
    def _called(self) -> Text:
        return self.debate.called(self.node)

    @property
    def _fitted(self) -> SparxRecord:
        if not isinstance(self.record, SparxRecord):
            raise OptionError("That is a question on a SpArX graph, and there is none here yet.")
        return self.record

    def _rival(self, other: int) -> int:
        record = self.record
        if not (isinstance(record, ReasonsRecord) and record.head.exclusive):
            raise OptionError(
                "This model's outputs do not compete. Ask what speaks against one instead."
            )
        if other not in rivals(record):
            raise OptionError(
                f"{record.outputs.names[other]!r} is the verdict itself. Ask about another class."
            )
        return other

    def _has_no_neurons(self) -> OptionError:
        return OptionError(
            f"{self.node.label!r} is no hidden argument, rule or group of neurons. Name one by "
            "its id, such as 'A', 'R1' or 'G1'."
        )

    def _listing(self, keys: Keys, terms: list[Term]) -> Text:
        """Name the strongest terms, and sum the others up."""
        debate, say = self.debate, self.debate.say
        drawn = {each.id for each in debate.nodes()}
        named = [t for t in terms[:_NAMED] if abs(t.value) > _SLIGHT * abs(terms[0].value)]
        named = [t for t in named if t.node in drawn or debate.source != "model"] or named
        told = [say(keys[not terms], name=self._called, terms=steps.terms_text(debate, named))]
        if debate.local and (rest := [term.value for term in terms if term not in named]):
            told.append(say("answer.more", amount=debate.unit(sum(rest))))
        return joined(told)

    def _with_terms(self, title: str, sentences: list[Text], terms: list[Term]) -> Answer:
        told = step(self.debate.say(title), sentences, self.node.id)
        return Answer(told, {"about": self.node.id, "terms": by_name(terms)})
