"""Show how far long work has come, and let whoever waits for it call it off."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
_PATIENCE = 2.0
"""The seconds after which a bar shows."""
_listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(listener: Callable[[float], None]) -> Iterator[None]:
    """Give this thread's progress to a function, not a bar. It may raise to stop the work."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(items: Sequence[Item], title: str) -> Iterator[Item]:
    """Yield the items, with a bar once they take a while."""
    listener, start = _listener.get(), time.monotonic()
    bar: Any = None
    with ExitStack() as stack:
        for done, item in enumerate(items):
            if listener:
                listener(done / len(items))
            elif bar is not None:
                bar.update()
            elif time.monotonic() - start > _PATIENCE:
                from tqdm import tqdm

                options = {"total": len(items), "initial": done, "leave": False, "unit": "batch"}
                bar = stack.enter_context(tqdm(desc=title, **options))
            yield item
