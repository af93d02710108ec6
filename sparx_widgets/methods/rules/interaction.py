"""What a rule adds to the logits of any row. A rule's effect and its repair both come from here.

For "old and female", we run the model on the row as it is, as a young person, as a man, and as a
young man. The last three tell what age and sex do alone, and the *interaction* is the rest. Unlike
the rule's one weight, it follows the model from row to row, and across the rule's soft edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.methods.reasons.rules import Rule
from sparx_widgets.methods.rules.mixes import Mixes, mean_of_copies

_ROWS = 400
"""On how many rows of the data we look for columns that are tied to a condition's."""
_TIED = 0.03
"""The share of a column's variation that may be left between neighbours in another's order."""
_MEASURED = 320
_MEASURING_DRAWS = 2


@dataclass(frozen=True, eq=False)
class Interaction:
    """A rule in one model. A row is given by its sources, as `Mixes.logits` takes them."""

    mixes: Mixes
    rule: Rule
    beside: Sequence[Rule]
    """The model's other rules, whose interactions must not be taken for this rule's."""

    def moves(self, sources: Indices, target: int) -> Array:
        """Return how far the rule moves the output of some of these rows, which all meet it."""
        rng = np.random.default_rng(0)
        some = sources[np.resize(rng.permutation(len(sources)), _MEASURED)]
        logits, head = self.mixes.logits(some), self.mixes.predictor.head
        without = logits - self.added(some, logits, _MEASURING_DRAWS, rng)
        moves = (head(logits) - head(without))[:, target]
        return moves[np.isfinite(moves)]

    def added(self, sources: Indices, logits: Array, draws: int, rng: np.random.Generator) -> Array:
        """Return the interaction for some rows, which have these ``logits``.

        Each is switched off with so many ``draws`` of other values.
        """
        added = np.zeros_like(logits)
        met = self.mixes.meets(self.rule, sources)
        near = ~self._clearly_off(sources)
        concerned = near.sum(1) > 1
        for other in self.beside:
            if len(self.rule.positions & other.positions) > 1:
                concerned &= met | ~self.mixes.meets(other, sources)
        if len(rows := np.flatnonzero(concerned)):
            own = logits[rows] - self._of_others(sources[rows])
            found = own - self._one_by_one(sources[rows], near[rows], draws, rng)
            # Where the preprocessing refuses every switched row, the rule's weight stands in.
            added[rows] = np.where(np.isnan(found), met[rows, None] * self.rule.weights, found)
        return added

    def _one_by_one(
        self, sources: Indices, near: Mask, draws: int, rng: np.random.Generator
    ) -> Array:
        """Return the logits that some rows would get if each condition only counted alone."""
        count, rows = len(self.rule.conditions), len(sources)
        # Each condition is on alone, and then none is.
        on = np.eye(count + 1, count, dtype=bool)
        switched = np.tile(sources, (len(on), draws, 1))
        for index, condition in enumerate(self.rule.conditions):
            among = np.flatnonzero(
                self._distances_in_data[:, index] >= self._clear_distances[index]
            )
            off = self.mixes.spread_over(among, condition.position, rows, draws, rng).ravel()
            changed = ~on[:, index, None] & np.tile(near[:, index], draws)
            for column in self.columns[index]:
                switched[..., column] = np.where(changed, off, switched[..., column])
        switched = switched.reshape(-1, switched.shape[-1])
        logits = self.mixes.logits(switched) - self._of_others(switched)
        signs = np.append(np.ones(count), 1 - count)
        return mean_of_copies(
            np.tensordot(signs, logits.reshape(len(on), rows * draws, -1), 1), rows
        )

    def _of_others(self, sources: Indices) -> Array | float:
        """Return what the other rules add to the logits of some rows."""
        return sum(self.mixes.meets(each, sources)[:, None] * each.weights for each in self.beside)

    def _clearly_off(self, sources: Indices) -> Mask:
        """Return rows × conditions: whether each fails by more than half of those in the data do.

        A network's edges are soft, so a value just beyond one would switch a rule only half off.
        A column that is tied to a condition's must come from such a row too.
        """
        off = self._distances(sources) >= self._clear_distances
        for index, (own, *tied) in enumerate(self.columns):
            for column in tied:
                alike = sources.copy()
                alike[:, own] = sources[:, column]
                off[:, index] &= self._distances(alike)[:, index] >= self._clear_distances[index]
        return off

    def _distances(self, sources: Indices) -> Array:
        """Return how far each row is from meeting each condition. Another level is very far.

        A missing number counts as near to a range, since the model may fill it in with one inside.
        """
        conditions = self.rule.conditions
        values = np.column_stack([self.mixes.values(each.position, sources) for each in conditions])
        low, high = np.transpose([(each.low, each.high) for each in conditions])
        beyond = np.fmax(low - values, values - high)
        beyond[~np.isfinite(beyond)] = np.inf
        unknown = np.isnan(values) & (np.isfinite(low) | np.isfinite(high))
        return np.where(self.mixes.met(conditions, sources) | unknown, -np.inf, beyond)

    @cached_property
    def _clear_distances(self) -> Array:
        failing = (each[np.isfinite(each)] for each in self._distances_in_data.T)
        return np.array([np.median(each) if len(each) else np.inf for each in failing])

    @cached_property
    def _distances_in_data(self) -> Array:
        return self._distances(self.mixes.cases)

    @cached_property
    def columns(self) -> list[list[int]]:
        """For each condition, the players that are switched with it: its own, and those tied to it.

        A model that has both age and its square has learned the rule through both.
        """
        players = self.mixes.mixer.players
        own = [players.index(each.position) for each in self.rule.conditions]
        codes = self.mixes.mixer.codes
        some = codes[np.random.default_rng(0).permutation(len(codes))[:_ROWS]][:, players]
        order = np.argsort(some, axis=0, kind="stable")
        ranks = np.column_stack([np.searchsorted(np.sort(each), each) for each in some.T])
        ranks = (ranks - ranks.mean(0)) / np.where(ranks.std(0) > 0, ranks.std(0), np.nan)
        found = []
        for player in own:
            # One column follows from another if it hardly varies between neighbours in that order.
            jumps = (
                np.diff(each, axis=0) for each in (ranks[order[:, player]], ranks[order, player])
            )
            tied = np.fmin(*((each**2).mean(0) / 2 for each in jumps)) < _TIED
            found.append([player, *sorted({*np.flatnonzero(tied).tolist()} - {*own})])
        return found
