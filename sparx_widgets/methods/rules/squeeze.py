"""Tell whether a model only squeezes a sum of its columns.

A sum that is clipped, exponentiated or turned into a verdict seems to have interactions, since a
column then matters less where the others have pushed the output to its end. We fit a smooth sum
and a rising function of it. The sum has no steps, since "a and b" is a squeezed sum of two steps,
and is just what we call a rule.
"""

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.methods.rules.sample import MixedSample
from sparx_widgets.threads import quiet

_ROWS = 1200
_KNOTS = 24
_ROUNDS = 8
_PROGRESS = 0.85
"""A round fails if it leaves more than this share of the least that was left before."""
_HOPELESS = 6
"""It also fails if it leaves this many times as much as is aimed for."""
_FAILURES = 2
"""The fit stops after this many such rounds. One alone may be a step that went too far."""
_RIDGE = 1e-4


def left_by_a_sum(sample: MixedSample, aim: float) -> float:
    """Return the share of the scores' variance that a rising function of a sum leaves.

    The fit is given up once it is clear that this share will not get below the ``aim``.
    """
    from sklearn.isotonic import isotonic_regression

    terms, scores = _smooth_terms(sample), sample.scores[:_ROWS]
    ranks = np.searchsorted(np.sort(scores), scores) / len(scores)
    weights, least = _solved(terms, ranks - ranks.mean()), 1.0
    failures = 0
    for _ in range(_ROUNDS):
        sums = terms @ weights
        order = np.argsort(sums)
        fitted = isotonic_regression(scores[order])
        left = float(np.var(scores[order] - fitted) / max(scores.var(), 1e-300))
        failures += left > min(_PROGRESS * least, _HOPELESS * aim)
        least = min(left, least)
        if failures == _FAILURES:
            break
        # A step of Gauss and Newton, along a version of the function that has a slope.
        knots, heights = (
            each[: len(each) // _KNOTS * _KNOTS].reshape(_KNOTS, -1).mean(1)
            for each in (sums[order], fitted)
        )
        slopes = np.diff(heights) / np.maximum(np.diff(knots), 1e-9)
        slope = slopes[np.searchsorted(knots[1:-1], sums)]
        errors = np.empty(len(scores))
        errors[order] = scores[order] - fitted
        weights = weights + _solved(terms * slope[:, None].astype(np.float32), errors)
    return least


def left_by_sums(sample: MixedSample, chances: Array) -> float:
    """Do the same for the ``chances`` of several classes, with one sum for each class."""
    from sklearn.linear_model import LogisticRegression

    terms, chances = _smooth_terms(sample), chances[:_ROWS]
    rows, classes = np.nonzero(chances > 1e-3)
    if len(set(classes)) < 2:
        return 1.0
    with quiet():
        model = LogisticRegression(C=1e3, max_iter=200)
        model.fit(terms[rows], classes, sample_weight=chances[rows, classes])
    errors = model.predict_proba(terms) - chances[:, model.classes_]
    return float(errors.var(0).sum() / max(chances.var(0).sum(), 1e-300))


def _smooth_terms(sample: MixedSample) -> Array:
    """Return mixes × terms: the numbers, the searched ones' squares, and each level."""
    slopes, parts = sample.slopes[:_ROWS], []
    for index, bins in enumerate(sample.columns):
        own = sample.terms[:_ROWS, sample.starts[index] : sample.starts[index + 1]]
        # A number's last bin has its missing values.
        parts.append(own if bins.edges is None else np.c_[own[:, -1], slopes[:, index] ** 2])
    terms = np.hstack([slopes, *parts])
    return ((terms - terms.mean(0)) / np.maximum(terms.std(0), 1e-9)).astype(np.float32)


def _solved(terms: Array, values: Array) -> Array:
    gram = (terms.T @ terms).astype(float)
    gram += (_RIDGE * gram.diagonal().mean() + 1e-30) * np.eye(len(gram))
    return np.linalg.solve(gram, values @ terms)
