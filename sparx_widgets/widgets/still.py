"""The output that stands for a widget in a notebook where none can run."""

import weakref
from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from sparx_widgets.frontend.presenter import Presenter
from sparx_widgets.frontend.view_state import ViewState

_NO_MODEL = (
    "<style>.jp-OutputArea:has([class^=sparx-still]) > * > "
    ".jupyter-widgets:is(:not(:has(*)), :has(> pre)) { display: none }</style>"
)
"""Hides JupyterLab's "model not found" above a still."""


class StillContents(NamedTuple):
    """Some words, and any ``picture``: a PNG in base 64, with the width to show it at."""

    plain: str
    """For a reader that shows neither HTML nor pictures."""
    words: str
    picture: tuple[str, int] | None = None
    description: str = ""


def still_of_screen(
    plain: str, presenter: Presenter[Any], state: ViewState, *, drawn: bool
) -> StillContents:
    """Return the still of an explanation. It always says which case it shows."""
    narrative, picture, words = presenter.narrative, None, [presenter.subject]
    if drawn:
        from sparx_widgets.figures.views import still_picture

        picture = still_picture(presenter, state)
    if not drawn or "story" in state.show:
        words = [*narrative.warnings, narrative.story[0].text, *words]
    return StillContents(plain, " ".join(words), picture, narrative.headline)


class Still:
    """An output of its own, since a picture in a widget's is not shown in a reopened notebook."""

    def __init__(self, marker: str, contents: Callable[[bool], StillContents]) -> None:
        """``contents`` is told whether to draw the picture."""
        self.version = 0
        self._marker, self._contents = marker, contents
        self._is_shown = self._is_drawn = False

    def show(self) -> None:
        """Add the output to the cell."""
        from IPython.display import display

        data, metadata = self.output(drawn=True)
        self._is_shown = self._is_drawn = True
        display(data, metadata=metadata, raw=True, display_id=self._marker)

    def outdate(self) -> None:
        """Drawing takes a while, so a change at first gets words alone, which are never stale."""
        if not self._is_shown:
            return
        from IPython import get_ipython

        if self._is_drawn and (shell := get_ipython()):
            # A browser asks for the picture once it is at rest. This serves changes from Python.
            still = weakref.ref(self)

            def after_cell(result: Any) -> None:
                shell.events.unregister("post_run_cell", after_cell)
                if (alive := still()) is not None:
                    alive.draw()

            shell.events.register("post_run_cell", after_cell)
        self.version += 1
        self._update(drawn=False)

    def draw(self) -> None:
        """Add the picture to the words, unless it is there."""
        if self._is_shown and not self._is_drawn:
            self._update(drawn=True)

    def _update(self, *, drawn: bool) -> None:
        from IPython.display import update_display

        data, metadata = self.output(drawn=drawn)
        self._is_drawn = drawn
        update_display(data, metadata=metadata, raw=True, display_id=self._marker)

    def output(self, *, drawn: bool) -> tuple[dict[str, str], dict[str, Any]]:
        """Return HTML that survives an untrusted notebook, which strips SVG, styles and scripts."""
        still = self._contents(drawn)
        data, metadata, picture = {"text/plain": still.plain}, {}, ""
        if still.picture:
            data["image/png"], width = still.picture
            metadata["image/png"] = {"width": width}
            source = f"data:image/png;base64,{data['image/png']}"
            picture = f'<img src="{source}" alt="{escape(still.description)}" width="{width}">'
        classes = f"{self._marker} sparx-version-{self.version}"
        text = f'<p class="mathjax_ignore tex2jax_ignore">{escape(still.words)}</p>'
        data["text/html"] = f'<div class="{classes}">{picture}{text}{_NO_MODEL}</div>'
        return data, metadata
