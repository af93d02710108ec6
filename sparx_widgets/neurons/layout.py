"""How one flat row of numbers is cut into the arrays that a model takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

PICTURE = -1
"""In place of the axis of a sequence's variables, this says that rows are pictures."""


@dataclass(frozen=True)
class Piece:
    """One array among a model's inputs."""

    shape: tuple[int, ...] | None
    """The shape of one row of it, or None for an input that is passed as None."""
    dtype: str = "float32"
    key: str = ""

    @property
    def size(self) -> int:
        """Its number of values in one row."""
        return 0 if self.shape is None else math.prod(self.shape)


@dataclass(frozen=True)
class Layout:
    """One array, or a tuple, list or dict of several."""

    pieces: tuple[Piece, ...]
    container: type | None = None

    @property
    def width(self) -> int:
        """The number of values in a flat row."""
        return sum(piece.size for piece in self.pieces)

    def with_each(self, **changes: Any) -> "Layout":
        """Return the layout with the same change to each piece."""
        return replace(self, pieces=tuple(replace(piece, **changes) for piece in self.pieces))

    def split(self, rows: Any, convert: Callable[[Any, Piece], Any]) -> Any:
        """Cut flat rows, an array or a tensor, and ``convert`` each piece."""
        parts, start = [], 0
        for piece in self.pieces:
            values, start = rows[:, start : start + piece.size], start + piece.size
            shaped = None if piece.shape is None else values.reshape(len(rows), *piece.shape)
            parts.append(None if shaped is None else convert(shaped, piece))
        if self.container is dict:
            return {piece.key: part for piece, part in zip(self.pieces, parts, strict=True)}
        return self.container(parts) if self.container else parts[0]


def single(shape: tuple[int, ...]) -> Layout:
    """Return the layout of one array of floats."""
    return Layout((Piece(shape),))
