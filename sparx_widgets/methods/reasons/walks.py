"""Walk from a reference row to a case, one feature at a time, and credit each step's change.

The mean over reference rows and random orders is the interventional Shapley value.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.mixing import Mixer
from sparx_widgets.methods.reasons.rescale import layer_sums, multipliers, scales
from sparx_widgets.network.mlp import MLP

_VALUES_AT_ONCE = 200_000
_SHARED_STEPS = 16


@dataclass(frozen=True, eq=False)
class Walks:
    """Pairs of walks: each order of the players is followed by its reverse."""

    mixer: Mixer
    cases: Indices
    starts: Indices
    steps: Indices
    """Walks × players: the step at which each player takes the case's value."""
    length: int
    """The number of steps. With fewer than there are players, a step moves several."""

    def parts(self, width: int) -> Iterator[tuple[slice, Array, int]]:
        """Yield stretches of the walks with their rows, and how many rows had to be skipped.

        Where the model has no answer for a row, the walk waits until a later step gives one.
        """
        cost = (self.length + 1) * max(width, self.mixer.encoded.shape[1])
        size = max(1, _VALUES_AT_ONCE * (1 if self.mixer.owners is not None else 10) // cost)
        counts = np.arange(self.length + 1)
        for first in range(0, len(self.steps), size):
            part = slice(first, first + size)
            taken = self.steps[part, None] < counts[:, None]
            rows, skipped = self.mixer.rows(self.cases[part], self.starts[part], taken), 0
            if self.mixer.owners is None:
                rows[:, 0] = self.mixer.reference.encoded[self.starts[part]]
                rows[:, -1] = self.mixer.encoded[self.cases[part]]
                valid = np.isfinite(rows).all(2)
                latest = np.maximum.accumulate(counts * valid, axis=1)
                rows, skipped = np.take_along_axis(rows, latest[..., None], 1), int((~valid).sum())
            yield part, rows, skipped


def walk_cost(network: MLP, mixer: Mixer, length: int) -> float:
    """Return what a pair of walks costs. Shared steps also need a backward pass."""
    return (
        2 * (length + 1) * row_cost(network, mixer) * (1 if length == len(mixer.players) else 2.5)
    )


def row_cost(network: MLP, mixer: Mixer) -> float:
    """Return what one step of a walk costs, in multiplications. Some 10¹⁰ take a second."""
    products = network.n_weights / (3 if network.large else 1)
    return products + 50 * sum(network.widths) + 100 * network.n_outputs + mixer.cost + 1000


def walk_length(mixer: Mixer, most: float) -> int:
    """Return a step for each player, or fewer if there are over ``most`` and they can share."""
    players = len(mixer.players)
    return players if players <= max(most, _SHARED_STEPS) or mixer.owners is None else _SHARED_STEPS


def stratified(order: Indices, shape: tuple[int, ...], rng: np.random.Generator) -> Indices:
    """Draw from each of ``shape[-1]`` equal stretches of the rows in this order."""
    return order[((np.arange(shape[-1]) + rng.random(shape)) * len(order) / shape[-1]).astype(int)]


def draw_walks(
    mixer: Mixer, cases: Indices, starts: Indices, length: int, rng: np.random.Generator
) -> Walks:
    """Return a random order and its reverse for each pair of a case and a reference row."""
    players = len(mixer.players)
    order = rng.permuted(np.tile(np.arange(players), (len(starts), 1)), axis=1)
    order = order * length // max(players, 1)
    steps = np.stack([order, length - 1 - order], axis=1).reshape(2 * len(starts), players)
    return Walks(mixer, np.repeat(cases, 2), np.repeat(starts, 2), steps, length)


def credit(network: MLP, walks: Walks, target: int, kind: type = float) -> tuple[Array, int]:
    """Return each player's credit as scales × pairs × players, and the count of skipped rows.

    A step that moves several players is divided among them by the rescale rule.
    """
    players, skipped = walks.steps.shape[1], 0
    credits = np.empty((2, len(walks.steps), players))
    for part, rows, missing in walks.parts(max(network.widths, default=1)):
        skipped, steps = skipped + missing, walks.steps[part]
        sums = layer_sums(network, rows.astype(kind, copy=False))
        if walks.length == players:
            changes = np.diff(scales(network, sums[-1], target), axis=2)
            # Rounding must not credit a step that changes nothing.
            changes *= (sums[0][:, 1:] != sums[0][:, :-1]).any(2)
            credits[:, part] = np.take_along_axis(changes, steps[None], 2)
            continue
        slopes, squash = multipliers(network, sums, target)
        at = steps[:, walks.mixer.owners]
        back = np.take_along_axis(slopes @ network.weights[0].astype(kind), at[:, None], 1)[:, 0]
        scores = back * (rows[:, -1] - rows[:, 0])
        both = np.stack([scores * np.take_along_axis(squash, at, 1), scores])
        credits[:, part] = _by_player(both, walks.mixer)
    return credits.reshape(2, len(walks.steps) // 2, 2, players).mean(2), skipped


def flow(network: MLP, walks: Walks, target: int, signs: Array, kind: type = float) -> Array:
    """Return players × first neurons: the mean credit that passes through each neuron.

    Each player's is multiplied by its sign for the walk's case, given as cases × players.
    """
    players = walks.steps.shape[1]
    total = np.zeros((players, len(network.biases[0])))
    for part, rows, _ in walks.parts(max(network.widths, default=1)):
        sums, own = layer_sums(network, rows.astype(kind, copy=False)), signs[walks.cases[part]]
        slopes, squash = multipliers(network, sums, target)
        slopes *= squash[..., None]
        if walks.length == players:
            shares = (slopes * np.diff(sums[0], axis=1))[
                np.arange(len(rows))[:, None], walks.steps[part]
            ]
            total += np.einsum("wp,wph->ph", own, shares)
        else:
            moves: Array = (np.diff(rows, axis=1) * own[:, None, walks.mixer.owners]).astype(kind)
            through = np.tensordot(slopes, moves, ([0, 1], [0, 1]))
            total += _by_player(through * network.weights[0], walks.mixer).T
    return total / len(walks.steps)


def _by_player(values: Array, mixer: Mixer) -> Array:
    """Sum the last axis, which is by encoded input, over each player's inputs."""
    assert mixer.owners is not None
    order = np.argsort(mixer.owners, kind="stable")
    firsts = np.searchsorted(mixer.owners[order], np.arange(len(mixer.players)))
    return np.add.reduceat(values[..., order], firsts, axis=-1)
