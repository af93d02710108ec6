"""Answer a widget's request: at once for Python, and step by step for a browser.

The browser asks for each step of a long job. So there are no threads of our own, the kernel answers
clicks in between, and work stops when nobody looks.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import anywidget

from sparx_widgets.progress import without_bars
from sparx_widgets.widgets.traits import synced

_TURN = 0.05
"""The seconds after which no further step is begun."""
_LOCK = threading.RLock()
"""JupyterLab may pass messages on another thread than the cell's. Linked widgets change each
other, so all share one lock."""


@dataclass(frozen=True)
class Job:
    """Work that must be done before an explanation can be shown whole."""

    steps: Iterator[float]
    """Yields the share that is done."""
    result: Callable[[], Any]
    asked: Mapping[str, Any]
    """The traits that it answers."""
    done: float = 0.0
    """The share that earlier jobs have done of the same work."""


def reader_waits() -> bool:
    """Whether a person ran this cell. A program that runs a notebook allows no input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    request: Any = getattr(getattr(shell, "kernel", None), "get_parent", dict)()
    return bool(request.get("content", {}).get("allow_stdin"))


class JobWidget(anywidget.AnyWidget):
    """Holds at most one job. Python never sees one unfinished."""

    _progress = synced()
    _job: Job | None = None
    _whole = False
    """True while Python waits for all that there is to show, and not just for the screen."""
    _inside = 1
    """Above 0 while it is the browser, or the widget itself, that reads and sets traits."""

    @contextmanager
    def _as_itself(self) -> Iterator[None]:
        with _LOCK:
            self._inside += 1
            try:
                yield
            finally:
                self._inside -= 1

    def _settle(self, *, graph: bool = False) -> None:
        """Finish any job first, and with ``graph`` fit that too, unless the browser is asking."""
        with _LOCK:
            if not self._inside:
                self._finish(graph=graph)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or not self.has_trait(name):
            return super().__setattr__(name, value)
        # The browser's messages wait meanwhile.
        with _LOCK:
            self._settle()
            super().__setattr__(name, value)

    def notify_change(self, change: Any) -> None:
        with _LOCK:
            super().notify_change(change)

    def get_state(self, *arguments: Any, **options: Any) -> Any:
        with self._as_itself():
            return super().get_state(*arguments, **options)

    def _unfinished(self) -> Job | None:
        """Return the job that the explanation on the screen still needs, if any."""
        return None

    def _show(self, explanation: Any, asked: Mapping[str, Any]) -> None:
        """Put an explanation on the screen, as the answer to what was ``asked``."""
        raise NotImplementedError

    def _give_up(self, error: BaseException | None) -> None:
        """Return the traits to what is on the screen, and say why."""
        raise NotImplementedError

    def _begin(self, job: Job | None) -> None:
        """Take up a job in place of any other. The browser asks for a step at each new progress."""
        self._job, self._progress = job, None if job is None else 0.0 if self._progress else 1e-6

    def _finish(self, *, graph: bool = False) -> None:
        with self._as_itself():
            self._whole = graph
            try:
                while job := self._job or self._unfinished():
                    self._complete(job)
            finally:
                self._whole = False

    def _complete(self, job: Job) -> None:
        """Do the rest of a job and show its result. If that needs another job, take it up."""
        for _ in job.steps:
            pass
        with self.hold_sync():
            self._job = None
            self._show(job.result(), job.asked)
            self._job = self._unfinished()
            self._progress = self._job and max(self._job.done, (self._progress or 0) + 1e-6)

    def _advance(self) -> None:
        """Do the next steps of the job."""
        end = time.monotonic() + _TURN
        try:
            with without_bars():
                for done in self._job.steps if self._job else ():
                    if time.monotonic() > end:
                        self._progress = max(done, (self._progress or 0) + 1e-6)
                        return
                if self._job:
                    self._complete(self._job)
        except BaseException as error:
            self._give_up(error)
