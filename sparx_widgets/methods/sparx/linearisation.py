"""What each link of a clustered MLP contributes, for one case or typically."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from sparx_widgets.arrays import Array
from sparx_widgets.methods.sparx.clustered import ClusteredMLP
from sparx_widgets.neurons.mlp import MLP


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
