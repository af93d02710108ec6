"""The graph that the reader sees, whichever method made it.

Methods fill in the numbers. The fields that hold words stay empty until ``text/`` names them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from sparx_widgets.arrays import Array

OUTCOME = "outcome"
_LEADING = 4
Kind = Literal["feature", "argument", "outcome", "others", "picture", "group", "rule", "direct"]


class Term(NamedTuple):
    """What one node adds to another, or takes from it."""

    node: str
    value: float
    level: int | None = None
    """Across all cases, the level of a category that the value is for."""
    phrase: str = ""
    sided: bool = True
    """False for a mean size that speaks neither for nor against, such as that of a U-shape."""
    overall: float | None = None
    """Where the value is one level's effect, the mean size of its whole column's."""

    @property
    def size(self) -> float:
        """How much it matters. A rare level with a large effect matters little."""
        return abs(self.value) if self.overall is None else self.overall


@dataclass(frozen=True)
class Node:
    """A part of the input, a hidden argument, the outcome, or minor nodes lumped together."""

    id: str
    kind: Kind
    strength: float | None = None
    """At the case; None across all cases."""
    base: float = 0.0
    """What the edges are added to."""
    drivers: tuple[Term, ...] = ()
    """The effect of each feature on this node along all paths, strongest first."""
    members: tuple[str, ...] = ()
    """The neurons of an argument, or the nodes that were lumped together."""
    level: int | None = None
    """Across all cases, the level of a category that its edges are for."""
    extremes: tuple[int, int] | None = None
    """The levels of a category that speak most for and most against the outcome."""
    before: float | None = None
    """The strength before the case was edited."""
    net: float | None = None
    """What it adds to the outcome, over all its paths."""
    error: float = 0.0
    """The 95% half-width of that, if it is an estimate."""
    position: int = -1
    """A feature's position in the schema, or a rule's among the rules."""

    label: str = ""
    """``age = 28`` for a feature, the name of an argument, or the name of a class."""
    short: str = ""
    """What a sentence or a table calls it."""
    name: str = ""
    """What the user can ask for it by: a feature's name, or the one they gave an argument."""
    prose: str = ""
    """What a sentence calls an argument, where that says more than ``short``."""
    named_after: tuple[str, ...] = ()
    """The features in an argument's label."""
    emphasis: str = ""
    """The end of a feature's label that gives its value."""
    remark: str = ""
    """How a feature's value stands to the reference's, or how the output goes with the feature.

    An argument's names the rules that it carries.
    """
    trend: str = ""
    """The latter in a word or two."""
    brief: str = ""
    """What a group that is named after a feature is called, such as "low salary"."""
    amount: str = ""
    """Its number as it is printed, where that must add up with others. The outcome's value."""
    picture: str = ""
    icon: str = ""

    @property
    def silent(self) -> bool:
        """Whether it is an argument without strength at the case."""
        return self.kind == "argument" and self.strength is not None and abs(self.strength) < 1e-12


@dataclass(frozen=True, eq=False)
class ArgumentGraph:
    """The input's parts, layers of arguments and the outcome, with edges between neighbours."""

    layers: tuple[tuple[Node, ...], ...]
    edges: tuple[Array, ...]
    """Between each two layers, targets × sources: what each edge contributes."""
    signs: Array
    """For the nodes before the outcome, the sign that their edge has when they speak."""
    routes: Array
    """Second layer × features: the effect of a feature on the outcome through one argument."""
    local: bool
    reasons: tuple[Term, ...] | None = field(default=None, kw_only=True)
    """The model's own effect of each feature on the output, if the edges are another network's."""

    @property
    def effects(self) -> tuple[Term, ...]:
        """The best that is known of each feature's effect on the outcome, strongest first."""
        return self.outcome.drivers if self.reasons is None else self.reasons

    @property
    def outcome(self) -> Node:
        """The node that is argued about."""
        return self.layers[-1][0]

    def nodes(self, first: int = 0) -> Iterator[Node]:
        """Yield the nodes, from this layer on."""
        return (node for layer in self.layers[first:] for node in layer)

    def place(self, node: str) -> tuple[int, int]:
        """Return a node's layer and its index there."""
        places = ((d, i, n) for d, layer in enumerate(self.layers) for i, n in enumerate(layer))
        return next((depth, index) for depth, index, found in places if found.id == node)

    def node(self, node: str) -> Node:
        """Return the node with this id."""
        return next(each for each in self.nodes() if each.id == node)

    def incoming(self, node: str) -> list[Term]:
        """Return what each node of the previous layer contributes, strongest first."""
        depth, index = self.place(node)
        return terms_of(self.layers[depth - 1], self.edges[depth - 1][index]) if depth else []

    def outgoing(self, node: str) -> list[Term]:
        """Return what this node contributes to each node of the next layer, strongest first."""
        depth, index = self.place(node)
        last = depth == len(self.edges)
        return [] if last else terms_of(self.layers[depth + 1], self.edges[depth][:, index])

    def inputs(self, node: Node) -> list[Term]:
        """Return what feeds a node, with every feature even where the picture lumps them."""
        depth = self.place(node.id)[0]
        direct = depth == 1 or (depth > 1 and self.layers[1][0].kind in ("group", "rule"))
        return list(node.drivers) if direct else self.incoming(node.id)

    def onward(self, node: Node) -> list[Term]:
        """Return a feature's effect on the outcome through each argument, or else `outgoing`."""
        depth, index = self.place(node.id)
        return self.outgoing(node.id) if depth else terms_of(self.layers[1], self.routes[:, index])

    def main_routes(self, node: Node) -> list[Term]:
        """Return the arguments through which a feature has much of its effect."""
        routes = self.onward(node)
        return [t for t in routes[:4] if abs(t.value) > max(0.2 * abs(routes[0].value), 1e-12)]

    def leading_reasons(self) -> list[str]:
        """Return the ids of the strongest few reasons, and of the strongest of each side."""
        terms = ranked(term for term in self.reasons or () if term.size > 1e-12)
        firsts = {term.value > 0: term for term in terms[::-1]}.values() if self.local else ()
        strong = [term for term in terms[:_LEADING] if term.size > 0.05 * terms[0].size]
        return list(dict.fromkeys(term.node for term in (*strong, *firsts)))

    def net_effects(self) -> list[Term]:
        """Return the features' effects on the outcome, unless all are mere leftovers of ties."""
        terms = self.effects
        gross = abs(self.routes).sum(0).max(initial=0) if self.reasons is None else 0
        if not terms or terms[0].size <= max(0.1 * gross, 1e-12):
            return []
        return [term for term in terms if term.size > 0.02 * terms[0].size]


def ranked(terms: Iterable[Term]) -> list[Term]:
    """Return the terms, strongest first."""
    return sorted(terms, key=lambda term: -term.size)


def terms_of(nodes: Sequence[Node], values: Array) -> list[Term]:
    """Return each node with its value, strongest first."""
    pairs = zip(nodes, np.asarray(values).tolist(), strict=True)
    return ranked(Term(node.id, value, None, node.short) for node, value in pairs)


def leading(terms: Sequence[Term], sign: int, most: int = 3) -> list[Term]:
    """Return the first terms of one sign, less those that are slight beside the strongest."""
    floor = max(0.1 * max((term.size for term in terms), default=0.0), 1e-12)
    return [term for term in terms if term.value * sign > 0 and term.size > floor][:most]
