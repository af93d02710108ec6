"""Walks through an MLP. `neurons.walks` explains the terms.

The first layer is linear, so its sums along a walk are the running total of what each step adds.
Each row of the reverse walk is the complement of a row of the walk, so its sums follow by
subtraction. Both facts save most of the first layer's work.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.neurons.rescale import later_sums, layer_sums, multipliers
from sparx_widgets.neurons.walks import Walks
from sparx_widgets.progress import tracked

if TYPE_CHECKING:
    from sparx_widgets.neurons.mlp import MLP

_VALUES_AT_ONCE = 150_000
"""A batch has about this many values, so that it fits the processor's cache."""
_FEWEST_PAIRS = 64
"""It has at least this many pairs of walks."""


def credit(network: "MLP", walks: Walks, target: int, kind: type) -> tuple[Array, int]:
    """Return what `Network.credit` does. The rescale rule divides a shared step."""
    if walks.shared:
        return walks.by_player(_shared_credit(network, walks, target, kind)), 0
    if walks.mixer.owners is not None:
        return _own_credit(network, walks, target, kind), 0
    return _credit_from_rows(network, walks, target, kind)


def _credit_from_rows(network: "MLP", walks: Walks, target: int, kind: type) -> tuple[Array, int]:
    """Find the credit in the general way, by running every row of every walk."""

    def of_rows(part: slice, rows: Array, _: Mask) -> Array:
        sums = layer_sums(network, rows.astype(kind, copy=False))
        changes = np.diff(network.head.scales(sums[-1], target), axis=2)
        # Rounding must not credit a step that changes nothing.
        return walks.by_step(part, changes * (sums[0][:, 1:] != sums[0][:, :-1]).any(2))

    return walks.credit(max(network.widths, default=1), of_rows)


def flows(network: "MLP", walks: Walks, target: int, factors: Array, kind: type) -> Array:
    """Return what `Network.flows` does, by the rescale rule."""
    if walks.shared:
        return walks.by_player(_shared_flow(network, walks, target, factors, kind).T).T
    total = np.zeros((walks.length, len(network.biases[0])))
    for part, rows, _ in walks.parts(max(network.widths, default=1)):
        sums, own = layer_sums(network, rows.astype(kind, copy=False)), factors[part]
        slopes, output_slopes = multipliers(network, sums, target)
        slopes *= np.diff(sums[0], axis=1)
        at = np.arange(len(rows))[:, None], walks.steps[part]
        scaled: Array = (own * output_slopes[at]).T[:, None].astype(kind)
        total += (scaled @ slopes[at].swapaxes(0, 1))[:, 0]
    return total / len(walks.steps)


def _own_credit(network: "MLP", walks: Walks, target: int, kind: type) -> Array:
    """Return the credit as scales × pairs × players, where each player has a step of its own.

    This is a faster `_credit_from_rows`, for players that each own some encoded inputs. Arrays here
    have a row for each unit, since numpy is fastest along the long last axis.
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
        # The first half holds the first layer's sums along the walks, and the second along their
        # reverses.
        values: Array = np.empty((2, *sums.shape), kind)
        np.add(sums, before, out=values[0])
        np.subtract(values[0, :, -1:], sums, out=values[1])
        values = values.reshape(2, len(sums), -1)
        for function, matrix, bias in zip(network.functions, weights[1:], biases[1:], strict=True):
            along = values if function.name == "relu" else values.swapaxes(1, 2)
            function.write(along, along)
            values = matrix.T @ values
            values += bias[:, None]
        outputs = network.head.scales(values.swapaxes(1, 2), target)
        changes = np.diff((outputs[:, 0] - outputs[:, 1]).reshape(2, players + 1, -1), axis=1)
        found = changes[:, steps[part], np.arange(len(starts))[:, None]]
        # Rounding must not credit a step that changes nothing.
        credits[:, part] = found * ((abs(moves) @ members > 0) / 2)
    return credits


def _shared_credit(network: "MLP", walks: Walks, target: int, kind: type) -> Array:
    """Return scales × pairs × encoded inputs, where steps are shared by the rescale rule."""
    credits: Array = np.empty((2, len(walks.steps) // 2, network.n_inputs), kind)
    for block in _blocks(network, walks, target, kind):
        found = [
            block.slopes[:, :, step] @ block.weights[own].T for step, own in enumerate(block.cuts)
        ]
        credits[:, block.pairs] = (np.dstack(found) * block.moves).take(np.argsort(block.order), 2)
    return credits


def _shared_flow(network: "MLP", walks: Walks, target: int, factors: Array, kind: type) -> Array:
    """Return encoded inputs × first-layer neurons: the mean credit, times its factor."""
    total, owners = np.zeros(network.weights[0].shape[::-1]), walks.mixer.owners
    assert owners is not None
    for block in _blocks(network, walks, target, kind):
        own: Array = factors[::2][block.pairs].astype(kind).take(owners[block.order], 1)
        moves = (block.moves * own).T
        found = [moves[each] @ block.slopes[0, :, step] for step, each in enumerate(block.cuts)]
        total[block.order] += np.vstack(found) * block.weights
    return total / (len(walks.steps) // 2)


@dataclass(frozen=True, eq=False)
class _Block:
    """Pairs of walks that move the players in the same order."""

    pairs: slice
    order: Indices
    """The encoded inputs, sorted by the step that moves them."""
    cuts: list[slice]
    """For each step, the slice of ``order`` that it moves."""
    moves: Array
    """Pairs × sorted inputs: how far each input moves."""
    weights: Array
    """Sorted inputs × first-layer neurons."""
    slopes: Array
    """Scales × pairs × steps × first neurons, as the mean of a walk and its reverse."""


def _blocks(network: "MLP", walks: Walks, target: int, kind: type) -> Iterator[_Block]:
    (weights, biases), steps = network.parameters(kind), walks.steps[::2]
    edges = [0, *(np.flatnonzero((steps[1:] != steps[:-1]).any(1)) + 1).tolist(), len(steps)]
    for first, last in tracked(list(pairwise(edges)), "Finding the reasons"):
        at = steps[first, walks.mixer.owners]
        starts, moves = _ends(walks, slice(first, last), kind)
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
        layers = later_sums(network, np.vstack(list(sums)))
        slopes, output_slopes = multipliers(network, layers, target)
        both = np.stack([slopes * output_slopes[..., None].astype(kind), slopes])
        mean = (both[:, : last - first] + both[:, last - first :]) / 2
        yield _Block(slice(first, last), order, cuts, moves, ordered, mean)


def _ends(walks: Walks, pairs: slice, kind: type) -> tuple[Array, Array]:
    """Return the encoded rows at which some pairs start, and how far each input moves."""
    starts = walks.mixer.origins[walks.starts[::2][pairs]]
    moves = walks.mixer.encoded[walks.cases[::2][pairs]] - starts
    return starts.astype(kind), moves.astype(kind)
