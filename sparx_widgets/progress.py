"""Show how far long work has come."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
_PATIENCE = 2.0
"""The seconds after which a bar shows."""
_hidden = ContextVar("hidden", default=False)


@contextmanager
def without_bars() -> Iterator[None]:
    """Show none for this thread's work. A widget has no place for a bar of text."""
    token = _hidden.set(True)
    try:
        yield
    finally:
        _hidden.reset(token)


def without_thread(bar: type) -> Any:
    """Return a kind of tqdm's bars that starts no thread, which Python in a browser cannot."""
    return type(bar.__name__, (bar,), {"monitor_interval": 0})


def tracked(items: Sequence[Item], title: str) -> Iterator[Item]:
    """Yield the items, with a bar once they take a while."""
    hidden, start = _hidden.get(), time.monotonic()
    bar: Any = None
    with ExitStack() as stack:
        for done, item in enumerate(items):
            if bar is not None:
                bar.update()
            elif not hidden and time.monotonic() - start > _PATIENCE:
                from tqdm import tqdm

                options = {"total": len(items), "initial": done, "leave": False, "unit": "step"}
                bar = stack.enter_context(without_thread(tqdm)(desc=title, **options))
            yield item


def finished(steps: Generator[float, None, Item], title: str) -> Item:
    """Do work that yields the share that is done, with a bar once it takes a while."""
    done = 0.0
    try:
        for hundredth in tracked(range(100), title):
            while done <= hundredth / 100:
                done = next(steps)
        while True:
            next(steps)
    except StopIteration as end:
        result: Item = end.value
        return result
