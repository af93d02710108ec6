"""An explanation in words: what the widget, the figures and the exports all draw from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sparx_widgets.data.snapshot import Finding
from sparx_widgets.errors import OptionError, guess, listing, needs_neurons, quoted
from sparx_widgets.narration.names import Debate
from sparx_widgets.narration.steps import Step
from sparx_widgets.narration.wording import Wording
from sparx_widgets.qaf.links import Link
from sparx_widgets.qaf.nodes import OUTCOME, DirectNode, Node, OthersNode, OutcomeNode, RuleNode

BadgeState = Literal["good", "fair", "doubtful"]


class Badge(NamedTuple):
    """How far a view can be trusted."""

    text: str
    detail: str
    state: BadgeState


class Sides(NamedTuple):
    """The headings of rows that are ranked by their side. Mean sizes have no ``attacks``."""

    supports: str
    attacks: str
    rest: str
    unit: str


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    """One picture: a debate with its unit and its baseline, and the words around it."""

    whole: Debate
    """Every feature and argument."""
    drawn: Debate
    """What is drawn, in drawing order."""
    links: Sequence[Link]
    headline: str
    aside: str = ""
    """Follows the headline, in plainer type."""
    subline: str = ""
    badges: tuple[Badge, ...]
    headings: tuple[str, ...]
    sides: Sides | None = None
    key: str = ""
    """How to read the picture."""
    uncaptured: str = ""
    """Stands under the last arguments, and says what they lack of the model's whole change."""
    warnings: tuple[str, ...] = ()
    """Those that concern this view alone."""
    notes: tuple[str, ...] = ()
    rules: tuple[RuleNode, ...] = ()
    """Rules that are not in its debate. Picking one lights the arguments that carry it."""

    def find(self, about: Any) -> tuple[Debate, Node] | None:
        """Return the node with this id or name, in the drawn debate if that shows it."""
        nodes = [(debate, n) for debate in (self.drawn, self.whole) for n in debate.nodes()]
        nodes = [pair for pair in nodes if not isinstance(pair[1], DirectNode)]
        key = OUTCOME if about is None else str(about)
        named = (p for name in ("id", "name") for p in nodes if key and getattr(p[1], name) == key)
        return next(named, None)

    @cached_property
    def ids(self) -> list[str]:
        """The ids of what can be picked: all that is drawn, and the rules that have no card."""
        drawn = (node.id for node in self.drawn.nodes() if not isinstance(node, DirectNode))
        rules = (
            node.id for node in (*self.whole.nodes(1), *self.rules) if isinstance(node, RuleNode)
        )
        return list(dict.fromkeys([*drawn, *rules]))


@dataclass(frozen=True, eq=False)
class Narrative:
    """The views of an explanation, and the story that leads through them."""

    views: Mapping[str, View]
    """``"reasons"`` where the model's own are known, and ``"graph"`` once that is fitted."""
    story: tuple[Step, ...]
    tell_asides: Callable[[], Iterable[Step]]
    warnings: tuple[str, ...]
    """What the reader should know before trusting any of this."""
    groups: Callable[[], View] | None = None
    """Gives the view of a table's groups of neurons. It is not shown, but can be asked about."""
    no_neurons_note: str = ""
    """What to tell a user who asks for the graph of a model without neurons."""

    @cached_property
    def asides(self) -> tuple[Step, ...]:
        """A step for each node that the story passes over. Only a screen needs them."""
        return tuple(self.tell_asides())

    @cached_property
    def _groups(self) -> View | None:
        return self.groups() if self.groups else None

    def named(self, name: str) -> View:
        """Return the view that `find` has named."""
        return self._groups if name == "groups" and self._groups else self.views[name]

    @property
    def graph(self) -> View:
        """The view that every finished explanation of a network has."""
        if "graph" not in self.views:
            raise needs_neurons(self.no_neurons_note, "The graph")
        return self.views["graph"]

    @property
    def say(self) -> Wording:
        """The templates in use."""
        return next(iter(self.views.values())).drawn.say

    @property
    def headline(self) -> str:
        """The verdict in one line."""
        view = self.views.get("graph") or self.views["reasons"]
        if not view.aside:
            return view.headline
        return (
            f"{view.headline} ({view.aside})"
            if view.drawn.local
            else f"{view.headline}, {view.aside}"
        )

    def text(self) -> str:
        """Return the warnings and the story, a paragraph each."""
        warned = (self.say("check.line", warning=each) for each in self.warnings)
        return "\n\n".join(map(str, (*warned, *self.story)))

    @property
    def ids(self) -> list[str]:
        """The ids of what any view draws."""
        return list(dict.fromkeys(key for view in self.views.values() for key in view.ids))

    def id_of(self, about: Any) -> str:
        """Return the id of a node of any view, given that or its name."""
        return self.find(about)[2].id

    def find(self, about: Any, view: str | None = None) -> tuple[str, Debate, Node]:
        """Return a node with its view's name and its debate. None means the outcome.

        It is looked for in the ``view`` first, then in the graph, and then in the others.
        """
        names = [name for name in dict.fromkeys([view, "graph", *self.views]) if name in self.views]
        found = [(name, *pair) for name in names if name and (pair := self.views[name].find(about))]
        if found:
            # An id goes before a name, since a column may be called "R1".
            return next((each for each in found if each[2].id == about), found[0])
        if self._groups and (pair := self._groups.find(about)):
            return "groups", *pair
        nodes = (node for each in self.views.values() for node in each.whole.nodes())
        known = {
            n.name or n.id: n
            for n in nodes
            if not isinstance(n, OthersNode | OutcomeNode | DirectNode)
        }
        raise OptionError(
            f"Nothing is called {quoted(about)}. {guess(about, known)}There are "
            f"{listing(known, 40)}."
        )


def warnings_of(findings: Iterable[Finding], say: Wording) -> list[str]:
    """Put what the checks found into words."""
    return [str(say(f"check.{found.key}", **found.values)) for found in findings]


def headings(say: Wording, depth: int, last: str) -> tuple[str, ...]:
    """Return the words above each column. ``last`` is the key of the outcome's."""
    key = "picture.layer" if depth > 1 else "picture.arguments"
    words = [say("picture.features"), *(say(key, layer=n + 1) for n in range(depth)), say(last)]
    return tuple(map(str, words))
