"""Walks through an MLP, which save most of its first layer since that is a sum over the steps.

The rows of a walk's reverse are the complements of its own, so their sums follow by subtraction.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.methods.reasons.rescale import later_sums, multipliers, scales
from sparx_widgets.methods.reasons.walks import Walks
from sparx_widgets.network.mlp import MLP
from sparx_widgets.progress import tracked

_VALUES_AT_ONCE, _FEWEST_PAIRS = 150_000, 64


def own_credit(network: MLP, walks: Walks, target: int, kind: type) -> Array:
    """Return scales × pairs × players, where each player has a step of its own.

    Arrays here have a row for each unit, since numpy is fastest along the long last axis.
    """
    owners, (weights, biases) = walks.mixer.owners, network.parameters(kind)
    assert owners is not None
    steps, players = walks.steps[::2], walks.length
    size = max(_FEWEST_PAIRS, _VALUES_AT_ONCE // (2 * (players + 1) * len(biases[0])))
    counts = np.arange(players + 1, dtype=np.int16)[:, None]
    members: Array = np.zeros((len(owners), players), kind)
    members[np.arange(len(owners)), owners] = network.weights[0].any(0)
    credits = np.empty((2, len(steps), players))
    for first in tracked(range(0, len(steps), size), "Finding the reasons"):
        part = slice(first, first + size)
        starts, moves = _ends(walks, part, kind)
        taken = steps[part].T.astype(np.int16)[owners, None] < counts
        moved = (taken * np.ascontiguousarray(moves.T)[:, None]).reshape(len(owners), -1)
        sums = (weights[0].T @ moved).reshape(-1, players + 1, len(starts))
        before = np.ascontiguousarray((starts @ weights[0] + biases[0]).T)[:, None]
        values: Array = np.empty((2, *sums.shape), kind)
        np.add(sums, before, out=values[0])
        np.subtract(values[0, :, -1:], sums, out=values[1])
        values = values.reshape(2, len(sums), -1)
        for function, matrix, bias in zip(network.functions, weights[1:], biases[1:], strict=True):
            along = values if function.name == "relu" else values.swapaxes(1, 2)
            function.write(along, along)
            values = matrix.T @ values
            values += bias[:, None]
        outputs = scales(network, values.swapaxes(1, 2), target)
        changes = np.diff((outputs[:, 0] - outputs[:, 1]).reshape(2, players + 1, -1), axis=1)
        found = changes[:, steps[part], np.arange(len(starts))[:, None]]
        # Rounding must not credit a step that changes nothing.
        credits[:, part] = found * ((abs(moves) @ members > 0) / 2)
    return credits


def shared_credit(network: MLP, walks: Walks, target: int, kind: type) -> Array:
    """Return scales × pairs × encoded inputs, where steps are shared by the rescale rule."""
    credits: Array = np.empty((2, len(walks.steps) // 2, network.n_inputs), kind)
    for block in _blocks(network, walks, target, kind):
        found = [
            block.slopes[:, :, step] @ block.weights[own].T for step, own in enumerate(block.cuts)
        ]
        credits[:, block.pairs] = (np.dstack(found) * block.moves).take(np.argsort(block.order), 2)
    return credits


def shared_flow(network: MLP, walks: Walks, target: int, signs: Array, kind: type) -> Array:
    """Return encoded inputs × first neurons: the mean credit through each, times its sign."""
    total, owners = np.zeros(network.weights[0].shape[::-1]), walks.mixer.owners
    assert owners is not None
    for block in _blocks(network, walks, target, kind):
        own: Array = signs[walks.cases[::2][block.pairs]].astype(kind).take(owners[block.order], 1)
        moves = (block.moves * own).T
        found = [moves[each] @ block.slopes[0, :, step] for step, each in enumerate(block.cuts)]
        total[block.order] += np.vstack(found) * block.weights
    return total / (len(walks.steps) // 2)


@dataclass(frozen=True, eq=False)
class _Block:
    """Pairs of walks with the same steps, and with the inputs in the ``order`` of those."""

    pairs: slice
    order: Indices
    cuts: list[slice]
    moves: Array
    weights: Array
    slopes: Array
    """Scales × pairs × steps × first neurons, as the mean of a walk and its reverse."""


def _blocks(network: MLP, walks: Walks, target: int, kind: type) -> Iterator[_Block]:
    (weights, biases), steps = network.parameters(kind), walks.steps[::2]
    edges = [0, *(np.flatnonzero((steps[1:] != steps[:-1]).any(1)) + 1).tolist(), len(steps)]
    for first, last in tracked(list(pairwise(edges)), "Finding the reasons"):
        at, (starts, moves) = (
            steps[first, walks.mixer.owners],
            _ends(walks, slice(first, last), kind),
        )
        order = np.argsort(at, kind="stable")
        cuts = [
            slice(*ends) for ends in pairwise(np.searchsorted(at[order], range(walks.length + 1)))
        ]
        moves, ordered = moves.take(order, 1), weights[0][order]
        sums: Array = np.empty((2, last - first, walks.length + 1, len(biases[0])), kind)
        sums[0, :, 0] = starts @ weights[0] + biases[0]
        for step, own in enumerate(cuts):
            sums[0, :, step + 1] = sums[0, :, step] + moves[:, own] @ ordered[own]
        sums[1] = sums[0, :, :1] + sums[0, :, -1:] - sums[0]
        slopes, squash = multipliers(network, later_sums(network, np.vstack(list(sums))), target)
        both = np.stack([slopes * squash[..., None].astype(kind), slopes])
        mean = (both[:, : last - first] + both[:, last - first :]) / 2
        yield _Block(slice(first, last), order, cuts, moves, ordered, mean)


def _ends(walks: Walks, pairs: slice, kind: type) -> tuple[Array, Array]:
    """Return the encoded rows at which some pairs start, and how far each input moves."""
    starts = walks.mixer.reference.encoded[walks.starts[::2][pairs]]
    moves = walks.mixer.encoded[walks.cases[::2][pairs]] - starts
    return starts.astype(kind), moves.astype(kind)
