"""The edges of a graph as links, and which of them each setting of the filter shows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Mask
from sparx_widgets.qaf.graph import ArgumentGraph
from sparx_widgets.qaf.nodes import FeatureNode, Node

STOPS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)
_SLIGHT = 0.05


@dataclass(frozen=True)
class Link:
    """A support, if its value is positive, or an attack."""

    source: Node
    target: Node
    value: float
    width: float
    """Its magnitude, as a share of the largest between the same two layers."""
    share: float
    """Its part of the weight of the whole picture, where each two layers count alike."""
    before: float
    """The share of the weight between its two layers that stronger links carry."""
    relation: float | None = None
    """Where the value is an effect on the outcome, this has the link's own sign, or 0 for none."""

    @property
    def supports(self) -> bool | None:
        """Whether it is a support. It is None if it is no attack either."""
        sign = self.value if self.relation is None else self.relation
        return sign > 0 if abs(sign) > 1e-12 else None

    def shown(self, share: float) -> bool:
        """Whether it is among the strongest links that carry ``share`` of the weight."""
        return self.before < max(share, 2e-9) - 1e-9 or share >= 1


def links_of(graph: ArgumentGraph) -> list[Link]:
    """Return every link that contributes something, the thinnest first.

    The filter never hides the main way of a leading reason to the outcome, nor a needed link.
    """
    links, layers = [], sum(bool((abs(edges) > 1e-12).any()) for edges in graph.edges)
    kept = {place for key in graph.leading_reasons() for place in _main_way(graph, key)}
    places = {n.id: (d, i) for d, layer in enumerate(graph.layers) for i, n in enumerate(layer)}
    for source, target in graph.needed_links():
        if source in places:
            kept.add((places[source][0], places[target][1], places[source][1]))
    for depth, edges in enumerate(graph.edges):
        sizes = abs(edges)
        for (row, column), size in np.ndenumerate(sizes):
            always = (depth, row, column) in kept
            if size > 1e-12 or (always and not depth):
                ends = graph.layers[depth][column], graph.layers[depth + 1][row]
                largest, total = sizes.max() or 1.0, sizes.sum() or 1.0
                before = 0 if always else sizes[sizes > size].sum() / total
                shares = size / largest, size / total / max(layers, 1), before
                links.append(Link(*ends, float(edges[row, column]), *map(float, shares)))
    return sorted(links, key=lambda link: link.width)


def _main_way(graph: ArgumentGraph, feature: str) -> Iterator[tuple[int, int, int]]:
    """Yield the layer, the target and the source of each link on a feature's strongest way."""
    source = graph.place(feature)[1]
    for depth, edges in enumerate(graph.edges):
        sizes = abs(edges[:, source])
        if not depth and abs(graph.routes[:, source]).max() > 1e-12:
            sizes = abs(graph.routes[:, source])
        yield depth, (target := int(sizes.argmax())), source
        source = target


def flow_links(graph: ArgumentGraph, main: Mask) -> list[Link]:
    """Return the links of the reasons, where the filter hides all but the ``main`` flows.

    ``main`` is rows × groups. A row's main links are together as wide as its effect is large.
    """
    rows, outcome = graph.layers[0], graph.outcome
    largest = (
        max((abs(row.net or 0) for row in rows if isinstance(row, FeatureNode)), default=0) or 1.0
    )
    groups = graph.layers[1] if len(graph.layers) > 2 else ()
    ends = groups or [row for row in rows if isinstance(row, FeatureNode)]
    links = [Link(n, outcome, n.net or 0, abs(n.net or 0) / largest, 0, 0) for n in ends]
    for row, flows, drawn in zip(rows, graph.edges[0].T.tolist(), main.tolist(), strict=True):
        scale = abs(row.net or 0) / (abs(np.array(flows))[drawn].sum() or 1.0) if groups else 1
        for group, value, shown in zip(groups, flows, drawn, strict=False):
            width = abs(value) * (scale if shown else 1) / largest
            if shown or width > 5e-4:
                links.append(Link(row, group, value, width, 0, not shown))
    return links


def rule_links(graph: ArgumentGraph) -> list[Link]:
    """Return the links of reasons that flow through rules, or else straight to the outcome.

    The middle layer's last node stands for the straight way. Each link is as wide as its flow.
    """
    rows, (*rules, _), outcome = graph.layers[0], graph.layers[1], graph.outcome
    largest = (
        max((abs(row.net or 0) for row in rows if isinstance(row, FeatureNode)), default=0) or 1.0
    )
    links = [Link(n, outcome, n.net or 0, abs(n.net or 0) / largest, 0, 0) for n in rules]
    for row, flows in zip(rows, graph.edges[0].T.tolist(), strict=True):
        for end, value in zip((*rules, outcome), flows, strict=True):
            width = abs(value) / largest
            if end is outcome:
                # Beside a flow through a rule, a slight rest shows only when the row is picked.
                slight = any(flows[:-1]) and width < _SLIGHT
                if isinstance(row, FeatureNode):
                    links.append(Link(row, end, value, width, 0, slight))
            elif value:
                links.append(Link(row, end, value, width, 0, 0))
    return links
