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
from sparx_widgets.methods.sparx.refine.rows import Training
from sparx_widgets.methods.sparx.refine.terms import (
    TINY,
    Drift,
    GrossEffect,
    OutputError,
    ReasonsError,
    StructuralError,
    breadth,
)
from sparx_widgets.neurons.activations import Activation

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
