"""The reasons for one output, summed up so that they hold nothing of single rows of the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.graph.arguments import Term, ranked
from sparx_widgets.inputs.tabular.parts import feature_id
from sparx_widgets.inputs.tabular.rows import Source
from sparx_widgets.methods.reasons.groups import Flows
from sparx_widgets.methods.reasons.trends import Trend

OUTPUT, SCORE = 0, 1
"""The two scales: a probability or a regression's value, and the log-odds."""
ROUGH = 0.15
"""The errors, as a share of the effects, from which the reasons are called rough."""


@dataclass(frozen=True, eq=False)
class Effects:
    """The effects on one output. Arrays have a row for each scale."""

    features: tuple[int, ...]
    """Their positions in the schema."""
    values: Array
    """Of one case, or else their mean sizes."""
    errors: Array
    typical: Array
    trends: tuple[Trend, ...]
    """Empty for one case."""
    source: Source
    rows: tuple[int, int]
    """How many rows of the reference were used, and how many it has."""
    against: tuple[str, ...]
    """Each feature's value in the reference, if that is one row of the user's choice."""
    standing: Array
    """For one case, the share of the reference below each of its numbers, or at each level."""
    shared: bool
    """Whether there were too many features for each to have a step of its own."""
    skipped: float
    """The share of mixed rows that the model had no answer for."""

    @property
    def roughness(self) -> float:
        """The errors as a share of the effects, or 0 if that is not worth a word."""
        size, error = (float(np.linalg.norm(each[OUTPUT])) for each in (self.values, self.errors))
        return error / size if error > ROUGH * size > 1e-6 else 0.0

    def trend(self, position: int) -> Trend:
        """Return the trend of the feature at this position of the schema."""
        return self._trends[position]

    @cached_property
    def _trends(self) -> dict[int, Trend]:
        return dict(zip(self.features, self.trends, strict=True))

    def terms(self, scale: int, levels: Mapping[str, int | None]) -> list[Term]:
        """Return the effects, strongest first.

        A mean size takes the sign of a higher number, or of the one of a category's ``levels``.
        """
        terms = []
        for player, node in enumerate(map(feature_id, self.features)):
            level = levels.get(node)
            sign = self.trends[player].sign(level) if self.trends else 1
            value = float(self.values[scale, player]) * (sign or 1)
            terms.append(Term(node, value, level, sided=bool(sign)))
        return ranked(terms)


@runtime_checkable
class Reasons(Protocol):
    """Where a record gets its reasons from."""

    @property
    def values(self) -> tuple[Any, ...]:
        """The case's value of each variable."""

    def effects(self, target: int, *, components: bool = False) -> Effects | None:
        """Return the effects on an output, if they can be had."""

    def flows(self, target: int, most: int) -> Flows:
        """Return those effects, divided among at most this many groups."""


@dataclass(frozen=True, eq=False)
class SavedReasons:
    """The reasons that a file holds, by the output's position as text."""

    values: tuple[str | int | float | bool | None, ...]
    """The case's value of each variable."""
    columns: Mapping[str, Effects]
    components: Mapping[str, Effects]
    groups: Mapping[str, Flows]

    def effects(self, target: int, *, components: bool = False) -> Effects | None:
        """Return the effects on an output, if the file has them."""
        known = self.components if components and self.components else self.columns
        return known.get(str(target))

    def flows(self, target: int, most: int) -> Flows:
        """Return the flows as they were grouped."""
        return self.groups[str(target)]
