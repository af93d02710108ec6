"""Give the same numbers on any thread and any number of cores, and leave the process as it was."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

# The limit on threads is global to the process, so only one caller at a time may change it.
_ONE_AT_A_TIME = threading.RLock()
_pools = cache(ThreadpoolController)
_allowed: list[dict[str, int]] = []
"""The numbers of threads that numpy and OpenMP had before each limit that is in force."""
_quiet = ContextVar("quiet", default=False)
Item = TypeVar("Item")
Returned = TypeVar("Returned")


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit numpy and OpenMP to one thread.

    Several threads slow small matrix products down, and their number changes how results are
    rounded.
    """
    with _ONE_AT_A_TIME:
        _allowed.append({pool.user_api: pool.num_threads for pool in _pools().lib_controllers})
        try:
            with _pools().limit(limits=1):
                yield
        finally:
            _allowed.pop()


@contextmanager
def framework_threads() -> Iterator[None]:
    """Inside `one_thread`, give the user's network back the OpenMP threads that it had before."""
    with one_thread(), _pools().limit(limits=_allowed[0].get("openmp"), user_api="openmp"):
        yield


def side_by_side(job: Callable[[Item], Returned], items: Sequence[Item]) -> list[Returned]:
    """Run a job on each item, on as many threads as numpy was allowed. Jobs must not nest this."""
    with one_thread():
        count = min(_allowed[0].get("blas", 1), len(items))
        if count < 2:
            return [job(item) for item in items]
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(job, items))


class _WhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _quiet.get()


class _QuietWarning(Warning, metaclass=_WhileQuiet):
    """Matches every warning on a thread that is inside `quiet`, and none on other threads."""


@contextmanager
def quiet() -> Iterator[None]:
    """Ignore this thread's warnings.

    ``catch_warnings`` replaces the filters of the whole process, so one thread can undo another's.
    scikit-learn calls it internally, which is why only one of our threads may be in here at a time.
    """
    entry: Any = ("ignore", None, _QuietWarning, None, 0)
    with _ONE_AT_A_TIME:
        filters: Any = warnings.filters
        token = _quiet.set(True)
        filters.insert(0, entry)
        try:
            yield
        finally:
            _quiet.reset(token)
            # Another thread may have replaced the list of filters with a copy in the meantime.
            for each in (filters, cast(Any, warnings.filters)):
                each[:] = [kept for kept in each if kept is not entry]
