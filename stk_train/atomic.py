"""Files and folders that get their names only once they are whole, and the lock on a folder."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from stk_train.errors import UserError

_LOCK = ".lock"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write a file or folder at. It is renamed to `path` only once it is whole."""
    # One fixed name, so the remains of killed runs do not pile up.
    partial = path.with_name(f".partial-{path.name}")
    remove(partial)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        for written in filter(Path.is_file, [partial, *partial.rglob("*")]):
            with written.open("ab") as file:
                os.fsync(file.fileno())
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    except Exception as error:
        # torch and safetensors each report a full disk in their own way.
        if os.strerror(errno.ENOSPC) in str(error) or shutil.disk_usage(path.parent).free < 2**20:
            raise UserError(f"The disk is full, so {path} was not written. Free some space and run again.") from error
        raise
    finally:
        remove(partial)


@contextmanager
def locking(folder: Path, key: str) -> Iterator[None]:
    """Makes `folder` and holds its lock, or refuses if another process has it.

    `key` is the setting that names the folder, for the message.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another process is working in {folder}. Wait for it, or set {key}.") from None
    with lock:
        yield


def write_text(path: Path, text: str) -> None:
    """Writes `text` to `path` in UTF-8. The file gets its name only once it is whole."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def remove(path: Path) -> None:
    """Deletes the file or the whole folder at `path`, if there is one."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
