"""Walks from reference rows to cases, one feature at a time, as a network is given them.

A *walk* starts at a reference row. Each *step* gives one feature, or *player*, the value that it
has in the case, and the change in the output is that player's *credit*. The mean credit over
reference rows and random orders is the interventional Shapley value.

Walks come in *pairs*: an order and its reverse. Credit is found on two *scales*, the output and its
score (see `Head.scales`). With many players, a step is *shared*: it moves several at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.progress import tracked

_VALUES_AT_ONCE = 200_000


class Mixing(Protocol):
    """Makes rows that take some players from a case, and the others from a reference row."""

    @property
    def encoded(self) -> Array:
        """The cases, as the network takes them."""

    @property
    def origins(self) -> Array:
        """The reference rows, in the same form."""

    @property
    def owners(self) -> Indices | None:
        """The player of each encoded input. None where mixes must run through the pipeline."""

    def rows(self, cases: Indices, starts: Indices, taken: Mask) -> Array:
        """Return encoded mixes. ``taken`` is pairs × mixes × players: True for the case's value."""


@dataclass(frozen=True, eq=False)
class Walks:
    """Pairs of walks: each order of the players is followed by its reverse."""

    mixer: Mixing
    cases: Indices
    starts: Indices
    steps: Indices
    """Walks × players: the step at which each player takes the case's value."""
    length: int
    """The number of steps. With fewer than there are players, a step moves several."""

    @property
    def shared(self) -> bool:
        """Whether a step moves several players."""
        return self.length < self.steps.shape[1]

    def pairs(self, start: int, stop: int) -> "Walks":
        """Return the pairs from ``start`` up to ``stop``."""
        some = slice(2 * start, 2 * stop)
        return Walks(self.mixer, self.cases[some], self.starts[some], self.steps[some], self.length)

    def parts(self, width: int) -> Iterator[tuple[slice, Array, Mask]]:
        """Yield batches: a slice of the walks, their encoded rows, and the players moved so far.

        If the preprocessing cannot encode a row, the row before it is repeated. That step then gets
        no credit, and its change goes to the next step that can be encoded.
        """
        cost = (self.length + 1) * max(width, self.mixer.encoded.shape[1])
        size = max(1, _VALUES_AT_ONCE * (1 if self.mixer.owners is not None else 10) // cost)
        counts = np.arange(self.length + 1)
        for first in tracked(range(0, len(self.steps), size), "Finding the reasons"):
            part = slice(first, first + size)
            taken = self.steps[part, None] < counts[:, None]
            rows = self.mixer.rows(self.cases[part], self.starts[part], taken)
            if self.mixer.owners is None:
                rows[:, 0] = self.mixer.origins[self.starts[part]]
                rows[:, -1] = self.mixer.encoded[self.cases[part]]
                latest = np.maximum.accumulate(counts * np.isfinite(rows).all(2), axis=1)[..., None]
                rows = np.take_along_axis(rows, latest, 1)
                taken = np.take_along_axis(taken, latest, 1)
            yield part, rows, taken

    def credit(self, width: int, of_rows: "RowCredit") -> tuple[Array, int]:
        """Return the credit as scales × pairs × players, and how many rows were skipped."""
        players, skipped = self.steps.shape[1], 0
        credits = np.empty((2, len(self.steps), players))
        for part, rows, taken in self.parts(width):
            credits[:, part] = of_rows(part, rows, taken)
            if self.mixer.owners is None:
                skipped += int((taken[:, 1:] == taken[:, :-1]).all(2).sum())
        return credits.reshape(2, len(self.steps) // 2, 2, players).mean(2), skipped

    def by_step(self, part: slice, changes: Array) -> Array:
        """Give each player the change at its own step, given scales × walks × steps."""
        return np.take_along_axis(changes, self.steps[None, part], 2)

    def by_player(self, values: Array) -> Array:
        """Sum the last axis, which is by encoded input, over each player's inputs."""
        owners, players = self.mixer.owners, np.arange(self.steps.shape[1])
        assert owners is not None
        if np.array_equal(owners, players):
            return values.astype(float)
        order = np.argsort(owners, kind="stable")
        firsts = np.searchsorted(owners[order], players)
        return np.add.reduceat(values[..., order], firsts, axis=-1, dtype=float)


RowCredit = Callable[[slice, Array, Mask], Array]
"""A function from a batch of `Walks.parts` to its credit, as scales × walks × players."""
