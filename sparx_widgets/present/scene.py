"""A finished presentation: what the widget, the figures and the exports all draw from."""

from dataclasses import dataclass

from sparx_widgets.present.debate import Debate
from sparx_widgets.present.layout import fold
from sparx_widgets.present.sparx_debate import sparx_debate
from sparx_widgets.present.steps import Step
from sparx_widgets.present.story import tell
from sparx_widgets.present.subject import Subject
from sparx_widgets.present.verdict import Verdict, verdict_of


@dataclass(frozen=True, eq=False)
class Scene:
    """A debate with its verdict and story."""

    whole: Debate
    """Every feature and argument."""
    debate: Debate
    """What is drawn, in drawing order."""
    verdict: Verdict
    story: tuple[Step, ...]
    headings: tuple[str, ...]


def stage(subject: Subject) -> Scene:
    """Lay out and narrate a SpArX graph."""
    whole, say = sparx_debate(subject), subject.say
    debate, verdict = fold(whole, subject.cast.order), verdict_of(subject)
    depth = len(subject.cast.ids)
    headings = [
        say("picture.features"),
        *(
            say("picture.layer" if depth > 1 else "picture.arguments", layer=n + 1)
            for n in range(depth)
        ),
        say("picture.prediction" if subject.regression else "picture.verdict"),
    ]
    return Scene(whole, debate, verdict, tell(subject, debate, verdict), tuple(map(str, headings)))
