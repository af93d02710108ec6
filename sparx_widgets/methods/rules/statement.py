"""Choose how a rule is stated: its corner, which conditions it needs, and where they end.

The four corners of a pair of conditions all fit the score equally well.
"Old and female lowers it" differs from "old and male raises it" only by what age does alone. So we
look at the curve of age among women, and at that among men. The rule is about those whose curve is
the less plain, where a flat curve is plainest and a straight line nearly so. If the plainest curve
lies halfway for both columns, the rule is an "either or", and has two opposite corners.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.rules.sample import (
    BinCondition,
    BinConditions,
    Curves,
    MixedSample,
    RuleTerm,
)

_SLOPE = 0.03
"""The least that a straight line's height counts against a curve. A bend's counts in full."""
_HALFWAY = 0.6
"""It is an "either or" if the two turns are this near to the middle. A corner is 1 from there."""
_EVEN = 0.12
"""An "either or" within this of half of the rows is worded by its sign, and not by its size."""
_IDLE = 0.15
"""A condition is idle if it moves the output by under this share of what the others do."""
_ROWS = 200


def turned(terms: Sequence[RuleTerm], sample: MixedSample, curves: Curves) -> list[RuleTerm]:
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


def _corner(
    sample: MixedSample, parts: Sequence[BinCondition], turns: Sequence[float], weight: float
) -> RuleTerm:
    """``turns`` has each condition's `_turn`."""
    halfway = sum(abs(turn - 0.5) for turn in turns) < _HALFWAY
    first, second = others = [sample.opposite(part) for part in parts]
    if first and second and halfway:
        alike: RuleTerm = (parts[0], parts[1]), (first, second)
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


def _turn(
    sample: MixedSample, part: BinCondition, other: BinCondition, own: Array, coefficients: Array
) -> float:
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


def without_idle_conditions(
    terms: Sequence[RuleTerm], sample: MixedSample, outputs: Array
) -> list[RuleTerm]:
    """Drop a third condition where the mixes that fail only that one get the same output.

    If all women over 55 are refused, their income no longer helps them. The score is then best
    fitted by "over 55, female and a high income". But a high income is no condition: with a low one
    they are refused just the same.
    """
    kept: list[RuleTerm] = []
    for term in terms:
        own = (_needed(term[0], sample, outputs),) if len(term[0]) > 2 else term
        columns, met = {part.column for part in own[0]}, sample.met(own[0])
        earlier = (other[0] for other in kept if {part.column for part in other[0]} == columns)
        if all(sample.met(parts)[met].mean() < 0.5 for parts in earlier if met.any()):
            kept.append(own)
    return kept


def _needed(parts: BinConditions, sample: MixedSample, outputs: Array) -> BinConditions:
    met, pairs = sample.met(parts), [parts[:i] + parts[i + 1 :] for i in range(len(parts))]
    near = [sample.met(pair) & ~met for pair in pairs]
    if not all(rows.any() for rows in (met, *near)):
        return parts
    moves = np.array([abs(outputs[met].mean() - outputs[rows].mean()) for rows in near])
    return pairs[moves.argmin()] if moves.min() < _IDLE * np.median(moves) else parts


def moved(
    terms: Sequence[RuleTerm], sample: MixedSample, curves: Curves, spread: float
) -> list[RuleTerm]:
    """Move the ends of a classifier's rules to where its probability changes.

    A network's log-odds often go on falling where the probability is already near zero. The best
    step in the log-odds then lies beyond the point at which a reader sees the rule set in. The
    sample's scores are in units of ``spread``.
    """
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


def _end(sample: MixedSample, parts: BinConditions, part: BinCondition, due: Array) -> BinCondition:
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
    return BinCondition(part.column, np.append(above if part.bins[-2] else ~above, False))
