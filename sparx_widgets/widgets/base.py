"""What every widget has: our front end, one handler for its messages, downloads and a still."""

import io
import json
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO, TYPE_CHECKING, Any

import anywidget
import traitlets

from sparx_widgets.errors import SparxError, cause
from sparx_widgets.files import PathLike
from sparx_widgets.frontend.page import SCRIPT, STYLE
from sparx_widgets.narration.wording import Wording
from sparx_widgets.threads import quiet
from sparx_widgets.widgets.display import display_with_stills
from sparx_widgets.widgets.lifetime import ON_SCREEN, hold_weakly
from sparx_widgets.widgets.still import Still, StillContents
from sparx_widgets.widgets.traits import RefusedError, synced

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOCK = threading.RLock()
"""JupyterLab may pass messages on another thread than the cell's. Linked widgets change each
other, so all share one lock."""
_PRIVATE_BUT_EDITED = ("_debate", "_weights_place", "_fields")
"""Of the traits that are not public, the browser may change these alone."""


def _in_jupyterlite() -> bool:
    return "pyodide_kernel" in sys.modules


class BaseWidget(anywidget.AnyWidget):
    """A subclass sets its traits and then calls `_open`. It supplies the exports and the still."""

    # Text, not paths: anywidget would start a file watcher for a path in a checkout.
    _esm = SCRIPT
    _css = STYLE

    error = synced("")
    title: Any = traitlets.Unicode().tag(sync=True)
    _marker = traitlets.Unicode().tag(sync=True)
    """The widget's id. It is also that of the still's output, and the class that hides it."""
    _still_version = traitlets.Int().tag(sync=True)
    """Counts the changes of the still, so that the front end can tell when it lags behind."""
    _inside = 1
    """Above 0 while it is the browser, or the widget itself, that reads and sets traits."""

    def __init__(self, **traits: Any) -> None:
        marker = f"sparx-still-{secrets.token_hex(6)}"
        self._still = Still(marker, self._still_contents)
        self._views = 0
        """How many browsers or outputs show it."""
        # The first state does not pass through `_send`, so JupyterLite must get it again.
        self._changed_unseen = _in_jupyterlite()
        self._own_layout = "layout" not in traits
        traitlets.HasTraits.__init__(self, _marker=marker, **traits)

    def _open(self) -> None:
        """Tell the browser. The first state must be whole, since a busy page can lose the next."""
        super().__init__(model_id=self._marker)
        self.on_msg(self._receive)
        hold_weakly(self)
        self._inside = 0

    @property
    def _say(self) -> Wording:
        raise NotImplementedError

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Return the screen as a matplotlib figure, and write it to an SVG, PDF or PNG ``path``."""
        raise NotImplementedError

    def save_html(self, path: PathLike | IO[bytes]) -> None:
        """Write one page that works offline, and opens as the screen is now."""
        raise NotImplementedError

    def _still_contents(self, drawn: bool) -> StillContents:
        """Return what the still shows. Unless it is ``drawn``, that is words alone."""
        raise NotImplementedError

    def close(self) -> None:
        """Take the widget off the screen. Its memory is freed with the last reference to it."""
        ON_SCREEN.discard(self)
        if (layout := self._trait_values.get("layout")) is not None and self._own_layout:
            layout.close()
        super().close()

    def _ipython_display_(self) -> None:
        display_with_stills(self, [self])

    @contextmanager
    def _as_itself(self) -> Iterator[None]:
        with LOCK:
            self._inside += 1
            try:
                yield
            finally:
                self._inside -= 1

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or not self.has_trait(name):
            return super().__setattr__(name, value)
        # The browser's messages wait meanwhile.
        with LOCK:
            self._before_change(name, value)
            super().__setattr__(name, value)

    def _before_change(self, name: str, value: Any) -> None:
        """Do what must be done before a public trait is set."""

    def notify_change(self, change: Any) -> None:
        with LOCK:
            super().notify_change(change)

    def get_state(self, *arguments: Any, **options: Any) -> Any:
        with self._as_itself():
            return super().get_state(*arguments, **options)

    def send_state(self, key: Any = None) -> None:
        self._changed_unseen |= not self._views and self.comm is not None
        super().send_state(key)

    def _send(self, msg: Any, buffers: Any = None) -> None:
        if _in_jupyterlite():
            # Its kernel drops every None on the way, but leaves a JavaScript object as it is.
            msg = import_module("js").JSON.parse(json.dumps(msg))
        super()._send(msg, buffers)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take changes from the browser. A refused one is shown there and undone."""
        changes = {
            name: value
            for name, value in sync_data.items()
            if name in _PRIVATE_BUT_EDITED or not (name.startswith("_") or name == "error")
        }
        with self._as_itself():
            self._take_changes(changes)

    def _take_changes(self, changes: dict[str, Any]) -> None:
        try:
            super().set_state(changes)
        except traitlets.TraitError as error:
            # If the change was made, it is a linked control that cannot follow.
            keys = [key for key in changes if key in self.keys]
            if isinstance(error, RefusedError) or any(getattr(self, k) != changes[k] for k in keys):
                self._fail(error)
            self.send_state(keys)

    def _receive(self, widget: Any, message: Any, buffers: Any) -> None:
        with self._as_itself():
            try:
                self._handle(message)
            except BaseException as error:
                self._fail(error)

    def _handle(self, message: Any) -> None:
        """Do what a message from the browser asks for."""
        match message:
            case "shown":
                self._count_views(1)
            case "hidden":
                self._count_views(-1)
            case "still":
                self._still.draw()
            case "picture" | "page":
                self._download(message)

    def _count_views(self, change: int) -> None:
        self._views += change
        if self._views <= 0:
            return ON_SCREEN.discard(self)
        ON_SCREEN.add(self)
        if self._changed_unseen:
            # A busy page may have lost what was sent before it had made the widget.
            self._changed_unseen = False
            self.send_state([key for key in self.keys if key not in ("_esm", "_css")])

    def _download(self, kind: str) -> None:
        """Send the browser the picture or the page, for it to save."""
        content = io.BytesIO()
        if kind == "page":
            self.save_html(content)
        else:
            with quiet():
                self.plot().savefig(content, format="png", dpi=200)
        self.send({"download": kind}, [content.getvalue()])

    def _outdate_still(self) -> None:
        """Say that the screen has changed."""
        self._still.outdate()
        self._still_version = self._still.version

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.error = str(self._say("ui.interrupted"))
        else:
            self.error = str(error) if isinstance(error, SparxError) else cause(error)
