"""The rows that a refined graph is fitted on, and a basis in which the fit converges quickly."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.schema import Schema
from sparx_widgets.methods.reasons.kernel_shap import KernelShap, draw_subsets
from sparx_widgets.methods.sparx.cluster import membership
from sparx_widgets.methods.sparx.sample import Sample, observe
from sparx_widgets.neurons.network import Network

_FULL_COALITIONS = 0.15
"""The share of pairs that are the unmixed case and reference row. They make the values add up."""
_INTERVENTIONS = 1200
_RIDGE = 0.02
_FAR_OUT = 6
"""An input has outliers if it reaches further than this many standard deviations from its mean."""
_WIDE = 512
"""With more inputs than this, their full covariance matrix may be too costly."""
_ROWS = 4000
_CANDIDATES = 6
_COALITIONS = 1500
"""How many mixes of the case and the reference a local fit gets."""
_COALITION_WEIGHT = 0.3
"""Their share of the weight of all rows."""
_WALK_ROWS = 3000
"""How many mixes of two rows a global fit gets."""
_WALK_WEIGHT = 0.5
"""Their share of the weight of all rows."""
_JITTER = 0.6
_VALUES = 6_000_000
"""The most input values, as rows times inputs, that are generated at once."""
_OUTPUT_VALUES = 1_500_000
"""The most rows times outputs of a global fit. With very many outputs, each row tells more."""


@dataclass(frozen=True, eq=False)
class Coalitions:
    """Encoded mixes, and the matrix that estimates Shapley values from the outputs on them."""

    rows: Array
    estimator: Array
    """Features × rows. Multiplying it by the ``target`` output of each row gives the values."""
    target: int


def draw_coalitions(
    case: Array, starts: Array, groups: Indices, target: int, rng: np.random.Generator
) -> Coalitions:
    """Return a row and its complement for each start. ``groups`` has each input's feature."""
    players, full = groups.max() + 1, math.ceil(_FULL_COALITIONS * len(starts))
    subsets = draw_subsets(players, len(starts) - full, rng)
    taken = np.vstack([subsets, np.ones((full, players), bool)])
    rows = [np.where(each[:, groups], case, starts) for each in (taken, ~taken)]
    regression = KernelShap(subsets)
    by_gap = np.hstack([regression.by_gap, np.outer(regression.by_total, np.full(full, 1 / full))])
    return Coalitions(np.vstack(rows), np.hstack([by_gap, -by_gap]), target)


@dataclass(frozen=True, eq=False)
class Training:
    """The rows to fit on, and statistics of their inputs. Graphs of every size share them."""

    sample: Sample
    groups: Indices
    """The feature of each encoded input."""
    coalitions: Coalitions | None
    """For a local sample, the mixes that are its last rows. Its first row is the case."""
    ignored: tuple[int, ...] = ()
    """The inputs that a graph gives no weight: those that have none in the model, and indices into
    an embedding."""
    from_weights: bool = True
    """Whether the model's first weights are known. If not, they are estimated from the rows."""
    first_layer: bool = False
    """Whether the sample's model stands in for a deeper MLP, of which it has the first layer."""
    shared: bool = False
    """Whether the graph's arguments are to serve every case."""

    @property
    def local(self) -> bool:
        """Whether the rows are around one case."""
        return self.coalitions is not None

    @property
    def n_interventions(self) -> int:
        """How many of the rows are also used for interventions."""
        return min(_INTERVENTIONS, len(self.sample.weights))

    @cached_property
    def precision(self) -> type[np.floating]:
        """Single precision, unless the outputs vary so little that rounding hides the error."""
        sample = self.sample
        variance = sample.error(sample.weights @ sample.outputs)
        steady = variance < 1e-4 * sample.error(np.zeros(1))
        return np.float64 if steady else np.float32

    @cached_property
    def members(self) -> Array:
        """The inputs × features matrix of ones and zeros."""
        return membership(self.groups).T

    @cached_property
    def centre(self) -> Array:
        """The mean input."""
        return self.sample.weights @ self.sample.inputs

    @property
    def wide(self) -> bool:
        """Whether there are too many inputs to compute their full covariance matrix.

        A graph then sees the inputs only along the directions of the model's first-layer weights.
        """
        return self.sample.model.n_inputs > max(_WIDE, *self.sample.model.widths[:1])

    @cached_property
    def covariance(self) -> Array:
        """The covariance of the inputs, unless they are `wide`."""
        return self._moments(self._centred())

    def _centred(self) -> Array:
        centred = self.sample.inputs - self.centre
        centred[:, self.ignored] = 0
        return centred

    def _moments(self, values: Array) -> Array:
        scaled = values * np.sqrt(self.sample.weights)[:, None]
        return scaled.T @ scaled

    def _directions(self) -> Array:
        """Return the first weights as inputs × neurons, or estimate them by regression."""
        if self.from_weights:
            return self.sample.mlp.weights[0].T
        centred, weights = self._centred(), self.sample.weights
        variances = np.einsum("i,ij,ij->j", weights, centred, centred)
        slopes = centred.T @ (self.sample.hidden[0] * weights[:, None])
        return slopes * np.divide(1, variances, out=0 * variances, where=variances > 1e-20)[:, None]

    @cached_property
    def feature_covariance(self) -> Array:
        """The covariance between inputs of the same feature, and zero elsewhere."""
        return self.covariance * (self.groups == self.groups[:, None])

    @cached_property
    def first_variances(self) -> Array:
        """The variance of the sum of each of the model's first neurons."""
        weights = self.sample.mlp.weights[0]
        if self.wide:
            return self.sample.weights @ (self._centred() @ weights.T) ** 2
        return (weights @ self.covariance * weights).sum(1)

    @cached_property
    def whitening(self) -> Array:
        """A basis in which the inputs are about uncorrelated, so that a fit converges quickly."""
        if self.wide:
            directions = self._directions()
            if self.local:
                # Add the direction from the mean to the case. Without it, the fit could not correct
                # its output at the case without moving all the neighbours too.
                own = self._centred()[0]
                own *= np.linalg.norm(directions, axis=0).mean() / (np.linalg.norm(own) or 1.0)
                directions = np.column_stack([directions, own])
            values, vectors = np.linalg.eigh(self._moments(self._centred() @ directions))
            keep = values > 1e-9 * values.max()
            return directions @ vectors[:, keep] / np.sqrt(values[keep] + _RIDGE * values.mean())
        variances = np.bincount(self.groups, np.diag(self.covariance))[self.groups]
        varies = np.diag(self.covariance) > 1e-20 * (1 + self.centre**2)
        scale = np.divide(1, np.sqrt(variances), out=np.zeros(len(variances)), where=varies)
        # Shrink an input that a few outliers dominate. The fit then takes smaller steps along it,
        # and does not overfit those rows.
        inputs = self.sample.inputs
        reach = np.maximum(inputs.max(0) - self.centre, self.centre - inputs.min(0)) * scale
        scale /= np.clip(reach / _FAR_OUT, 1, 10) ** 2
        values, vectors = np.linalg.eigh(self.covariance * scale * scale[:, None])
        keep = values > 1e-9
        return scale[:, None] * vectors[:, keep] / np.sqrt(values[keep] + _RIDGE)

    @cached_property
    def whitened(self) -> Array:
        """The inputs in that basis and then a 1, with one column per row."""
        whitened = np.ones((self.whitening.shape[1] + 1, len(self.sample.weights)), np.float32)
        whitened[:-1] = self.whitening.T @ (self.sample.inputs - self.centre).T
        return whitened

    def regress(self, targets: Array) -> Array:
        """Return the least-squares weights from `whitened` to each row of ``targets``."""
        weights = self.sample.weights.astype(np.float32)
        return ((targets * weights).astype(np.float32) @ self.whitened.T) / self.squares

    @cached_property
    def squares(self) -> Array:
        """The mean square of each row of `whitened`. The rows are uncorrelated."""
        return np.append((self.with_inputs * self.whitening).sum(0), 1)

    @cached_property
    def with_inputs(self) -> Array:
        """The covariance of each input with each direction of the `whitening`."""
        if not self.wide:
            return self.covariance @ self.whitening
        centred = self._centred()
        return centred.T @ (centred @ self.whitening * self.sample.weights[:, None])

    @cached_property
    def linear_error(self) -> float:
        """The input-output unfaithfulness of the best linear fit on all inputs."""
        weights = self.sample.weights
        centred = self.sample.outputs - weights @ self.sample.outputs
        explained = self.regress(centred.T) ** 2 @ self.squares
        return float((weights @ centred**2 - explained).sum())


def prepare(
    sample: Sample,
    schema: Schema,
    reference: Array | None,
    target: int,
    rng: np.random.Generator,
    *,
    mixes: bool = True,
    traced: bool = False,
) -> Training:
    """Subsample a large sample, and add rows in the places where a fit would be unconstrained.

    A local sample comes with the ``reference`` rows that its case is compared with. ``mixes`` says
    whether the model accepts a mix of two rows.
    """
    groups = input_groups(schema)
    discrete = np.zeros(len(groups), dtype=bool)
    for feature in schema.inputs:
        discrete[list(feature.encoded)] = feature.kind == "category" or len(feature.encoded) > 1
    sample = sample.take(slice(max(_ROWS, 100 * sample.model.n_inputs)))
    inputs, count = sample.inputs, len(sample.weights)
    if reference is not None:
        # Mixes of the case and the reference also contain the case's rare values, which its
        # neighbours in the sample seldom have.
        starts = np.resize(rng.permutation(len(reference)), min(count, _COALITIONS) // 2)
        coalitions = draw_coalitions(inputs[0], reference[starts], groups, target, rng)
        more = observe(sample.model, coalitions.rows)
        return Training(_joined(sample, more, _COALITION_WEIGHT), groups, coalitions)
    if not mixes:
        return Training(sample, groups, None)
    most = min(_ROWS, 2 * count) if traced else _ROWS
    room = _VALUES // inputs.shape[1]
    most = min(most, count + room // _CANDIDATES)
    if count < most:
        # A long fit would overfit a small table, so add jittered copies of its rows.
        base, first, second = inputs[rng.integers(count, size=(3, _CANDIDATES * (most - count)))]
        swapped = np.where(_some(groups, len(base), _JITTER / 3, rng), first, base)
        along, aside = _JITTER * rng.random((2, len(base), 1))
        moved = base + along * (first - base) + aside * (rng.permutation(second) - second)
        if traced:
            # A traced network may fail on values outside the range of the data.
            discrete[list(sample.model.codes)] = True
            moved = np.clip(moved, inputs.min(0), inputs.max(0))
        more = _importance_sample(
            sample.model, np.where(discrete, swapped, moved), rng, evenly=traced
        )
        sample = _joined(sample, more, 0.8 * (1 - count / most))
    # The reasons come from walks between two rows, so the graph must hold anywhere on those.
    walked = mixes_of(inputs, groups, min(_WALK_ROWS, room), rng)
    sample = _joined(sample, observe(sample.model, walked), _WALK_WEIGHT)
    if len(sample.weights) > (most := _OUTPUT_VALUES // sample.model.n_logits):
        sample = sample.take(np.sort(rng.permutation(len(sample.weights))[:most]))
    return Training(sample, groups, None)


def input_groups(schema: Schema) -> Indices:
    """Return the feature of each encoded input. Those that have none are one more group."""
    groups = np.full(len(schema.reference), len(schema.inputs))
    for index, feature in enumerate(schema.inputs):
        groups[list(feature.encoded)] = index
    return groups


def mixes_of(inputs: Array, groups: Indices, count: int, rng: np.random.Generator) -> Array:
    """Return rows that take some features from one encoded row, and the rest from another."""
    firsts, lasts = inputs[rng.integers(len(inputs), size=(2, count))]
    return np.where(_some(groups, count, rng.random((count, 1)), rng), lasts, firsts)


def _joined(sample: Sample, more: Sample, share: float) -> Sample:
    layers = [np.vstack(pair) for pair in zip(sample.layers, more.layers, strict=True)]
    weights = np.concatenate([(1 - share) * sample.weights, share * more.weights])
    return Sample(sample.model, layers, weights)


def _importance_sample(
    model: Network, rows: Array, rng: np.random.Generator, *, evenly: bool
) -> Sample:
    """Subsample the rows, favouring those where the model is unsure, and weight them to match.

    Sampling ``evenly`` gives all rows the same chance, which saves running the model on them all.
    """
    doubt = np.ones(len(rows))
    if model.head.kind != "regression" and not evenly:
        outputs = np.vstack(
            [observe(model, part).outputs for part in np.array_split(rows, _CANDIDATES)]
        )
        doubt = (outputs * (1 - outputs)).sum(1) + 1e-9
    chances = np.minimum(1, (1 + doubt / doubt.mean()) / 2 / _CANDIDATES)
    kept = rng.random(len(rows)) < chances
    kept[0] = True
    return observe(model, rows[kept], 1 / chances[kept])


def _some(groups: Indices, rows: int, share: float | Array, rng: np.random.Generator) -> Mask:
    """Pick a share of the features in each row, with all of their encoded inputs."""
    return (rng.random((rows, groups.max() + 1)) < share)[:, groups]
