"""Choose the walks from reference rows to a case, and run them on the network or the model."""

from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.data.mixing import Mixer, telling_rows
from sparx_widgets.data.rows import Rows
from sparx_widgets.models.predictor import Predictor
from sparx_widgets.neurons.walks import Walks

_EFFORT = 40
_UNBATCHED = 3
"""How many times as long a row takes when it is run alone."""
_SHARED_STEPS = 16


class Walker(Protocol):
    """The members of `Network` that walks need."""

    @property
    def effort(self) -> int: ...
    @property
    def block(self) -> int: ...
    @property
    def walking_cost(self) -> float: ...
    def credit(self, walks: Walks, target: int, kind: type = float) -> tuple[Array, int]: ...
    def shares_steps(self, players: int) -> bool: ...
    def precision(self, rows: Array, *, always: bool = False) -> type[np.floating]: ...


@dataclass(frozen=True, eq=False)
class CallWalker:
    """A `Walker` that runs the user's own call on every row of every walk."""

    predictor: Predictor
    mixer: Mixer
    effort: int = _EFFORT
    block: int = 1

    @property
    def walking_cost(self) -> float:
        """What one row costs, in multiplications."""
        call = self.predictor.call
        assert call is not None
        pipeline = self.mixer.pipeline_cost * call.whole
        return (2 * self.predictor.walking_cost + pipeline) * (1 if call.batched else _UNBATCHED)

    def credit(self, walks: Walks, target: int, kind: type = float) -> tuple[Array, int]:
        """Return each player's credit as scales × pairs × players, and the rows skipped."""
        predictor, mixer = self.predictor, self.mixer
        origins, ends = (rows.logits(predictor) for rows in (mixer.reference, mixer.cases))

        def of_rows(part: slice, rows: Array, taken: Mask) -> Array:
            cases, starts = walks.cases[part], walks.starts[part]
            mixes = mixer.for_predictor(cases, starts, taken, rows)
            # The model is not run on a walk's ends, which are known, nor on a row that repeats the
            # one before it. So rounding cannot credit a step that changes nothing.
            whole = isinstance(mixes, Rows) and predictor.call and predictor.call.whole
            values = cast(Rows, mixes).codes.reshape(*rows.shape[:2], -1) if whole else rows
            before, after = values[:, :-1], values[:, 1:]
            moved = ((before != after) & ~(np.isnan(before) & np.isnan(after))).any(2)
            counts = np.pad(moved.cumsum(1), ((0, 0), (1, 0)))
            finished = counts == counts[:, -1:]
            new = np.pad(moved, ((0, 0), (1, 0))) & ~finished
            logits = np.where(
                (finished & (counts > 0))[..., None], ends[cases, None], origins[starts, None]
            )
            logits[new] = predictor.own_logits(mixes.take(np.flatnonzero(new)))
            latest = np.maximum.accumulate(np.arange(new.shape[1]) * (new | finished), axis=1)
            logits = np.take_along_axis(logits, latest[..., None], 1)
            return walks.by_step(part, np.diff(predictor.head.scales(logits, target), axis=2))

        return walks.credit(1, of_rows)

    def shares_steps(self, players: int) -> bool:
        """Nothing but a network's slopes could divide a step."""
        return False

    def precision(self, rows: Array, *, always: bool = False) -> type[np.floating]:
        """The model keeps its own."""
        return np.float64


def walker_of(predictor: Predictor, mixer: Mixer) -> Walker:
    """Return the network if it agrees with the model on cases, reference rows and mixes."""
    if (neurons := predictor.neurons) is None:
        return CallWalker(predictor, mixer)
    if (call := predictor.call) is None:
        return neurons
    ends = (rows.prediction(predictor).same.all() for rows in (mixer.cases, mixer.reference))
    if call.branches or not all(ends):
        return CallWalker(predictor, mixer)
    if not (count := call.checked):
        return neurons
    cases, starts = telling_rows(mixer.cases, count)[::-1], telling_rows(mixer.reference, count)
    # From few players of the case to nearly all, so that texts of every length are in the batch.
    shares = (np.arange(count)[:, None, None] + 0.5) / count
    taken = np.random.default_rng(0).random((count, 1, len(mixer.players))) < shares
    rows = mixer.rows(cases, starts, taken)
    valid = np.isfinite(rows).all((1, 2))
    mixes = mixer.for_predictor(cases[valid], starts[valid], taken[valid], rows[valid])
    return neurons if predictor.run(mixes).same.all() else CallWalker(predictor, mixer)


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
