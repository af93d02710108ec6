"""What can be rejected or taught, and the interface by which a repair sees some cases."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from sparx_widgets.arrays import Array, Indices, Mask
from sparx_widgets.media.source import Source
from sparx_widgets.methods.reasons.rules import Rule
from sparx_widgets.methods.subgroups import Subgroups

_HELD_OUT = 0.25
"""The share of the data that a repair does not train on."""
_ROWS_TO_HOLD_OUT = 40
"""With fewer rows, it trains on all."""


@dataclass(frozen=True, eq=False)
class Rejection:
    """A ``rule``, the feature at a ``position``, or else the word that is its ``name``."""

    name: str
    """What the user called it."""
    rule: Rule | None = None
    position: int | None = None
    beside: tuple[Rule, ...] = ()
    """The model's other rules, whose interactions must not be taken for this rule's."""


class Direction(NamedTuple):
    """A higher value of a feature never lowers an output or, if ``sign`` is −1, never raises it."""

    position: int
    sign: int
    target: int


@dataclass(frozen=True, eq=False)
class Labelled:
    """Some cases, and the outcomes that they should get, with a column for each output."""

    cases: "Cases"
    outcomes: Array


Taught = Rejection | Direction | Labelled


class Lesson(NamedTuple):
    """What is rejected or taught in one call."""

    rejections: tuple[Rejection, ...]
    directions: tuple[Direction, ...]
    labelled: Labelled | None

    @property
    def parts(self) -> tuple[Taught, ...]:
        """All of those."""
        return *self.rejections, *self.directions, *filter(None, [self.labelled])


class Examples(NamedTuple):
    """Inputs to train on, with their logits now and the logits that they should get."""

    inputs: Array | list[str]
    now: Array
    wanted: Array
    own_inputs: Mask | None = None
    """The network's inputs that only the rejected words feed, if there are any."""


class Cases(Protocol):
    """Some rows or texts, and one model that can be run on them and on variants of them."""

    def __len__(self) -> int: ...

    def take(self, rows: Indices) -> Self:
        """Return some of the cases."""

    def of(self, source: Source) -> Self:
        """Return the same cases for another model."""

    def as_several(self, rows: Any) -> Any:
        """Return the user's case or cases as several texts, or as a table."""

    def given(self, rows: Any, labels: Any, what: str) -> tuple[Self, np.ndarray | None]:
        """Read the user's own rows, and their labels if there are any."""

    def keys(self, ignored: Sequence[int] = ()) -> list[Hashable]:
        """Return for each case what is equal for equal cases, apart from some features."""

    def inputs(self) -> Any:
        """Return the cases as a copy is trained on them: encoded rows, or texts."""

    def logits(self) -> Array:
        """Return what the user's own call gives."""

    def without(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Array:
        """Return the logits that the cases would get without what is rejected."""

    def moves(self, rejection: Rejection, target: int) -> Array:
        """Return how far one thing moves the output of some of the cases, which it all affects."""

    def subgroups(self) -> Subgroups | None:
        """Return the search for subgroups of the cases, unless they are texts."""

    def affected(self, rejection: Rejection) -> Mask:
        """Return which cases meet a rule or have a word. A feature affects them all."""

    def forced(self, rejection: Rejection, rng: np.random.Generator) -> Self:
        """Return the cases, changed so that each is affected."""

    def examples(self, rejections: Sequence[Rejection], rng: np.random.Generator) -> Examples:
        """Return what a copy of the model is trained on."""


def shuffled(count: int, seed: int) -> tuple[Indices, int, np.random.Generator]:
    """Return an order of the data's rows, how many of the first are held out, and the generator."""
    rng = np.random.default_rng([seed, 7])
    held_out = round(count * _HELD_OUT) if count >= _ROWS_TO_HOLD_OUT else 0
    return rng.permutation(count), held_out, rng
