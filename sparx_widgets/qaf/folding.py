"""Decide what is drawn and in which order. Pixels are left to whatever draws it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.qaf.graph import ArgumentGraph
from sparx_widgets.qaf.nodes import OthersNode

MOST_FEATURES = 8
MOST_ARGUMENTS = 16
_SLIGHT = 0.03
AnyGraph = TypeVar("AnyGraph", bound=ArgumentGraph)


def weights_of(graph: ArgumentGraph) -> list[Array]:
    """Return each node's share of the weight that flows to the outcome."""
    shares: list[Array] = [np.ones(1)]
    for edge in graph.edges[::-1]:
        # The links into a silent argument keep a little weight: they are why it is silent.
        flow = (shares[0] + 0.2 / len(shares[0])) @ abs(edge)
        shares.insert(0, flow / (flow.sum() or 1.0))
    return shares


def fold(graph: AnyGraph, order: Sequence[Sequence[str]] | None = None) -> AnyGraph:
    """Lump each layer's minor nodes into one, and put the nodes in drawing order.

    ``order`` fixes the ids of each hidden layer from top to bottom.
    """
    shares = weights_of(graph)
    # A feature earns its place by its effect, and by the width of its links in the picture.
    effects = graph.routes.sum(0)
    if graph.reasons is not None:
        known = {term.node: np.copysign(term.size, term.value) for term in graph.reasons}
        effects = np.array([known[node.id] for node in graph.layers[0]])
    for sizes in (abs(effects), abs(graph.edges[0]).max(0) ** 2):
        shares[0] = shares[0] + sizes / (sizes.sum() or 1.0)
    fixed = None
    if order is not None:
        indices = [{node.id: i for i, node in enumerate(nodes)} for nodes in graph.layers[1:-1]]
        fixed = [
            np.array([at[name] for name in ids]) for at, ids in zip(indices, order, strict=True)
        ]
    places = arrange(graph.edges, graph.signs, fixed)
    layers, merges = [], []
    for depth, nodes in enumerate(graph.layers):
        most = MOST_ARGUMENTS if depth else _features_shown(shares[0])
        ranked = np.argsort(-shares[depth], kind="stable")
        minor = ranked[most:]
        if not depth and graph.reasons is not None:
            kept = graph.leading_reasons()
            minor = minor[[nodes[index].id not in kept for index in minor]] if len(minor) else minor
            # A lump of one would save nothing.
            minor = minor if len(minor) > 1 else minor[:0]
        shown = [index for index in places[depth] if index not in minor]
        shown.sort(key=lambda index: isinstance(nodes[index], OthersNode))
        layers.append([nodes[index] for index in shown])
        merges.append(np.arange(len(nodes)) == np.array(shown, dtype=int)[:, None])
        if len(minor):
            base, members = sum(nodes[i].base for i in minor), tuple(nodes[i].short for i in minor)
            layers[-1].append(OthersNode(f"others-{depth}", base=base, members=members))
            merges[-1] = np.vstack([merges[-1], np.isin(np.arange(len(nodes)), minor)])

    def merged(values: Array, targets: Array, sources: Array) -> Array:
        total = targets @ values @ sources.T
        if graph.local:
            return total
        # Typical sizes do not add up; those of independent parts do in quadrature.
        return np.copysign(np.sqrt(targets @ values**2 @ sources.T), total)

    sums = [merge.astype(float) for merge in merges]
    return replace(
        graph,
        layers=tuple(map(tuple, layers)),
        edges=tuple(merged(p, sums[d + 1], sums[d]) for d, p in enumerate(graph.edges)),
        signs=sums[-2] @ graph.signs,
        routes=sums[1] @ graph.routes @ sums[0].T,
    )


def arrange(
    edges: Sequence[Array], signs: Array, fixed: Sequence[Indices] | None = None
) -> list[Indices]:
    """Return each layer's indices from top to bottom, with few crossings of heavy links.

    The last arguments run from strongest support to strongest attack. Each earlier node then
    goes to the weighted mean height of the nodes that it feeds. Hidden layers can be ``fixed``.
    """
    places = [np.zeros(1, dtype=np.intp)]
    for depth, edge in reversed(list(enumerate(edges))):
        if fixed is not None and depth:
            places.insert(0, fixed[depth - 1])
        elif depth == len(edges) - 1:
            places.insert(0, np.lexsort((-signs, -edge[0])))
        else:
            pull = edge[places[0]] ** 2
            heights = (np.arange(len(pull)) @ pull + 1e-30 * len(pull)) / (pull.sum(0) + 1e-30)
            places.insert(0, np.argsort(heights, kind="stable"))
    return places


def _features_shown(shares: Array) -> int:
    """Count the features that matter enough to be named. A lump of one would save nothing."""
    count = int(np.clip(np.sum(shares > _SLIGHT * shares.sum()), 5, MOST_FEATURES))
    return count if len(shares) > count + 1 else len(shares)
