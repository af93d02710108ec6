"""The ids, order and names of hidden arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase


@dataclass(frozen=True)
class Naming:
    """Who is who in a graph."""

    ids: tuple[tuple[str, ...], ...]
    """For each hidden layer, the id of each row of the clustered MLP."""
    order: tuple[tuple[str, ...], ...]
    """For each hidden layer, its ids from top to bottom."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The names that the user gave."""


def argument_id(layer: int, number: int, depth: int) -> str:
    """Return A, B, C in a network with one hidden layer, and else A1, A2 and then B1, B2."""
    if depth > 1:
        return f"{ascii_uppercase[layer]}{number + 1}"
    rounds, letter = divmod(number, len(ascii_uppercase))
    return ascii_uppercase[letter] + (str(rounds + 1) if rounds else "")


def cast_in_order(orders: Sequence[Sequence[int]]) -> Naming:
    """Hand out ids from top to bottom, given each layer's rows in that order."""
    order = [
        [argument_id(layer, number, len(orders)) for number in range(len(rows))]
        for layer, rows in enumerate(orders)
    ]
    ids = [
        tuple(name for _, name in sorted(zip(rows, names, strict=True)))
        for rows, names in zip(orders, order, strict=True)
    ]
    return Naming(tuple(ids), tuple(map(tuple, order)))
