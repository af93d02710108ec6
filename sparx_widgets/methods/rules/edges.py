"""Move the ends of a classifier's rule to where its probability changes.

A network's log-odds often go on falling where the probability is already near zero. The best step
in the log-odds then lies beyond the point at which a reader sees the rule set in.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from sparx_widgets.arrays import Array
from sparx_widgets.methods.rules.curves import Curves
from sparx_widgets.methods.rules.sample import Part, Parts, Sample, Term

_ROWS = 200


def moved(terms: Sequence[Term], sample: Sample, curves: Curves, spread: float) -> list[Term]:
    """Return the terms with their ends moved. The sample's scores are in units of ``spread``."""
    indicators = sample.indicators(terms)
    own = curves.residual(indicators)
    weights = np.linalg.lstsq(own, sample.scores, rcond=None)[0]
    residual, found = curves.residual(sample.scores) - own @ weights, []
    for index, term in enumerate(terms):
        due = spread * (residual + weights[index] * indicators[:, index])
        # An "either or" raises one side as it lowers the other, so each has half of the change.
        parts = tuple(_end(sample, term[0], part, due / len(term)) for part in term[0])
        others = tuple(filter(None, map(sample.opposite, parts)))
        found.append((parts, others)[: len(term)])
    return found


def _end(sample: Sample, parts: Parts, part: Part, due: Array) -> Part:
    """``due`` is what the rule and nothing else adds to the log-odds of each mix."""
    bins, places = sample.columns[part.column], sample.places[part.column]
    if bins.edges is None or part.bins[0] == part.bins[-2]:
        return part
    inside = sample.met([other for other in parts if other is not part])
    counts = [np.bincount(places[rows], minlength=bins.count)[:-1] for rows in (inside, ~inside)]
    sums = [np.bincount(places[rows], due[rows], bins.count)[:-1] for rows in (inside, ~inside)]
    sizes = counts[0] * (counts[1] > 0)
    lifts = sums[0] / np.maximum(counts[0], 1) - sums[1] / np.maximum(counts[1], 1)
    rows = np.flatnonzero(inside & (places < bins.count - 1))[:_ROWS]
    if not len(rows):
        return part
    chances = expit(sample.log_odds[rows] - lifts[places[rows]] + lifts[:, None]).mean(1)
    below, total = np.cumsum(sizes)[:-1], sizes.sum()
    gaps = np.cumsum(sizes * (chances - sizes @ chances / max(total, 1)))[:-1]
    gains = bins.appeal * gaps**2 / np.maximum(below * (total - below), 1)
    above = np.arange(bins.count - 1) > gains.argmax()
    return Part(part.column, np.append(above if part.bins[-2] else ~above, False))
