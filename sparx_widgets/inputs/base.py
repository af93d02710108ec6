"""The one form in which any kind of input is shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

MediumName = Literal["columns", "sequence", "words", "pixels"]
BETWEEN, UNREAD = -1, -2


@dataclass(frozen=True)
class Passage:
    """A stretch of a text."""

    text: str
    feature: int
    """The position of its feature, or `BETWEEN` for a separator, or `UNREAD` if it is cut off."""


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
    """The value as a reader would write it. None across all cases, or if the part has no value."""
    filled: str | None = None
    """What the model is given in place of a missing value, if that is known."""
    ordered: bool = False
    """Whether its values can be higher or lower."""
    levels: tuple[str, ...] = ()
    date: bool = False
    """Whether higher means later."""
    region: bool = False
    picture: str = ""
    """A picture of the input with this part highlighted, as a data URI."""


@dataclass(frozen=True)
class Input:
    """What is explained, cut into parts."""

    parts: tuple[Part, ...]
    picture: str = ""
    """A picture of the whole input as a data URI, if there is one."""
