"""The rows that a refined graph is fitted on: the sample, and more that the model labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.inputs.tabular.schema import Schema
from sparx_widgets.methods.sparx.cluster import membership
from sparx_widgets.methods.sparx.refine.coalitions import Coalitions, draw_coalitions
from sparx_widgets.methods.sparx.sample import Sample, observe
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.mlp import MLP

_ROWS = 4000
_CANDIDATES = 6
_TWINS = 1200
_COALITIONS, _COALITION_WEIGHT = 1500, 0.1
_WALK_ROWS, _WALK_WEIGHT = 3000, 0.5
_JITTER = 0.6
_RIDGE = 0.02
_FAR_OUT = 6


@dataclass(frozen=True, eq=False)
class Training:
    """Rows to learn from, and what is known of the inputs. The same for every size."""

    sample: Sample
    groups: Indices
    """The feature of each encoded input."""
    coalitions: Coalitions | None
    """The last rows of a local sample, whose first is the case."""
    unordered: tuple[int, ...] = ()
    """The inputs that are codes, which a graph gives no weight."""

    @property
    def local(self) -> bool:
        """Whether the rows are around one case."""
        return self.coalitions is not None

    @property
    def twins(self) -> int:
        """How many of the rows are also used for interventions."""
        return min(_TWINS, len(self.sample.weights))

    @cached_property
    def precision(self) -> type[np.floating]:
        """Single, unless the outputs vary so little that its rounding would drown a fit's error."""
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

    @cached_property
    def covariance(self) -> Array:
        """The covariance of the inputs."""
        centred = (self.sample.inputs - self.centre) * np.sqrt(self.sample.weights)[:, None]
        centred[:, self.unordered] = 0
        return centred.T @ centred

    @cached_property
    def feature_covariance(self) -> Array:
        """The covariance between inputs of the same feature, and zero elsewhere."""
        return self.covariance * (self.groups == self.groups[:, None])

    @cached_property
    def first_variances(self) -> Array:
        """The variance of the sum of each of the model's first neurons."""
        weights = self.sample.mlp.weights[0]
        return (weights @ self.covariance * weights).sum(1)

    @cached_property
    def whitening(self) -> Array:
        """A basis in which the inputs are about uncorrelated, so that a fit converges quickly."""
        variances = np.bincount(self.groups, np.diag(self.covariance))[self.groups]
        varies = np.diag(self.covariance) > 1e-20 * (1 + self.centre**2)
        scale = np.divide(1, np.sqrt(variances), out=np.zeros(len(variances)), where=varies)
        # An input that a few far-out rows dominate is stepped along slowly, or it would fit those.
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
        return np.append((self.covariance @ self.whitening * self.whitening).sum(0), 1)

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
) -> Training:
    """Thin a large sample, and add rows where a fit would otherwise be free to go wrong.

    A local sample comes with the ``reference`` rows that its case is compared with.
    """
    groups = np.full(sample.model.n_inputs, len(schema.inputs))
    discrete = np.zeros(len(groups), dtype=bool)
    for index, feature in enumerate(schema.inputs):
        groups[list(feature.encoded)] = index
        discrete[list(feature.encoded)] = feature.kind == "category" or len(feature.encoded) > 1
    sample = sample.take(slice(max(_ROWS, 100 * sample.model.n_inputs)))
    inputs, count = sample.inputs, len(sample.weights)
    if reference is not None:
        # These hold the case's rare values too, which a neighbour seldom shares.
        starts = np.resize(rng.permutation(len(reference)), min(count, _COALITIONS) // 2)
        coalitions = draw_coalitions(inputs[0], reference[starts], groups, target, rng)
        more = observe(sample.model, coalitions.rows)
        return Training(_joined(sample, more, _COALITION_WEIGHT), groups, coalitions)
    if not mixes:
        return Training(sample, groups, None)
    most = _ROWS if isinstance(sample.model, MLP) else min(_ROWS, 2 * count)
    if count < most:
        # A long fit would learn a small table by heart.
        base, first, second = inputs[rng.integers(count, size=(3, _CANDIDATES * (most - count)))]
        swapped = np.where(_some(groups, len(base), _JITTER / 3, rng), first, base)
        along, aside = _JITTER * rng.random((2, len(base), 1))
        moved = base + along * (first - base) + aside * (rng.permutation(second) - second)
        if not isinstance(sample.model, MLP):
            # A network that is only run may have no answer beyond the data.
            discrete[list(getattr(sample.model, "codes", ()))] = True
            moved = np.clip(moved, inputs.min(0), inputs.max(0))
        more = _most_telling(sample.model, np.where(discrete, swapped, moved), rng)
        sample = _joined(sample, more, 0.8 * (1 - count / most))
    # The reasons come from walks between two rows, so the graph must hold anywhere on those.
    firsts, lasts = inputs[rng.integers(count, size=(2, _WALK_ROWS))]
    walked = np.where(_some(groups, _WALK_ROWS, rng.random((_WALK_ROWS, 1)), rng), lasts, firsts)
    return Training(_joined(sample, observe(sample.model, walked), _WALK_WEIGHT), groups, None)


def _joined(sample: Sample, more: Sample, share: float) -> Sample:
    layers = [np.vstack(pair) for pair in zip(sample.layers, more.layers, strict=True)]
    weights = np.concatenate([(1 - share) * sample.weights, share * more.weights])
    return Sample(sample.model, layers, weights)


def _most_telling(model: BaseNetwork, rows: Array, rng: np.random.Generator) -> Sample:
    """Thin the rows, least where the model is unsure, and weight them to undo that bias."""
    doubt = np.ones(len(rows))
    if model.head.kind != "regression" and isinstance(model, MLP):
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
