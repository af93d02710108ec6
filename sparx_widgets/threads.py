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

# The limit belongs to the process, so two callers must not set and restore it in turns.
_ONE_AT_A_TIME = threading.RLock()
_pools = cache(ThreadpoolController)
_allowed: list[dict[str, int]] = []
"""The numbers of threads that numpy and OpenMP had before each limit that is in force."""
_quiet = ContextVar("quiet", default=False)
Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads slow small products down, and would make a result depend on their number."""
    with _ONE_AT_A_TIME:
        _allowed.append({pool.user_api: pool.num_threads for pool in _pools().lib_controllers})
        try:
            with _pools().limit(limits=1):
                yield
        finally:
            _allowed.pop()


@contextmanager
def framework_threads() -> Iterator[None]:
    """Let the user's own network run on the threads that the user gave it, one caller at a time."""
    with one_thread(), _pools().limit(limits=_allowed[0].get("openmp"), user_api="openmp"):
        yield


def side_by_side(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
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
    """Stands for every warning on a thread that is inside `quiet`, and for none on the others."""


@contextmanager
def quiet() -> Iterator[None]:
    """Ignore this thread's warnings.

    ``catch_warnings`` swaps the whole process's filters, so two threads can restore each other's.
    scikit-learn uses it inside, which is why our threads also take turns here.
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
            # Another thread may have swapped in a copy meanwhile.
            for each in (filters, cast(Any, warnings.filters)):
                each[:] = [kept for kept in each if kept is not entry]
