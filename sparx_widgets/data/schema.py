"""The feature schema: what carries a column from the user's table to the screen.

Rows travel as *codes*: one float per feature, which is the number itself or the position of a
category among its levels. Sampling, distances and edits work on codes alone.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Literal

import numpy as np

from sparx_widgets.arrays import Array, Indices, frozen
from sparx_widgets.neurons.head import Head

MISSING = "missing"
OTHER_WORDS = "(other words)"
_ranges = attrgetter("levels", "mean", "low", "high", "integer")
_PROBED = ("encoded", "used", "profile", "shares")
MediumName = Literal["columns", "sequence", "words", "pixels"]
BETWEEN = -1
UNREAD = -2


@dataclass(frozen=True)
class Passage:
    """A stretch of a text."""

    text: str
    feature: int
    """The position of its feature, or `BETWEEN` for a separator, or `UNREAD` if it is cut off."""


def blank_level(level: int) -> str:
    """Return what a file has in place of a level that may not be named."""
    return f"#{level}"


def _nothing() -> Array:
    return frozen([])


@dataclass(frozen=True, eq=False)
class Feature:
    """One thing that is known about a case, in the user's terms.

    A ``component`` is an input of the network that mixes several columns. It has no column of
    its own and is never sampled; the columns behind it have no ``encoded`` inputs. A
    ``region`` stands for some pixels in what is shown. A ``series`` is one variable of a sequence,
    and has the ``encoded`` inputs of all of its steps.
    """

    name: str
    kind: Literal["number", "category", "component", "region", "series"]
    columns: tuple[Hashable, ...] = ()
    """Its columns in the user's table: several where it was one-hot encoded, or joined."""
    encoded: tuple[int, ...] = ()
    """The network's inputs that depend on this feature alone."""
    used: bool = True
    """Whether it reaches the network at all."""

    levels: tuple[str, ...] = ()
    frequencies: Array = field(default_factory=_nothing)
    ranks: tuple[int, ...] = ()
    """If the levels have an order, the place of each. A missing value has −1."""
    nameable: tuple[int, ...] | None = None
    """The levels that are safe to name. None after loading a file, where the others are blanked."""
    private_name: str = ""
    """The name of an indicator column that few rows have on. It goes by its number instead."""

    mean: float = 0.0
    spread: float = 0.0
    low: float = -np.inf
    high: float = np.inf
    shown: tuple[float, float] = (-np.inf, np.inf)
    """The range for charts and suggestions. `low` and `high` would reveal single rows' values."""
    integer: bool = False
    date: bool = False
    """Whether its numbers are days since 1970."""
    identifier: bool = False
    """Whether its numbers are ids, of which only the case's own may be shown."""
    prose: bool = False
    """Whether its levels are free text, so that any other text is a value too."""
    guessed: bool = False
    """Whether its spread is a guess, because neither the data nor the pipeline shows it."""

    profile: Array = field(default_factory=_nothing)
    """Its encoded inputs minus their average: a row per level, or rows from low to high values."""
    shares: Array = field(default_factory=_nothing)
    """How common each row of the profile is."""

    @property
    def common_levels(self) -> list[int]:
        """The levels that may be named even if the case does not have them."""
        kept = (i for i, text in enumerate(self.levels) if text != blank_level(i))
        return list(kept if self.nameable is None else self.nameable) if self.used else []


@dataclass(frozen=True, eq=False)
class Schema:
    """The features of a model: first those with columns, then any series, then the components."""

    features: tuple[Feature, ...]
    reference: Array
    """The encoded input of an average case."""
    source: Literal["data", "pipeline", "default"]
    """Where the spreads and the average come from."""
    medium: MediumName = "columns"
    """What the features are. Words are there or not, and pixels are numbers."""
    shape: tuple[int, ...] = ()
    """How pixels, or the steps and the variables of a sequence, are arranged."""
    spans: tuple[Passage, ...] = ()
    """The text that words are from."""
    variables_first: bool = False
    """Whether a sequence is variables × steps, rather than steps × variables."""

    @cached_property
    def series(self) -> dict[int, Indices]:
        """For the position of each variable of a sequence, the positions of its steps."""
        if self.medium != "sequence":
            return {}
        cells = np.arange(len(self.variables)).reshape(self.shape)
        return dict(enumerate(cells if self.variables_first else cells.T, cells.size))

    def with_means(self, codes: Array) -> Array:
        """Return the codes of some rows, followed by the mean of each series."""
        means = [codes[..., steps].mean(-1, keepdims=True) for steps in self.series.values()]
        return np.concatenate([codes, *means], axis=-1) if means else codes

    @cached_property
    def variables(self) -> tuple[Feature, ...]:
        """The features that have a code."""
        return tuple(f for f in self.features if f.kind in ("number", "category"))

    @property
    def inputs(self) -> tuple[Feature, ...]:
        """The features that are drawn as input arguments."""
        return tuple(f for f in self.features if f.encoded)

    @property
    def lumped(self) -> int | None:
        """The position of the feature that stands for many minor ones, and so gets no row."""
        last = len(self.features) - 1
        many = self.medium == "words" and last > 0 and self.features[last].name == OTHER_WORDS
        return last if many else None

    @property
    def has_components(self) -> bool:
        """Whether the preprocessing mixes columns."""
        return any(feature.kind == "component" for feature in self.features)

    @cached_property
    def constants(self) -> Indices:
        """The encoded inputs that belong to no feature, since nothing was seen to move them."""
        owned = [index for feature in self.features for index in feature.encoded]
        return np.setdiff1d(np.arange(len(self.reference)), owned)

    def covers(self, encoded: Array) -> bool:
        """Whether a row, or each of several, has the usual values in the `constants`."""
        return np.allclose(encoded[..., self.constants], self.reference[self.constants])

    def with_ranges(self, variables: Sequence[Feature]) -> "Schema":
        """Return the schema with the levels and ranges of these widened features."""
        features = list(self.features)
        for position, (old, new) in enumerate(zip(self.features, variables, strict=False)):
            if _ranges(old) != _ranges(new):
                probed = {name: getattr(old, name) for name in _PROBED}
                features[position] = replace(new, **probed)
        return replace(self, features=tuple(features))


@dataclass(frozen=True, eq=False)
class Case:
    """The row that a local explanation is about."""

    codes: Array
    encoded: Array
    filled: Array
    """The codes with each missing value replaced as the pipeline does, where that is known."""
    logits: Array
    """What the user's own call gives, after any calibration and as logits."""
    verdict: int | None = None
    """The class that the model's ``predict`` picks, if its probabilities favour another."""
    same: bool = True
    """Whether the network that was read gives that too."""
    outcome: Array = field(default_factory=_nothing)
    """Its true outcome, with a value for each output, if it is a row of data with labels."""

    def decision(self, head: Head) -> int:
        """Return the class that the model decides for, or else its highest output."""
        if self.verdict is not None:
            return self.verdict
        return head.verdict(head.plain(self.logits[None])[0])
