"""Find the one to three conditions under which each argument is active, and check them.

The columns and the conditions are chosen on the rows that the graph was fitted on. Whether they
are good enough for a name is then decided on the rows that were held out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from sparx_widgets.arrays import Array, Mask
from sparx_widgets.data.privacy import fewest_for_a_rule, fewest_of
from sparx_widgets.data.schema import Feature
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.reasons.rules import Condition, each_met
from sparx_widgets.methods.rules.bins import Bins, bins_of
from sparx_widgets.methods.sparx.sample import Sample
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.qaf.folding import MOST_ARGUMENTS

ACCOUNTED = 0.7
"""The share of the variance of an argument's strength that the columns in its name must explain."""
_TOLD = 0.25
"""The share that must be explained by just knowing whether a row meets the conditions."""
_ALIKE = 0.999
"""Two arguments may share a name if one explains this share of the other's variance."""
_WORTH_A_CONDITION = 0.12
_NARROWING = 0.88
"""A condition should leave at most this share of the rows that meet the others.

One that leaves more is taken only if there is no other, as for "not this rare level".
"""
_CANDIDATES = 5
"""A name chooses among this many leading columns."""
_DRIVES = 0.03
"""Each must have this share of the first one's influence."""
_MOST = 3
"""The most conditions in a name."""
_ROWS = 1000
"""On how many rows names are searched for."""
_DRAWS = 8
"""With how many other rows each is mixed, to tell what some columns account for."""
_PROFILE_ROWS = 250
"""On how many rows a column's values are tried, to tell in which direction it works."""
_LEEWAY = 0.05
"""A value outside a condition may beat one inside by this share of the column's whole effect."""


@dataclass(frozen=True)
class Activity:
    """When an argument is active. It has no conditions if none passed the check."""

    conditions: tuple[Condition, ...] = ()
    accounted: float = 0.0
    """The share of the variance of its strength that the columns of those account for."""
    inside: float = 0.0
    """Its mean strength on the rows that meet the conditions."""
    outside: float = 0.0
    """Its mean strength on the other rows."""


class _Rows:
    """Some rows, on which a graph can be run with the values of some columns replaced."""

    def __init__(
        self, network: MLP, sample: Sample, features: Sequence[Feature], rng: np.random.Generator
    ) -> None:
        self._network = network
        self._inputs = sample.inputs[:_ROWS]
        self._features = features
        self.codes, self.weights = sample.codes[:_ROWS], sample.take(slice(_ROWS)).weights
        self._sums = self._inputs @ network.weights[0].T + network.biases[0]
        self._others = rng.choice(len(self.weights), (_DRAWS, len(self.weights)), p=self.weights)
        self.strengths = network.activations(self._inputs)

    def _run(self, sums: Array, layer: int) -> Array:
        """Return a layer's strengths, given the sums of the first."""
        first = self._network.functions[0](sums)
        return self._network.forward(first, 1)[layer] if layer else first

    def _contribution(self, positions: Sequence[int]) -> Array:
        own = [index for position in positions for index in self._features[position].encoded]
        return self._inputs[:, own] @ self._network.weights[0][:, own].T

    def alike(self, layer: int, row: int, other: int) -> bool:
        """Whether two arguments rise and fall together, as one argument that is made twice."""
        strengths = self.strengths[layer]
        return _explained(strengths[:, row], strengths[:, other], self.weights) >= _ALIKE

    def influence(self, layer: int, position: int) -> Array:
        """Return how far each strength moves when one column takes another row's value."""
        part = self._contribution([position])
        moved = self._run(self._sums - part + part[self._others[0]], layer)
        return self.weights @ (moved - self.strengths[layer]) ** 2

    def profile(self, layer: int, row: int, bins: Bins) -> Array:
        """Return a mean strength for each bin of a column, if every row had a value from that bin.

        It is NaN for a bin without rows.
        """
        part, some = self._contribution([bins.position]), slice(_PROFILE_ROWS)
        used, donors = np.unique(bins.of_rows, return_index=True)
        moved = self._run((self._sums - part)[some] + part[donors, None], layer)[..., row]
        means = np.full(bins.count, np.nan)
        means[used] = moved @ self.weights[some] / self.weights[some].sum()
        return means

    def accounted(self, layer: int, row: int, positions: Sequence[int]) -> float:
        """Return the share of the variance of a strength that these columns account for.

        The first layer's sums are regressed on what these columns add to them. What is left of
        the sums is averaged out, by taking it from other rows.
        """
        parts = np.stack([self._contribution([position]) for position in positions], axis=-1)
        parts -= np.tensordot(self.weights, parts, 1)
        weighted = parts * self.weights[:, None, None]
        inverse = np.linalg.pinv(np.einsum("nap,naq->apq", weighted, parts), 1e-8, hermitian=True)
        kept = np.einsum(
            "nap,ap->na",
            parts,
            np.einsum("apq,aq->ap", inverse, np.einsum("nap,na->ap", weighted, self._sums)),
        )
        guess = self._run(kept + (self._sums - kept)[self._others], layer)[..., row].mean(0)
        return _explained(guess, self.strengths[layer][:, row], self.weights)


def activities(
    network: MLP,
    snapshot: Snapshot,
    fitted: Sample,
    unseen: Sample,
    rng: np.random.Generator,
    *,
    local: bool,
) -> list[list[Activity]]:
    """Return the activity of each argument, up to the first layer that has too many to draw."""
    features = snapshot.schema.variables
    usable = [i for i, f in enumerate(features) if f.encoded and not f.identifier]
    if not (usable and network.widths):
        return []
    first, fresh = (_Rows(network, each, features, rng) for each in (fitted, unseen))
    fewest = fewest_for_a_rule(features, first.codes) or fewest_of(len(first.codes))

    @cache
    def bins(position: int) -> Bins:
        codes = first.codes[:, position]
        if local and features[position].kind == "number":
            # Nearby cases pile up at the ends of the data's range, which are single rows' values.
            low, high = features[position].shown
            codes = np.clip(codes, np.fmin(low, codes[0]), np.fmax(high, codes[0]))
        return bins_of(snapshot, position, codes, fewest)

    def activity(layer: int, row: int, influences: Array, *, detailed: bool = False) -> Activity:
        """A ``detailed`` name has as many columns as it may, and not as few as are enough."""
        order = np.argsort(-influences, kind="stable")[:_CANDIDATES]
        drivers = [usable[i] for i in order if influences[i] >= _DRIVES * influences[order[0]]]
        leading, shares = list[int](), list[float]()
        complete = np.inf if detailed else 1 - _WORTH_A_CONDITION
        while drivers and len(leading) < _MOST and max(shares, default=0) < complete:
            share, best = max((first.accounted(layer, row, [*leading, p]), p) for p in drivers)
            drivers.remove(best)
            leading, shares = [*leading, best], [*shares, share]
        enough = min(max(shares), max(max(shares) - _WORTH_A_CONDITION, ACCOUNTED + 0.05))
        count = len(leading) if detailed else 1 + int(np.argmax(np.array(shares) >= enough))
        columns = list(map(bins, leading[:count]))
        choices = [_true_choices(each, first.profile(layer, row, each)) for each in columns]
        chosen = _conditions(choices, first.strengths[layer][:, row], first.weights, local=local)
        # A column that does most of the work is named first.
        moves = [influences[usable.index(each.position)] for each in columns]
        main = leading[0] if moves[0] > 2 * max(moves[1:], default=0) else None
        pairs = sorted(
            zip(columns, chosen, strict=True),
            key=lambda pair: (pair[0].position != main, pair[0].position),
        )
        conditions = tuple(own.condition(each, snapshot) for own, each in pairs if each is not None)
        if not conditions:
            return Activity()
        accounted = fresh.accounted(layer, row, [each.position for each in conditions])
        met = each_met(conditions, features, fresh.codes).all(1)
        strengths = fresh.strengths[layer][:, row]
        if accounted < ACCOUNTED or _explained(met.astype(float), strengths, fresh.weights) < _TOLD:
            return Activity()
        means = (float(np.average(strengths[m], weights=fresh.weights[m])) for m in (met, ~met))
        return Activity(conditions, accounted, *means)

    found = []
    for layer, _ in enumerate(takewhile(lambda width: width <= MOST_ARGUMENTS, network.widths)):
        influences = np.array([first.influence(layer, position) for position in usable]).T
        named = [activity(layer, row, own) for row, own in enumerate(influences)]
        # Of two different arguments with one name, that which it describes better keeps it.
        order = sorted(range(len(named)), key=lambda row: -named[row].accounted)
        for rank, row in enumerate(order):
            taken = [named[r].conditions for r in order[:rank] if not first.alike(layer, row, r)]
            if named[row].conditions and named[row].conditions in taken:
                other = activity(layer, row, influences[row], detailed=True)
                named[row] = Activity() if other.conditions in taken else other
        found.append(named)
    return found


class _Choices(NamedTuple):
    """The conditions that a column may have, as in `Bins.choices`."""

    bins: Bins
    masks: Mask
    prices: Array


def _true_choices(bins: Bins, profile: Array) -> _Choices:
    """Return the conditions in which each value makes the argument stronger than any outside."""
    known = ~np.isnan(profile)
    masks, prices = bins.choices(np.where(known, profile, profile[known].min()))
    # A name says nothing of missing values and rare levels, which are in the last bin.
    outside = ~masks & known & (np.arange(bins.count) < bins.count - 1)
    least, most = np.where(masks & known, profile, np.inf), np.where(outside, profile, -np.inf)
    in_order = least.min(1) >= most.max(1) - _LEEWAY * np.ptp(profile[known])
    rises = np.where(masks & known, profile, -np.inf).max(1) > np.nanmin(profile)
    return _Choices(bins, masks[in_order & rises], prices[in_order & rises])


def _conditions(
    columns: Sequence[_Choices], strengths: Array, weights: Array, *, local: bool
) -> list[Mask | None]:
    """Return for each column the bins that, with the others', best set the strong rows apart.

    The first row of a ``local`` graph is the case. It must meet the conditions if its strength is
    above the mean, and must otherwise fail one, or a name would be at odds with the picture.
    """
    centred, free = weights * (strengths - weights @ strengths), [None] * len(columns)
    if not local:
        return _improved(columns, centred, weights, free)[1]
    if centred[0] > 0:
        return _improved(columns, centred, weights, [True] * len(columns))[1]
    failing = ([*free[:i], False, *free[i + 1 :]] for i in range(len(columns)))
    return max(
        (_improved(columns, centred, weights, each) for each in failing), key=lambda pair: pair[0]
    )[1]


def _improved(
    columns: Sequence[_Choices], centred: Array, weights: Array, with_case: Sequence[bool | None]
) -> tuple[float, list[Mask | None]]:
    """Choose each condition anew while the others stay, and return them after their gain.

    ``with_case`` says for each whether it must include the first row, or must leave it out.
    """
    chosen: list[Mask | None] = [None] * len(columns)
    for turn in range(3 * len(columns) - 2):
        index, others = turn % len(columns), np.ones(len(weights), bool)
        for place, (own, each) in enumerate(zip(columns, chosen, strict=True)):
            others &= True if each is None or place == index else each[own.bins.of_rows]
        column, choices, prices = columns[index]
        sums, shares = (
            np.bincount(column.of_rows, each * others, column.count) for each in (centred, weights)
        )
        share = choices @ shares
        gains = np.maximum(choices @ sums, 0) ** 2 / np.maximum(share * (1 - share), 1e-12) / prices
        gains[(share < 1e-9) | (share > (1 - 1e-6) * shares.sum())] = 0
        if with_case[index] is not None:
            gains[choices[:, column.of_rows[0]] != with_case[index]] = 0
        narrowing = gains * (share <= _NARROWING * shares.sum())
        gains = narrowing if narrowing.any() else gains
        chosen[index] = choices[gains.argmax()] if gains.any() else None
    if any(
        wanted is False and each is None for wanted, each in zip(with_case, chosen, strict=True)
    ):
        return 0.0, [None] * len(columns)
    return float(gains.max(initial=0)), chosen


def _explained(guess: Array, values: Array, weights: Array) -> float:
    """Return the squared correlation of the two, or 0 unless they rise together."""
    guess, values = (each - weights @ each for each in (guess, values))
    variances = (weights @ guess**2) * (weights @ values**2)
    return (
        float(np.maximum(weights @ (guess * values), 0) ** 2 / variances)
        if variances > 1e-40
        else 0.0
    )
