"""Layer-wise relevance propagation through an MLP, by Definition 3 or by the epsilon rule."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.neurons.mlp import MLP

EPSILON = 1e-9
_BLOWN_UP = 20


def stabiliser(sums: Array) -> Array:
    """Return ε with the sign of each denominator, so that adding it never gives zero."""
    return np.where(sums < 0, -EPSILON, EPSILON)


@dataclass(frozen=True, eq=False)
class LayerRule:
    """How one layer hands relevance back to the layer before it."""

    inputs: Array
    weights: Array
    offsets: Array
    """Each neuron's bias and stabiliser."""
    shared: bool
    """Whether the inputs share the offsets equally, as in Definition 3."""

    def _rates(self, relevance: Array) -> Array:
        return relevance / (self.weights @ self.inputs + self.offsets)

    def back(self, relevance: Array) -> Array:
        """Return the relevance of the inputs, for one vector of relevance or for rows of them."""
        rates = self._rates(relevance)
        share = (rates @ self.offsets)[..., None] / len(self.inputs) if self.shared else 0
        return self.inputs * (rates @ self.weights) + share

    def edges(self, relevance: Array) -> Array:
        """Return the ``(out, in)`` matrix of what each input receives from each neuron."""
        share = self.offsets[:, None] / len(self.inputs) if self.shared else 0
        return (self.weights * self.inputs + share) * self._rates(relevance)[:, None]

    def kept(self, relevance: Array) -> Array:
        """Return what stays with each neuron's bias."""
        return self.offsets * self._rates(relevance) * (not self.shared)


@dataclass(frozen=True, eq=False)
class Propagation:
    """The relevance of every neuron to one output."""

    rules: tuple[LayerRule, ...]
    relevance: tuple[Array, ...]
    """For each layer, inputs first. The last holds the one explained score."""

    @property
    def score(self) -> float:
        """The logit that is explained."""
        return float(self.relevance[-1][0])

    def edges(self, layer: int) -> Array:
        """Return R(i ← j) between a layer and the next."""
        return self.rules[layer].edges(self.relevance[layer + 1])

    def kept(self, layer: int) -> Array:
        """Return the bias's share for each neuron of the layer after this one."""
        return self.rules[layer].kept(self.relevance[layer + 1])

    def unstable(self) -> int:
        """Count the neurons whose sum is so near zero that dividing by it blows relevance up."""
        last = len(self.rules) - 1
        limit = _BLOWN_UP * abs(self.edges(last)).sum()
        count = 0
        for layer in range(last):
            largest = abs(self.edges(layer)).max(1)
            count += np.sum(
                (largest > limit) & (largest > _BLOWN_UP * abs(self.relevance[layer + 1]))
            )
        return int(count)


def propagate(mlp: MLP, x: Array, target: int, rule: str) -> Propagation:
    """Hand the target's logit back to the inputs.

    One sigmoid unit is the logit of the second class, and its negative that of the first.
    """
    unit, sign = (0, 2 * target - 1) if mlp.head.kind == "binary" else (target, 1)
    weights = [*mlp.weights[:-1], sign * mlp.weights[-1][[unit]]]
    biases = [*mlp.biases[:-1], sign * mlp.biases[-1][[unit]]]
    rules = [
        LayerRule(values[0], matrix, bias + stabiliser(matrix @ values[0] + bias), rule == "paper")
        for values, matrix, bias in zip(mlp.forward(x[None]), weights, biases, strict=False)
    ]
    relevance = [weights[-1] @ rules[-1].inputs + biases[-1]]
    for split in reversed(rules):
        relevance.insert(0, split.back(relevance[0]))
    return Propagation(tuple(rules), tuple(map(frozen, relevance)))
