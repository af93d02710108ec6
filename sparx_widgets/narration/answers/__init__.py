"""The answers to questions. A button and its method both get theirs from here.

Each kind of node has a subclass of `Answers`, with a method for each question.
"""

from sparx_widgets.narration.answers.base import Answers
from sparx_widgets.narration.answers.features import FeatureAnswers, GivenAnswers, OutcomeAnswers
from sparx_widgets.narration.answers.neurons import ArgumentAnswers, GroupAnswers
from sparx_widgets.narration.answers.points import (
    CardAnswers,
    FactAnswers,
    LumpAnswers,
    VerdictAnswers,
)
from sparx_widgets.narration.answers.rules import RuleAnswers
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.points.debate import PointsDebate
from sparx_widgets.qaf import nodes

ANSWERS: dict[type[nodes.Node], type[Answers]] = {
    nodes.FeatureNode: FeatureAnswers,
    nodes.PictureNode: GivenAnswers,
    nodes.OthersNode: GivenAnswers,
    nodes.ArgumentNode: ArgumentAnswers,
    nodes.GroupNode: GroupAnswers,
    nodes.RuleNode: RuleAnswers,
    nodes.OutcomeNode: OutcomeAnswers,
}
_IN_POINTS: dict[type[nodes.Node], type[Answers]] = {
    nodes.FeatureNode: FactAnswers,
    nodes.OthersNode: LumpAnswers,
    nodes.CardNode: CardAnswers,
    nodes.OutcomeNode: VerdictAnswers,
}


def answers_about(debate: Debate, node: nodes.Node) -> type[Answers]:
    """Return the class that answers questions about a node of a debate."""
    return (_IN_POINTS if isinstance(debate, PointsDebate) else ANSWERS)[type(node)]
