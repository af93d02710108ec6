"""What an explanation is asked to be about, as plain values."""

from dataclasses import dataclass
from typing import NamedTuple

from sparx_widgets.arrays import Array
from sparx_widgets.data.rows import Reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.methods.sparx.size import Sizes


class Subject(NamedTuple):
    """All cases, or else one: ``x``, a ``row`` of the data, or a ``text`` that replaces either."""

    local: bool
    row: int | None = None
    text: str | None = None


@dataclass(frozen=True)
class BestSize:
    """The smallest size that is faithful about an output of a subject. A search finds it."""

    subject: Subject
    target: int


class GraphKey(NamedTuple):
    """Which graph is meant."""

    subject: Subject
    size: Sizes | BestSize


@dataclass(frozen=True, eq=False)
class Request:
    """The options of one explanation."""

    local: bool
    size: Sizes | BestSize
    target: int
    row: int | None = None
    target_row: int | None = None
    """The row on which ``target`` was chosen."""
    follows_verdict: bool = True
    """Whether other rows argue about their own verdict instead."""
    edited: Snapshot | None = None
    """The snapshot whose case is the edited one."""
    text: str | None = None
    replaced: tuple[str, Array] | None = None
    """The text that ``text`` has just replaced, with the model's outputs for that."""
    reference: Reference | None = None

    @property
    def subject(self) -> Subject:
        """What is explained. Across all cases, the row and the edits wait for the way back."""
        return Subject(True, self.row, self.text) if self.local else Subject(False)

    @property
    def key(self) -> GraphKey:
        """The graph that is shown."""
        return GraphKey(self.subject, self.size)
