"""Weighted rows with what the model does on them, and how they are drawn around a case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.data.schema import Case, Feature
from sparx_widgets.methods.sparx.cluster import averaging
from sparx_widgets.neurons.mlp import MLP, cached_parts
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import one_thread, side_by_side

KERNEL_WIDTH = 0.75
USUAL_RADIUS = 1.0
"""The reach of a neighbourhood, in standard deviations, unless the user gives another."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The paper's Δ. The model runs on it once, whatever sizes are tried afterwards."""

    model: Network
    layers: list[Array]
    """The encoded inputs, each hidden layer's activations, and the logits."""
    weights: Array
    """The kernel weights, or equal ones. They sum to 1."""
    truth: Array | None = None
    """The outputs of the user's own call, where those may differ from the network's."""
    codes: Array = field(default_factory=lambda: frozen([]))
    """The rows in the user's own columns. Rows that were made for a fit have none."""

    @property
    def mlp(self) -> MLP:
        """The model, for what needs its weights."""
        return self.model.as_mlp("This fit")

    @property
    def inputs(self) -> Array:
        """The encoded rows."""
        return self.layers[0]

    @property
    def hidden(self) -> list[Array]:
        """The activations of each hidden layer."""
        return self.layers[1:-1]

    @cached_property
    def outputs(self) -> Array:
        """The model's probabilities or values."""
        return self.model.head(self.layers[-1]) if self.truth is None else self.truth

    @property
    def grams(self) -> list[Array]:
        """For each hidden layer, the weighted inner products of its neurons' activations."""
        # On Python 3.11 a cached property has a lock too, which must always be taken second.
        with one_thread():
            return self._grams

    @cached_property
    def _grams(self) -> list[Array]:
        widths = self.model.widths
        return side_by_side(lambda d: self.gram(d, np.arange(widths[d])), range(len(widths)))

    @cached_property
    def energies(self) -> list[Array]:
        """For each hidden layer, its neurons' mean squared activations."""
        means = (np.einsum("i,ij,ij->j", self.weights.astype(a.dtype), a, a) for a in self.hidden)
        return [mean.astype(float) for mean in means]

    def cluster_means(self, clusters: Sequence[Indices]) -> list[Array]:
        """For each hidden layer, the mean activation of each cluster, with a column per row."""
        pairs = zip(clusters, self.hidden, strict=True)
        return [
            np.ascontiguousarray((a @ averaging(labels).T.astype(a.dtype)).T) for labels, a in pairs
        ]

    def error(self, outputs: Array) -> float:
        """Return the mean squared difference of other outputs from the model's (Definition 7)."""
        return float((self.weights @ (self.outputs - outputs) ** 2).sum())

    def gram(self, layer: int, neurons: Indices) -> Array:
        """Return the weighted inner products of some of a layer's neurons."""
        scaled = self.hidden[layer].take(neurons, axis=1, mode="clip")
        scaled *= np.sqrt(self.weights).astype(scaled.dtype)[:, None]
        return np.asarray(scaled.T @ scaled, float)

    def parts(self) -> list[slice]:
        """Return stretches of the rows that are small enough for the processor's cache."""
        return cached_parts(len(self.weights), max(self.model.widths, default=1))

    def compare(
        self,
        layer: int,
        rows: slice,
        strengths: Array,
        labels: Indices,
        how: Callable[[Array, Array], Array],
    ) -> Array:
        """Return each neuron's weighted sum of ``how(its cluster's strength, itself)``."""
        theirs = self.hidden[layer][rows]
        # Definition 6 can give a graph numbers whose squares single precision cannot hold.
        kind = theirs.dtype if max(strengths.max(), -strengths.min()) < 1e15 else strengths.dtype
        ours = strengths.astype(kind, copy=False).take(labels, 1, mode="clip")
        return (self.weights[rows].astype(kind) @ how(ours, theirs)).astype(float)

    def run(self, network: Network) -> list[Array]:
        """Return the layers of another network on these rows."""
        return self.layers if network is self.model else network.forward(self.inputs)

    def take(self, rows: Indices | slice) -> "Sample":
        """Return some of the rows, with their weights summing to 1 again."""
        weights = self.weights[rows]
        return Sample(self.model, [layer[rows] for layer in self.layers], weights / weights.sum())


def observe(model: Network, inputs: Array, weights: Array | None = None) -> Sample:
    """Run the model on encoded rows."""
    # The floor keeps the weights of a far-flung neighbourhood from all being zero.
    weights = np.ones(len(inputs)) if weights is None else np.maximum(weights, 1e-300)
    with one_thread():
        *hidden, logits = model.many_layers(inputs)[1:]
    return Sample(model, [inputs, *hidden, logits.astype(float)], weights / weights.sum())


def sample_neighbours(
    features: Sequence[Feature], case: Case, count: int, radius: float, rng: np.random.Generator
) -> Array:
    """Return codes of valid rows around the case. The first is the case itself."""
    codes = np.tile(case.codes, (count, 1))
    for position, feature in enumerate(features):
        if not feature.used:
            continue
        own = case.codes[position]
        if feature.kind == "category":
            drawn = rng.choice(len(feature.levels), count, p=feature.frequencies).astype(float)
            kept = 1 - radius
        else:
            centre = np.nan_to_num(case.filled[position], nan=feature.mean)
            drawn = centre + radius * feature.spread * rng.standard_normal(count)
            drawn = np.clip(
                np.round(drawn) if feature.integer else drawn, feature.low, feature.high
            )
            kept = 0.5 if np.isnan(own) else 0.0
        codes[:, position] = np.where(rng.random(count) < kept, own, drawn) if kept > 0 else drawn
    codes[0] = case.codes
    return codes


def kernel(features: Sequence[Feature], case: Case, codes: Array, radius: float) -> Array:
    """Return π = exp(−D²/σ²) on standardised distances, where a changed category counts 1."""
    squares = np.zeros(len(codes))
    used = [(i, feature) for i, feature in enumerate(features) if feature.used]
    for position, feature in used:
        own, others = case.codes[position], codes[:, position]
        if feature.kind == "category":
            squares += others != own
        elif np.isnan(own):
            squares += ~np.isnan(others)
        elif feature.spread > 0:
            squares += ((others - own) / feature.spread) ** 2
    return np.exp(-squares / ((KERNEL_WIDTH * radius) ** 2 * max(len(used), 1)))
