"""Divide the effect of each variable of a sequence over its steps.

The parts are Owen values: a walk moves one variable after another, and within a variable one span
of steps after another. They add up to the Shapley value of the variable.
"""

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.methods.reasons.shapley import Estimate
from sparx_widgets.methods.reasons.walks import walk_cost, walker_of
from sparx_widgets.models.predictor import Predictor
from sparx_widgets.neurons.walks import Walks

_SPANS = 12
"""The most spans into which the steps are cut."""
_LAST = 3
"""So many of the last steps are each a span."""
_VARIABLES = 12
"""The most variables whose effects are divided over time."""
_WORK = 6e9
"""The multiplications to spend on that."""
_PAIRS = (32, 256)
"""The fewest and the most pairs of walks."""
_MOST = 0.8
"""The share of an effect that a stretch of steps must hold to be named."""


def edges_of(steps: int) -> Indices:
    """Return where each span starts, and at last the number of steps."""
    if steps <= _SPANS:
        return np.arange(steps + 1)
    early = np.linspace(0, steps - _LAST, _SPANS - _LAST + 1).round().astype(np.intp)
    return np.r_[early, np.arange(steps - _LAST, steps) + 1]


def over_time(
    predictor: Predictor, mixer: Mixer, target: int, estimate: Estimate, rng: np.random.Generator
) -> Array:
    """Return variables × steps, whose rows add up to the effects of one case, or to their sizes."""
    if not mixer.groups:
        return np.empty(0)
    local = len(mixer.codes) == 1
    effects = estimate.values[0, 0] if local else estimate.shares @ abs(estimate.values[0])
    edges, divided = edges_of(len(mixer.groups[0])), np.argsort(-abs(effects))[:_VARIABLES]
    spans = [np.split(g, edges[1:-1]) if v in divided else [g] for v, g in enumerate(mixer.groups)]
    owners = np.repeat(np.arange(len(spans)), list(map(len, spans)))
    fine = mixer.regrouped([span for own in spans for span in own])
    walker = walker_of(predictor, fine)
    pairs = int(np.clip(_WORK / walk_cost(walker, fine, len(owners)), *_PAIRS))
    which = rng.choice(len(estimate.cases), pairs, p=estimate.shares)
    starts = rng.choice(len(mixer.origins), pairs, p=mixer.reference.shares)
    # Sorting by the variable's turn first keeps the spans of one variable together.
    turns = rng.permuted(np.tile(np.arange(len(spans)), (pairs, 1)), axis=1)
    order = (turns[:, owners] + rng.random((pairs, len(owners)))).argsort(1).argsort(1)
    both = np.stack([order, len(owners) - 1 - order], axis=1).reshape(2 * pairs, -1)
    walks = Walks(
        fine, np.repeat(estimate.cases[which], 2), np.repeat(starts, 2), both, len(owners)
    )
    credits = walker.credit(walks, target)[0][0]
    times = np.zeros((len(spans), edges[-1]))
    for variable in divided:
        own = credits[:, owners == variable]
        parts, doubts = (own.mean(0), own.var(0)) if local else (abs(own).mean(0),) * 2
        # What these few walks miss of the effect goes to the spans that are least certain.
        doubts = doubts + 1e-12 * parts**2 + 1e-300
        parts = parts + (effects[variable] - parts.sum()) * doubts / doubts.sum()
        times[variable] = np.repeat(parts / np.diff(edges), np.diff(edges))
    return times


def stretch_of(times: Array) -> range:
    """Return the fewest steps in a row that hold most of one variable's effect, or else all."""
    edges, sizes = edges_of(len(times)), np.r_[0, abs(times).cumsum()]
    sums = np.r_[0, (times * np.sign(times.sum())).cumsum()]
    enough = [
        (stop - start, sizes[start] - sizes[stop], range(start, stop))
        for start in edges
        for stop in edges[edges > start]
        if sums[stop] - sums[start] >= _MOST * sums[-1] > 0
        and sizes[stop] - sizes[start] >= _MOST**2 * sizes[-1]
        and 2 * (stop - start) <= len(times)
    ]
    return min(enough, key=lambda each: each[:2])[2] if enough else range(len(times))
