"""The reasons for one output, summed up so that they hold nothing of single rows of the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.parts import feature_id
from sparx_widgets.data.rows import ReferenceKind
from sparx_widgets.methods.inspection import Response
from sparx_widgets.methods.reasons.groups import Flows
from sparx_widgets.methods.reasons.rules import RuleFlows, Rules
from sparx_widgets.methods.reasons.trends import Trend
from sparx_widgets.qaf.graph import ranked
from sparx_widgets.qaf.nodes import Term

OUTPUT = 0
"""The position of the first scale: a probability, or a regression's value."""
SCORE = 1
"""The position of the second scale: the log-odds."""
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
    source: ReferenceKind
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
    times: Array
    """For a sequence, variables × steps: how each effect on the output divides over time.

    A minor variable of many has zeros. Any other kind of input has nothing.
    """
    usual: Array
    """For a sequence with a reference of the user's choice, its mean of each value."""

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

    @property
    def strongest_first(self) -> list[int]:
        """The features' positions, by the size of their effects on the output."""
        return [self.features[i] for i in np.argsort(-abs(self.values[OUTPUT]), kind="stable")]

    def terms(self, scale: int, levels: Mapping[str, int | None]) -> list[Term]:
        """Return the effects, strongest first.

        A mean size takes the sign of a higher number. Where one of a category's ``levels`` is
        named, the number is that level's own mean effect.
        """
        terms = []
        for player, node in enumerate(map(feature_id, self.features)):
            level, value = levels.get(node), float(self.values[scale, player])
            trend = self.trends[player] if self.trends else None
            if trend and trend.shape == "levels" and level in trend.values:
                own = float(trend.means[trend.values == level][0])
                terms.append(Term(node, own, level, overall=value))
            else:
                sign = trend.sign if trend else 1
                terms.append(Term(node, value * (sign or 1), None, sided=bool(sign)))
        return ranked(terms)


@runtime_checkable
class Reasons(Protocol):
    """Where a record gets its reasons from."""

    @property
    def values(self) -> tuple[Any, ...]:
        """The case's value of each variable."""

    @property
    def held_at(self) -> str:
        """Where `silenced` holds a group's neurons: at their "mean", or at "zero"."""

    def effects(self, target: int, *, components: bool = False) -> Effects | None:
        """Return the effects on an output, if they can be had."""

    def flows(self, target: int, most: int) -> Flows:
        """Return those effects, divided among at most this many groups."""

    def rule_flows(self, target: int) -> RuleFlows:
        """Return the model's rules, and how much of those effects passes through each."""

    def has_effects(self, target: int) -> bool:
        """Whether the effects on an output can be had. They are not computed for this."""

    def silenced(self, target: int, most: int) -> Array:
        """Return the output, and then that with each group held at the reference's mean."""

    def response(self, position: int) -> Response | None:
        """Return the model's outputs as one feature of the case varies, if they can be had."""


@dataclass(frozen=True, eq=False)
class StoredReasons:
    """The reasons that a file holds, by the output's position as text."""

    values: tuple[str | int | float | bool | None, ...]
    """The case's value of each variable."""
    columns: Mapping[str, Effects]
    components: Mapping[str, Effects]
    groups: Mapping[str, Flows]
    held: Mapping[str, Array]
    """What `silenced` gives."""
    responses: Mapping[str, Response]
    """By the feature's position."""
    rules: Mapping[str, RuleFlows]
    held_at: Literal["mean", "zero"] = "mean"

    def effects(self, target: int, *, components: bool = False) -> Effects | None:
        """Return the effects on an output, if the file has them."""
        known = self.components if components and self.components else self.columns
        return known.get(str(target))

    def flows(self, target: int, most: int) -> Flows:
        """Return the flows as they were grouped."""
        return self.groups[str(target)]

    def rule_flows(self, target: int) -> RuleFlows:
        """Return the rules for an output, if the file has them."""
        return self.rules.get(str(target), RuleFlows(Rules(lack="file")))

    def has_effects(self, target: int) -> bool:
        """Whether the file has the effects on an output."""
        return str(target) in self.columns

    def silenced(self, target: int, most: int) -> Array:
        """Return the outputs with each group held, if the file has them."""
        return self.held.get(str(target), np.empty(0))

    def response(self, position: int) -> Response | None:
        """Return the chart of a feature, if the file has it."""
        return self.responses.get(str(position))
