"""Choose the walks from reference rows to a case, and tell what they cost."""

import numpy as np

from sparx_widgets.arrays import Indices
from sparx_widgets.data.mixing import Mixer
from sparx_widgets.methods.reasons.walker import Walker
from sparx_widgets.neurons.walks import Walks

_SHARED_STEPS = 16


def walk_cost(walker: Walker, mixer: Mixer, length: int) -> float:
    """Return what a pair of walks costs. Shared steps also need a backward pass."""
    return 2 * (length + 1) * row_cost(walker, mixer) * (1 if length == len(mixer.players) else 2.5)


def row_cost(walker: Walker, mixer: Mixer) -> float:
    """Return what one step of a walk costs, in multiplications. Some 10¹⁰ take a second."""
    return walker.walking_cost + mixer.cost + 1000


def walk_length(walker: Walker, mixer: Mixer, most: float) -> int:
    """Return a step for each player, or fewer if there are over ``most`` and they can share."""
    players = len(mixer.players)
    apart = mixer.owners is None or not walker.shares_steps(players)
    return players if players <= max(most, _SHARED_STEPS) or apart else _SHARED_STEPS


def walking_precision(walker: Walker, mixer: Mixer) -> type[np.floating]:
    """Return single precision, unless that would blur what some of the rows give."""
    rows = mixer.reference.encoded
    some = np.vstack([mixer.encoded[:4], rows[:: len(rows) // 64 + 1]])
    return walker.precision(some, always=True)


def draw_walks(
    mixer: Mixer,
    cases: Indices,
    starts: Indices,
    length: int,
    rng: np.random.Generator,
    block: int = 1,
) -> Walks:
    """Return a random order and its reverse for each pair of a case and a reference row.

    Where steps are shared, a ``block`` of pairs may have one order, which an MLP walks faster.
    """
    players = len(mixer.players)
    block, steps = block if length < players else 1, np.arange(players) * length // max(players, 1)
    order = rng.permuted(np.tile(steps.astype(np.int16), (-(-len(starts) // block), 1)), axis=1)
    order = np.repeat(order, block, axis=0)[: len(starts)]
    both = np.stack([order, length - 1 - order], axis=1).reshape(2 * len(starts), players)
    return Walks(mixer, np.repeat(cases, 2), np.repeat(starts, 2), both, length)
