"""Search for the grouping and the weights with the lowest loss, within the paper's errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.cluster import averaging, cluster_neurons, nearest
from sparx_widgets.methods.sparx.faithfulness import Interventions
from sparx_widgets.methods.sparx.refine.descent import minimise, to_layers, to_network
from sparx_widgets.methods.sparx.refine.loss import LossWeights, Objective, Penalty
from sparx_widgets.methods.sparx.refine.rows import Training
from sparx_widgets.methods.sparx.refine.terms import TINY, Drift, StructuralError
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP

# The weights of the terms of the loss, which `LossWeights` describes.
_STRUCTURE = 0.5
_INTERVENTION = 0.15
_BREADTH = 0.35
_REASONS = 0.2
_FIRST_LAYER_INTERVENTION = 0.8
"""Silencing is harder to get right where further layers of the model follow, so it weighs more."""
_CANCELLING = 0.7
"""Only the graph that all cases share has this term."""
_DRIFT = 4.0
"""The cost of tuning an argument away from what it is for all cases, which its name describes."""
_PIN = 100
"""The cost of missing the model's output at the case."""
_OVERSHOOT = 100
"""The cost of breaking the paper's bounds."""
_UNBOUNDED = np.full(2, 10.0)
"""The factors by which the two errors may grow when there is no paper's graph to bound them."""
_BLENDS = (0.5, 0.9)
"""For each extra clustering that is tried, how much it goes by effects and not by activations."""
_TRIAL_STEPS = 6
"""How often the loss is evaluated to try one grouping."""
_REGROUP_STEPS = 14
"""The same after neurons have moved to other arguments."""
_FINAL_STEPS = 150
"""The same for the last run."""
_TUNING_STEPS = 25
"""The same to tune the graph of all cases for one case."""
_STALL = 0.015
_PATIENCE = 3
"""How many times more steps a global graph gets, since it is fitted once and not for each row."""
_FULL_EFFORT = 2000
"""The number of weights above which a graph gets fewer steps."""
_WIDEST_BLENDED = 2048
"""A wider layer tries no other clusters, whose matrices would take most of a gigabyte."""
_ROWS_FOR_EFFECTS = 400
_MARGINS = np.array([0.92, 0.88**2])
"""The shares of the paper's structural and squared intervention error that are allowed.

They are below 1 so that the bounds also hold on rows that the fit has not seen.
"""
_ROWS_FOR_INTERVENTIONS = 1500


@dataclass(frozen=True, eq=False)
class _Fit:
    objective: Objective
    layers: list[Array]
    loss: float = np.inf

    @classmethod
    def begin(
        cls, training: Training, clusters: Sequence[Indices], layers: list[Array] | None = None
    ) -> "_Fit":
        objective = Objective(training, clusters, training.precision)
        return cls(objective, first_layers(objective) if layers is None else layers)

    @property
    def graph(self) -> tuple[MLP, Sequence[Indices]]:
        clusters = self.objective.clusters
        return to_network(self.objective.training, self.layers, clusters), clusters

    def descend(self, costs: LossWeights, steps: int) -> "_Fit":
        def loss(vector: Array) -> tuple[float, Array]:
            value, slopes = self.objective(coordinates.layers(vector), costs)
            return value, coordinates.gradient(slopes)

        patience = 1 if self.objective.training.local else _PATIENCE
        # A trial step may overflow; the line search then steps back.
        with np.errstate(all="ignore"):
            coordinates = self.objective.coordinates(self.layers, costs)
            end, value = minimise(loss, coordinates.size, steps * patience, _STALL / patience)
        return _Fit(self.objective, coordinates.layers(end), value) if np.isfinite(value) else self


class _Costs:
    """Gives the weights of the loss for a fit that should beat another graph."""

    def __init__(
        self, training: Training, rows: Sample, other: MLP, bounds: "PaperBounds | None"
    ) -> None:
        variance = rows.error(rows.weights @ rows.outputs)
        to_beat = rows.error(other.predict(rows.inputs))
        self._negligible = min(variance / 500, to_beat / 50) + 1e-6 * variance + 1e-12
        scale = 4 * variance + 1e-12 if other.head.kind == "regression" else 1
        self._pin = _PIN / scale if training.local else 0.0
        self._intervention = _FIRST_LAYER_INTERVENTION if training.first_layer else _INTERVENTION
        self._cancelling = _CANCELLING if training.shared and not training.local else 0.0
        self._bounds = bounds

    def __call__(self, fit: _Fit) -> LossWeights:
        """The bounds are rescaled from the real rows to the training rows."""
        slack = self._bounds.slack(*fit.graph) if self._bounds else _UNBOUNDED
        first, second = map(float, slack * fit.objective.errors(fit.layers))
        penalties = Penalty(_STRUCTURE, first), Penalty(self._intervention, second)
        return LossWeights(
            self._negligible,
            *penalties,
            breadth=_BREADTH,
            pin=self._pin,
            reasons=_REASONS,
            cancelling=self._cancelling,
        )


def tune(
    training: Training,
    rows: Sample,
    start: MLP,
    clusters: Sequence[Indices],
    spreads: Sequence[Array],
) -> MLP:
    """Return a graph after a few steps on other rows, with its neurons grouped as they were.

    ``spreads`` has the standard deviations of its strengths on the rows that it was fitted on.
    """
    fit, sample = _Fit.begin(training, clusters, to_layers(training, start)), training.sample
    strengths = [each.T for each in start.activations(sample.inputs)]
    drift = Drift(strengths, spreads, sample.weights.astype(training.precision))
    costs = replace(_Costs(training, rows, start, None)(fit), drift=(_DRIFT, drift))
    return fit.descend(costs, _TUNING_STEPS).graph[0]


def search(
    training: Training,
    rows: Sample,
    paper: MLP | None,
    clusters: Sequence[Indices],
    rng: np.random.Generator,
) -> tuple[MLP, Sequence[Indices]]:
    """Return the best graph that is found, within the errors of the ``paper``'s if there is one."""
    best = _Fit.begin(training, clusters)
    start = best.graph[0]
    bounds = PaperBounds(rows, paper, clusters, start) if paper else None
    costs_for = _Costs(training, rows, paper or start, bounds)
    costs, effort = costs_for(best), min(1.0, _FULL_EFFORT / sum(each.size for each in best.layers))
    steps = max(12, round(_FINAL_STEPS * effort**0.5))
    if effort <= 0.1:
        return best.descend(costs, steps).graph

    blends = _BLENDS if max(rows.model.widths) <= _WIDEST_BLENDED else ()
    best = _best_start(best, costs, grouped_by_effect(rows, start.widths, blends, rng))
    for _ in range(2):
        best = _regrouped(best).descend(costs, _REGROUP_STEPS)
    costs = costs_for(best)
    best = best.descend(costs, steps)
    if not training.first_layer and training.linear_error < 1.1 * training.sample.error(
        best.graph[0].predict(training.sample.inputs)
    ):
        # The graph is hardly more faithful than a linear model, so trade some sparsity for
        # faithfulness. A first layer's graph keeps its sparsity, without which it gets no names.
        plain = replace(costs, structure=replace(costs.structure, weight=0.1), breadth=0.1)
        best = best.descend(plain, steps)
    if not (paper and bounds) or bounds.overshoot(*best.graph) == 1:
        return best.graph
    # The graph breaks a bound. Fit it again without the terms for readability, and also fit from
    # the paper's own graph, whose errors set the bounds.
    fits = [
        fit.descend(replace(costs_for(fit), breadth=0.0, cancelling=0.0), steps)
        for fit in (best, _Fit.begin(training, clusters, to_layers(training, paper)))
    ]
    return min(fits, key=lambda f: f.loss + _OVERSHOOT * np.log(bounds.overshoot(*f.graph))).graph


def _best_start(first: _Fit, costs: LossWeights, others: Sequence[Sequence[Indices]]) -> _Fit:
    """Try the paper's clusters and some ``others`` for a few steps each."""
    fits = [first]
    for clusters in others:
        if not any(_same(clusters, fit.objective.clusters) for fit in fits):
            fits.append(_Fit.begin(first.objective.training, clusters))
    # Limits that bind from the first step would trap a fit near its start.
    strict = replace(costs, breadth=0.0, pin=0.0, reasons=0.0, cancelling=0.0)
    penalties = (Penalty(2 * p.weight, 10 * p.limit) for p in (costs.structure, costs.intervention))
    loose = LossWeights(costs.negligible, next(penalties), next(penalties))
    fits = [fit.descend(loose, _TRIAL_STEPS).descend(strict, _TRIAL_STEPS) for fit in fits]
    return min(fits, key=lambda fit: fit.loss)


def _regrouped(fit: _Fit) -> _Fit:
    """Give each neuron to its closest argument."""
    training, (network, clusters) = fit.objective.training, fit.graph
    groups = regroup(training.sample, network)
    return fit if _same(groups, clusters) else _Fit.begin(training, groups, fit.layers)


def _same(ours: Sequence[Indices], theirs: Sequence[Indices]) -> bool:
    return all(map(np.array_equal, ours, theirs))


def _effect_grams(sample: Sample) -> list[Array]:
    """Return for each hidden layer the Gram matrix of the logits' mean gradients by its neurons."""
    model, rows = sample.mlp, sample.take(slice(_ROWS_FOR_EFFECTS))
    gradient = model.head.centred(model.weights[-1].T).T
    grams: list[Array] = []
    for layer in reversed(range(len(model.functions))):
        grams.append(gradient.T @ gradient)
        if layer:
            sums = rows.layers[layer] @ model.weights[layer].T + model.biases[layer]
            slopes = rows.weights @ model.functions[layer].slope(sums)
            gradient = gradient * slopes @ model.weights[layer]
    return grams[::-1]


def grouped_by_effect(
    sample: Sample, sizes: Sequence[int], blends: Sequence[float], rng: np.random.Generator
) -> list[list[Indices]]:
    """Return a clustering for each blend of two distances: between activations, and effects.

    A blend is the weight of the second. A neuron's effect is its activation times the mean gradient
    of the logits with respect to it.
    """
    if not blends:
        return []
    groupings: list[list[Indices]] = [[] for _ in blends]
    for gram, gradients, count in zip(sample.grams, _effect_grams(sample), sizes, strict=True):
        plain, effects = (part / (np.trace(part) or 1.0) for part in (gram, gram * gradients))
        for blend, clusters in zip(blends, groupings, strict=True):
            clusters.append(cluster_neurons((1 - blend) * plain + blend * effects, count, rng))
    return groupings


def regroup(sample: Sample, network: MLP) -> list[Indices]:
    """Give each neuron to the argument whose strength is now closest to its activation."""
    clusters = []
    layers = zip(sample.hidden, network.activations(sample.inputs), sample.energies, strict=True)
    for theirs, ours, energies in layers:
        weighted = ours.T * sample.weights
        products = weighted.astype(theirs.dtype) @ theirs
        clusters.append(nearest(energies - 2 * products + (weighted * ours.T).sum(1)[:, None]))
    return clusters


def first_layers(objective: Objective) -> list[Array]:
    """Return starting weights: fit each layer by least squares, given the graph's layer before it.

    An argument's sum is fitted to the mean sum of its neurons. If those are unlike each other, that
    can leave an argument that never fires, and that no gradient revives. So the sum is also fitted
    to their mean activation, and the better of the two fits is kept.
    """
    training, sample = objective.training, objective.training.sample
    model, weights, layers = sample.mlp, sample.weights, []
    values, regress = training.whitened, training.regress
    parts = zip(objective.clusters, objective.structure.means, objective.functions, strict=True)
    for layer, (labels, wanted, function) in enumerate(parts):
        means, below = averaging(labels), sample.layers[layer]
        sums = below @ (means @ model.weights[layer]).T.astype(below.dtype)
        both = regress(np.vstack([(sums + means @ model.biases[layer]).T, wanted]))
        options = [function(half) for half in np.vsplit(both.astype(values.dtype) @ values, 2)]
        errors = [(option - wanted) ** 2 @ weights for option in options]
        second = (errors[1] < errors[0])[:, None]
        layers.append(np.where(second, both[len(means) :], both[: len(means)]))
        values = np.vstack([np.where(second, *options[::-1]), np.ones(len(weights))])
        regress = partial(_regress, values[:-1], weights)
    return [*layers, regress(model.head.centred(sample.layers[-1]).T)]


def _regress(inputs: Array, weights: Array, targets: Array) -> Array:
    mean = inputs @ weights
    centred = inputs - mean[:, None]
    weighted = centred * weights
    covariance = weighted @ centred.T
    ridge = np.diag(1e-4 * np.diag(covariance) + 1e-12 * (mean**2 + 1e-6))
    matrix = np.linalg.solve(covariance + ridge, weighted @ targets.T).T
    return np.column_stack([matrix, targets @ weights - matrix @ mean])


class PaperBounds:
    """The errors of the paper's graph on the real rows.

    ``start`` has the same clusters and least-squares weights, which shows what can be reached.
    """

    def __init__(self, rows: Sample, paper: MLP, clusters: Sequence[Indices], start: MLP) -> None:
        self._rows, self._few = rows, rows.take(slice(-_ROWS_FOR_INTERVENTIONS, None))
        self._measures: dict[bytes, tuple[StructuralError, Interventions]] = {}
        self._bounds = self._errors(paper, clusters)
        # Where the paper's arguments are already about as close to their neurons as any can be,
        # the usual margin is out of reach, and straining for it would only cost accuracy.
        reachable = min(self._unfaithfulness(start, clusters)[1] / self._bounds[0], 0.97)
        self._margins = np.maximum(_MARGINS, [(2 * reachable + 1) / 3, 0])

    def slack(self, network: MLP, clusters: Sequence[Indices]) -> Array:
        """Return the factors by which the two errors may still grow."""
        return self._margins / (self._errors(network, clusters) / self._bounds)

    def overshoot(self, network: MLP, clusters: Sequence[Indices]) -> float:
        """Return the factor by which a graph's worse error is too large, or 1 if neither is.

        The limit here is halfway between the allowed share and the paper's own error.
        """
        ratios = self._errors(network, clusters) / self._bounds
        return max(1.0, float(np.max(ratios / ((1 + self._margins) / 2))))

    def _errors(self, network: MLP, clusters: Sequence[Indices]) -> Array:
        missed = self._measures_of(clusters)[1].error(network)
        return np.array([sum(self._unfaithfulness(network, clusters)), missed**2]) + TINY

    def _unfaithfulness(self, network: MLP, clusters: Sequence[Indices]) -> tuple[float, float]:
        """Return the error at the outputs, and that at the hidden neurons."""
        rows = self._rows
        _, *strengths, logits = network.forward(rows.inputs)
        hidden = self._measures_of(clusters)[0]([each.T for each in strengths])[0]
        return rows.error(network.head(logits)), hidden

    def _measures_of(self, clusters: Sequence[Indices]) -> tuple[StructuralError, Interventions]:
        if (key := np.concatenate(clusters).tobytes()) not in self._measures:
            structure = StructuralError(self._rows, clusters, float)
            self._measures[key] = structure, Interventions(self._few, clusters)
        return self._measures[key]
