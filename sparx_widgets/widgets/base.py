"""What every debate widget has: a picture, a story, and the traits that only steer the view."""

import numbers
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from sparx_widgets.errors import OptionError, SparxError, cause, listing
from sparx_widgets.present.links import DEFAULT_SHARE
from sparx_widgets.present.payload import Json, scene_payload
from sparx_widgets.present.scene import Scene
from sparx_widgets.sparx.size import is_count

_STATIC = Path(__file__).parents[1] / "static"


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
    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")

    _payload: Any = traitlets.Dict().tag(sync=True)
    links: Any = traitlets.Any(DEFAULT_SHARE).tag(sync=True)
    view: Any = traitlets.Any("graph").tag(sync=True)
    step: Any = traitlets.Any(0).tag(sync=True)
    selected: Any = traitlets.Any(None).tag(sync=True)
    error: Any = traitlets.Unicode("").tag(sync=True)

    @property
    def _scene(self) -> Scene:
        raise NotImplementedError

    def _controls(self) -> Json:
        """Describe the controls that need Python."""
        raise NotImplementedError

    def _draw(self) -> Json:
        return scene_payload(self._scene, self.links) | {"controls": self._controls()}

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
        share = proposal.value
        if not isinstance(share, numbers.Real) or not 0 <= float(share) <= 1:
            raise OptionError(f"links is the share of weight to show, from 0 to 1, not {share!r}.")
        return float(share)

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
