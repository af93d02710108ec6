"""Show widgets in a notebook: with a picture for readers who have no kernel, and side by side."""

import sys
from collections.abc import Sequence
from typing import Any

import ipywidgets

from sparx_widgets.widgets.lifetime import ON_SCREEN, hold_weakly


def display_with_stills(widget: Any, widgets: Sequence[Any]) -> None:
    """Show a widget, and after it a still of each widget of ours that it is or holds."""
    from IPython.display import display

    # Its words say nothing of the verdict, since only a still can follow later changes.
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    words = f"{type(widget).__name__} (it needs a running kernel)"
    display({"application/vnd.jupyter.widget-view+json": view, "text/plain": words}, raw=True)
    # Importing matplotlib and drawing take a while, and the widget is on the screen by now.
    for each in widgets:
        ON_SCREEN.add(each)
        each._still.show()  # noqa: SLF001


class Beside(ipywidgets.Box):
    """Our widgets side by side, or below each other where each would be under ``least`` px."""

    def __init__(self, widgets: Sequence[Any], least: int, titles: Sequence[str]) -> None:
        for each, title in zip(widgets, titles, strict=True):
            each.layout.flex, each.layout.min_width = f"1 1 {least}px", "0"
            each.title = title
        super().__init__(list(widgets), layout={"flex_flow": "row wrap", "grid_gap": "8px"})
        # The box lives as long as a widget in it does.
        for each in widgets:
            each._box = self  # noqa: SLF001
        hold_weakly(self)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.children))

    def _ipython_display_(self) -> None:
        display_with_stills(self, self.children)

    def _display_(self) -> Any:
        """marimo, which looks for this name, cannot show ipywidgets' boxes."""
        return sys.modules["marimo"].hstack(self.children, widths="equal", wrap=True)
