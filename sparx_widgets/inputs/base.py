"""The one form in which any kind of input is shown. Only ``inputs/`` knows which kind it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Medium = Literal["columns", "words", "pixels"]
BETWEEN, UNREAD = -1, -2


@dataclass(frozen=True)
class Span:
    """A stretch of a text."""

    text: str
    feature: int
    """The position of its feature, or `BETWEEN` words, or `UNREAD` by the model."""


@dataclass(frozen=True)
class Finding:
    """A reason to distrust an explanation: the template ``check.<key>``, and what fills it."""

    key: str
    values: Mapping[str, str]


@dataclass(frozen=True)
class Part:
    """A piece of an input that an explanation can credit: a column, or a region of a photo."""

    id: str
    name: str
    value: str | None = None
    """As the reader would write it. None across all cases, or where a part has no value."""
    filled: str | None = None
    """What the model is given in place of a missing value, if that is known."""
    ordered: bool = False
    """Whether its values can be higher or lower."""
    levels: tuple[str, ...] = ()
    date: bool = False
    """Whether higher means later."""
    region: bool = False
    picture: str = ""
    """The input with this part brought out, as a data URI."""


@dataclass(frozen=True)
class Input:
    """What is explained, cut into parts."""

    parts: tuple[Part, ...]
    picture: str = ""
    """The whole as a data URI, if it can be looked at."""
