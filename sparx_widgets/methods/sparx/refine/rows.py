"""The rows that a refined graph is fitted on: the sample, and more that the model labels."""

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.schema import Schema
from sparx_widgets.methods.sparx.refine.coalitions import draw_coalitions
from sparx_widgets.methods.sparx.refine.training import Training
from sparx_widgets.methods.sparx.sample import Sample, observe
from sparx_widgets.neurons.network import Network

_ROWS = 4000
_CANDIDATES = 6
_COALITIONS, _COALITION_WEIGHT = 1500, 0.1
_WALK_ROWS, _WALK_WEIGHT = 3000, 0.5
_JITTER = 0.6
_VALUES = 6_000_000
"""The most input values, as rows times inputs, that are generated at once."""
_OUTPUT_VALUES = 1_500_000
"""The most rows times outputs of a global fit. With very many outputs, each row tells more."""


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
    groups = np.full(sample.model.n_inputs, len(schema.inputs))
    discrete = np.zeros(len(groups), dtype=bool)
    for index, feature in enumerate(schema.inputs):
        groups[list(feature.encoded)] = index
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
    firsts, lasts = inputs[rng.integers(count, size=(2, min(_WALK_ROWS, room)))]
    walked = np.where(_some(groups, len(firsts), rng.random((len(firsts), 1)), rng), lasts, firsts)
    sample = _joined(sample, observe(sample.model, walked), _WALK_WEIGHT)
    if len(sample.weights) > (most := _OUTPUT_VALUES // sample.model.n_logits):
        sample = sample.take(np.sort(rng.permutation(len(sample.weights))[:most]))
    return Training(sample, groups, None)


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
