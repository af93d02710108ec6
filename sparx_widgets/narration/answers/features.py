"""The answers about the two ends of a debate: what is given, and the outcome."""

from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.attributor import Attributor
from sparx_widgets.methods.repair.directions import own_direction
from sparx_widgets.narration.answers.base import Answers, Keys
from sparx_widgets.narration.details import Details, feature_chart
from sparx_widgets.narration.reasons.steps import row_step
from sparx_widgets.narration.repair import reversal_text
from sparx_widgets.narration.steps import Answer, Step, node_step
from sparx_widgets.narration.wording import Text
from sparx_widgets.qaf.nodes import FeatureNode, Term


class GivenAnswers(Answers):
    """About a part of the input, or a lump of minor nodes. Either is told by what it does."""

    def offers(self, question: str) -> bool:
        given = not self.debate.place(self.node.id)[0]
        # Nothing can attack what is given, and one way alone needs no adding up.
        ways = sum(term.size > 1e-12 for term in self.debate.outgoing(self.node.id))
        idle = given and (question == "against" or (question == "arithmetic" and ways < 2))
        return super().offers(question) and not idle

    def why(self) -> Answer:
        return self._with_terms("ui.why", self._told, self.debate.onward(self.node))

    def against(self) -> Answer:
        if self.debate.place(self.node.id)[0]:
            return super().against()
        told = self.debate.say("answer.unassailable", name=self.debate.name(self.node))
        return self._with_terms("ui.against", [told], [])

    @property
    def _told(self) -> list[Text]:
        return [self._own_step.spans]

    @property
    def _own_step(self) -> Step:
        narrative, debate, node = self.narrative, self.debate, self.node
        if debate.source == "model":
            return row_step(narrative.named(self.view).whole, debate, node)
        for each in (*narrative.story, *narrative.asides):
            if each.about == node.id and each.view in ("", self.view):
                return each
        return node_step(debate, node)


class FeatureAnswers(GivenAnswers):
    """About a feature."""

    node: FeatureNode

    def details(self, snapshot: Snapshot | None) -> Details:
        # A region of pixels is in no schema but that of the picture.
        if self.node.position >= len(self.record.schema.features):
            return Details()
        record, say, position = self.record, self.debate.say, self.node.position
        chart = feature_chart(record, say, position)
        seed = record.reasons.seed if isinstance(record.reasons, Attributor) else 0
        found = chart and snapshot and own_direction(snapshot, position, record.target, seed)
        if not found:
            return Details(chart=chart)
        direction, share, unit = found
        told = reversal_text(direction, record, say, unit, "trend.reversed", share=share)
        return Details(((str(say("trend.heading")), str(told)),), chart)

    @property
    def _told(self) -> list[Text]:
        return [self.debate.say("answer.given"), *super()._told]


class OutcomeAnswers(Answers):
    """About the verdict."""

    def offers_rival(self, other: int) -> bool:
        return super().offers_rival(other) or bool(self.record.has_effects(other))

    @property
    def _is_argued(self) -> bool:
        return True

    @property
    def _leaning(self) -> int:
        return self.debate.direction

    @property
    def _called(self) -> Text:
        return self.debate.name(self.node) if self.debate.direction < 0 else self.debate.claim

    def _listing(self, keys: Keys, terms: list[Term]) -> Text:
        keys = keys if self.debate.unit.sided else ("features.overall", keys[1])
        return super()._listing(keys, terms)
