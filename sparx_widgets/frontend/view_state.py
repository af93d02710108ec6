"""One description of what is on the screen, from which every export is made."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from sparx_widgets.frontend.protocol import WeightsPlace
from sparx_widgets.options import LINKS, SHOW
from sparx_widgets.qaf.building import PlainDebate


def picture_name(view: str) -> str:
    """Return the name of a view's picture. Clouds and weights are the graph's."""
    return "graph" if view in ("clouds", "weights") else view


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
    debate: PlainDebate | None = field(default=None, kw_only=True)
    """The debate of the Weights view, if the reader has edited it."""
    weights_place: WeightsPlace | None = field(default=None, kw_only=True)
    """Where the reader is in that view, once they have moved there."""
    suggested: Sequence[str] = field(default=(), kw_only=True)
    """The suggested changes that are on the screen, and the remark on them."""

    @property
    def picture(self) -> str:
        """The name of the picture that is drawn."""
        return picture_name(self.view)

    @property
    def at_start(self) -> bool:
        """Whether the reader is still on the story's first step."""
        return not (self.step or self.selected or self.dialogue)


VIEW_TRAITS = tuple(each.name for each in fields(ViewState) if not each.kw_only)
"""The fields that are public traits of a widget."""
