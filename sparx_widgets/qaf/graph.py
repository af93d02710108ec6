"""The graph that the reader sees, whichever method made it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.qaf.nodes import FeatureNode, GroupNode, Node, RuleNode, Term

_LEADING = 4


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

    @property
    def features(self) -> list[FeatureNode]:
        """The nodes of the first layer that are features."""
        return [node for node in self.layers[0] if isinstance(node, FeatureNode)]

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
        direct = depth == 1 or (depth > 1 and isinstance(self.layers[1][0], GroupNode | RuleNode))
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

    def needed_links(self) -> Iterator[tuple[str, str]]:
        """Yield the source and the target of each further link that no filter may hide.

        With one layer of arguments, those go to the outcome, or come from a feature in a name.
        """
        for node in self.layers[1] if len(self.layers) == 3 and self.reasons is not None else ():
            yield node.id, self.outcome.id
            yield from ((key, node.id) for key in getattr(node, "named_after", ()))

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
