"""Messages and progress bars, from the main process only."""

import os
import sys

from tqdm import tqdm


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    if is_main_process():
        tqdm.write(message)
        sys.stdout.flush()


def progress(description: str, total: int, unit: str, done: int = 0) -> tqdm:
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit=unit,
        leave=False,
        dynamic_ncols=True,
        # A log file keeps every redraw.
        mininterval=0.2 if sys.stderr.isatty() else 20,
        disable=not is_main_process(),
    )
