"""A layered debate about one claim: the common form in which any method is presented."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.text.wording import Text, Wording, mention

OUTCOME = "outcome"


@dataclass(frozen=True)
class Term:
    """What one node adds to another, or takes from it."""

    node: str | None
    phrase: str
    value: float
    level: int | None = None
    """In a debate about all cases, the level of a category that the phrase names."""


@dataclass(frozen=True)
class Node:
    """A feature, a hidden argument, the outcome, or several minor nodes lumped together."""

    id: str
    kind: Literal["feature", "argument", "outcome", "others", "picture"]
    label: str
    """``age = 28`` for a feature, the name of an argument, or the name of a class."""
    emphasis: str = ""
    """The end of a feature's label that gives its value."""
    strength: float | None = None
    """At the case; None in a debate about all cases."""
    base: float = 0.0
    """What the links are added to."""
    drivers: tuple[Term, ...] = ()
    """The effect of each feature on this node along all paths, strongest first."""
    members: tuple[str, ...] = ()
    """The neurons of an argument, or the labels of the nodes that were lumped together."""
    renamed: bool = False
    extremes: tuple[str, str] | None = None
    """The levels of a category that speak most for and most against the claim."""
    level: int | None = None
    """In a debate about all cases, the level of a category that the label names."""
    before: float | None = None
    """The strength before the case was edited."""
    name: str = ""
    """A feature's name, without its value."""
    picture: str = ""
    """For a part of an image, the photo where it is active, as a data URI."""
    icon: str = ""

    @property
    def named_after(self) -> list[Term]:
        """The one or two features that drive it most, unless the user gave it a name."""
        named = leading(self.drivers[:2], 1) + leading(self.drivers[:2], -1)
        return [] if self.renamed else [term for term in self.drivers[:2] if term in named]


@dataclass(frozen=True, eq=False)
class Debate:
    """Features, layers of arguments and the outcome, with the links between neighbours."""

    layers: tuple[tuple[Node, ...], ...]
    edges: tuple[Array, ...]
    """Between each two layers, targets × sources: what each link contributes."""
    signs: Array
    """For the nodes before the outcome, the sign that their link has when they speak."""
    routes: Array
    """Second layer × features: the effect of a feature on the outcome through one argument."""
    claim: Text
    local: bool
    say: Wording = field(default_factory=Wording)

    @property
    def outcome(self) -> Node:
        """The node that the debate is about."""
        return self.layers[-1][0]

    def place(self, node: str) -> tuple[int, int]:
        """Return a node's layer and its index there."""
        places = ((d, i, n) for d, layer in enumerate(self.layers) for i, n in enumerate(layer))
        return next((depth, index) for depth, index, found in places if found.id == node)

    def node(self, node: str) -> Node:
        """Return the node with this id."""
        depth, index = self.place(node)
        return self.layers[depth][index]

    def incoming(self, node: str) -> list[Term]:
        """Return what each node of the previous layer contributes, strongest first."""
        depth, index = self.place(node)
        return self._terms(depth - 1, self.edges[depth - 1][index]) if depth else []

    def outgoing(self, node: str) -> list[Term]:
        """Return what this node contributes to each node of the next layer, strongest first."""
        depth, index = self.place(node)
        last = depth == len(self.edges)
        return [] if last else self._terms(depth + 1, self.edges[depth][:, index])

    def short(self, node: Node) -> str:
        """Return what a sentence calls the node."""
        if node.kind != "argument":
            return node.label
        renamed = self.say("argument.renamed", id=node.id, name=node.label)
        return str(renamed) if node.renamed else node.id

    def name(self, node: Node) -> Text:
        """Return the node's short name as words that point at it."""
        return mention(self.short(node), node.id)

    def _terms(self, depth: int, values: Array) -> list[Term]:
        nodes = self.layers[depth]
        order = np.argsort(-abs(values), kind="stable")
        return [Term(nodes[i].id, self.short(nodes[i]), float(values[i])) for i in order]


def leading(terms: list[Term] | tuple[Term, ...], sign: int, most: int = 3) -> list[Term]:
    """Return the first terms of one sign, less those that are slight beside the strongest."""
    floor = 0.1 * max((abs(term.value) for term in terms), default=0.0)
    return [term for term in terms if term.value * sign > max(floor, 1e-12)][:most]
