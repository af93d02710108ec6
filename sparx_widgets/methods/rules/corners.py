"""Choose among the four corners of a pair of conditions, which all fit the score equally well.

"Old and female lowers it" differs from "young and female raises it" only by what being female does
alone. So turning one condition round moves the rule's weight into the other column's own curve.
The corner is taken that leaves least for the two columns to do alone. If that lies halfway for
both, the rule is an "either or", and has two opposite corners.
"""

import math
from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.methods.rules.curves import Curves
from sparx_widgets.methods.rules.sample import Part, Sample, Term

_HALFWAY, _EVEN = 0.3, 0.12
_SLOPE = 0.85
"""How much of a curve's slope is put down to its own column, when a step in it is measured."""


def turned(terms: Sequence[Term], sample: Sample, curves: Curves) -> list[Term]:
    """Return the terms, with each pair of conditions at its most telling corner."""
    terms = list(terms)
    for index in (i for i, term in enumerate(terms) if len(term[0]) == 2):
        indicators = sample.indicators(terms)
        weights = np.linalg.lstsq(curves.residual(indicators), sample.scores, rcond=None)[0]
        coefficients = curves.coefficients(sample.scores - indicators @ weights)
        (parts,), weight = terms[index], float(weights[index])
        turns = [-_step(sample, part, coefficients) / weight for part in parts[::-1]]
        terms[index] = _corner(sample, parts, turns, weight)
    return terms


def _corner(sample: Sample, parts: Sequence[Part], turns: Sequence[float], weight: float) -> Term:
    """``turns`` says for each condition how much speaks for its opposite, from about 0 to 1."""
    first, second = others = [sample.opposite(part) for part in parts]
    if first and second and math.dist(turns, (0.5, 0.5)) < _HALFWAY:
        alike: Term = (parts[0], parts[1]), (first, second)
        covered = sample.indicators([alike]).mean()
        # The two corners are the smaller group, or else those that raise the score.
        keep = covered < 0.5 if abs(covered - 0.5) > _EVEN else weight > 0
        return alike if keep else ((parts[0], second), (first, parts[1]))
    # In doubt, a rule is about the smaller group.
    chosen = (
        other if other and turn > 0.5 + (0.5 - sample.share(part)) / 2 else part
        for part, other, turn in zip(parts, others, turns, strict=True)
    )
    return (tuple(chosen),)


def _step(sample: Sample, part: Part, coefficients: Array) -> float:
    """Return how far a column's curve steps up at a condition."""
    bins, shares = sample.columns[part.column], sample.shares[part.column]
    start, slope = sample.starts[part.column], sample.starts[-1] + part.column
    sums = np.bincount(sample.places[part.column], sample.terms[:, slope], bins.count)
    values = sums / np.maximum(shares * len(sample.scores), 1)
    curve = coefficients[start : start + bins.count] + coefficients[slope] * values
    line, step = values - shares @ values, part.bins - shares @ part.bins
    if bins.edges is not None and len(bins.edges) > 3:
        step -= _SLOPE * line * (shares @ (line * step)) / (shares @ line**2 + 1e-12)
    return float(shares @ (curve * step) / (shares @ (part.bins * step)))
