"""The answers in a debate whose numbers are effects on the model's output."""

from dataclasses import replace
from typing import Any

from sparx_widgets.narration.answers.arithmetic import arithmetic, by_name, one_side
from sparx_widgets.narration.answers.base import Answers, Keys
from sparx_widgets.narration.answers.features import FeatureAnswers, GivenAnswers, OutcomeAnswers
from sparx_widgets.narration.answers.neurons import ArgumentAnswers
from sparx_widgets.narration.answers.rivals import rival_in_reasons
from sparx_widgets.narration.points.debate import PointsDebate
from sparx_widgets.narration.points.steps import main_terms, stance, step_about
from sparx_widgets.narration.steps import Answer, Step, step, terms_text
from sparx_widgets.narration.wording import Text
from sparx_widgets.qaf.nodes import CardNode, Term

_NAMED = 4


class _InPoints(Answers):
    debate: PointsDebate

    def _baseline(self, question: str) -> Text:
        in_scores = question == "why_not" or (
            question == "arithmetic" and isinstance(self.node, CardNode)
        )
        return self.debate.say("points.scores") if in_scores else self.debate.baseline

    @property
    def _whole(self) -> PointsDebate:
        whole = self.narrative.graph.whole
        assert isinstance(whole, PointsDebate)
        return whole

    def _sum(self, key: str, terms: list[Term], total: float, printed: str) -> Answer:
        """Return a table of some effects, and of what they lack of a ``total``."""
        debate, node, say, unit = self.debate, self.node, self.debate.say, self.debate.unit
        data: dict[str, Any] = {"about": node.id, "supports": by_name(one_side(terms, 1))}
        data["attacks"] = by_name(one_side(terms, -1))
        rows = [(str(debate.called(debate.node(t.node))), unit(t.value)) for t in terms]
        if debate.local:
            remainder = total - sum(term.value for term in terms)
            base = node.base if node is debate.outcome else 0.0
            data |= {"base": base, "remainder": remainder, "total": base + total}
            data["strength"] = node.strength
            rest = unit.read(printed) - sum(unit.rounded(term.value) for term in terms)
            rows += [
                (str(say("points.uncaptured")), unit(rest)),
                (str(say("table.total")), printed),
            ]
        heading = say("table.points" if unit.kind == "points" else "table.amount")
        sentence = say(key, name=debate.called(node), claim=debate.claim)
        told = step(say("answer.arithmetic"), [sentence], node.id, [term.node for term in terms])
        return Answer(told, data, ((str(say("table.term")), str(heading)), *rows))


class LumpAnswers(_InPoints, GivenAnswers):
    """About the minor features or arguments together."""

    def against(self) -> Answer:
        return self.why() if self.debate.place(self.node.id)[0] else super().against()

    def arithmetic(self) -> Answer:
        return self.why()

    @property
    def _own_step(self) -> Step:
        return step_about(self.narrative.graph, self.node)


class FactAnswers(LumpAnswers, FeatureAnswers):
    """About a feature."""

    def why_not(self, other: int) -> Answer:
        """Give the feature's effect on the other class, as its row gives that on this one."""
        if self.record.schema.has_components:
            return super().why_not(other)
        return rival_in_reasons(self.record, self.debate.say, self.node, other)

    def _baseline(self, question: str) -> Text:
        named = question == "why_not" and not self.record.schema.has_components
        return Text() if named else super()._baseline(question)

    def arithmetic(self) -> Answer:
        debate = self.debate
        effect = next(term for term in debate.effects if term.node == self.node.id)
        terms = [term for term in debate.outgoing(self.node.id) if term.size > 1e-12]
        return self._sum("answer.routes", terms, effect.value, debate.effect(effect, named=False))


class CardAnswers(_InPoints, ArgumentAnswers):
    """About an argument."""

    node: CardNode

    def why(self) -> Answer:
        """Name what strengthens it, or what made it weaker than usual if it is."""
        if self.node.state in ("weaker", "defeated"):
            key = "points.weaker" if self.node.state == "weaker" else "points.defeated"
            return self._moved("ui.why", -1, (key, "points.unlowered"))
        return self._moved("ui.why", 1, ("points.raised", "points.unraised"))

    def against(self) -> Answer:
        return self._moved("ui.against", -1, ("points.lowered", "points.unlowered"))

    def arithmetic(self) -> Answer:
        scores = self.debate.scores
        return arithmetic(scores, scores.node(self.node.id))

    def _moved(self, title: str, sign: int, keys: Keys) -> Answer:
        say, terms = self.debate.say, self._whole.sources(self.node, sign)
        named = terms_text(self._whole, main_terms(terms, _NAMED))
        told = [say(keys[not terms], id=self.debate.name(self.node), terms=named)]
        if terms:
            told.append(say("points.of_links", claim=self.debate.claim))
        return self._with_terms(title, told, terms)


class VerdictAnswers(_InPoints, OutcomeAnswers):
    """About the outcome."""

    def why(self) -> Answer:
        return self._side("ui.why", self.debate.direction)

    def against(self) -> Answer:
        return self._side("ui.against", -self.debate.direction)

    def arithmetic(self) -> Answer:
        debate, terms = self.debate, self.debate.incoming(self.node.id)
        total = debate.unit.rounded(debate.change)
        found = self._sum("answer.sum", terms, debate.change, debate.unit(total))
        last = [(self.node.remark, f"→ {self.node.amount}")] if debate.local else []
        return replace(found, table=(*found.table, *last))

    def _side(self, title: str, sign: int) -> Answer:
        """Name the arguments that move the case one way, or across all cases those of one side."""
        whole, say = self._whole, self.debate.say
        cards = {card.id: card for card in whole.cards}
        terms = whole.incoming(self.node.id)
        terms = (
            one_side(terms, sign)
            if whole.local
            else [t for t in terms if cards[t.node].side == sign]
        )
        names = [
            say(
                "term.remark",
                name=whole.called(card),
                remark=stance(whole, card).replace(" · ", ", "),
                amount=card.amount,
            )
            for card in (cards[term.node] for term in main_terms(terms, _NAMED))
        ]
        keys = (
            ("points.helped", "points.unhelped") if sign > 0 else ("points.hurt", "points.unhurt")
        )
        told = say(keys[not terms], name=whole.claim, terms=say.listing(names))
        return self._with_terms(title, [told], terms)
