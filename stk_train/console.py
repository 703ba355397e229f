"""Messages and progress, from the main process only.

Both go to standard output. accelerate's launcher relays standard error through a pipe, late and with no terminal.
"""

import os
import sys

from tqdm import tqdm

_LOG_EVERY_SECONDS = 30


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
    settings = {"desc": description, "total": total, "initial": done, "unit": unit, "disable": not is_main_process()}
    if sys.stdout.isatty():
        return tqdm(**settings, file=sys.stdout, leave=False, dynamic_ncols=True)
    return _LoggedBar(**settings, file=sys.stdout, leave=False, mininterval=_LOG_EVERY_SECONDS, miniters=1)
