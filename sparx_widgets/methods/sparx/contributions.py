"""Read a clustered MLP as an argument graph: what each edge and each feature contributes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.schema import Feature
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.qaf.graph import ArgumentGraph, ranked
from sparx_widgets.qaf.nodes import OUTCOME, ArgumentNode, FeatureNode, Node, OutcomeNode, Term


@dataclass(frozen=True, eq=False)
class Linearisation:
    """The graph, cut down to one output and made linear between two points or on average."""

    weights: list[Array]
    """As in the network, but the last has one row: the target's score."""
    bases: list[Array]
    """What each later layer's contributions are added to."""
    sizes: list[Array]
    """For each hidden layer, its strengths at the case, or their standard deviations."""
    slopes: list[Array]
    """For each hidden layer, how much of a change in its sum comes out as strength."""

    def reach(self) -> list[Array]:
        """Return, for each later layer, the effect of each encoded input on each of its sums."""
        effects = [self.weights[0]]
        for weights, slopes in zip(self.weights[1:], self.slopes, strict=True):
            effects.append(weights * slopes @ effects[-1])
        return effects

    def leverage(self) -> Array:
        """Return the effect of each sum of the second layer on the score."""
        effect = np.ones(1)
        for weights, slopes in zip(self.weights[:0:-1], self.slopes[::-1], strict=True):
            effect = effect @ weights * slopes
        return effect

    def nets(self, network: MLP) -> list[Array]:
        """Return, for each hidden layer, what the score at the case loses without each argument."""
        nets = []
        for layer, strengths in enumerate(self.sizes):
            last = network.forward(strengths * (1 - np.eye(len(strengths))), layer + 1)[-2]
            nets.append((self.sizes[-1] - last) @ self.weights[-1][0])
        return nets

    def typical_nets(self) -> list[Array]:
        """Return, for each hidden layer, how far each argument typically moves the score."""
        effect, nets = np.ones(1), list[Array]()
        for layer in reversed(range(len(self.sizes))):
            effect = effect @ self.weights[layer + 1]
            nets.append(effect * self.sizes[layer])
            effect = effect * self.slopes[layer]
        return nets[::-1]


def score_row(network: MLP, target: int, logits: Array, rival: int | None) -> tuple[Array, float]:
    """Return the weights and bias of the target's score: its log-odds, or its value.

    A softmax has no log-odds of its own per class. Set against its rivals, each weighted by its
    probability at these ``logits``, a class has a linear score that equals its log-odds there.
    With one ``rival`` given, the score is the log-odds against that class alone.
    """
    weights, biases = network.weights[-1], network.biases[-1]
    if network.head.kind == "binary":
        sign = 1 if target else -1
        return sign * weights[0], sign * float(biases[0])
    if network.head.kind != "softmax":
        return weights[target], float(biases[target])
    if rival is not None:
        return weights[target] - weights[rival], float(biases[target] - biases[rival])
    rivals = np.delete(logits, target)
    shares = softmax(rivals)
    mix = np.insert(-shares, target, 1.0)
    return mix @ weights, float(mix @ biases + shares @ rivals - logsumexp(rivals))


def linearise_locally(
    network: MLP, x: Array, reference: Array, target: int, rival: int | None
) -> Linearisation:
    """Measure the inputs from ``reference``, and move what that takes into the first bases.

    The slopes are those between the reference and x, so that the features' effects add up to
    the whole difference between the two (the rescale rule of DeepLIFT).
    """
    layers = network.forward(np.array([x, reference]))
    row, bias = score_row(network, target, layers[-1][0], rival)
    weights, bases = [*network.weights[:-1], row[None]], [*network.biases[:-1], np.array([bias])]
    slopes = []
    for index, function in enumerate(network.functions):
        sums = layers[index] @ weights[index].T + bases[index]
        run, rise = sums[0] - sums[1], layers[index + 1][0] - layers[index + 1][1]
        slopes.append(np.divide(rise, run, out=function.slope(sums[0]), where=abs(run) > 1e-9))
    bases[0] = bases[0] + weights[0] @ reference
    return Linearisation(weights, bases, [layer[0] for layer in layers[1:-1]], slopes)


def linearise_globally(graph: ClusteredMLP, target: int, rival: int | None) -> Linearisation:
    """Measure each link by how far it typically moves its target."""
    network = graph.network
    typical = np.log(np.maximum(graph.output_mean, 1e-12))
    row, bias = score_row(network, target, typical, rival)
    return Linearisation(
        [*network.weights[:-1], row[None]],
        [*network.biases[:-1], np.array([bias])],
        [stats.spread for stats in graph.stats],
        [stats.slope for stats in graph.stats],
    )


class FeatureEffects(NamedTuple):
    """What one feature adds to the sums of the later layers."""

    node: FeatureNode
    edges: Array
    """Its edges into the next layer."""
    values: list[Array]
    """For each later layer, its effect on each sum along all paths."""
    levels: list[Indices] | None = None
    """For a category across all cases, the level that each of those is for."""

    def term(self, layer: int, row: int) -> Term:
        """Return how it drives one argument."""
        level = int(self.levels[layer][row]) if self.levels else None
        return Term(self.node.id, float(self.values[layer][row]), level)


def contributions(
    record: SparxRecord, rival: int | None = None
) -> tuple[Linearisation, list[FeatureEffects], tuple[Array, ...], Array]:
    """Return the numbers of `sparx_graph`, which cost less than its nodes."""
    graph, schema, case = record.graph, record.schema, record.case
    features = [
        (FeatureNode(feature_id(i), position=i), f)
        for i, f in enumerate(schema.features)
        if f.encoded
    ]
    if case is None:
        linear = linearise_globally(graph, record.target, rival)
        reach, leverage = linear.reach(), linear.leverage()
        effects = [_typical(node, f, reach, leverage) for node, f in features]
    else:
        reference = schema.reference * record.from_average
        # An input that belongs to no feature never varies, so it is part of the base.
        reference[schema.constants] = case.encoded[schema.constants]
        linear = linearise_locally(graph.network, case.encoded, reference, record.target, rival)
        shares = [each * (case.encoded - reference) for each in linear.reach()]
        sums = [(node, [share[:, f.encoded].sum(1) for share in shares]) for node, f in features]
        effects = [FeatureEffects(node, own[0], own) for node, own in sums]
    first = np.reshape([each.edges for each in effects], (len(effects), len(linear.bases[0]))).T
    later = [w * sizes for w, sizes in zip(linear.weights[1:], linear.sizes, strict=True)]
    return linear, effects, (first, *later), np.sign(linear.weights[-1][0] if later else first[0])


def sparx_graph(record: SparxRecord, rival: int | None = None) -> ArgumentGraph:
    """Return the whole graph, with arguments in the order of the clustered MLP's rows.

    With a ``rival``, it is about the target against that one class.
    """
    graph, answers = record.graph, record.answers()
    linear, effects, edges, signs = contributions(record, rival)
    before = graph.network.activations(record.unedited.encoded) if record.unedited else None

    nets = linear.nets(graph.network) if answers else linear.typical_nets()

    def drivers(layer: int, row: int) -> tuple[Term, ...]:
        return tuple(ranked(each.term(layer, row) for each in effects))

    def argument(name: str, layer: int, row: int) -> Node:
        return ArgumentNode(
            name,
            float(linear.sizes[layer][row]) if answers else None,
            base=float(linear.bases[layer][row]),
            drivers=drivers(layer, row),
            members=tuple(map(str, np.flatnonzero(graph.clusters[layer] == row))),
            before=float(before[layer][0, row]) if before else None,
            net=float(nets[layer][row]),
        )

    hidden = [
        tuple(argument(name, layer, row) for row, name in enumerate(ids))
        for layer, ids in enumerate(record.naming.ids)
    ]
    strength = float(answers[1][record.target]) if answers else None
    outcome = OutcomeNode(
        OUTCOME, strength, base=float(linear.bases[-1][0]), drivers=drivers(-1, 0)
    )
    layers = (tuple(each.node for each in effects), *hidden, (outcome,))
    return ArgumentGraph(layers, edges, signs, linear.leverage()[:, None] * edges[0], bool(answers))


def with_reasons(graph: ArgumentGraph, record: SparxRecord) -> ArgumentGraph:
    """Return the graph with the model's own effects of its inputs, where those are known."""
    if (effects := record.effects(components=True)) is None:
        return graph

    def node(old: FeatureNode) -> FeatureNode:
        if not effects.trends:
            return old
        trend = effects.trend(old.position)
        # Too few rows may have the level for it to have an effect of its own.
        old = old if old.level in trend.values else replace(old, level=None)
        several = trend.shape == "levels" and len(trend.values) > 2
        return replace(old, extremes=trend.extremes if several else None)

    inputs = tuple(map(node, graph.features))
    reasons = effects.terms(OUTPUT, {each.id: each.level for each in inputs})
    return replace(graph, layers=(inputs, *graph.layers[1:]), reasons=tuple(reasons))


def _typical(
    node: FeatureNode, feature: Feature, reach: list[Array], leverage: Array
) -> FeatureEffects:
    """Give a feature the standard deviation of its contribution.

    The sign is that of a higher number, or of a category's most telling level.
    """
    moves = [feature.profile @ each[:, feature.encoded].T for each in reach]
    moves = [move - feature.shares @ move for move in moves]
    sizes = [np.sqrt(feature.shares @ move**2) for move in moves]
    if feature.kind != "category":
        values = [np.copysign(s, move[-1] - move[0]) for s, move in zip(sizes, moves, strict=True)]
        return FeatureEffects(node, values[0], values)
    seen = np.intersect1d(np.flatnonzero(feature.shares), feature.common_levels).astype(int)
    if not len(seen):
        # No value is common enough to name, so the edges show only how much the column matters.
        return FeatureEffects(node, sizes[0], sizes)
    odds = feature.shares[seen] / np.maximum(1 - feature.shares[seen], 1e-12)
    telling = [odds[:, None] * move[seen] ** 2 for move in moves]
    # Of two levels either tells as much; the later is "yes", 1 or True.
    own = -1 if len(seen) <= 2 else int(np.argmax(telling[0] @ leverage**2))
    # Where another level says much more about an argument, it is named in the node's place.
    levels = [seen[np.where(told[own] < told.max(0) / 3, told.argmax(0), own)] for told in telling]
    values = [
        np.copysign(size, move[level, np.arange(len(size))])
        for size, move, level in zip(sizes, moves, levels, strict=True)
    ]
    overall = moves[-1][seen, 0]
    extremes = (int(seen[overall.argmax()]), int(seen[overall.argmin()])) if len(seen) > 2 else None
    node = replace(node, level=int(seen[own]), extremes=extremes)
    return FeatureEffects(node, np.copysign(sizes[0], moves[0][seen[own]]), values, levels)
