"""Fit a refined graph, in rounds that keep it within the paper's errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.faithfulness import unfaithfulness
from sparx_widgets.sparx.refine.objective import Aims, Objective
from sparx_widgets.sparx.refine.pin import pinned
from sparx_widgets.sparx.refine.rows import Lesson
from sparx_widgets.sparx.refine.start import first_weights, grouped_by_effect, regroup
from sparx_widgets.sparx.refine.terms import Price
from sparx_widgets.sparx.refine.yardstick import Yardstick
from sparx_widgets.sparx.sample import Sample
from sparx_widgets.threads import one_thread

_STRUCTURE, _INTERVENTION, _BREADTH = 0.5, 0.15, 0.35
_PIN, _OVERSHOOT = 400, 100
_BLENDS = (0.5, 0.9)
_TRIAL_STEPS, _REGROUP_STEPS, _FINAL_STEPS = 15, 40, 150
_FULL_EFFORT = 2000
"""The number of weights above which a graph gets fewer steps."""


@dataclass(frozen=True, eq=False)
class _Fit:
    objective: Objective
    vector: Array
    loss: float = np.inf

    @classmethod
    def begin(cls, lesson: Lesson, clusters: Sequence[Indices], network: MLP) -> "_Fit":
        objective = Objective(lesson, clusters)
        return cls(objective, objective.coordinates.pack(network))

    @property
    def graph(self) -> tuple[MLP, Sequence[Indices]]:
        return self.objective.coordinates.unpack(self.vector), self.objective.clusters

    def descend(self, aims: Aims, steps: int) -> "_Fit":
        options = {"maxiter": steps, "maxfun": 2 * steps + 10, "maxcor": 20}
        # A trial step may overflow; the line search then steps back.
        with np.errstate(all="ignore"):
            end = minimize(self.objective, self.vector, (aims,), "L-BFGS-B", True, options=options)
        return _Fit(self.objective, end.x, float(end.fun)) if np.isfinite(end.fun) else self


def refine(
    lesson: Lesson, rows: Sample, paper: MLP, clusters: Sequence[Indices], rng: np.random.Generator
) -> tuple[MLP, Sequence[Indices]]:
    """Return a better graph of the same size as the ``paper``'s, and its clusters.

    ``rows`` are the real ones, on which the two methods are compared.
    """
    with one_thread():
        fit = _search(lesson, rows, paper, clusters, rng)
    options = [fit.graph, (paper, clusters)]
    if lesson.local:
        options = [(pinned(n, rows.model, rows.inputs[0]), groups) for n, groups in options]
    # Where neurons are copies of each other, the paper's average is exact and cannot be beaten.
    return min(options, key=lambda option: unfaithfulness(rows, *option)[0])


def _search(
    lesson: Lesson, rows: Sample, paper: MLP, clusters: Sequence[Indices], rng: np.random.Generator
) -> _Fit:
    start = first_weights(lesson, clusters)
    yardstick = Yardstick(rows, paper, clusters, start)
    variance = float(((rows.outputs - rows.weights @ rows.outputs) ** 2).sum(1) @ rows.weights)
    negligible = min(variance / 500, yardstick.input_output / 50) + 1e-6 * variance + 1e-12
    pin = _PIN * lesson.local / (4 * variance + 1e-12 if paper.head.kind == "regression" else 1)

    def aims_for(fit: _Fit) -> Aims:
        """Move the limits from the real rows to the rows that the loss sees."""
        first, second = map(float, yardstick.slack(*fit.graph) * fit.objective.errors(fit.vector))
        prices = Price(_STRUCTURE, first), Price(_INTERVENTION, second)
        return Aims(negligible, *prices, breadth=_BREADTH, pin=pin)

    best = _Fit.begin(lesson, clusters, start)
    effort = min(1.0, _FULL_EFFORT / len(best.vector))
    steps = max(8, round(_FINAL_STEPS * effort**0.5))
    if effort <= 0.1:
        return best.descend(aims_for(best), steps)

    best = _best_start(best, aims_for(best), paper.widths, rng)
    for _ in range(2):
        best = _regrouped(best, aims_for(best))
    aims = aims_for(best)
    best = best.descend(aims, steps)
    if lesson.linear_error < 1.1 * unfaithfulness(lesson.sample, *best.graph)[0]:
        # Sparsity is not worth a graph that says less than a straight line.
        plain = replace(aims, structure=replace(aims.structure, weight=0.1), breadth=0.1)
        best = best.descend(plain, steps)
    if yardstick.overshoot(*best.graph) == 1:
        return best
    # Give up sparsity, and also try from the paper's own graph, which lies on both limits.
    fits = [
        fit.descend(replace(aims_for(fit), breadth=0.0), steps)
        for fit in (best, _Fit.begin(lesson, clusters, paper))
    ]
    return min(
        fits, key=lambda fit: fit.loss + _OVERSHOOT * np.log(yardstick.overshoot(*fit.graph))
    )


def _best_start(first: _Fit, aims: Aims, sizes: Sequence[int], rng: np.random.Generator) -> _Fit:
    """Try the paper's clusters, and clusters that also go by effect, for a few steps each."""
    lesson = first.objective.lesson
    others = [grouped_by_effect(lesson.sample, sizes, blend, rng) for blend in _BLENDS]
    fits = [first, *(_Fit.begin(lesson, each, first_weights(lesson, each)) for each in others)]
    # Limits that bind from the first step would trap a fit near its start.
    strict = replace(aims, breadth=0.0, pin=0.0)
    prices = (Price(2 * p.weight, 10 * p.limit) for p in (aims.structure, aims.intervention))
    loose = Aims(aims.negligible, next(prices), next(prices))
    fits = [fit.descend(loose, _TRIAL_STEPS).descend(strict, _TRIAL_STEPS) for fit in fits]
    return min(fits, key=lambda fit: fit.loss)


def _regrouped(fit: _Fit, aims: Aims) -> _Fit:
    """Go on with each neuron given to its closest argument, if that proves better."""
    lesson, (network, clusters), fits = fit.objective.lesson, fit.graph, [fit]
    groups = regroup(lesson.sample, network)
    if not all(map(np.array_equal, groups, clusters)):
        fits.append(_Fit.begin(lesson, groups, network))
    return min((each.descend(aims, _REGROUP_STEPS) for each in fits), key=lambda each: each.loss)
