"""Use several cores in a way that gives the same numbers as one."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

# The limit belongs to the process, so two callers must not set and restore it in turns.
_ONE_AT_A_TIME = threading.RLock()
_pools = cache(ThreadpoolController)
_allowed: list[int] = []
"""The number of threads that numpy had before each limit that is in force."""
Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads slow small products down, and would make a result depend on their number."""
    with _ONE_AT_A_TIME:
        blas = _pools().select(user_api="blas").lib_controllers
        _allowed.append(min((library.num_threads for library in blas), default=1))
        try:
            with _pools().limit(limits=1):
                yield
        finally:
            _allowed.pop()


def side_by_side(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Run a job on each item, on as many threads as numpy was allowed. Jobs must not nest this."""
    with one_thread():
        count = min(_allowed[0], len(items))
        if count < 2:
            return [job(item) for item in items]
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(job, items))
