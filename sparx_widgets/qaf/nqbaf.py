"""Neural QBAFs (Definition 5), and their twelve properties (Table 1 of Sukpanichnant et al.)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask

NAMES = (
    *("Additive Monotonicity", "Balance", "Weakening", "Strengthening", "Weakening Soundness"),
    *("Strengthening Soundness", "Equivalence", "Attack Counting", "Support Counting"),
    *("Base Score Reinforcement", "Attack Reinforcement", "Support Reinforcement"),
)
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class NQBAF:
    """A framework with its strengths. Arguments are numbers: there is one for every edge.

    Attributes
    ----------
    strengths, base_scores : array
        σ and γ of each argument.
    group_of : int array
        The group that each argument belongs to, or −1.
    groups : tuple of str
        The name of each group.
    group_strengths : array
        σ of each group.
    attacks, supports : int arrays
        Rows of an argument and the group that it attacks or supports.
    """

    strengths: Array
    base_scores: Array
    group_of: Indices
    groups: tuple[str, ...]
    group_strengths: Array
    attacks: Indices
    supports: Indices

    def __repr__(self) -> str:
        return (
            f"NQBAF({len(self.strengths):,} arguments in {len(self.groups):,} groups, "
            f"{len(self.attacks):,} attacks, {len(self.supports):,} supports)"
        )

    @property
    def arguments(self) -> range:
        """The numbers of all arguments."""
        return range(len(self.strengths))

    def members(self, group: str) -> Indices:
        """Return the arguments in the group of this name."""
        return np.flatnonzero(self.group_of == self.groups.index(group))

    def attackers(self, group: str) -> Indices:
        """Return the arguments that attack the group of this name."""
        return self.attacks[self.attacks[:, 1] == self.groups.index(group), 0]

    def supporters(self, group: str) -> Indices:
        """Return the arguments that support the group of this name."""
        return self.supports[self.supports[:, 1] == self.groups.index(group), 0]


@dataclass(frozen=True)
class PropertyCheck:
    """How many groups, or ordered pairs of groups, meet a property's premise, and how many fail."""

    name: str
    instances: int
    violations: int

    @property
    def status(self) -> str:
        """Whether the property was ``held``, ``violated``, or ``vacuous`` for want of instances."""
        return "violated" if self.violations else "held" if self.instances else "vacuous"


class _Side:
    """The attackers, or the supporters, of each group."""

    def __init__(self, framework: NQBAF, pairs: Indices) -> None:
        count, values = len(framework.groups), framework.strengths[pairs[:, 0]]
        self.total = np.bincount(pairs[:, 1], values, count)
        self.gross = np.bincount(pairs[:, 1], abs(values), count)
        self.sizes = np.bincount(pairs[:, 1], minlength=count)
        ordered = pairs[np.lexsort(pairs.T), 0]
        self.sets = np.split(ordered, np.cumsum(self.sizes)[:-1])[:count]

    def alike(self) -> Iterator[tuple[Indices, Indices]]:
        """Yield each group, repeated, beside the others that have the same set on this side."""
        classes = defaultdict(list)
        for group, members in enumerate(self.sets):
            classes[members.tobytes()].append(group)
        for groups in map(np.array, classes.values()):
            for group in groups if len(groups) > 1 else ():
                yield np.full(len(groups) - 1, group), groups[groups != group]

    def inside(self, first: Indices, second: Indices) -> Mask:
        """Whether each first group's set is contained in the second's."""
        pairs = zip(first, second, strict=True)
        # Comparing first members rules out nearly every pair without building a set.
        return np.array([self._contains(self.sets[a], self.sets[b]) for a, b in pairs], dtype=bool)

    @staticmethod
    def _contains(small: Indices, large: Indices) -> bool:
        return len(small) == 0 or (small[0] in large and bool(np.isin(small, large).all()))


def check_properties(framework: NQBAF) -> list[PropertyCheck]:
    """Return a finding for each property, in the table's order.

    A premise on numbers must hold by more than rounding could explain, and so must a failed
    equality. Property 1 reads σ for the table's ρ, and Definition 8 reads Σ for its second σ.
    """
    att, sup = _Side(framework, framework.attacks), _Side(framework, framework.supports)
    sigma, count = framework.group_strengths, len(framework.groups)
    gamma = np.bincount(framework.group_of + 1, framework.base_scores, count + 1)[1:]
    own = np.bincount(framework.group_of + 1, abs(framework.strengths), count + 1)[1:]
    slack = _TOLERANCE * (att.gross + sup.gross + own)
    attacked, supported = att.sizes > 0, sup.sizes > 0
    clear = att.gross + sup.gross > slack
    counts = np.zeros((len(NAMES), 2), dtype=int)

    def record(number: int, premise: Mask, conclusion: Mask) -> None:
        counts[number - 1] += premise.sum(), (premise & ~conclusion).sum()

    record(1, np.ones(count, dtype=bool), abs(sigma - att.total - sup.total) <= slack)
    record(2, ~attacked & ~supported, abs(sigma - gamma) <= slack)
    record(3, attacked & ~supported & clear, sigma < gamma)
    record(4, ~attacked & supported & clear, sigma > gamma)
    record(5, sigma < gamma - slack, attacked)
    record(6, sigma > gamma + slack, supported)
    for same, other, sign, counting, reinforcement in ((sup, att, 1, 8, 11), (att, sup, -1, 9, 12)):
        for first, second in same.alike():
            margin: Array = slack[first] + slack[second]
            lead, level = sigma[first] - sigma[second], abs(gamma[first] - gamma[second]) <= margin
            inside, fewer = other.inside(first, second), other.sizes[first] < other.sizes[second]
            record(counting, inside & fewer & level, sign * lead > 0)
            record(
                reinforcement, (other.total[first] - other.total[second] > margin) & level, lead > 0
            )
            if same is sup:
                record(7, inside & ~fewer & level, abs(lead) <= margin)
                record(10, inside & ~fewer & (gamma[first] - gamma[second] > margin), lead > 0)
    return [
        PropertyCheck(name, int(n), int(bad)) for name, (n, bad) in zip(NAMES, counts, strict=True)
    ]
