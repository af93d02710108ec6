"""Walks through a network that is only run, and their flows through the layer that is watched."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.neurons.walks import Walks

if TYPE_CHECKING:
    from sparx_widgets.neurons.traced import TracedNetwork, Weigh


def credit(network: "TracedNetwork", walks: Walks, target: int) -> tuple[Array, int]:
    """Return what `Network.credit` does. Gradients divide a step that moves several players."""
    own = partial(_credit, network, walks, target)
    return walks.credit(_width(network), lambda part, rows, _: own(part, rows))


def flows(network: "TracedNetwork", walks: Walks, target: int, factors: Array) -> Array:
    """Return what `Network.flows` does, and in a last column what no neuron carries."""
    head, weigh = network.head, _weigh(network, target)
    total = np.zeros((walks.steps.shape[1], network.widths[0] + 1))
    for part, rows, _ in walks.parts(_width(network)):
        (logits, shares), steps = network.divide(rows, weigh), walks.steps[part]
        changes, own = np.diff(head.scales(logits, target)[0]), factors[part]
        shares *= head.slopes(logits, target)[1][..., None]
        shares = np.dstack([shares, changes - shares.sum(2)])
        if not walks.shared:
            total += np.einsum("wp,wph->ph", own, shares[np.arange(len(rows))[:, None], steps])
            continue
        # In a shared step, each player's credit is spread over the neurons in proportion to the
        # size of their shares. What is then left of each neuron's share is divided among the
        # players by the size of their credits, so that both margins add up.
        credits = _credit(network, walks, target, part, rows)[0]
        for step in range(walks.length):
            moved = credits * (steps == step)
            gross = np.maximum(abs(moved).sum(1, keepdims=True), 1e-300)
            sizes = abs(shares[:, step]) + 1e-300
            ways = sizes / sizes.sum(1, keepdims=True)
            beyond = shares[:, step] - moved.sum(1, keepdims=True) * ways
            total += (own * moved).T @ ways + (own * abs(moved) / gross).T @ beyond
    return total / len(walks.steps)


def _credit(network: "TracedNetwork", walks: Walks, target: int, part: slice, rows: Array) -> Array:
    head = network.head
    if not walks.shared:
        logits = network.logits(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:2], -1)
        return walks.by_step(part, np.diff(head.scales(logits, target), axis=2))
    logits, shares = network.divide(rows, _weigh(network, target), inputs=True)
    changes, output_slopes = np.diff(head.scales(logits, target)[1]), head.slopes(logits, target)[1]
    # The part of a step's change that the gradients miss is divided among the step's inputs, in
    # proportion to the size of their shares.
    sizes = abs(shares) + 1e-12 * (np.diff(rows, axis=1) != 0)
    missed = (changes - shares.sum(2)) / np.maximum(sizes.sum(2), 1e-300)
    shares += missed[..., None] * sizes
    return walks.by_player(np.stack([(shares * output_slopes[..., None]).sum(1), shares.sum(1)]))


def _weigh(network: "TracedNetwork", target: int) -> "Weigh":
    return lambda logits: network.head.slopes(logits, target)[0]


def _width(network: "TracedNetwork") -> int:
    """Return the width that sets how many rows `Walks.parts` makes at once.

    It is less than the true width, since a traced network splits its rows into batches itself.
    """
    return network.widths[0] // 8
