"""The result of sparsifying a network, with what was measured of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.methods.sparx.faithfulness import Faithfulness, measure, neuron_errors
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.neurons.network import Network
from sparx_widgets.threads import side_by_side


@dataclass(frozen=True, eq=False)
class ArgumentStats:
    """How the arguments of one hidden layer behave over the rows."""

    mean: Array
    spread: Array
    slope: Array
    """The mean derivative of the activation function."""
    energy: Array
    """For each neuron of the model, its mean squared activation."""
    error: Array
    """For each neuron of the model, its mean squared difference from its argument."""


@dataclass(frozen=True, eq=False)
class ClusteredMLP:
    """A clustered MLP, with what was measured of it."""

    original: Network
    network: MLP
    clusters: tuple[Indices, ...]
    method: str
    faithfulness: Faithfulness
    stats: tuple[ArgumentStats, ...]
    output_mean: Array
    output_spread: Array
    fit: Literal["own", "shared", "afresh"] = "own"
    """Whether its arguments are its own, or are shared by all cases. It is fitted "afresh" for a
    case where the shared ones were tried in vain."""


def evaluate(
    network: MLP,
    clusters: Sequence[Indices],
    method: str,
    usual: Sample,
    unseen: Sample,
    *,
    held_out: bool,
    reasons: float | None,
) -> ClusteredMLP:
    """Measure a clustered MLP on ``unseen`` rows, and its arguments on the ``usual`` ones."""
    layers, weights = usual.run(network), usual.weights
    errors, energies = neuron_errors(usual, layers, clusters), usual.energies

    def stats(layer: int) -> ArgumentStats:
        sums = layers[layer] @ network.weights[layer].T + network.biases[layer]
        parts = weights @ network.functions[layer].slope(sums), energies[layer], errors[layer]
        return ArgumentStats(*_moments(layers[layer + 1], weights), *map(frozen, parts))

    return ClusteredMLP(
        usual.model,
        network,
        tuple(frozen(labels, np.intp) for labels in clusters),
        method,
        replace(measure(unseen, network, clusters, held_out=held_out), reasons=reasons),
        tuple(side_by_side(stats, range(len(clusters)))),
        *_moments(usual.outputs, weights),
    )


def _moments(values: Array, weights: Array) -> tuple[Array, Array]:
    mean = weights @ values
    spread = np.sqrt(weights @ (values - mean) ** 2)
    return frozen(mean), frozen(np.where(spread > 1e-12 * abs(mean), spread, 0))
