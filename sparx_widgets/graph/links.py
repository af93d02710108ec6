"""The edges of a graph as links, and which of them each setting of the filter shows."""

from dataclasses import dataclass, replace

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
    """The weight that the links before it carry."""

    def shown(self, share: float) -> bool:
        """Whether it is among the strongest links that carry ``share`` of the weight."""
        return self.before < share - 1e-9 or share >= 1


def links_of(graph: ArgumentGraph) -> list[Link]:
    """Return every link that contributes something, the thinnest first.

    The filter always shows the strongest link into and out of a node, so that none dangles.
    """
    ranked = []
    for depth, edges in enumerate(graph.edges):
        sizes = abs(edges)
        for row, column in np.argwhere(sizes > 1e-12):
            size = sizes[row, column]
            link = Link(
                graph.layers[depth][column],
                graph.layers[depth + 1][row],
                float(edges[row, column]),
                float(size / sizes.max()),
                float(size / sizes.sum()),
                0.0,
            )
            lesser = row != sizes[:, column].argmax() and column != sizes[row].argmax()
            ranked.append((lesser, link))
    ranked.sort(key=lambda entry: (entry[0], -entry[1].share))
    total, carried, links = sum(link.share for _, link in ranked), 0.0, []
    for lesser, link in ranked:
        links.append(replace(link, share=link.share / total, before=carried if lesser else 0.0))
        carried += link.share / total
    return sorted(links, key=lambda link: link.width)
