"""Choose among the four corners of a pair of conditions, which all fit the score equally well.

"Old and female lowers it" differs from "old and male raises it" only by what age does alone. So we
look at the curve of age among women, and at that among men. The rule is about those whose curve is
the less plain, where a flat curve is plainest and a straight line nearly so. If the plainest curve
lies halfway for both columns, the rule is an "either or", and has two opposite corners.
"""

from collections.abc import Sequence

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.rules.curves import Curves
from sparx_widgets.methods.rules.sample import Part, Sample, Term

_SLOPE = 0.03
"""The least that a straight line's height counts against a curve. A bend's counts in full."""
_HALFWAY = 0.6
"""It is an "either or" if the two turns are this near to the middle. A corner is 1 from there."""
_EVEN = 0.12
"""An "either or" within this of half of the rows is worded by its sign, and not by its size."""


def turned(terms: Sequence[Term], sample: Sample, curves: Curves) -> list[Term]:
    """Return the terms, with each pair of conditions at its most telling corner."""
    terms = list(terms)
    for index in (i for i, term in enumerate(terms) if len(term[0]) == 2):
        indicators = sample.indicators(terms)
        weights = np.linalg.lstsq(curves.residual(indicators), sample.scores, rcond=None)[0]
        rest = sample.scores - indicators @ weights
        coefficients = curves.coefficients(rest)
        own = rest - sample.terms @ coefficients.astype(np.float32)
        own += weights[index] * indicators[:, index]
        (parts,) = terms[index]
        turns = [
            _turn(sample, part, other, own, coefficients) for part, other in (parts, parts[::-1])
        ]
        terms[index] = _corner(sample, parts, turns, float(weights[index]))
    return terms


def _corner(sample: Sample, parts: Sequence[Part], turns: Sequence[float], weight: float) -> Term:
    """``turns`` has each condition's `_turn`."""
    halfway = sum(abs(turn - 0.5) for turn in turns) < _HALFWAY
    first, second = others = [sample.opposite(part) for part in parts]
    if first and second and halfway:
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


def _turn(sample: Sample, part: Part, other: Part, own: Array, coefficients: Array) -> float:
    """Return where the ``other`` column's curve is plainest: 0 outside a condition, and 1 inside.

    ``own`` is the scores without the curves, which have these ``coefficients``, and other rules.
    """
    bins, places = sample.columns[other.column], sample.places[other.column]
    start, slope = sample.starts[other.column], sample.starts[-1] + other.column
    values = sample.terms[:, slope]
    scores = own + coefficients[start + places] + coefficients[slope] * values
    inside = sample.met([part])
    sides = [_by_bin(places[rows], scores[rows], bins.count) for rows in (~inside, inside)]
    counts = np.array([each[0] for each in sides])
    shares = counts.sum(0) * (counts.min(0) > 0)
    shares = shares / max(shares.sum(), 1)
    line = _by_bin(places, values, bins.count)[1]
    line = (line - shares @ line) * (bins.edges is not None and len(bins.edges) > 3)
    line /= np.sqrt(max(shares @ line**2, 1e-12))
    (_, low), (_, high) = sides
    curves = np.array([low, high - low])
    curves -= (curves @ shares)[:, None]
    lines = np.outer(curves * line @ shares, line)
    outside, change = curves - lines
    # In a curve that has other bends too, one more tells little, and so the line counts for more.
    others = outside - change * (outside * change @ shares) / max(change**2 @ shares, 1e-300)
    roughness = np.sqrt(others**2 @ shares / max(curves[1] ** 2 @ shares, 1e-300))
    outside, change = curves - (1 - np.clip(roughness, _SLOPE, 1)) * lines
    return -float(outside * change @ shares / max(change**2 @ shares, 1e-300))


def _by_bin(places: Indices, values: Array, count: int) -> tuple[Indices, Array]:
    """Return how many values each bin has, and their mean."""
    counts = np.bincount(places, minlength=count)
    return counts, np.bincount(places, values, count) / np.maximum(counts, 1)
