"""What is known of a model's rules, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from sparx_widgets.arrays import Array, Mask, frozen
from sparx_widgets.data.rounding import beside, is_rounder, on_steps
from sparx_widgets.data.schema import Feature

Lack = Literal["", "no_data", "few_rows", "refused", "medium", "file", "pending"]


@dataclass(frozen=True)
class Condition:
    """A feature that has one of some levels, lies in a range, or is missing."""

    position: int
    levels: tuple[str, ...] = ()
    values: tuple[Any, ...] = ()
    """Those levels as the user's table has them."""
    others: tuple[str, ...] = ()
    """All the remaining levels, if they are few and may be named."""
    low: float = -np.inf
    high: float = np.inf
    """Both ends belong to the range."""
    step: float = 0.0
    """The distance between the column's possible values, such as 1 for whole numbers, or 0."""
    missing: bool = False

    @property
    def lower(self) -> tuple[float, bool]:
        """The lower end as it is said, and whether it is left out: 55 and True for "over 55"."""
        return self._said(self.low, -1)

    @property
    def upper(self) -> tuple[float, bool]:
        """The same for the upper end."""
        return self._said(self.high, 1)

    def _said(self, end: float, way: int) -> tuple[float, bool]:
        beyond = beside(end, way, self.step)
        return (beyond, True) if np.isfinite(end) and is_rounder(beyond, end) else (end, False)

    def meets(self, feature: Feature, codes: Array) -> Mask:
        """Return which of a feature's codes meet it. Between two steps, the words decide."""
        if self.levels:
            return np.isin(
                codes, [i for i, name in enumerate(feature.levels) if name in self.levels]
            )
        if self.missing:
            return np.isnan(codes)
        (low, over), (high, under) = self.lower, self.upper
        codes = on_steps(codes, self.step)
        return (codes > low if over else codes >= low) & (codes < high if under else codes <= high)


def all_met(conditions: Sequence[Condition], features: Sequence[Feature], codes: Array) -> Mask:
    """Return which rows meet all of some conditions."""
    return np.asarray(each_met(conditions, features, codes).all(1))


def each_met(conditions: Sequence[Condition], features: Sequence[Feature], codes: Array) -> Mask:
    """Return rows × conditions, given the rows' codes and the features that those belong to."""
    return np.column_stack(
        [c.meets(features[c.position], codes[:, c.position]) for c in conditions]
    )


@dataclass(frozen=True, eq=False)
class Rule:
    """Two or three conditions that together add some ``weights`` to the model's logits."""

    conditions: tuple[Condition, ...]
    weights: Array
    uncertainty: float
    """The 95% half-width of the weights, as a share of them."""
    cases: int
    """How many rows of the data meet it."""
    output: float
    """The model's mean output for those rows."""
    effect: float
    """How much of that mean is due to the rule, which is what rejecting it takes away."""
    error: float
    corners: Array
    """Combinations × outputs: the mean for those rows, with some conditions switched off.

    Bit ``i`` of a combination's number is set where condition ``i`` holds, so the last is the rule.
    """
    observed: Array
    """The mean of their true outcomes, its standard error, and the mean of all. Or empty."""

    @property
    def positions(self) -> set[int]:
        """The features that its conditions are on."""
        return {each.position for each in self.conditions}

    def opposite(self) -> "Rule":
        """Return the same rule for the other of two classes."""
        observed = frozen([1, 0, 1] + self.observed * [-1, 1, -1] if len(self.observed) else [])
        return replace(
            self,
            output=1 - self.output,
            effect=-self.effect,
            observed=observed,
        )


@dataclass(frozen=True, eq=False)
class Rules:
    """The rules for one output, strongest first, and how much of its score they leave."""

    found: tuple[Rule, ...] = ()
    rows: int = 0
    """How many rows of the data were used."""
    additive: bool = False
    """Whether one curve for each column gives nearly every row about the model's output."""
    explained: float = 0.0
    """The share of the score's variance that such curves and the rules account for."""
    rare: bool = False
    """Whether so few rows carry the output that a rule about them could be missed."""
    lack: Lack = ""
    """Why no rules could be looked for, if so."""

    def opposite(self) -> "Rules":
        """Return the same rules for the other of two classes."""
        return replace(self, found=tuple(rule.opposite() for rule in self.found))


@dataclass(frozen=True, eq=False)
class RuleFlows:
    """The part of each feature's effect that passes through each rule."""

    rules: Rules
    values: Array = field(default_factory=lambda: frozen([]))
    """Features × rules. The features are in the order of the effects."""
    errors: Array = field(default_factory=lambda: frozen([]))
    """For each rule, the 95% half-width of all that passes through it."""

    def opposite(self, *, local: bool) -> "RuleFlows":
        """Return the same for the other of two classes. Mean sizes keep their sign."""
        return RuleFlows(
            self.rules.opposite(), frozen(self.values * (-1 if local else 1)), self.errors
        )


def switched(corners: Array, bit: int) -> tuple[Array, Array]:
    """Return the values with a condition off and on: where the others hold, and elsewhere.

    ``corners`` has a value for each combination of the conditions, in the order of `Rule.corners`.
    """
    on = np.flatnonzero(np.arange(len(corners)) >> bit & 1)
    both = np.array([corners[on - 2**bit], corners[on]])
    return both[:, -1], both[:, :-1].mean(1)


def rule_id(index: int) -> str:
    """Return the id of the rule at this place among the strongest."""
    return f"R{index + 1}"
