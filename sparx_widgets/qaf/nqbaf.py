"""Neural QBAFs, in which arguments attack and support groups of arguments (Definition 5)."""

from dataclasses import dataclass

import numpy as np

from sparx_widgets.arrays import Array, Indices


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
