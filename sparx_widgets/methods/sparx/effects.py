"""Each argument's effect, in the unit of the reasons and against the same reference.

We walk from reference rows to the case, one feature at a time, as for the reasons. The rescale rule
divides each step's change in the graph's output among the arguments. So an attacker that is weaker
than usual has an effect too, which weight × strength would not give it.
"""

from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.methods.reasons.effects import OUTPUT
from sparx_widgets.methods.reasons.shapley import Estimate, sampler_of
from sparx_widgets.methods.reasons.walks import draw_walks
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.rescale import later_sums
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.sampling import deviations
from sparx_widgets.threads import one_thread

MOST_ARGUMENTS = 32
"""A graph with more arguments in a layer gets no effects, since nobody reads it as a debate."""
_PAIRS = 512
"""The most pairs of walks for one case."""
_PAIRS_FOR_EACH = 16
"""The same for each of the rows that stand for all cases."""
_VALUES = 20_000_000
"""There are fewer pairs where they would take more values than this."""
_VALUES_AT_ONCE = 500_000
_MOST_STEPS = 64
"""With more features than this, a step of a walk moves several."""
_HIGH = 0.98
"""The quantile of an argument's strength that counts as high."""


@dataclass(frozen=True, eq=False)
class LayerEffects:
    """What passes into one layer of arguments, and through it. Matrices are arguments × sources.

    Across all cases, effects are mean sizes.
    """

    effects: Array
    links: Array
    """How much of the effect passes along each link into the layer."""
    pushes: Array
    """How far each source moves each argument's sum from its usual value, at the case."""
    usual: Array
    """The mean strengths over the reference."""
    spread: Array
    """Their standard deviations."""
    high: Array
    low: Array


@dataclass(frozen=True, eq=False)
class ArgumentEffects:
    """The effects of a graph's arguments on one output."""

    layers: tuple[LayerEffects, ...]
    flows: Array
    """Features × first arguments. Across all cases, the mean share in the size of each reason."""

    def opposite(self) -> "ArgumentEffects":
        """Return the effects of one case on the other of two classes."""
        layers = (replace(e, effects=-e.effects, links=-e.links) for e in self.layers)
        return ArgumentEffects(tuple(layers), -self.flows)


@one_thread()
def argument_effects(
    graph: MLP, mixer: Mixer, reasons: Estimate, target: int, seed: int, *, local: bool
) -> ArgumentEffects:
    """Return the effects for the same cases that the ``reasons`` were estimated on."""
    rng, shares = np.random.default_rng([seed, 8]), mixer.reference.shares
    origins, cases = graph.forward(mixer.origins), reasons.cases
    outputs = graph.head.scales(origins[-1], target)
    sampler = sampler_of(outputs, shares, deviations(outputs, shares))
    length = min(reasons.length, len(mixer.players), _MOST_STEPS)
    cost = graph.weights[0].size + (length + 1) * graph.cost_after(0) + len(mixer.players)
    most = _PAIRS if local else _PAIRS_FOR_EACH
    pairs = int(np.clip(_VALUES / (2 * cost * len(cases)), 2, most))
    starts = sampler.draw((len(cases), pairs), rng).ravel()
    walks = draw_walks(mixer, np.repeat(cases, pairs), starts, length, rng)

    # Each of these is cases × arguments × sources.
    sources = len(mixer.players), *graph.widths[:-1]
    links = [np.zeros((len(cases), *shape)) for shape in zip(graph.widths, sources, strict=True)]
    size = max(1, _VALUES_AT_ONCE // (2 * cost))
    for first in range(0, len(starts), size):
        some = walks.pairs(first, first + size)
        owners = (2 * first + np.arange(len(some.starts))) // (2 * pairs)
        weights = (owners == np.unique(owners)[:, None]) * sampler.weights[some.starts] / 2 / pairs
        for total, found in zip(links, along_walks(graph, some, target), strict=True):
            total[np.unique(owners)] += np.tensordot(weights, found, 1)

    def summed_up(values: Array) -> Array:
        return frozen(np.tensordot(reasons.shares, values if local else abs(values), 1))

    own = graph.forward(mixer.encoded[cases[0]])
    layers = []
    for depth, (each, strengths) in enumerate(zip(links, origins[1:-1], strict=True)):
        pushes = graph.weights[depth] * (own[depth] - shares @ origins[depth]) * local
        usual = shares @ strengths
        low, high = np.quantile(strengths, [1 - _HIGH, _HIGH], axis=0)
        spread = np.sqrt(shares @ (strengths - usual) ** 2)
        sizes = pushes if depth else walks.by_player(pushes), usual, spread, high, low
        layers.append(LayerEffects(summed_up(each.sum(2)), summed_up(each), *map(frozen, sizes)))
    signs = np.ones(1) if local else np.sign(reasons.values[OUTPUT])[:, None]
    flows = np.tensordot(reasons.shares, links[0] * signs, 1).T
    return ArgumentEffects(tuple(layers), frozen(flows))


def along_walks(graph: MLP, walks: Walks, target: int) -> list[Array]:
    """Return walks × arguments × sources for each layer: the change in the output by each link."""
    starts = walks.mixer.origins[walks.starts]
    moves = walks.mixer.encoded[walks.cases] - starts
    added = walks.by_player(moves[:, None] * graph.weights[0])
    # The first layer is linear, so its sums are the running total of what each step adds.
    first = np.zeros((len(starts), walks.length + 1, added.shape[1]))
    np.add.at(first, (np.arange(len(starts))[:, None], walks.steps + 1), added.swapaxes(1, 2))
    first[:, 0] = starts @ graph.weights[0].T + graph.biases[0]
    sums = later_sums(graph, first.cumsum(1))

    slopes, output_slopes = graph.head.slopes(sums[-1], target)
    slopes, links = slopes * output_slopes[..., None], []
    for layer in reversed(range(len(graph.functions))):
        function, weights = graph.functions[layer], graph.weights[layer + 1]
        if layer < len(graph.functions) - 1:
            links.append(slopes.swapaxes(1, 2) @ np.diff(function(sums[layer]), axis=1) * weights)
        slopes = slopes @ weights * function.secant(sums[layer])
    at_own_step = np.take_along_axis(slopes, walks.steps[..., None].astype(np.intp), 1)
    return [added * at_own_step.swapaxes(1, 2), *links[::-1]]
