"""Keep a Dask worker's memory settings from slowing numpy down."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM, _MMAP = -1, -3
"""The numbers of two parameters of glibc's ``mallopt``."""
_ROOMY, _USUAL_MMAP = 32 * 2**20, 128 * 2**10


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Let freed arrays be used again, and restore the process's own settings afterwards.

    Dask tells glibc to hand freed memory back to the system at once. Every temporary array is then
    fetched anew, page by page, which makes our work take half as long again.
    """
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not trim.isdecimal() or platform.libc_ver()[0] != "glibc":
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_TRIM, 8 * _ROOMY)
    mallopt(_MMAP, _ROOMY)
    try:
        yield
    finally:
        mallopt(_TRIM, int(trim))
        mallopt(_MMAP, int(os.environ.get("MALLOC_MMAP_THRESHOLD_", _USUAL_MMAP)))
