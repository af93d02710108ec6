"""A finished presentation: what the widget, the figures and the exports all draw from."""

from dataclasses import dataclass

from sparx_widgets.graph.arguments import Debate, Node
from sparx_widgets.graph.folding import fold
from sparx_widgets.methods.sparx.contributions import sparx_debate
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.text.sparx.story import tell
from sparx_widgets.text.sparx.verdict import Verdict, verdict_of
from sparx_widgets.text.steps import Step, node_step
from sparx_widgets.text.wording import Wording


@dataclass(frozen=True, eq=False)
class Narrative:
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


def stage(record: SparxRecord) -> Narrative:
    """Lay out and narrate a SpArX graph."""
    whole = sparx_debate(record)
    debate, verdict = fold(whole, record.cast.order), verdict_of(record)
    story = tell(record, debate, verdict)
    told = {step.about for step in story}
    asides = tuple(
        node_step(debate, n) for layer in debate.layers for n in layer if n.id not in told
    )
    last = "picture.prediction" if record.regression else "picture.verdict"
    return Narrative(
        whole, debate, verdict, story, asides, headings(record.say, len(record.cast.ids), last)
    )
