"""Paint the answer first, and fit the graph in steps between which the kernel answers clicks.

The browser asks for each step, so there are no threads, and work stops when nobody looks.
"""

import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

import traitlets

from sparx_widgets.progress import without_bars
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.widgets.base import DebateWidget, synced

_TURN = 0.05
"""The seconds after which no further step is begun."""
_OF_THE_GRAPH = ("links", "step", "selected", "dialogue")


class _OfTheGraph(traitlets.Any):
    """A trait whose value Python can wait for, although the browser does not."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        obj._before_change()  # noqa: SLF001
        return super().get(obj, cls)


def reader_waits() -> bool:
    """Whether a person ran this cell. A program that runs a notebook allows no input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    request: Any = getattr(getattr(shell, "kernel", None), "get_parent", dict)()
    return bool(request.get("content", {}).get("allow_stdin"))


class StepwiseWidget(DebateWidget[Explanation]):
    """Changes from Python are complete when they return. Those from a browser go in steps."""

    clusters: Any = _OfTheGraph(None).tag(sync=True)
    _progress = synced()
    panel: Any

    _work: Iterator[float] | None = None
    _next: tuple[Explanation, dict[str, Any]] | None = None
    """What is being fitted while the last picture stays, and the traits that asked for it."""
    _first: Any = None
    """The presenter of the first view, while the explanation on the screen has no graph."""
    _inside = 1
    """Above 0 while it is the browser, or the widget itself, that reads and sets traits."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._inside, self._progress = 0, 0.0 if self._work else None
        self.on_msg(self._advance)

    def get_state(self, *arguments: Any, **options: Any) -> Any:
        return self._as_itself(super().get_state, *arguments, **options)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        self._as_itself(super().set_state, sync_data)

    def _as_itself(self, function: Any, *arguments: Any, **options: Any) -> Any:
        self._inside += 1
        try:
            return function(*arguments, **options)
        finally:
            self._inside -= 1

    @property
    def explanation(self) -> Explanation:
        """The explanation that is on the screen, or is about to be."""
        return self._next[0] if self._next else self._explanation

    @property
    def _presenter(self) -> Any:
        return self._first or self._explanation.presenter

    @property
    def _options(self) -> dict[str, Any]:
        pending = self._explanation.pending
        return pending.options if self._first and pending else self._explanation.options

    def _begin(self, traits: Mapping[str, Any]) -> dict[str, Any]:
        plain = traits.get("view") in (None, "reasons") and not traits.keys() & _OF_THE_GRAPH
        plain = plain and traits.get("panel") != "changes" and self._explanation.method != "paper"
        if (pending := self._explanation.pending) and plain and reader_waits():
            self._first, self._work = pending.presenter, pending.steps()
        return self._options

    def _before_change(self) -> None:
        if not self._inside:
            self._finish()

    def _finish(self) -> None:
        if self._next or self._first:
            self._as_itself(self._complete)

    def _complete(self) -> None:
        explanation, asked = self._next or (self._explanation, {})
        explanation.presenter  # noqa: B018
        with self.hold_sync():
            self._stop()
            self._first, error = None, self.error
            self._replace(explanation, asked)
            self.error = error if not asked else ""

    def _stop(self) -> None:
        self._work = self._next = self._progress = None

    def _revised(self, asked: Mapping[str, Any]) -> Explanation:
        pending = self._explanation.pending
        return pending.instead(**asked) if pending else super()._revised(asked)

    def _recompute(self, change: Any) -> None:
        if not self._settled:
            return
        if not (self._inside and self._views > 0):
            self._as_itself(self._at_once, change)
            return
        before, first, asked = self._explanation, self._first, self._asked
        if self._next and self._next[1] == asked:
            return
        try:
            if asked or self._next:
                self._start(self._revised(asked) if asked else before, asked)
        except BaseException as error:
            self._first = first
            self._give_up(before, error)

    def _at_once(self, change: Any) -> None:
        if self._asked:
            self._stop()
            self._first = None
            super()._recompute(change)

    def _start(self, explanation: Explanation, asked: dict[str, Any]) -> None:
        """Show what can be shown of an explanation, and drop any work on an older one."""
        pending, done = explanation.pending, self._progress
        story = self._narrative.story
        on_first = self.view == story[self.step].view == "reasons" and self.panel != "changes"
        with self.hold_sync(), without_bars():
            self._stop()
            if pending and not (on_first and asked.keys() != {"clusters"}):
                self._next = explanation, asked
            else:
                self._first = pending.presenter if pending else None
                self._replace(explanation, asked)
            self._work = pending.steps() if pending else None
            # The browser asks for a step whenever this changes.
            self._progress = (0.0 if done else 1e-6) if pending else None

    def _give_up(self, last: Explanation, error: BaseException | None) -> None:
        with self.hold_sync():
            self._stop()
            self._replace(last)
            if error is not None:
                self._fail(error)

    def _advance(self, widget: Any, message: Any, buffers: Any) -> None:
        if message == "cancel":
            self._as_itself(self._give_up, self._explanation, None)
        elif message == "advance":
            self._as_itself(self._take_turn)

    def _take_turn(self) -> None:
        pending, end = self._explanation.pending, time.monotonic() + _TURN
        self._work = self._work or (pending.steps() if pending else None)
        try:
            with without_bars():
                for done in self._work or ():
                    if time.monotonic() > end:
                        self._progress = max(done, (self._progress or 0) + 1e-6)
                        return
                self._finish()
        except BaseException as error:
            self._give_up(self._explanation, error)

    @traitlets.observe("panel")
    def _need_graph(self, change: Any) -> None:
        """A regression's suggestions aim by the spread that the graph's rows show."""
        if change.new == "changes" and self._trait_values.get("_payload"):
            self._finish()
