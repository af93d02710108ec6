"""The screen as it leaves a widget: as a figure, a page, or the still in a saved notebook."""

import io
import secrets
import weakref
from dataclasses import fields
from html import escape
from typing import IO, TYPE_CHECKING, Any

import traitlets

from sparx_widgets.io.figures import saved
from sparx_widgets.io.files import PathLike, write_atomically
from sparx_widgets.render.view_state import ViewState
from sparx_widgets.results.base import Result
from sparx_widgets.threads import quiet
from sparx_widgets.widgets.place import PlaceWidget

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VIEW_TRAITS = tuple(field.name for field in fields(ViewState))

_NO_MODEL = (
    "<style>.jp-OutputArea:has([class^=sparx-still]) > * > "
    ".jupyter-widgets:is(:not(:has(*)), :has(> pre)) { display: none }</style>"
)
"""Hides JupyterLab's "model not found" above a still."""


class SharedWidget(PlaceWidget):
    """The exports of a widget that has an explanation, and the traits of a `ViewState`."""

    _explanation: Any
    _marker = traitlets.Unicode().tag(sync=True)
    """The widget's id. It is also that of the still's output, and the class that hides it."""
    _still_version = traitlets.Int().tag(sync=True)
    """Counts the changes of the still, so that the front end can tell when it lags behind."""
    _has_still = _still_is_drawn = False

    @traitlets.default("_marker")
    def _new_marker(self) -> str:
        return f"sparx-still-{secrets.token_hex(6)}"

    @property
    def _state(self) -> ViewState:
        return ViewState(**{name: getattr(self, name) for name in VIEW_TRAITS})

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Return the screen as a matplotlib figure, and write it to an SVG, PDF or PNG ``path``."""
        from sparx_widgets.render.figures.views import draw_view

        with self._as_itself():
            self._finish()
            return saved(draw_view(self._presenter, self._state), path)

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the explanation on the screen as versioned JSON, for `load`."""
        with self._as_itself():
            self._finish()
            self._explanation.save(path)

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write one page that works offline, and opens as the screen is now."""
        with self._as_itself():
            self._finish()
            page = self._presenter.page(self._state)
        write_atomically(path, page.encode(errors="replace"))

    def plot_wordcloud(
        self, path: PathLike | None = None, *, font: PathLike | None = None
    ) -> "Figure":
        """Return the word clouds of the explanation on the screen."""
        return Result.plot_wordcloud(self._explanation, path, font=font)

    def to_cytoscape(self) -> Any:
        """Return the graph, with the links on the screen, as an ipycytoscape widget."""
        return self._explanation.to_cytoscape(links=self._state.links)

    def _download(self, kind: str) -> None:
        """Send the browser the picture or the page, for it to save."""
        content = io.BytesIO()
        if kind == "page":
            self.save_html(content)
        else:
            with quiet():
                self.plot().savefig(content, format="png", dpi=200)
        self.send({"download": kind}, [content.getvalue()])

    def _show_still(self) -> None:
        """Add an output that stands for the widget where none can run.

        A picture inside the widget's own output is not shown when a notebook is reopened.
        """
        from IPython.display import display

        with self._as_itself():
            self._has_still = True
            data, metadata = self._still(drawn=True)
        display(data, metadata=metadata, raw=True, display_id=self._marker)

    def _update_still(self, *, drawn: bool) -> None:
        """Drawing takes a while, so a change at first gets words alone, which are never stale."""
        if not self._has_still or (drawn and self._still_is_drawn):
            return
        from IPython import get_ipython
        from IPython.display import update_display

        if not drawn and self._still_is_drawn and (shell := get_ipython()):
            # A browser asks for the picture once it is at rest. This serves changes from Python.
            update = weakref.WeakMethod(self._update_still)

            def after_cell(result: Any) -> None:
                shell.events.unregister("post_run_cell", after_cell)
                if (alive := update()) is not None:
                    alive(drawn=True)

            shell.events.register("post_run_cell", after_cell)
        with self._as_itself():
            self._still_version += not drawn
            data, metadata = self._still(drawn=drawn)
            update_display(data, metadata=metadata, raw=True, display_id=self._marker)

    def _still(self, *, drawn: bool) -> tuple[dict[str, str], dict[str, Any]]:
        """Return HTML that survives an untrusted notebook, which strips SVG, styles and scripts."""
        presenter, state = self._presenter, self._state
        narrative, data, picture, sizes = presenter.narrative, {"text/plain": repr(self)}, "", {}
        words = [*narrative.warnings, narrative.story[0].text]
        if drawn and state.picture in narrative.views:
            from sparx_widgets.render.figures.still import still_picture

            data["image/png"], width = still_picture(presenter, state)
            source, sizes = (
                f"data:image/png;base64,{data['image/png']}",
                {"image/png": {"width": width}},
            )
            picture = f'<img src="{source}" alt="{escape(narrative.headline)}" width="{width}">'
        if drawn and "story" not in state.show:
            words = []
        words.append(presenter.subject)
        classes = f"{self._marker} sparx-version-{self._still_version}"
        text = f'<p class="mathjax_ignore tex2jax_ignore">{escape(" ".join(words))}</p>'
        data["text/html"] = f'<div class="{classes}">{picture}{text}{_NO_MODEL}</div>'
        self._still_is_drawn = drawn
        return data, sizes
