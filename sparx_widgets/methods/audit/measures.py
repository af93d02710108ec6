"""The ways in which what happens can differ from what a model expects, each with its test.

A model that is off everywhere would make every subgroup look weak. So a subgroup is also held
against a *baseline*: the model's expectation, recalibrated on the other rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit, log_expit, logit

from sparx_widgets.arrays import Array, Indices

Kind = Literal["output", "right", "miss", "other"]
_SUREST = 1e-4
"""A probability is taken to be at least this far from 0 and from 1."""
_NEWTON_STEPS = 8
_LARGEST_STEP = 2.0
_MISCALIBRATED = 7.0
"""Recalibration must gain this much in log-likelihood. A smaller gain may be due to one spot."""
_FOUND = 20.0
"""The search looks for a shift of this many standard errors of the mean of all its rows."""
_FAR = 1.5
"""For a rate, that shift is at most this much in log-odds."""
_ODDS = 0.3
"""A rate matters if it is off by this much in log-odds, however many rows make it certain."""
_SPREADS = 0.2
"""The same for a quantity, in standard deviations of its errors."""
_LARGER_MISSES = 1.4
"""The same for the size of the errors, as a multiple."""
_DISAGREEMENT = 0.05
"""The same for the outputs of two models, in probability."""
_OUTLIER = 4.0
"""An error counts for at most so many standard deviations, so that one row makes no subgroup."""
_ROUNDING = 1e-5
_BANDS = 8
"""The usual size of an error is measured in so many bands of the model's output."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """For some rows, what was observed less what the baseline expects, and its variance."""

    errors: Array
    variances: Array


@dataclass(frozen=True, eq=False)
class Measure:
    """A value for each row, and what the model expects of it."""

    kind: Kind
    """An output, whether the verdict is right, the size of the error, or another model's output."""
    output: int
    expected: Array
    observed: Array

    @property
    def signs(self) -> tuple[int, ...]:
        """The directions in which a difference is a weakness."""
        return {"right": (-1,), "miss": (1,)}.get(self.kind, (-1, 1))

    def baseline(self, rows: Indices, fitted: Indices) -> Baseline:
        """Return how some rows differ from the baseline, which is ``fitted`` on other ones."""
        raise NotImplementedError

    def gains(self, rows: Indices, baseline: Baseline, sign: int) -> Array:
        """Return each row's log-likelihood ratio, for being off by a little that can be found."""
        spread = np.sqrt(baseline.variances.mean())
        shift = max(_FOUND * spread / np.sqrt(len(rows)), 2 * self.least(rows))
        return np.asarray(shift * (sign * baseline.errors - shift / 2) / baseline.variances)

    def sureness(self, rows: Indices, fitted: Indices, sign: int) -> float:
        """Return by how many standard errors some rows differ from the model and its baseline."""
        baseline = self.baseline(rows, fitted)
        variance = max(baseline.variances.sum(), baseline.errors.var() * len(rows), 1e-300)
        sums = baseline.errors.sum(), self._own_errors(rows).sum()
        return float(min(sign * each for each in sums) / np.sqrt(variance))

    def _own_errors(self, rows: Indices) -> Array:
        return self.observed[rows] - self.expected[rows]

    def matters(self, rows: Indices, others: Indices) -> bool:
        """Whether the difference in some rows is large enough to be told."""
        return bool(abs(self._own_errors(rows).mean()) >= self.least(others))

    def least(self, rows: Indices) -> float:
        """Return the least difference that is told, given some usual rows."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Rate(Measure):
    """Something that happens or not, with the model's probability of it."""

    beside: Array
    """Rows × what else the model says, on which its calibration may depend."""

    @cached_property
    def _odds(self) -> Array:
        return np.asarray(logit(self.expected.clip(_SUREST, 1 - _SUREST)))

    def _recalibrated(self, rows: Indices, fitted: Indices) -> Array:
        terms = self._terms(fitted)
        weights = _logistic(terms, self.observed[fitted], 0.0)
        gain = _gain(self.observed[fitted], terms @ weights, self._odds[fitted])
        if gain < _MISCALIBRATED + self.beside.shape[1]:
            return self._odds[rows]
        return np.asarray(self._terms(rows) @ weights)

    def _terms(self, rows: Indices) -> Array:
        return np.column_stack([np.ones(len(rows)), self._odds[rows], self.beside[rows]])

    def baseline(self, rows: Indices, fitted: Indices) -> Baseline:
        chances = expit(self._recalibrated(rows, fitted))
        return Baseline(self.observed[rows] - chances, chances * (1 - chances))

    def gains(self, rows: Indices, baseline: Baseline, sign: int) -> Array:
        chances = self.observed[rows] - baseline.errors
        shift = sign * np.clip(_FOUND / np.sqrt(baseline.variances.sum()), 2 * _ODDS, _FAR)
        return np.asarray(shift * self.observed[rows] - np.log1p(chances * np.expm1(shift)))

    def sureness(self, rows: Indices, fitted: Indices, sign: int) -> float:
        """This is the root of a likelihood ratio, which also holds for a handful of events."""
        happened, found = self.observed[rows], []
        for odds in (self._recalibrated(rows, fitted), self._odds[rows]):
            (shift,) = _logistic(np.ones((len(rows), 1)), happened, odds)
            gain = _gain(happened, odds + shift, odds)
            found.append(sign * np.sign(shift) * np.sqrt(2 * max(gain, 0)))
        return float(min(found))

    def matters(self, rows: Indices, others: Indices) -> bool:
        means = [each[rows].mean() for each in (self.expected, self.observed)]
        return bool(np.ptp(logit(np.clip(means, _SUREST, 1 - _SUREST))) >= _ODDS)

    def least(self, rows: Indices) -> float:
        return float(_ODDS * self.observed[rows].var())


def _gain(happened: Array, odds: Array, before: Array) -> float:
    """Return the logarithm of how much likelier the outcomes are under other log-odds."""
    sides = 2 * happened - 1
    return float((log_expit(sides * odds) - log_expit(sides * before)).sum())


def _logistic(terms: Array, happened: Array, offset: Array | float) -> Array:
    """Fit a logistic regression of a few terms by Newton's method, with a slight ridge."""
    weights, ridge = np.zeros(terms.shape[1]), 0.01
    for _ in range(_NEWTON_STEPS):
        chances = expit(terms @ weights + offset)
        curvature = (terms.T * chances * (1 - chances)) @ terms + ridge * np.eye(len(weights))
        step = np.linalg.solve(curvature, terms.T @ (happened - chances) - ridge * weights)
        weights += step / max(1, abs(step).max() / _LARGEST_STEP)
    return weights


class Quantity(Measure):
    """A regression's outcome, or the size of its error. ``expected`` is the model's output."""

    def baseline(self, rows: Indices, fitted: Indices) -> Baseline:
        said, centre = self.expected[fitted], self.expected[fitted].mean()
        values = self.observed[fitted]
        slope = (said - centre) @ values / (((said - centre) ** 2).sum() or 1.0)
        left = values - values.mean() - slope * (said - centre)
        errors = self.observed[rows] - values.mean() - slope * (self.expected[rows] - centre)
        # Errors are often larger where the output is.
        edges = np.quantile(said, np.arange(1, _BANDS) / _BANDS)
        bands = np.searchsorted(edges, said)
        sums, counts = (np.bincount(bands, each, _BANDS) for each in (left**2, None))
        variances = ((sums + left.var()) / (counts + 1))[
            np.searchsorted(edges, self.expected[rows])
        ]
        # A model that gives the outcomes themselves has errors of rounding alone.
        variances += (_ROUNDING * said.std()) ** 2 + 1e-100
        limit = _OUTLIER * np.sqrt(variances)
        return Baseline(errors.clip(-limit, limit), variances)

    def _own_errors(self, rows: Indices) -> Array:
        if self.kind == "miss":
            return np.asarray(self.observed[rows] - self.observed.mean())
        return super()._own_errors(rows)

    def matters(self, rows: Indices, others: Indices) -> bool:
        if self.kind == "miss":
            return bool(self.observed[rows].mean() >= _LARGER_MISSES * self.observed[others].mean())
        return super().matters(rows, others)

    def least(self, rows: Indices) -> float:
        return float(_SPREADS * self._own_errors(rows).std())


@dataclass(frozen=True, eq=False)
class Disagreement(Measure):
    """Another model's output, in the place of what was observed."""

    unit: float
    """What counts as much in the output as 1 does in a probability."""

    def baseline(self, rows: Indices, fitted: Indices) -> Baseline:
        usual = self._own_errors(fitted)
        variance = max(usual.var(), (0.1 * _DISAGREEMENT * self.unit) ** 2)
        return Baseline(self._own_errors(rows) - np.median(usual), np.full(len(rows), variance))

    def least(self, rows: Indices) -> float:
        return _DISAGREEMENT * self.unit
