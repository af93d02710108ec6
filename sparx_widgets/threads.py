"""Keep numpy to one thread where more would only get in each other's way."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# The limit belongs to the process, so two callers must not set and restore it in turns.
_ONE_AT_A_TIME = threading.RLock()
_pools = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads slow small products down, and would make a result depend on their number."""
    with _ONE_AT_A_TIME, _pools().limit(limits=1):
        yield
