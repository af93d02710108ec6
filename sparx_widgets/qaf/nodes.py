"""A class for each kind of node that is drawn.

Methods fill in the numbers. The fields that hold words stay empty until ``narration/`` fills them.
What each kind answers to a question is in ``narration/answers/``.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, NamedTuple

OUTCOME = "outcome"
"""The id of the node that is argued about."""
Kind = Literal["feature", "argument", "outcome", "others", "picture", "group", "rule", "direct"]

State = Literal["stronger", "usual", "weaker", "defeated", "unclear"]
"""How an argument's strength at the case compares with its usual one.

It is "unclear" where that would mislead, since the argument's effect goes the other way.
"""


class Term(NamedTuple):
    """What one node adds to another, or takes from it."""

    node: str
    value: float
    level: int | None = None
    """Across all cases, the level of a category that the value is for."""
    phrase: str = ""
    sided: bool = True
    """False for a mean size that speaks neither for nor against, such as that of a U-shape."""
    overall: float | None = None
    """Where the value is one level's effect, the mean size of its whole column's."""

    @property
    def size(self) -> float:
        """How much it matters. A rare level with a large effect matters little."""
        return abs(self.value) if self.overall is None else self.overall


@dataclass(frozen=True)
class Node:
    """What a node of any kind has."""

    kind: ClassVar[Kind]
    """What the front end calls this class."""
    id: str
    strength: float | None = None
    """At the case; None across all cases."""
    _: KW_ONLY
    base: float = 0.0
    """What the edges are added to."""
    drivers: tuple[Term, ...] = ()
    """The effect of each feature on this node along all paths, strongest first."""
    members: tuple[str, ...] = ()
    """The neurons that it stands for, or the nodes that were lumped together."""
    net: float | None = None
    """What it adds to the outcome, over all its paths."""

    label: str = ""
    """``age = 28`` for a feature, the name of an argument, or the name of a class."""
    short: str = ""
    """What a table calls it."""
    name: str = ""
    """What the user can ask for it by: a feature's name, or the one they gave an argument."""
    remark: str = ""
    """The small print beside its label."""
    amount: str = ""
    """Its number as it is printed, where that must add up with others. The outcome's value."""

    @property
    def silent(self) -> bool:
        """Whether it is an argument without strength at the case."""
        return False

    @property
    def in_a_sentence(self) -> str:
        """What a sentence calls it."""
        return self.short


@dataclass(frozen=True, kw_only=True)
class FeatureNode(Node):
    """A column, a word, a variable of a sequence, or a region of pixels."""

    kind = "feature"
    position: int = -1
    """Where it is in the schema."""
    error: float = 0.0
    """The 95% half-width of its ``net`` effect, if that is an estimate."""
    level: int | None = None
    """Across all cases, the level of a category that its edges are for."""
    extremes: tuple[int, int] | None = None
    """The levels of a category that speak most for and most against the outcome."""
    emphasis: str = ""
    """The end of its label, which gives its value."""
    trend: str = ""
    """How the output goes with it across all cases, in a word or two."""
    brief: str = ""
    """What a group that is named after it is called, such as "low salary"."""


@dataclass(frozen=True, kw_only=True)
class PictureNode(Node):
    """Some units of an image classifier. Both pictures are data URIs."""

    kind = "picture"
    picture: str = ""
    """The photo, clear where the units are active."""
    icon: str = ""
    """A picture that was made to excite them."""


@dataclass(frozen=True, kw_only=True)
class ArgumentNode(Node):
    """A hidden argument of a graph, which stands for some neurons."""

    kind = "argument"
    before: float | None = None
    """The strength before the case was edited."""
    named_after: tuple[str, ...] = ()
    """The features in its label."""
    prose: str = ""
    """Its id with its label, if that is a name that was found for it."""

    @property
    def silent(self) -> bool:
        return self.strength is not None and abs(self.strength) < 1e-12

    @property
    def in_a_sentence(self) -> str:
        return self.prose or self.short


@dataclass(frozen=True, kw_only=True)
class CardNode(ArgumentNode):
    """An argument whose ``net`` is its effect, in the unit of the reasons."""

    side: int
    """1 if it supports the outcome, −1 if it attacks it, and 0 if it has no link to it."""
    state: State | None
    """None across all cases."""
    gauge: tuple[float, float] | None
    """Its strength at the case and its usual one, as shares of its range."""
    checklist: tuple[tuple[str, bool | None], ...]
    """The conditions of its name, each with whether the case meets it."""
    conditions: str
    """The same as one phrase, with every level."""


@dataclass(frozen=True, kw_only=True)
class GroupNode(Node):
    """Some of the model's own neurons, through which its reasons flow."""

    kind = "group"
    named_after: tuple[str, ...] = ()
    """The features in its label."""


@dataclass(frozen=True, kw_only=True)
class RuleNode(Node):
    """A rule. Its ``strength`` is 1 if the case meets it, and across all cases its effect."""

    kind = "rule"
    position: int
    """Where it is among the model's rules."""
    error: float
    """The 95% half-width of its effect."""


class DirectNode(Node):
    """The way of the reasons that pass through no rule."""

    kind = "direct"


class OthersNode(Node):
    """The minor nodes of a layer, lumped together."""

    kind = "others"


class OutcomeNode(Node):
    """The class or the value that is argued about."""

    kind = "outcome"
