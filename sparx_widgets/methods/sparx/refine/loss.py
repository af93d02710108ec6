"""What the refined method minimises, with its gradient.

The terms are logarithms, so their weights mean the same for any model. A weight of 0.5 says that
lowering that term by 1% is worth as much as lowering the input-output unfaithfulness by 0.5%.

Arrays here have one row per unit and one column per case, which is faster for a few units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.sparx.cluster import averaging
from sparx_widgets.methods.sparx.faithfulness import silencing_effect
from sparx_widgets.methods.sparx.refine.descent import Coordinates
from sparx_widgets.methods.sparx.refine.rows import Coalitions, Training
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.activations import Activation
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
_CLOSE = 0.1
"""Once the graph's reasons are within this distance of the model's, getting closer gains little."""


@dataclass(frozen=True)
class Penalty:
    """The cost of an error: mild below its ``limit``, and steep above."""

    weight: float
    limit: float
    barrier: float = 100.0

    def __call__(self, error: float) -> tuple[float, float]:
        """Return the cost and its slope."""
        padded = error + 0.01 * self.limit + TINY
        ratio = float(np.log(padded / (1.01 * self.limit + TINY)))
        over = max(ratio, 0.0)
        return self.weight * ratio + self.barrier * over**2, (
            self.weight + 2 * self.barrier * over
        ) / padded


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


@dataclass(frozen=True)
class LossWeights:
    """What each term costs."""

    negligible: float
    """The input-output error below which lowering it further gains little."""
    structure: Penalty
    intervention: Penalty
    """The penalty on the squared intervention error."""
    breadth: float = 0.0
    """The weight of the number of features that each argument rests on. It makes a graph sparse."""
    pin: float = 0.0
    """The weight of the squared error at the case itself."""
    reasons: float = 0.0
    """The weight of the distance between the graph's Shapley values and the model's."""
    cancelling: float = 0.0
    """The weight of the `GrossEffect`."""
    drift: tuple[float, Drift] | None = None
    """The weight of the distance from the graph that is tuned, and what measures it."""


class Objective:
    """The loss of a clustered MLP's layers, for one grouping of the neurons."""

    def __init__(
        self, training: Training, clusters: Sequence[Indices], dtype: DTypeLike = np.float32
    ) -> None:
        sample, model = training.sample, training.sample.mlp
        self.training, self.clusters, self.dtype = training, clusters, np.dtype(dtype)
        functions = [f.merged(c) for f, c in zip(model.functions, clusters, strict=True)]
        self.functions = [Activation(f.name, f.parameter.reshape(-1, 1)) for f in functions]
        self.outputs = OutputError(model.head, sample.outputs, sample.weights.astype(dtype))
        self.structure = StructuralError(sample, clusters, dtype)
        self.rows = rows = len(sample.weights)
        self.n_interventions = n_interventions = training.n_interventions
        sizes = [len(means) for means in self.structure.means]
        self.values = [training.whitened.astype(dtype, copy=False)]
        self.values += [np.ones((size + 1, rows + n_interventions), dtype) for size in sizes]
        coalitions = training.coalitions
        self.reasons = coalitions and ReasonsError(model.head, coalitions, sample.outputs)
        self.usual = (averaging(clusters[0]) @ training.first_variances)[:, None]

        # To measure interventions, the first rows run a second time, each with one argument
        # silenced. These copies are extra columns after those of the sample.
        firsts = np.cumsum([0, *sizes])
        turns = np.arange(n_interventions) % firsts[-1]
        self.kept = []
        self.effects = np.zeros((len(model.biases[-1]), n_interventions), dtype)
        for layer, labels in enumerate(clusters):
            silenced = turns - firsts[layer]
            own = np.flatnonzero((silenced >= 0) & (turns < firsts[layer + 1]))
            off = labels == silenced[own, None]
            self.effects[:, own] = silencing_effect(model, sample.layers, layer, own, off).T
            self.kept.append((np.arange(sizes[layer])[:, None] != silenced).astype(dtype))
        weights = sample.weights[:n_interventions]
        size = float((self.effects**2).sum(0) @ weights)
        self.intervention_weights = (weights / (size if size > TINY else 1)).astype(dtype)

    def __call__(self, layers: Sequence[Array], costs: LossWeights) -> tuple[float, list[Array]]:
        """Return the loss and its gradient for each layer."""
        loss, backs, last_slopes = self._backward(layers, costs)
        gradient = [back @ values.T for back, values in zip(backs, self.values, strict=True)]
        gradient[-1][:, :-1] += last_slopes
        if costs.breadth and not self.training.wide:
            features, slopes = breadth(
                self.training, layers[0][:, :-1], self.usual, named=self.training.first_layer
            )
            loss += costs.breadth * features
            gradient[0][:, :-1] += costs.breadth * slopes
        return loss, gradient

    def coordinates(self, layers: Sequence[Array], costs: LossWeights) -> Coordinates:
        """Return preconditioned coordinates around these layers."""
        # Leave out the pin and the barriers. Their gradients are large at first but soon vanish, so
        # they would give a scaling that suits only the first few steps.
        penalties = (replace(price, barrier=0.0) for price in (costs.structure, costs.intervention))
        backs = self._backward(
            layers, LossWeights(costs.negligible, next(penalties), next(penalties))
        )[1]
        some, weights = slice(min(self.rows, 1000)), self.outputs.weights
        weights = np.maximum(weights[some], 1e-12)
        total = float(weights.sum())
        inputs = [
            (v[:, some] * weights @ v[:, some].T).astype(float) / total for v in self.values[1:]
        ]
        slopes = [(b[:, some] / weights @ b[:, some].T).astype(float) / total for b in backs]
        return Coordinates(layers, inputs, slopes)

    def errors(self, layers: Sequence[Array]) -> tuple[float, float]:
        """Return the structural and the squared intervention error, as the loss sees them."""
        logits = self._forward([layer.astype(self.dtype) for layer in layers])[-1]
        error = self.outputs(logits[:, : self.rows], 0.0)[0]
        return self.structure(self._strengths)[0] + error, self._intervention(logits)[0]

    def _backward(
        self, layers: Sequence[Array], costs: LossWeights
    ) -> tuple[float, list[Array], Array | float]:
        """Return the loss without its term for breadth, and its gradient at each layer's sums.

        Last comes the part of the gradient for the last weights that does not pass through those.
        """
        layers = [layer.astype(self.dtype) for layer in layers]
        n, n_interventions, sums = self.rows, self.n_interventions, self._forward(layers)
        error, slopes, at_case, case_slopes = self.outputs(sums[-1][:, :n], costs.pin)
        structural, pulls = self.structure(self._strengths)
        structure_cost, structure_slope = costs.structure(structural + error)
        missed, miss_slopes = self._intervention(sums[-1])
        intervention_cost, intervention_slope = costs.intervention(missed)
        loss = np.log(error + costs.negligible) + at_case + structure_cost + intervention_cost

        for pull in pulls:
            pull *= 2 * structure_slope
        if costs.drift:
            weight, drift = costs.drift
            drifted, drift_pulls = drift(self._strengths)
            loss += weight * drifted
            pulls = [a + 2 * weight * b for a, b in zip(pulls, drift_pulls, strict=True)]
        last_slopes: Array | float = 0.0
        if costs.cancelling:
            gross, by_weight, by_strength = self._gross(layers[-1][:, :-1], self._strengths[-1])
            loss += costs.cancelling * gross
            last_slopes = costs.cancelling * by_weight
            pulls[-1] += costs.cancelling * by_strength

        back = np.empty_like(sums[-1])
        np.multiply(slopes, 1 / (error + costs.negligible) + structure_slope, out=back[:, :n])
        np.multiply(miss_slopes, 2 * intervention_slope, out=back[:, n:])
        back[:, :n_interventions] -= back[:, n:]
        back[:, 0] += case_slopes
        if self.reasons and costs.reasons:
            last = slice(n - self.reasons.rows, n)
            distance, reason_slopes = self.reasons(sums[-1][:, last])
            loss += costs.reasons * np.log(distance + _CLOSE**2)
            back[:, last] += costs.reasons / (distance + _CLOSE**2) * reason_slopes
        backs = [back]
        for layer in reversed(range(len(pulls))):
            back = np.dot(layers[layer + 1][:, :-1].T, back)
            back[:, :n] += pulls[layer]
            back[:, n:] *= self.kept[layer]
            back *= self.functions[layer].slope(sums[layer])
            backs.insert(0, back)
        back[:, :n_interventions] += back[:, n:]
        return float(loss), [back[:, :n], *backs[1:]], last_slopes

    def _forward(self, layers: Sequence[Array]) -> list[Array]:
        first = layers[0] @ self.values[0]
        sums = [np.concatenate([first, first[:, : self.n_interventions]], axis=1)]
        parts = zip(self.functions, self.kept, self.values[1:], layers[1:], strict=True)
        for function, kept, values, layer in parts:
            function.write(sums[-1], values[:-1])
            values[:-1, self.rows :] *= kept
            sums.append(layer @ values)
        return sums

    @cached_property
    def _gross(self) -> GrossEffect:
        sample = self.training.sample
        return GrossEffect(sample.model.head, sample.layers[-1], self.outputs.weights)

    @property
    def _strengths(self) -> list[Array]:
        return [values[:-1, : self.rows] for values in self.values[1:]]

    def _intervention(self, logits: Array) -> tuple[float, Array]:
        miss = logits[:, self.rows :] - logits[:, : self.n_interventions]
        if self.outputs.head.kind == "softmax":
            miss -= miss.sum(0) / len(miss)
        miss -= self.effects
        pull = miss * self.intervention_weights
        return float(np.vdot(pull, miss)), pull
