"""glibc hands freed memory back after every step, and faulting it in again costs a large model a tenth of its time."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

# From malloc.h. The sizes are the highest that glibc would choose by itself.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_TRIM_BYTES, _MMAP_BYTES = 64 << 20, 32 << 20
_NEVER = -1
_owns_process = Event()


def own_process() -> None:
    """Notes that the process ends with this command, so that its allocator may be changed for good."""
    _owns_process.set()


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Inside it, glibc keeps freed memory for reuse, and hands it back at the end.

    It does nothing without glibc, or in a notebook, since glibc never again tunes its thresholds by itself.
    """
    if platform.libc_ver()[0] != "glibc" or not _owns_process.is_set():
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, _MMAP_BYTES)
    libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
    try:
        yield
    finally:
        libc.mallopt(_M_TRIM_THRESHOLD, _TRIM_BYTES)
        libc.malloc_trim(0)
