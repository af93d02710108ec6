"""Fit a refined graph, in rounds that keep it within the paper's errors."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.mlp import MLP
from sparx_widgets.sparx.faithfulness import unfaithfulness
from sparx_widgets.sparx.intervention import intervention_error
from sparx_widgets.sparx.refine.objective import Aims, Objective
from sparx_widgets.sparx.refine.pin import pinned
from sparx_widgets.sparx.refine.rows import Lesson
from sparx_widgets.sparx.refine.start import first_weights, grouped_by_effect, regroup
from sparx_widgets.sparx.refine.terms import TINY, Price
from sparx_widgets.sparx.sample import Sample

_STRUCTURE, _INTERVENTION, _BREADTH = 0.5, 0.15, 0.35
_MARGINS = np.array([0.92, 0.88**2])
"""Of the paper's structural and squared intervention error. They leave room for unseen rows."""
_OVERSHOOT = 100
_BLENDS = (0.5, 0.9)
_TRIAL_STEPS, _REGROUP_STEPS, _FINAL_STEPS = 15, 40, 150
_FULL_EFFORT = 2000
"""The number of weights above which a graph gets fewer steps."""
_ROWS_FOR_INTERVENTIONS = 1500
_ONE_AT_A_TIME = threading.Lock()
_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class _Fit:
    objective: Objective
    vector: Array
    loss: float = np.inf

    @property
    def network(self) -> MLP:
        return self.objective.coordinates.unpack(self.vector)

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
    # Threads slow products this small down, and would make the result depend on their number.
    with _ONE_AT_A_TIME, _thread_pools().limit(limits=1, user_api="blas"):
        fit = _search(lesson, rows, paper, clusters, rng)
    options = [(fit.network, fit.objective.clusters), (paper, clusters)]
    if lesson.local:
        options = [(pinned(n, rows.model, rows.inputs[0]), groups) for n, groups in options]
    # Where neurons are copies of each other, the paper's average is exact and cannot be beaten.
    return min(options, key=lambda option: unfaithfulness(rows, *option)[0])


def _search(
    lesson: Lesson, rows: Sample, paper: MLP, clusters: Sequence[Indices], rng: np.random.Generator
) -> _Fit:
    few = rows.take(slice(_ROWS_FOR_INTERVENTIONS))
    outputs, structural = unfaithfulness(rows, paper, clusters)
    bounds = np.array([structural, intervention_error(few, paper, clusters) ** 2]) + TINY
    variance = float(((rows.outputs - rows.weights @ rows.outputs) ** 2).sum(1) @ rows.weights)
    negligible = min(variance / 500, outputs / 50) + 1e-6 * variance + 1e-12
    unit = 4 * variance + 1e-12 if paper.head.kind == "regression" else 1.0

    def begin(groups: Sequence[Indices], network: MLP) -> _Fit:
        objective = Objective(lesson, groups)
        return _Fit(objective, objective.coordinates.pack(network))

    def against_paper(fit: _Fit) -> Array:
        graph = fit.network, fit.objective.clusters
        errors = unfaithfulness(rows, *graph)[1], intervention_error(few, *graph) ** 2
        return (np.array(errors) + TINY) / bounds

    def overshoot(fit: _Fit) -> float:
        """Return by what factor a fit has used up more than half of a margin, or else 1."""
        return max(1.0, float(np.max(against_paper(fit) / ((1 + margins) / 2))))

    def aims_for(fit: _Fit, ratios: Array) -> Aims:
        """Move the limits from the real rows to the rows that the loss sees."""
        first, second = map(float, margins / ratios * fit.objective.errors(fit.vector))
        prices = Price(_STRUCTURE, first), Price(_INTERVENTION, second)
        return Aims(negligible, *prices, breadth=_BREADTH, pin=400 * lesson.local / unit)

    start = first_weights(lesson, clusters)
    # Where the paper's arguments are already about as close to their neurons as any can be, the
    # usual margin is out of reach, and straining for it would only cost accuracy.
    at_outputs, in_all = unfaithfulness(rows, start, clusters)
    reachable = min((in_all - at_outputs) / bounds[0], 0.97)
    margins = np.maximum(_MARGINS, [(2 * reachable + 1) / 3, 0])
    best = begin(clusters, start)
    aims = aims_for(best, against_paper(best))
    effort = min(1.0, _FULL_EFFORT / len(best.vector))
    if effort > 0.1:
        others = [grouped_by_effect(lesson.sample, paper.widths, b, rng) for b in _BLENDS]
        fits = [best, *(begin(groups, first_weights(lesson, groups)) for groups in others)]
        # Limits that bind from the first step would trap a fit near its start.
        strict = replace(aims, breadth=0.0, pin=0.0)
        loose = Aims(
            negligible,
            Price(2 * _STRUCTURE, 10 * aims.structure.limit),
            Price(2 * _INTERVENTION, 10 * aims.intervention.limit),
        )
        fits = [fit.descend(loose, _TRIAL_STEPS).descend(strict, _TRIAL_STEPS) for fit in fits]
        best = min(fits, key=lambda fit: fit.loss)
        for _ in range(2):
            aims, fits = aims_for(best, against_paper(best)), [best]
            groups = regroup(lesson.sample, best.network)
            if not all(map(np.array_equal, groups, best.objective.clusters)):
                fits.append(begin(groups, best.network))
            best = min((fit.descend(aims, _REGROUP_STEPS) for fit in fits), key=lambda f: f.loss)
        aims = aims_for(best, against_paper(best))
    steps = max(8, round(_FINAL_STEPS * effort**0.5))
    best = best.descend(aims, steps)
    if (
        effort > 0.1
        and lesson.linear_error
        < 1.1 * unfaithfulness(lesson.sample, best.network, best.objective.clusters)[0]
    ):
        # Sparsity is not worth a graph that says less than a straight line.
        plain = replace(aims, structure=replace(aims.structure, weight=0.1), breadth=0.1)
        best = best.descend(plain, steps)
    if effort <= 0.1 or overshoot(best) == 1:
        return best
    # Give up sparsity, and also try from the paper's own graph, which lies on both limits.
    fits = [
        fit.descend(replace(aims_for(fit, against_paper(fit)), breadth=0.0), steps)
        for fit in (best, begin(clusters, paper))
    ]
    return min(fits, key=lambda fit: fit.loss + _OVERSHOOT * np.log(overshoot(fit)))
