"""One description of what is on the screen, from which every export is made."""

from collections.abc import Sequence
from dataclasses import dataclass

from sparx_widgets.options import LINKS, SHOW


def picture_name(view: str) -> str:
    """Return the name of the picture that a view draws. The clouds are those of the graph."""
    return "graph" if view == "clouds" else view


@dataclass(frozen=True)
class ViewState:
    """The traits that change the view alone. Edits, names and warnings are the explanation's."""

    view: str
    links: float = LINKS.default
    step: int = 0
    selected: str | None = None
    dialogue: Sequence[Sequence[str]] = ()
    show: Sequence[str] = SHOW.default
    title: str = ""

    @property
    def picture(self) -> str:
        """The name of the picture that is drawn."""
        return picture_name(self.view)

    @property
    def at_start(self) -> bool:
        """Whether the reader is still on the story's first step."""
        return not (self.step or self.selected or self.dialogue)
