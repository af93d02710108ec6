"""An explanation in words: what the widget, the figures and the exports all draw from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sparx_widgets.errors import OptionError, guess, listing
from sparx_widgets.graph.arguments import OUTCOME, Node
from sparx_widgets.inputs.base import Finding
from sparx_widgets.text.names import Debate
from sparx_widgets.text.reasons.overview import Group, Overview
from sparx_widgets.text.reasons.steps import quoted
from sparx_widgets.text.steps import Step
from sparx_widgets.text.wording import Text, Wording, mention


@dataclass(frozen=True)
class Verdict:
    """The head of the screen, in words."""

    name: str
    model: str
    graph: str
    aside: str
    trust: str
    context: str
    faithful: bool
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def headline(self) -> str:
        """The verdict in one line."""
        return (
            f"{self.name}: {self.model} ({self.aside})"
            if self.model
            else f"{self.name}, {self.aside}"
        )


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
    overview: Overview | None = None
    """The first view, where the model's own reasons are known."""
    lead: int | None = None
    """How many steps the screen shows before it folds the rest away."""
    key: str = ""
    """How to read the graph, where its lines alone do not tell."""
    warnings: tuple[str, ...] = ()
    """What the reader should know before trusting any of this."""

    def text(self) -> str:
        """Return the warnings and the story, a paragraph each."""
        warned = (self.debate.say("check.line", warning=each) for each in self.warnings)
        return "\n\n".join(map(str, (*warned, *self.story)))

    @property
    def ids(self) -> list[str]:
        """The ids of what either picture draws."""
        own = [node.id for node in self.debate.nodes()]
        return list(dict.fromkeys(own + (self.overview.ids if self.overview else [])))

    def called(self, node: str) -> Text:
        """Return what a sentence calls the node with this id."""
        found = self.overview and self.overview.find(node)
        if isinstance(found, Group):
            return quoted(self.debate.say, found)
        return mention(found.label, node) if found else self.debate.called(self.debate.node(node))

    def id_of(self, about: Any) -> str:
        """Return the id of a node of either picture, given that or its name."""
        try:
            return self.find(about)[1].id
        except OptionError:
            if self.overview and (found := self.overview.find(about)):
                return found.id
            raise

    def find(self, about: Any) -> tuple[Debate, Node]:
        """Return the node with this id or name, in the drawn debate if that shows it.

        None means the outcome.
        """
        nodes = [(debate, n) for debate in (self.debate, self.whole) for n in debate.nodes()]
        key = OUTCOME if about is None else str(about)
        for field in ("id", "name"):
            if found := next(
                (pair for pair in nodes if key and getattr(pair[1], field) == key), None
            ):
                return found
        known = {n.name or n.id: n for _, n in nodes if n.kind not in ("others", "outcome")}
        raise OptionError(
            f"Nothing is called {about!r}. {guess(about, known)}There are {listing(known, 40)}."
        )


def warnings_of(findings: Iterable[Finding], say: Wording) -> list[str]:
    """Put what the checks found into words."""
    return [str(say(f"check.{found.key}", **found.values)) for found in findings]


def headings(say: Wording, depth: int, last: str) -> tuple[str, ...]:
    """Return the words above each column. ``last`` is the key of the outcome's."""
    key = "picture.layer" if depth > 1 else "picture.arguments"
    words = [say("picture.features"), *(say(key, layer=n + 1) for n in range(depth)), say(last)]
    return tuple(map(str, words))
