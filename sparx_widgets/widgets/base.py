"""What every debate widget has: a picture, a story, and the traits that only steer the view."""

import secrets
from collections.abc import Callable, Collection
from typing import Any

import anywidget
import traitlets

from sparx_widgets.errors import OptionError, SparxError, cause, listing
from sparx_widgets.present.instruments import PARTS
from sparx_widgets.present.links import DEFAULT_SHARE, checked_share
from sparx_widgets.present.page import SCRIPT, STYLE
from sparx_widgets.present.payload import Json, to_text
from sparx_widgets.present.scene import Scene
from sparx_widgets.sparx.size import is_count


class _RefusedError(OptionError, traitlets.TraitError):
    """traitlets undoes a batch of changes only for its own kind of error."""


def checks(name: str) -> Callable[[Callable[[Any, Any], Any]], Any]:
    """Register a method as the validator of a trait."""

    def register(check: Callable[[Any, Any], Any]) -> Any:
        def validator(widget: Any, proposal: Any) -> Any:
            try:
                return check(widget, proposal)
            except SparxError as error:
                raise _RefusedError(str(error)) from None

        return traitlets.validate(name)(validator)

    return register


class DebateWidget(anywidget.AnyWidget):
    """Shows a scene. Subclasses compute it."""

    # Text, not paths: anywidget would start a file watcher for a path in a checkout.
    _esm = SCRIPT
    _css = STYLE

    _payload: Any = traitlets.Dict().tag(sync=True, to_json=lambda value, _: to_text(value))
    _marker: Any = traitlets.Unicode().tag(sync=True)
    """The class of the still picture, which the front end hides."""
    show: Any = traitlets.Any(PARTS).tag(sync=True)
    links: Any = traitlets.Any(DEFAULT_SHARE).tag(sync=True)
    view: Any = traitlets.Any("graph").tag(sync=True)
    step: Any = traitlets.Any(0).tag(sync=True)
    selected: Any = traitlets.Any(None).tag(sync=True)
    error: Any = traitlets.Unicode("").tag(sync=True)

    @property
    def _scene(self) -> Scene:
        raise NotImplementedError

    def _draw(self) -> Json:
        """Return the payload for the current scene."""
        raise NotImplementedError

    @traitlets.default("_marker")
    def _new_marker(self) -> str:
        return f"sparx-still-{secrets.token_hex(6)}"

    def _ipython_display_(self) -> None:
        """Show the widget, and after it a picture for readers who have no kernel.

        A picture inside the widget's own output is not shown when a notebook is reopened.
        """
        from IPython.display import display

        data, metadata = self._repr_mimebundle_() or ({}, {})
        display(data | {"text/plain": repr(self)}, metadata=metadata, raw=True)

        from sparx_widgets.present.still import still_html

        display({"text/html": still_html(self._scene, self.links, self._marker)}, raw=True)

    def _publish(self, payload: Json) -> None:
        """Send a new picture, keeping the reader's place as far as it still exists."""
        known = {node["id"] for layer in payload["layers"] for node in layer}
        with self.hold_sync():
            self._payload, self.error = payload, ""
            if self.selected not in known:
                self.selected = None
            self.step = min(self.step, len(payload["story"]) - 1)
            self._follow_selection()

    def set_state(self, sync_data: Json) -> None:
        """Take changes from the browser. A refused one is shown there and undone."""
        ours = {key for key in sync_data if key.startswith("_") or key == "error"}
        try:
            super().set_state({key: value for key, value in sync_data.items() if key not in ours})
        except traitlets.TraitError as error:
            self._fail(error)
            self.send_state([key for key in sync_data if key in self.keys])

    def _fail(self, error: BaseException) -> None:
        self.error = str(error) if isinstance(error, SparxError) else cause(error)

    @checks("links")
    def _check_links(self, proposal: Any) -> float:
        return checked_share(proposal.value)

    @checks("show")
    def _check_show(self, proposal: Any) -> tuple[str, ...]:
        parts = proposal.value
        if (
            isinstance(parts, str)
            or not isinstance(parts, Collection)
            or any(p not in PARTS for p in parts)
        ):
            raise OptionError(f"show must be a list of some of {listing(PARTS)}, not {parts!r}.")
        return tuple(parts)

    @checks("view")
    def _check_view(self, proposal: Any) -> str:
        if proposal.value not in ("graph", "clouds"):
            raise OptionError(f"view must be 'graph' or 'clouds', not {proposal.value!r}.")
        return str(proposal.value)

    @checks("step")
    def _check_step(self, proposal: Any) -> int:
        count = len(self._scene.story)
        if not is_count(proposal.value, 0) or proposal.value >= count:
            raise OptionError(f"step must be from 0 to {count - 1}, not {proposal.value!r}.")
        return int(proposal.value)

    @checks("selected")
    def _check_selected(self, proposal: Any) -> str | None:
        ids = [node.id for layer in self._scene.debate.layers for node in layer]
        if proposal.value is not None and proposal.value not in ids:
            raise OptionError(
                f"No node is called {proposal.value!r}. There are {listing(ids, 40)}."
            )
        return proposal.value

    @traitlets.observe("links")
    def _add_stop(self, change: Any) -> None:
        if self._payload and all(stop["share"] != self.links for stop in self._payload["stops"]):
            self._publish(self._draw())

    @traitlets.observe("selected")
    def _follow_selection(self, change: Any = None) -> None:
        subjects = [step.about for step in self._scene.story]
        if self.selected is not None and self.selected in subjects:
            self.step = subjects.index(self.selected)

    @traitlets.observe("step")
    def _follow_step(self, change: Any) -> None:
        if self._scene.story[self.step].about != self.selected:
            self.selected = None
