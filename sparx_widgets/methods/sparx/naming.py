"""The ids, order and names of hidden arguments, and how they carry over to another clustering."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.errors import OptionError, listing
from sparx_widgets.methods.sparx.cluster import membership
from sparx_widgets.methods.sparx.clustered import ClusteredMLP

_LASTING = 0.5
"""Below this overlap an argument is mostly other neurons, and a name would mislead on it."""


@dataclass(frozen=True)
class Naming:
    """Which argument is which."""

    ids: tuple[tuple[str, ...], ...]
    """For each hidden layer, the id of each row of the clustered MLP."""
    order: tuple[tuple[str, ...], ...]
    """For each hidden layer, its ids from top to bottom."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The names that the user gave."""

    def place(self, argument: str) -> tuple[int, int]:
        """Return an argument's hidden layer, and its row there."""
        return next((d, ids.index(argument)) for d, ids in enumerate(self.ids) if argument in ids)

    def with_names(self, names: Mapping[str, str]) -> "Naming":
        """Return the naming with just these names. An empty name is no name."""
        ids = list(itertools.chain(*self.order))
        if unknown := [key for key in names if key not in ids]:
            raise OptionError(f"There is no argument {listing(unknown)}. There are {listing(ids)}.")
        return replace(
            self, names={key: name.strip() for key, name in names.items() if name.strip()}
        )


def named_in_order(orders: Sequence[Sequence[int]], depth: int) -> Naming:
    """Hand out ids from top to bottom, given each layer's rows in that order.

    ``depth`` is the number of the model's hidden layers.
    """
    order = [[_id(d, n, depth) for n in range(len(rows))] for d, rows in enumerate(orders)]
    ids = [[order[d][n] for n in np.argsort(rows)] for d, rows in enumerate(orders)]
    return Naming(tuple(map(tuple, ids)), tuple(map(tuple, order)))


def inherited(graph: ClusteredMLP, before: ClusteredMLP, old: Naming) -> Naming:
    """Keep the id and the place of each argument that lives on. A new one follows its parent.

    A layer that the graph before did not have gets new ids.
    """
    ids, order, depth = [], [], len(graph.original.widths)
    fresh = named_in_order([range(width) for width in graph.network.widths], depth)
    for layer, known in enumerate(old.ids[: len(graph.clusters)]):
        overlap = overlaps(graph, before, layer)
        matched, rows = pairs(overlap), range(len(overlap))
        candidates = (_id(layer, n, depth) for n in itertools.count())
        unused = (name for name in candidates if name not in known)
        new = [known[matched[row]] if row in matched else next(unused) for row in rows]
        parents = [known[matched.get(row, int(overlap[row].argmax()))] for row in rows]
        places = [(old.order[layer].index(parents[row]), row not in matched) for row in rows]
        ids.append(tuple(new))
        order.append(tuple(name for _, name in sorted(zip(places, new, strict=True))))
    return Naming((*ids, *fresh.ids[len(ids) :]), (*order, *fresh.order[len(ids) :]))


def counterparts(graph: ClusteredMLP, other: ClusteredMLP) -> list[tuple[int, int, int]]:
    """Return each argument that the two graphs have in common: its layer, and its row in each."""
    shared = min(len(graph.clusters), len(other.clusters))
    layers = enumerate(overlaps(graph, other, layer) for layer in range(shared))
    return [
        (d, *rows) for d, each in layers for rows in pairs(each).items() if each[rows] >= _LASTING
    ]


def overlaps(graph: ClusteredMLP, other: ClusteredMLP, layer: int) -> Array:
    """Return the Jaccard index of each pair of clusters, counting neurons by their activity."""
    activity = np.sqrt(graph.stats[layer].energy)
    activity = activity + 1e-6 * (activity.max() or 1.0)
    ours, theirs = membership(graph.clusters[layer]), membership(other.clusters[layer])
    shared = ours * activity @ theirs.T
    return shared / ((ours @ activity)[:, None] + theirs @ activity - shared)


def pairs(overlap: Array) -> dict[int, int]:
    """Pair rows with columns so that the total overlap is largest."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))


def _id(layer: int, number: int, depth: int) -> str:
    """Return A, B, C in a network with one hidden layer, and else A1, A2 and then B1, B2."""
    if depth > 1:
        return f"{ascii_uppercase[layer]}{number + 1}"
    rounds, letter = divmod(number, len(ascii_uppercase))
    return ascii_uppercase[letter] + (str(rounds + 1) if rounds else "")
