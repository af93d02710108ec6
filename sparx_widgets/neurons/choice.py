"""Choose which output to explain when a network returns several. Users call each one a head."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError, guess, listing


def unnamed(position: int | str) -> str:
    """Return the name of a head that has only its position in a tuple."""
    return f"head {position}"


def default_head(names: Sequence[str]) -> str:
    """Return the head that is explained unless the user chooses another."""
    return "logits" if "logits" in names else names[0]


@dataclass(frozen=True)
class HeadChoice:
    """The heads that a model returns, and the one that the user chose."""

    names: tuple[str, ...] = ()
    """The names of the outputs that have a row for each input row."""
    default: str = ""
    separate: tuple[str, ...] = ()
    """The heads that use weights which the default head does not use.

    The others only restate it, such as its hidden features or its probabilities.
    """
    chosen: str | None = None

    @property
    def key(self) -> str:
        """What the head that is explained is called in the model's result."""
        return self.chosen or self.default

    @property
    def name(self) -> str:
        """The name of the head that is explained, or nothing if there is only one."""
        return self.key if len(self.names) > 1 else ""

    def split(self, target: Any, own: Collection[Hashable]) -> tuple[str | None, Any]:
        """Return the head that ``target`` asks for, and the class or output within that head.

        None stands for the default head. ``own`` has the labels and names of that head's outputs.
        """
        target = plain(target)
        if len(self.names) < 2 or target is None:
            return None, target
        if isinstance(target, tuple) and len(target) == 2:
            return self._named(plain(target[0])), target[1]
        position = type(target) is int
        by_position = position and (unnamed(target) in self.separate or target not in own)
        if by_position or (position and target == 0 and unnamed(1) in self.separate):
            return self._named(target), None
        if isinstance(target, str) and target in self.names:
            return self._named(target), None
        return None, target

    def _named(self, head: Any) -> str | None:
        if type(head) is int and unnamed(head) in self.names:
            head = unnamed(head)
        elif type(head) is int and 0 <= head < len(self.names):
            head = self.names[head]
        if head not in self.names:
            raise OptionError(
                f"Unknown head {head!r}. {guess(head, self.names)}The model returns "
                f"{listing(self.names)}. Pass one as target, or a pair of one and its class."
            )
        return None if head == self.default else str(head)
