"""A finished presentation: what the widget, the figures and the exports all draw from."""

from dataclasses import dataclass

from sparx_widgets.present.debates.debate import Debate, Node
from sparx_widgets.present.debates.layout import fold
from sparx_widgets.present.debates.sparx_debate import sparx_debate
from sparx_widgets.present.debates.subject import Subject
from sparx_widgets.present.telling.steps import Step, node_step
from sparx_widgets.present.telling.story import tell
from sparx_widgets.present.telling.verdict import Verdict, verdict_of
from sparx_widgets.present.words.wording import Wording


@dataclass(frozen=True, eq=False)
class Scene:
    """A debate with its verdict and story."""

    whole: Debate
    """Every feature and argument."""
    debate: Debate
    """What is drawn, in drawing order."""
    verdict: Verdict
    story: tuple[Step, ...]
    asides: tuple[Step, ...]
    """A step for each node that the story passes over."""
    headings: tuple[str, ...]
    photo: str = ""
    """The image that is explained, if it is one."""

    def holding(self, node: Node) -> Debate:
        """Return the drawn debate if it shows this node, and else the whole one."""
        drawn = any(node.id == each.id for layer in self.debate.layers for each in layer)
        return self.debate if drawn else self.whole


def headings(say: Wording, depth: int, last: str) -> tuple[str, ...]:
    """Return the words above each column. ``last`` is the key of the outcome's."""
    key = "picture.layer" if depth > 1 else "picture.arguments"
    words = [say("picture.features"), *(say(key, layer=n + 1) for n in range(depth)), say(last)]
    return tuple(map(str, words))


def stage(subject: Subject) -> Scene:
    """Lay out and narrate a SpArX graph."""
    whole = sparx_debate(subject)
    debate, verdict = fold(whole, subject.cast.order), verdict_of(subject)
    story = tell(subject, debate, verdict)
    told = {step.about for step in story}
    asides = tuple(
        node_step(debate, n) for layer in debate.layers for n in layer if n.id not in told
    )
    last = "picture.prediction" if subject.regression else "picture.verdict"
    return Scene(
        whole, debate, verdict, story, asides, headings(subject.say, len(subject.cast.ids), last)
    )
