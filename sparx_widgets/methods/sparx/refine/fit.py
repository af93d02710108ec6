"""Fit a refined graph, in rounds that keep it within the paper's errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.refine.bounds import PaperBounds
from sparx_widgets.methods.sparx.refine.coordinates import to_layers, to_network
from sparx_widgets.methods.sparx.refine.descent import minimise
from sparx_widgets.methods.sparx.refine.objective import LossWeights, Objective
from sparx_widgets.methods.sparx.refine.pin import pinned
from sparx_widgets.methods.sparx.refine.start import first_layers, grouped_by_effect, regroup
from sparx_widgets.methods.sparx.refine.terms import Penalty
from sparx_widgets.methods.sparx.refine.training import Training
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP

_STRUCTURE, _INTERVENTION, _BREADTH, _REASONS = 0.5, 0.15, 0.35, 0.2
"""The weights of the terms of the loss. See `LossWeights`."""
_FIRST_LAYER_INTERVENTION = 0.8
"""Silencing is harder to get right where further layers of the model follow, so it weighs more."""
_PIN, _OVERSHOOT = 100, 100
"""The costs of missing the model's output at the case, and of breaking the paper's bounds."""
_UNBOUNDED = np.full(2, 10.0)
"""The factors by which the two errors may grow when there is no paper's graph to bound them."""
_BLENDS = (0.5, 0.9)
"""For each extra clustering that is tried, how much it goes by effects and not by activations."""
_TRIAL_STEPS, _REGROUP_STEPS, _FINAL_STEPS = 6, 14, 150
"""Each step is one evaluation of the loss."""
_STALL = 0.015
_PATIENCE = 3
"""How many times more steps a global graph gets, since it is fitted once and not for each row."""
_FULL_EFFORT = 2000
"""The number of weights above which a graph gets fewer steps."""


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


def refine(
    training: Training,
    rows: Sample,
    paper: MLP,
    clusters: Sequence[Indices],
    rng: np.random.Generator,
) -> tuple[MLP, Sequence[Indices]]:
    """Return a better graph of the same size as the ``paper``'s, and its clusters.

    ``rows`` are the real ones, on which the two methods are compared.
    """

    def finished(network: MLP) -> tuple[float, MLP]:
        network = pinned(network, rows.model, rows.inputs[0]) if training.local else network
        return rows.error(network.predict(rows.inputs)), network

    to_beat = rows.error(paper.predict(rows.inputs))
    network, groups = search(training, rows, paper, clusters, rng)
    error, network = finished(network)
    # Where neurons are copies of each other, the paper's average is exact and cannot be beaten.
    if to_beat < error and (theirs := finished(paper))[0] < error:
        return theirs[1], clusters
    return network, groups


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
    variance = rows.error(rows.weights @ rows.outputs)
    to_beat = rows.error((paper or start).predict(rows.inputs))
    negligible = min(variance / 500, to_beat / 50) + 1e-6 * variance + 1e-12
    pin = _PIN * training.local / (4 * variance + 1e-12 if start.head.kind == "regression" else 1)

    def costs_for(fit: _Fit) -> LossWeights:
        """Return the loss weights, with the bounds rescaled from the real to the training rows."""
        slack = bounds.slack(*fit.graph) if bounds else _UNBOUNDED
        first, second = map(float, slack * fit.objective.errors(fit.layers))
        weight = _FIRST_LAYER_INTERVENTION if training.first_layer else _INTERVENTION
        penalties = Penalty(_STRUCTURE, first), Penalty(weight, second)
        return LossWeights(negligible, *penalties, breadth=_BREADTH, pin=pin, reasons=_REASONS)

    costs, effort = costs_for(best), min(1.0, _FULL_EFFORT / sum(each.size for each in best.layers))
    steps = max(12, round(_FINAL_STEPS * effort**0.5))
    if effort <= 0.1:
        return best.descend(costs, steps).graph

    best = _best_start(best, costs, grouped_by_effect(rows, start.widths, _BLENDS, rng))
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
    # The graph breaks a bound. Fit it again without the term for sparsity, and also fit from the
    # paper's own graph, whose errors set the bounds.
    fits = [
        fit.descend(replace(costs_for(fit), breadth=0.0), steps)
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
    strict = replace(costs, breadth=0.0, pin=0.0, reasons=0.0)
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
