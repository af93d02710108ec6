"""The terms of the refined method's loss, each with its gradient.

Arrays here have one row per unit and one column per case, which is faster for a few units.
"""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.models.mlp import Head
from sparx_widgets.sparx.refine.rows import Lesson

TINY = 1e-20
_BARRIER = 100.0
_CROSS_ENTROPY = 0.1
_SMOOTHING = 1e-3


@dataclass(frozen=True)
class Price:
    """The cost of an error: mild below its ``limit``, and steep above."""

    weight: float
    limit: float

    def __call__(self, error: float) -> tuple[float, float]:
        """Return the cost and its slope."""
        padded = error + 0.01 * self.limit + TINY
        ratio = float(np.log(padded / (1.01 * self.limit + TINY)))
        over = max(ratio, 0.0)
        return self.weight * ratio + _BARRIER * over**2, (
            self.weight + 2 * _BARRIER * over
        ) / padded


class OutputError:
    """Definition 7, plus a little cross-entropy, which still slopes where a graph is sure."""

    def __init__(self, head: Head, outputs: Array, weights: Array) -> None:
        # One sigmoid unit stands for two classes, which are wrong by the same amount.
        self.head, self.copies = head, 2 if head.kind == "binary" else 1
        self.wanted = np.ascontiguousarray(outputs.T[self.copies - 1 :], weights.dtype)
        self.weights = weights
        self.entropy = 0.0
        if head.kind != "regression":
            shares = np.hstack([outputs, 1 - outputs]) if head.kind == "multilabel" else outputs
            self.entropy = -float(weights @ (shares * np.log(shares + TINY)).sum(1))

    def __call__(self, logits: Array, pin: float) -> tuple[float, Array, float, Array]:
        """Return the error and its gradient, then the same for ``pin`` times the first case's."""
        if self.head.kind == "regression":
            outputs, cross = self.head.link(logits), None
            slope = self.head.link.slope(logits)
        elif self.head.kind == "softmax":
            shifted = logits - logits.max(0)
            # Smaller powers would be denormal numbers, which are very slow.
            outputs = np.exp(np.maximum(shifted, -30))
            totals = outputs.sum(0)
            outputs /= totals
            cross, slope = np.log(totals) - (self.wanted * shifted).sum(0), outputs
        else:
            outputs = (np.tanh(logits / 2) + 1) / 2
            softplus = np.maximum(logits, 0) - np.log(np.maximum(outputs, 1 - outputs))
            cross, slope = (softplus - self.wanted * logits).sum(0), outputs * (1 - outputs)
        gap = outputs - self.wanted
        pull = 2 * slope * (gap - (outputs * gap).sum(0) if self.head.kind == "softmax" else gap)
        error, gradient = self.copies * float((gap * gap).sum(0) @ self.weights), self.copies * pull
        if cross is not None:
            error += _CROSS_ENTROPY * max(float(cross @ self.weights) - self.entropy, 0.0)
            gradient += _CROSS_ENTROPY * gap
        return error, gradient * self.weights, pin * float(gap[:, 0] @ gap[:, 0]), pin * pull[:, 0]


def breadth(lesson: Lesson, whitened: Array) -> tuple[float, Array]:
    """Return the mean logarithm of how many features each first argument rests on.

    The count is (Σ sᵢ)² / Σ sᵢ², where sᵢ is the standard deviation of feature i's contribution.
    """
    weights = whitened @ lesson.whitening.T
    moved = weights @ lesson.feature_covariance
    variances = np.maximum((weights * moved) @ lesson.members, 0)
    totals = variances.sum(1, keepdims=True) + TINY
    shares = variances / totals
    roots = np.sqrt(shares + _SMOOTHING)
    sums = roots.sum(1, keepdims=True)
    slopes = 1 / (roots * sums)
    slopes = (slopes - (slopes * shares).sum(1, keepdims=True)) / totals
    gradient = 2 / len(weights) * (moved * slopes[:, lesson.groups]) @ lesson.whitening
    return 2 * float(np.log(sums).mean()), gradient
