"""Messages and progress, from the main process only.

Both go to standard output. accelerate's launcher relays standard error through a pipe, late and with no terminal.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_LOG_EVERY_SECONDS = 30
_hides_bars = ContextVar("hides_bars", default=False)


class _LoggedBar(tqdm):
    """Whole lines, for a log file, which would keep every redraw of a bar."""

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None and self.n:
            print(self, flush=True)
        return False


def is_main_process() -> bool:
    """Whether this is the first of the launched processes, or the only one."""
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    """Prints `message` on the main process, without breaking a progress bar."""
    if is_main_process():
        (tqdm.write if sys.stdout.isatty() else print)(message)
        sys.stdout.flush()


def progress(description: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A progress bar named `description`, at `done` of `total` things called `unit`. A log file gets whole lines."""
    is_hidden = _hides_bars.get() or not is_main_process()
    settings = {"desc": description, "total": total, "initial": done, "unit": unit, "disable": is_hidden}
    if sys.stdout.isatty():
        return tqdm(**settings, file=sys.stdout, leave=False, dynamic_ncols=True)
    return _LoggedBar(**settings, file=sys.stdout, leave=False, mininterval=_LOG_EVERY_SECONDS, miniters=1)


@contextmanager
def hiding_progress() -> Iterator[None]:
    """Bars that start inside it are not shown, for work that is one step of a bar of its own."""
    with _hides_bars.set(True):
        yield
