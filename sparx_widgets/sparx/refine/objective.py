"""What the refined method minimises, with its gradient.

The terms are logarithms, so their weights mean the same for any model: each is what one per
cent of a measure is worth in per cent of input-output unfaithfulness.

Arrays here have one row per unit and one column per case, which is faster for a few units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.models.activations import Activation
from sparx_widgets.sparx.cluster import averaging
from sparx_widgets.sparx.intervention import silencing_effect
from sparx_widgets.sparx.refine.coordinates import Coordinates
from sparx_widgets.sparx.refine.rows import Lesson
from sparx_widgets.sparx.refine.terms import TINY, OutputError, Price, breadth


@dataclass(frozen=True)
class Aims:
    """What each term costs."""

    negligible: float
    """An input-output error below which other terms may as well gain."""
    structure: Price
    intervention: Price
    """Of the squared intervention error."""
    breadth: float = 0.0
    pin: float = 0.0
    """The weight of the squared error at the case itself."""


class Objective:
    """The loss of a clustered MLP for one grouping of the neurons."""

    def __init__(
        self, lesson: Lesson, clusters: Sequence[Indices], dtype: DTypeLike = np.float32
    ) -> None:
        sample, model = lesson.sample, lesson.sample.model
        self.lesson, self.clusters, self.dtype = lesson, clusters, np.dtype(dtype)
        functions = [f.merged(c) for f, c in zip(model.functions, clusters, strict=True)]
        self.functions = [Activation(f.name, f.parameter.reshape(-1, 1)) for f in functions]
        self.inputs = lesson.whitened.astype(dtype)
        self.outputs = OutputError(model.head, sample.outputs, sample.weights.astype(dtype))

        # Definition 8 splits into the scatter within clusters and the distance to their means.
        means = [averaging(c) @ a.T for c, a in zip(clusters, sample.hidden, strict=True)]
        counts = [np.bincount(labels)[:, None] * sample.weights for labels in clusters]
        between = sum(
            np.vdot(count * mean, mean) for count, mean in zip(counts, means, strict=True)
        )
        self.scatter = max(float(sum(map(np.trace, sample.grams)) - between), 0.0)
        self.means, self.counts = ([a.astype(dtype) for a in part] for part in (means, counts))
        self.coordinates = Coordinates(lesson, means, functions)

        # The first rows run a second time, each with one argument silenced.
        self.twins = twins = lesson.twins
        firsts = np.cumsum([0, *map(len, means)])
        turns = np.arange(twins) % firsts[-1]
        self.kept, self.effects = [], np.zeros((len(model.biases[-1]), twins), dtype)
        for layer, labels in enumerate(clusters):
            silenced = turns - firsts[layer]
            rows = np.flatnonzero((silenced >= 0) & (turns < firsts[layer + 1]))
            off = labels == silenced[rows, None]
            self.effects[:, rows] = silencing_effect(
                model, layer, sample.hidden[layer][rows], sample.layers[-1][rows], off
            ).T
            self.kept.append((np.arange(len(means[layer]))[:, None] != silenced).astype(dtype))
        size = float((self.effects**2).sum(0) @ sample.weights[:twins])
        self.twin_weights = (sample.weights[:twins] / (size if size > TINY else 1)).astype(dtype)

    def __call__(self, vector: Array, aims: Aims) -> tuple[float, Array]:
        """Return the loss and its gradient."""
        layers = self.coordinates.layers(vector)
        sums, values = self._forward(layers)
        n, logits = self.inputs.shape[1], sums[-1]

        error, slopes, at_case, case_slopes = self.outputs(logits[:, :n], aims.pin)
        structural, pulls = self._structure(values)
        structure_cost, structure_slope = aims.structure(structural + error)
        missed, twin_slopes = self._intervention(logits)
        intervention_cost, intervention_slope = aims.intervention(missed)
        loss = np.log(error + aims.negligible) + at_case + structure_cost + intervention_cost

        slopes *= 1 / (error + aims.negligible) + structure_slope
        back = np.hstack([slopes, intervention_slope * twin_slopes])
        back[:, : self.twins] -= back[:, n:]
        back[:, 0] += case_slopes
        gradient = []
        for layer in reversed(range(len(values))):
            gradient.append((back @ values[layer].T, back.sum(1)))
            back = np.dot(layers[layer + 1][0].T.astype(self.dtype), back)
            back[:, :n] += 2 * structure_slope * pulls[layer]
            back[:, n:] *= self.kept[layer]
            back *= self.functions[layer].slope(sums[layer])
        back[:, : self.twins] += back[:, n:]
        first = back[:, :n] @ self.inputs.T
        if aims.breadth:
            features, feature_slopes = breadth(self.lesson, layers[0][0])
            loss, first = loss + aims.breadth * features, first + aims.breadth * feature_slopes
        gradient.append((first, back[:, :n].sum(1)))
        return float(loss), self.coordinates.gradient(gradient[::-1])

    def errors(self, vector: Array) -> tuple[float, float]:
        """Return the structural and the squared intervention error, as the loss sees them."""
        sums, values = self._forward(self.coordinates.layers(vector))
        error = self.outputs(sums[-1][:, : self.inputs.shape[1]], 0.0)[0]
        return self._structure(values)[0] + error, self._intervention(sums[-1])[0]

    def _forward(self, layers: list[tuple[Array, Array]]) -> tuple[list[Array], list[Array]]:
        (weights, bias), *later = ((w.astype(self.dtype), b.astype(self.dtype)) for w, b in layers)
        first = weights @ self.inputs + bias[:, None]
        sums, values = [np.hstack([first, first[:, : self.twins]])], []
        for function, kept, (weights, bias) in zip(self.functions, self.kept, later, strict=True):
            values.append(function(sums[-1]))
            values[-1][:, -self.twins :] *= kept
            sums.append(weights @ values[-1] + bias[:, None])
        return sums, values

    def _structure(self, values: list[Array]) -> tuple[float, list[Array]]:
        gaps = [v[:, : -self.twins] - mean for v, mean in zip(values, self.means, strict=True)]
        pulls = [count * gap for count, gap in zip(self.counts, gaps, strict=True)]
        return self.scatter + sum(map(float, map(np.vdot, pulls, gaps))), pulls

    def _intervention(self, logits: Array) -> tuple[float, Array]:
        change = logits[:, -self.twins :] - logits[:, : self.twins]
        miss = self.outputs.head.centred(change.T).T - self.effects
        pull = miss * self.twin_weights
        return float(np.vdot(pull, miss)), 2 * pull
