"""The edges of a graph as links, and which of them each setting of the filter shows."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.graph.arguments import ArgumentGraph, Node

STOPS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)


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

    def shown(self, share: float) -> bool:
        """Whether it is among the strongest links that carry ``share`` of the weight."""
        return self.before < max(share, 2e-9) - 1e-9 or share >= 1


def links_of(graph: ArgumentGraph) -> list[Link]:
    """Return every link that contributes something, the thinnest first."""
    links, layers = [], sum(bool((abs(edges) > 1e-12).any()) for edges in graph.edges)
    for depth, edges in enumerate(graph.edges):
        sizes = abs(edges)
        for row, column in np.argwhere(sizes > 1e-12):
            size, ends = (
                sizes[row, column],
                (graph.layers[depth][column], graph.layers[depth + 1][row]),
            )
            shares = (
                size / sizes.max(),
                size / sizes.sum() / layers,
                sizes[sizes > size].sum() / sizes.sum(),
            )
            links.append(Link(*ends, float(edges[row, column]), *map(float, shares)))
    return sorted(links, key=lambda link: link.width)
