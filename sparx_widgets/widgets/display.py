"""Show widgets in a notebook: with a picture for readers who have no kernel, and side by side."""

from collections.abc import Sequence
from typing import Any

import ipywidgets


def display_with_stills(widget: Any, debates: Sequence[Any]) -> None:
    """Show a widget, and after it a picture of each debate widget that it is or holds.

    A picture inside the widget's own output is not shown when a notebook is reopened.
    """
    from IPython.display import display

    bundle = widget._repr_mimebundle_() or {}
    data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
    display(data | {"text/plain": repr(widget)}, metadata=metadata, raw=True)

    # Importing matplotlib and drawing take a while, and the widget is on the screen by now.
    from sparx_widgets.render.figures.still import still_html

    for debate in debates:
        narrative = debate.explanation.presenter.narrative
        still = still_html(narrative, debate.links, debate.view, debate._marker)  # noqa: SLF001
        display({"text/html": still}, raw=True)


class Beside(ipywidgets.Box):
    """Debate widgets side by side, or below each other where each would be under ``least`` px."""

    def __init__(self, debates: Sequence[Any], least: int, titles: Sequence[str]) -> None:
        for debate, title in zip(debates, titles, strict=True):
            debate.layout.flex, debate.layout.min_width = f"1 1 {least}px", "0"
            debate.title = title
        super().__init__(list(debates), layout={"flex_flow": "row wrap", "grid_gap": "8px"})

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.children))

    def _ipython_display_(self) -> None:
        display_with_stills(self, self.children)
