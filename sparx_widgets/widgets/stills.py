"""A widget in a notebook: its views there, and the still that stands for it where none can run."""

import secrets
import weakref
from html import escape
from typing import Any, NamedTuple

import traitlets

from sparx_widgets.frontend.page import SCRIPT, STYLE
from sparx_widgets.widgets.display import display_with_stills
from sparx_widgets.widgets.jobs import JobWidget
from sparx_widgets.widgets.lifetime import ON_SCREEN

_NO_MODEL = (
    "<style>.jp-OutputArea:has([class^=sparx-still]) > * > "
    ".jupyter-widgets:is(:not(:has(*)), :has(> pre)) { display: none }</style>"
)
"""Hides JupyterLab's "model not found" above a still."""


class Still(NamedTuple):
    """Some words, and any ``picture``: a PNG in base 64, with the width to show it at."""

    words: str
    picture: tuple[str, int] | None
    description: str


class StillWidget(JobWidget):
    """A widget that runs our front end, and is followed by its still."""

    # Text, not paths: anywidget would start a file watcher for a path in a checkout.
    _esm = SCRIPT
    _css = STYLE

    _marker = traitlets.Unicode().tag(sync=True)
    """The widget's id. It is also that of the still's output, and the class that hides it."""
    _still_version = traitlets.Int().tag(sync=True)
    """Counts the changes of the still, so that the front end can tell when it lags behind."""
    _has_still = _still_is_drawn = _own_layout = _changed_unseen = False
    _views = 0

    @traitlets.default("_marker")
    def _new_marker(self) -> str:
        return f"sparx-still-{secrets.token_hex(6)}"

    def _ipython_display_(self) -> None:
        display_with_stills(self, [self])

    def close(self) -> None:
        """Take the widget off the screen. Its memory is freed with the last reference to it."""
        ON_SCREEN.discard(self)
        if (layout := self._trait_values.get("layout")) is not None and self._own_layout:
            layout.close()
        super().close()

    def send_state(self, key: Any = None) -> None:
        self._changed_unseen |= not self._views and self.comm is not None
        super().send_state(key)

    def _handle(self, message: Any) -> None:
        """Do what a message from the browser asks for."""
        match message:
            case "shown" | "hidden":
                self._views += 1 if message == "shown" else -1
                (ON_SCREEN.add if self._views > 0 else ON_SCREEN.discard)(self)
                if self._changed_unseen and self._views > 0:
                    # A busy page may have lost what was sent before it had made the widget.
                    self._changed_unseen = False
                    self.send_state([key for key in self.keys if key not in ("_esm", "_css")])
            case "still":
                self._update_still(drawn=True)

    def _contents(self, *, drawn: bool) -> Still:
        """Return what the still shows. Unless it is ``drawn``, that is words alone."""
        raise NotImplementedError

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
        still = self._contents(drawn=drawn)
        data = {"text/plain": repr(self)}
        picture = ""
        sizes = {}
        if still.picture:
            data["image/png"], width = still.picture
            source = f"data:image/png;base64,{data['image/png']}"
            sizes = {"image/png": {"width": width}}
            picture = f'<img src="{source}" alt="{escape(still.description)}" width="{width}">'
        classes = f"{self._marker} sparx-version-{self._still_version}"
        text = f'<p class="mathjax_ignore tex2jax_ignore">{escape(still.words)}</p>'
        data["text/html"] = f'<div class="{classes}">{picture}{text}{_NO_MODEL}</div>'
        self._still_is_drawn = drawn
        return data, sizes
