"""Work that is done at once for Python, and step by step for a browser.

The browser asks for each step of a long job. So there are no threads of our own, the kernel answers
clicks in between, and work stops when nobody looks.
"""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_TURN = 0.05
"""The seconds after which no further step is begun."""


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

    def take_turn(self) -> float | None:
        """Do the next steps. Return the share that is done, or None if there are no more."""
        end = time.monotonic() + _TURN
        return next((done for done in self.steps if time.monotonic() > end), None)


def reader_waits() -> bool:
    """Whether a person ran this cell. A program that runs a notebook allows no input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    request: Any = getattr(getattr(shell, "kernel", None), "get_parent", dict)()
    return bool(request.get("content", {}).get("allow_stdin"))
