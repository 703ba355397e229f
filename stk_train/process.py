"""Settings of the whole process. A command may change them for good, and a notebook keeps its own."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

# From malloc.h. The sizes are the highest that glibc would choose by itself.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_TRIM_BYTES, _MMAP_BYTES = 64 << 20, 32 << 20
_NEVER = -1
# Importing the libraries makes over a million objects, which the collector would go through for a second.
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
# OpenMP's default of 300,000 has a thread spin for the one that another program has pushed off its core.
_SPINS_BEFORE_SLEEP = 1000
# A thread that returns from a compiled loop waits this long for one that runs Python. By default it waits 5 ms.
_SWITCH_SECONDS = 0.001
_owns_process = Event()


def own_process() -> None:
    """Tunes a process that ends with this command. Call it before torch is imported."""
    _owns_process.set()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    os.environ.setdefault("GOMP_SPINCOUNT", str(_SPINS_BEFORE_SLEEP))


@contextmanager
def ending_promptly() -> Iterator[None]:
    """If its body succeeds, the process ends as soon as the exit handlers that the body registered have run.

    Python would otherwise spend seconds on freeing the libraries' objects one by one.
    """

    def end() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)

    atexit.register(end)
    try:
        yield
    except BaseException:
        atexit.unregister(end)
        raise


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Inside it, glibc keeps freed memory for reuse, and hands it back at the end.

    Faulting it in again after every step costs a large model a tenth of its time.
    This does nothing without glibc, or in a notebook, since glibc never again tunes its thresholds by itself.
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
