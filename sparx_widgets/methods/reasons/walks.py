"""Walk from a reference row to a case, one feature at a time, and credit each step's change.

The mean over reference rows and random orders is the interventional Shapley value.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices
from sparx_widgets.inputs.tabular.mixing import Mixer
from sparx_widgets.network.base import BaseNetwork
from sparx_widgets.network.mlp import MLP, precision
from sparx_widgets.network.traced import TracedNetwork
from sparx_widgets.progress import tracked

_VALUES_AT_ONCE = 200_000
_SHARED_STEPS, _OWN_STEPS = 16, 100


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

    def first(self, pairs: int) -> "Walks":
        """Return the first pairs."""
        some = slice(2 * pairs)
        return Walks(self.mixer, self.cases[some], self.starts[some], self.steps[some], self.length)

    def parts(self, width: int) -> Iterator[tuple[slice, Array, int]]:
        """Yield stretches of the walks with their rows, and how many rows had to be skipped.

        Where the model has no answer for a row, the walk waits until a later step gives one.
        """
        cost = (self.length + 1) * max(width, self.mixer.encoded.shape[1])
        size = max(1, _VALUES_AT_ONCE * (1 if self.mixer.owners is not None else 10) // cost)
        counts = np.arange(self.length + 1)
        for first in tracked(range(0, len(self.steps), size), "Finding the reasons"):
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


def walk_cost(network: BaseNetwork, mixer: Mixer, length: int) -> float:
    """Return what a pair of walks costs. Shared steps also need a backward pass."""
    return (
        2 * (length + 1) * row_cost(network, mixer) * (1 if length == len(mixer.players) else 2.5)
    )


def row_cost(network: BaseNetwork, mixer: Mixer) -> float:
    """Return what one step of a walk costs, in multiplications. Some 10¹⁰ take a second."""
    products = network.n_weights / (3 if isinstance(network, MLP) and network.large else 1)
    return products + 50 * sum(network.widths) + 100 * network.n_outputs + mixer.cost + 1000


def walk_length(network: BaseNetwork, mixer: Mixer, most: float) -> int:
    """Return a step for each player, or fewer if there are over ``most`` and they can share."""
    players, apart = len(mixer.players), mixer.owners is None
    if isinstance(network, TracedNetwork):
        # Its gradients divide a shared step only roughly, and codes have none.
        apart |= players <= _OWN_STEPS or not network.smooth
    return players if players <= max(most, _SHARED_STEPS) or apart else _SHARED_STEPS


def walking_precision(network: BaseNetwork, mixer: Mixer) -> type[np.floating]:
    """Return single precision, unless that would blur what some of the rows give."""
    rows = mixer.reference.encoded
    some = np.vstack([mixer.encoded[:4], rows[:: len(rows) // 64 + 1]])
    return precision(network, some, always=True)


def stratified(order: Indices, shape: tuple[int, ...], rng: np.random.Generator) -> Indices:
    """Draw from each of ``shape[-1]`` equal stretches of the rows in this order."""
    return order[((np.arange(shape[-1]) + rng.random(shape)) * len(order) / shape[-1]).astype(int)]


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
