"""Credit each step of a walk to its players, and follow that credit through a hidden layer."""

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.mixing import Mixer
from sparx_widgets.methods.reasons.dense import own_credit, shared_credit, shared_flow
from sparx_widgets.methods.reasons.rescale import head_slopes, layer_sums, multipliers, scales
from sparx_widgets.methods.reasons.walks import Walks
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.mlp import MLP
from sparx_widgets.network.traced import TracedNetwork, Weigh


def credit(
    network: BaseNetwork, walks: Walks, target: int, kind: type = float
) -> tuple[Array, int]:
    """Return each player's credit as scales × pairs × players, and the count of skipped rows.

    A step that moves several players is divided among them by the rescale rule.
    """
    players, skipped = walks.steps.shape[1], 0
    if isinstance(network, MLP) and walks.mixer.owners is not None:
        if walks.length < players:
            return _by_player(shared_credit(network, walks, target, kind), walks.mixer), 0
        return own_credit(network, walks, target, kind), 0
    credits = np.empty((2, len(walks.steps), players))
    for part, rows, missing in walks.parts(_width(network)):
        skipped, steps = skipped + missing, walks.steps[part]
        if not isinstance(network, MLP):
            credits[:, part] = _traced_credit(network, walks, steps, rows, target)
            continue
        sums = layer_sums(network, rows.astype(kind, copy=False))
        changes = np.diff(scales(network, sums[-1], target), axis=2)
        # Rounding must not credit a step that changes nothing.
        changes *= (sums[0][:, 1:] != sums[0][:, :-1]).any(2)
        credits[:, part] = np.take_along_axis(changes, steps[None], 2)
    return credits.reshape(2, len(walks.steps) // 2, 2, players).mean(2), skipped


def _traced_credit(
    network: BaseNetwork, walks: Walks, steps: Indices, rows: Array, target: int
) -> Array:
    assert isinstance(network, TracedNetwork)
    if walks.length == steps.shape[1]:
        logits = network.logits(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:2], -1)
        return np.take_along_axis(np.diff(scales(network, logits, target), axis=2), steps[None], 2)
    logits, shares = network.divide(rows, _weigh(network, target), inputs=True)
    changes, squash = np.diff(scales(network, logits, target)[1]), _squash(network, logits, target)
    # What the gradients miss of a step's change goes to its inputs, by the size of their shares.
    sizes = abs(shares) + 1e-12 * (np.diff(rows, axis=1) != 0)
    missed = (changes - shares.sum(2)) / np.maximum(sizes.sum(2), 1e-300)
    shares += missed[..., None] * sizes
    return _by_player(np.stack([(shares * squash).sum(1), shares.sum(1)]), walks.mixer)


def traced_flow(network: TracedNetwork, walks: Walks, target: int, signs: Array) -> Array:
    """Return players × neurons as `flow` does, and in a last column what no neuron carries."""
    players, weigh = walks.steps.shape[1], _weigh(network, target)
    total = np.zeros((players, network.widths[0] + 1))
    for part, rows, _ in walks.parts(_width(network)):
        (logits, shares), steps = network.divide(rows, weigh), walks.steps[part]
        changes, own = np.diff(scales(network, logits, target)[0]), signs[walks.cases[part]]
        shares *= _squash(network, logits, target)
        shares = np.dstack([shares, changes - shares.sum(2)])
        if walks.length == players:
            total += np.einsum("wp,wph->ph", own, shares[np.arange(len(rows))[:, None], steps])
            continue
        # A shared step's credit to a player takes the ways of that step, as far as they go its way.
        credits = _traced_credit(network, walks, steps, rows, target)[0]
        for step in range(walks.length):
            moved = credits * (steps == step)
            gross = np.maximum(abs(moved).sum(1, keepdims=True), 1e-300)
            sizes = abs(shares[:, step]) + 1e-300
            ways = sizes / sizes.sum(1, keepdims=True)
            beyond = shares[:, step] - moved.sum(1, keepdims=True) * ways
            total += (own * moved).T @ ways + (own * abs(moved) / gross).T @ beyond
    return total / len(walks.steps)


def _weigh(network: BaseNetwork, target: int) -> Weigh:
    return lambda logits: head_slopes(network, logits, target)[0]


def _squash(network: BaseNetwork, logits: Array, target: int) -> Array:
    return head_slopes(network, logits, target)[1][..., None]


def _width(network: BaseNetwork) -> int:
    """A traced network makes its own batches."""
    return max(network.widths, default=1) // (1 if isinstance(network, MLP) else 8)


def flow(network: MLP, walks: Walks, target: int, signs: Array, kind: type = float) -> Array:
    """Return players × first neurons: the mean credit that passes through each neuron.

    Each player's is multiplied by its sign for the walk's case, given as cases × players.
    """
    players = walks.steps.shape[1]
    if walks.length < players:
        return _by_player(shared_flow(network, walks, target, signs, kind).T, walks.mixer).T
    total = np.zeros((players, len(network.biases[0])))
    for part, rows, _ in walks.parts(_width(network)):
        sums, own = layer_sums(network, rows.astype(kind, copy=False)), signs[walks.cases[part]]
        slopes, squash = multipliers(network, sums, target)
        slopes *= np.diff(sums[0], axis=1)
        at = np.arange(len(rows))[:, None], walks.steps[part]
        total += ((own * squash[at]).T[:, None].astype(kind) @ slopes[at].swapaxes(0, 1))[:, 0]
    return total / len(walks.steps)


def _by_player(values: Array, mixer: Mixer) -> Array:
    """Sum the last axis, which is by encoded input, over each player's inputs."""
    assert mixer.owners is not None
    if np.array_equal(mixer.owners, np.arange(len(mixer.players))):
        return values.astype(float)
    order = np.argsort(mixer.owners, kind="stable")
    firsts = np.searchsorted(mixer.owners[order], np.arange(len(mixer.players)))
    return np.add.reduceat(values[..., order], firsts, axis=-1, dtype=float)
