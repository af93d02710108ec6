"""Read an MLP's relevance as an argument graph of a readable size."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.schema import Case, Schema
from sparx_widgets.data.snapshot import Finding
from sparx_widgets.methods.lrp.propagation import Propagation, propagate
from sparx_widgets.models.outputs import Outputs
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.qaf.graph import ArgumentGraph, terms_of
from sparx_widgets.qaf.nodes import (
    OUTCOME,
    ArgumentNode,
    FeatureNode,
    Node,
    OthersNode,
    OutcomeNode,
)

CONSTANT = "constant"
_STABILISER_SHARE = 1e-7
"""The stabiliser keeps up to about this much of a neuron's relevance, even without a bias."""


@dataclass(frozen=True, eq=False)
class RelevanceRecord:
    """Everything that a relevance explanation is made from."""

    mlp: MLP
    schema: Schema
    outputs: Outputs
    case: Case
    target: int
    rule: str
    size: int
    """How many neurons of each layer are shown, if there are no clusters."""
    clusters: tuple[Indices, ...] | None = None
    ids: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def grouping(self) -> str:
        """Whether arguments are single ``"neurons"`` or ``"clusters"``."""
        return "neurons" if self.clusters is None else "clusters"

    @cached_property
    def propagation(self) -> Propagation:
        """The relevance of every neuron."""
        return propagate(self.mlp, self.case.encoded, self.target, self.rule)


def lifted_by_biases(record: RelevanceRecord) -> str | None:
    """Return the most relevant feature's name, if most of its relevance comes from the biases."""
    features = record.schema.inputs
    if record.rule != "paper" or len(features) < 2:
        return None
    plain = propagate(record.mlp, record.case.encoded, record.target, "epsilon")
    shown, own = (
        np.array([flow.relevance[0][list(feature.encoded)].sum() for feature in features])
        for flow in (record.propagation, plain)
    )
    first = int(abs(shown).argmax())
    return features[first].name if own[first] * shown[first] < 0.25 * shown[first] ** 2 else None


def bias_share(kept: float) -> float:
    """Return what stays with the biases, or zero if it is only what the stabiliser keeps."""
    return float(kept) if abs(kept) > _STABILISER_SHARE else 0.0


def neuron_id(layer: int, index: int) -> str:
    """Name a neuron by its hidden layer, from 1, and its index there, from 0."""
    return f"n{layer + 1}.{index}"


def relevance_graph(record: RelevanceRecord) -> ArgumentGraph:
    """Sum the edges' relevance between groups of neurons, which conserves it."""
    flow, schema = record.propagation, record.schema
    owned = {feature_id(i): list(f.encoded) for i, f in enumerate(schema.features) if f.encoded}
    owned |= {CONSTANT: schema.constants.tolist()} if len(schema.constants) else {}
    inputs = np.array(
        [np.isin(np.arange(record.mlp.n_inputs), own) for own in owned.values()], float
    )
    totals = zip(owned, (inputs @ flow.relevance[0]).tolist(), strict=True)
    layers: list[tuple[Node, ...]] = [tuple(FeatureNode(key, total) for key, total in totals)]
    members, edges = [inputs], []
    for layer in range(len(flow.rules)):
        groups, nodes = _groups(record, layer)
        own = groups * flow.relevance[layer + 1]
        traced: Array = own
        for rule in flow.rules[layer::-1]:
            traced = rule.back(traced)
        parts = zip(nodes, own.sum(1), groups @ flow.kept(layer), traced @ inputs.T, strict=True)
        layers.append(
            tuple(
                replace(
                    node,
                    strength=float(total),
                    base=bias_share(base),
                    drivers=tuple(terms_of(layers[0], effects)),
                )
                for node, total, base, effects in parts
            )
        )
        edges.append(groups @ flow.edges(layer) @ members[-1].T)
        members.append(groups)
    return ArgumentGraph(tuple(layers), tuple(edges), np.sign(edges[-1][0]), edges[0], True)


def _groups(record: RelevanceRecord, layer: int) -> tuple[Array, list[Node]]:
    """Return the groups × neurons matrix of a layer after the inputs, and a node for each group."""
    if layer == len(record.mlp.widths):
        return np.ones((1, 1)), [OutcomeNode(OUTCOME)]
    nodes: list[Node]
    if record.clusters is not None:
        labels, nodes = record.clusters[layer], [ArgumentNode(key) for key in record.ids[layer]]
    else:
        ranked = np.argsort(-abs(record.propagation.relevance[layer + 1]), kind="stable")
        labels = np.minimum(np.argsort(ranked), record.size)
        nodes = [ArgumentNode(neuron_id(layer, index)) for index in ranked[: record.size]]
        if len(ranked) > record.size:
            nodes.append(OthersNode(f"rest-{layer + 1}"))
    groups = (labels == np.arange(len(nodes))[:, None]).astype(float)
    neurons = [tuple(map(str, np.flatnonzero(group))) for group in groups]
    return groups, [replace(node, members=each) for node, each in zip(nodes, neurons, strict=True)]
