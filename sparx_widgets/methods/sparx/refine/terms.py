"""The terms of the refined method's loss, each with its gradient. ``loss.py`` adds them up.

Arrays here have one row per unit and one column per case, which is faster for a few units.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.refine.rows import Coalitions, Training
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.head import Head

TINY = 1e-20
_CROSS_ENTROPY = 0.1
_SMOOTHING = 1e-3
_ALLOWANCE = 1.5
_NAMED = 3
"""How many features a name can have."""
_SLIGHT_REST = 0.1
"""The share of the other features that hardly matters."""
_REST = 2.5
"""The cost of a larger share."""
_LEAST_VARIANCE = 1e-6
"""Logits count as varying at least this much, so that rounding is not taken for an effect."""


class OutputError:
    """The input-output unfaithfulness (Definition 7), plus a little cross-entropy.

    The cross-entropy still has a gradient where the graph is confidently wrong.
    """

    def __init__(self, head: Head, outputs: Array, weights: Array) -> None:
        # One sigmoid unit stands for two classes, which are wrong by the same amount.
        self.head, self.copies = head, 2 if head.kind == "binary" else 1
        self.wanted = np.ascontiguousarray(outputs.T[self.copies - 1 :], weights.dtype)
        self.weights, self.weighted = weights, self.wanted * weights
        self.entropy = 0.0
        if head.kind != "regression":
            shares = np.hstack([outputs, 1 - outputs]) if head.kind == "multilabel" else outputs
            self.entropy = -float((weights @ (shares * np.log(shares + TINY))).sum())
        # Logits are clipped here, since smaller exponentials are denormal numbers, which are slow.
        self._floor = np.full(len(weights), -30, weights.dtype)

    def __call__(self, logits: Array, pin: float) -> tuple[float, Array, float, Array]:
        """Return the error, its gradient, and both again for the first row alone, times ``pin``."""
        if self.head.kind == "regression":
            outputs, slope = self.head.link(logits), self.head.link.slope(logits)
        elif self.head.kind == "softmax":
            slope = outputs = logits - logits.max(0)
            cross = -np.vdot(self.weighted, outputs)
            totals = np.exp(np.maximum(outputs, self._floor, out=outputs), out=outputs).sum(0)
            outputs /= totals
            cross += np.log(totals) @ self.weights
        else:
            outputs = (np.tanh(logits / 2) + 1) / 2
            others = 1 - outputs
            softplus = (logits + abs(logits)) / 2 - np.log(np.maximum(outputs, others))
            cross = ((softplus - self.wanted * logits) @ self.weights).sum()
            slope = outputs * others
        gap = outputs - self.wanted
        pull = slope * gap
        if self.head.kind == "softmax":
            pull -= np.multiply(slope, pull.sum(0), out=slope)
        at_case = pin * float(gap[:, 0] @ gap[:, 0]), 2 * pin * pull[:, 0]
        weighted = gap * self.weights
        error = self.copies * float(np.vdot(weighted, gap))
        pull *= 2 * self.copies * self.weights
        if self.head.kind != "regression":
            error += _CROSS_ENTROPY * max(float(cross) - self.entropy, 0.0)
            pull += np.multiply(weighted, _CROSS_ENTROPY, out=weighted)
        return error, pull, *at_case


class ReasonsError:
    """The squared distance between the graph's and the model's Shapley values, relative to size."""

    def __init__(self, head: Head, coalitions: Coalitions, outputs: Array) -> None:
        self.head, self.target, self.rows = head, coalitions.target, len(coalitions.rows)
        wanted = coalitions.estimator @ outputs[-self.rows :, self.target]
        size = max(float(np.linalg.norm(wanted)), 1e-12 if head.kind == "regression" else 0.02)
        self._estimator, self._wanted = coalitions.estimator / size, wanted / size

    def __call__(self, logits: Array) -> tuple[float, Array]:
        """Return the error and its gradient, given the logits of the coalitions."""
        logits, target = logits.astype(float), self.target
        slopes = np.zeros_like(logits)
        if self.head.kind == "softmax":
            shares = np.exp(logits - logits.max(0))
            shares /= shares.sum(0)
            output = shares[target]
            slopes -= shares * output
            slopes[target] += output
        elif self.head.kind == "regression":
            output = self.head.link(logits)[target]
            slopes[target] = self.head.link.slope(logits)[target]
        else:
            row, sign = (0, 2 * target - 1) if self.head.kind == "binary" else (target, 1)
            output = (np.tanh(sign * logits[row] / 2) + 1) / 2
            slopes[row] = sign * output * (1 - output)
        gap = self._estimator @ output - self._wanted
        return float(gap @ gap), slopes * (2 * gap @ self._estimator)


class StructuralError:
    """The structural unfaithfulness of the hidden layers (Definition 8).

    It is the scatter of the neurons within their clusters, plus the squared distance of each
    argument from the mean of its cluster.
    """

    def __init__(self, sample: Sample, clusters: Sequence[Indices], dtype: DTypeLike) -> None:
        self.means = [means.astype(dtype) for means in sample.cluster_means(clusters)]
        self._counts = [(np.bincount(c)[:, None] * sample.weights).astype(dtype) for c in clusters]
        between = sum(
            float((n * m * m).sum(dtype=float))
            for n, m in zip(self._counts, self.means, strict=True)
        )
        self._scatter = max(sum(float(each.sum()) for each in sample.energies) - between, 0.0)

    def __call__(self, strengths: Sequence[Array]) -> tuple[float, list[Array]]:
        """Return the error, and half of its gradient for each layer's strengths."""
        error, pulls = self._scatter, []
        for values, means, counts in zip(strengths, self.means, self._counts, strict=True):
            gaps = values - means
            pulls.append(counts * gaps)
            error += float(np.vdot(pulls[-1], gaps))
        return error, pulls


class Drift:
    """How far each argument's strength is from what it was, as a share of how much that varies."""

    def __init__(
        self, strengths: Sequence[Array], spreads: Sequence[Array], weights: Array
    ) -> None:
        self._before = [each.astype(weights.dtype) for each in strengths]
        count = sum(map(len, spreads))
        # An argument that never varied has no scale of its own, and takes that of its layer.
        scales = (np.where(each > 0, each, each.max() or 1.0) for each in spreads)
        self._costs = [(weights / count / s[:, None] ** 2).astype(weights.dtype) for s in scales]

    def __call__(self, strengths: Sequence[Array]) -> tuple[float, list[Array]]:
        """Return the mean square, and half of its gradient for each layer's strengths."""
        gaps = [now - before for now, before in zip(strengths, self._before, strict=True)]
        pulls = [costs * gap for costs, gap in zip(self._costs, gaps, strict=True)]
        return float(sum(map(np.vdot, pulls, gaps))), pulls


class GrossEffect:
    """The sum of how far each last argument moves the logits, beside how far the model's move.

    Arguments that cancel each other make it large.
    """

    def __init__(self, head: Head, logits: Array, weights: Array) -> None:
        self._head, self._weights = head, weights
        centred = head.centred(logits - weights @ logits)
        self._variance = max(float((weights @ centred**2).sum()), _LEAST_VARIANCE)

    def __call__(self, last: Array, strengths: Array) -> tuple[float, Array, Array]:
        """Return log √(1 + ratio²), and its gradients for the ``last`` weights and strengths."""
        centred = strengths - (strengths @ self._weights)[:, None]
        weighted, last = centred * self._weights, self._head.centred(last.T).T
        spreads = np.sqrt((weighted * centred).sum(1) + TINY)
        norms = np.sqrt((last**2).sum(0) + TINY)
        total = float(norms @ spreads)
        slope = total / (total**2 + self._variance)
        by_strength = weighted * (slope * norms / spreads)[:, None]
        return (
            np.log1p(total**2 / self._variance) / 2,
            last * (slope * spreads / norms),
            by_strength,
        )


def breadth(
    training: Training, whitened: Array, usual: Array, *, named: bool = False
) -> tuple[float, Array]:
    """Return the mean logarithm of how many features each first-layer argument rests on.

    The count is (Σ sᵢ)² / Σ sᵢ², where sᵢ is the standard deviation of feature i's contribution. A
    fit could cheat by making one contribution huge, where another cancels it or where it only
    pushes a silent argument further below zero. So Σ sᵢ² is capped at a multiple of the variance of
    the argument's sum, and of the ``usual`` variance of its neurons' sums. The gradient is returned
    too. For arguments that are to be ``named``, the logarithm of the share of Σ sᵢ² that lies
    outside their leading features is added.
    """
    weights = whitened @ training.whitening.T
    moved = weights @ training.feature_covariance
    variances = np.maximum((weights * moved) @ training.members, 0)
    totals = variances.sum(1, keepdims=True) + TINY
    shares = variances / totals
    roots = np.sqrt(shares + _SMOOTHING)
    sums = roots.sum(1, keepdims=True)
    together = whitened * training.squares[:-1]
    net = (together * whitened).sum(1, keepdims=True) + TINY
    excess = np.log(np.maximum(totals / (_ALLOWANCE * np.minimum(net, usual + TINY)), 1))
    cancels = (excess > 0) & (net < usual)
    minor = named & (shares < np.sort(shares, axis=1)[:, -_NAMED:][:, :1])
    rest = (shares * minor).sum(1, keepdims=True) / _SLIGHT_REST + 1
    slopes = 1 / (roots * sums) + _REST * minor / (_SLIGHT_REST * rest)
    slopes = (slopes - (slopes * shares).sum(1, keepdims=True) + (excess > 0)) / totals
    gradient = (moved * slopes[:, training.groups]) @ training.whitening - cancels / net * together
    return float((2 * np.log(sums) + _REST * np.log(rest) + excess).sum()) / len(weights), 2 / len(
        weights
    ) * gradient
