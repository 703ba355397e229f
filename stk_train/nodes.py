"""Launched processes watch each other, so that the loss or failure of one ends them all, whatever they are doing.

An exchange fails only once it is tried, and the main process may score for an hour before its next one.
"""

import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from threading import Event, Thread
from typing import Any

lazy import torch

from stk_train.console import is_main_process
from stk_train.errors import UserError

_BEAT_SECONDS = 0.5
# In this time a process may come to the failure by itself, and then has more to say about it.
_GRACE_SECONDS = 3
# A machine that loses power closes no connection. A busy process may hold the interpreter's lock for a while.
_SILENCE = timedelta(minutes=3)
_NOTE_BYTES = 2000
_WORKING, _DONE = 0, 255
_REMEDY = "Run the same command again on every machine. Training resumes from its last save."


@dataclass(frozen=True)
class _Note:
    status: int
    """_WORKING, _DONE, or the exit status of a failure."""
    words: str = ""

    def pack(self) -> torch.Tensor:
        packed = bytes([self.status]) + self.words.encode(errors="replace")
        return torch.frombuffer(bytearray(packed[:_NOTE_BYTES].ljust(_NOTE_BYTES, b"\0")), dtype=torch.uint8)

    @classmethod
    def unpack(cls, packed: torch.Tensor) -> _Note:
        return cls(int(packed[0]), packed[1:].numpy().tobytes().rstrip(b"\0").decode(errors="ignore"))


class _Watch(Thread):
    """It has a group of its own, so that its exchanges never come between those of the work."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.launcher, self.note, self.has_left = os.getppid(), _Note(_WORKING), Event()
        self.trouble: _Note | None = None
        try:
            store, rank, size = next(torch.distributed.rendezvous("env://", timeout=_SILENCE))
            store = torch.distributed.PrefixStore(f"watch{os.environ.get('TORCHELASTIC_RESTART_COUNT', '')}", store)
            self.group: Any = torch.distributed.ProcessGroupGloo(store, rank, size, _SILENCE)
        except (RuntimeError, ValueError) as error:
            raise UserError(
                f"The launched processes could not connect ({str(error).partition('\n')[0][:200]}). "
                "Check --main_process_ip, and set GLOO_SOCKET_IFNAME to the network that the machines share."
            ) from None

    def run(self) -> None:
        self.trouble = self._await_trouble()
        if self.trouble and not self.has_left.wait(_GRACE_SECONDS if os.getppid() == self.launcher else 0):
            try:
                self.report()
            finally:
                # The main thread may be in compiled code for minutes. Every save is atomic, so nothing is damaged.
                os._exit(self.trouble.status)

    def leave(self, note: _Note) -> None:
        """Tells the others how this process ended, and waits until all are done or one has failed."""
        self.note = note
        self.has_left.set()
        self.join()

    def report(self) -> None:
        if self.trouble:
            print(f"Error: {self.trouble.words}", file=sys.stderr, flush=True)

    def _await_trouble(self) -> _Note | None:
        # The launcher gives each process a session of its own, so a kill of the launcher's group misses them.
        while os.getppid() == self.launcher:
            mine = self.note.pack()
            packed = [torch.empty_like(mine) for _ in range(self.group.size())]
            try:
                self.group.allgather([packed], [mine]).wait()
            except RuntimeError:
                return _Note(2, f"Another process or its machine was lost, so this one stops. {_REMEDY}")
            notes = list(map(_Note.unpack, packed))
            for rank, note in enumerate(notes):
                if note.status not in (_WORKING, _DONE):
                    return _Note(note.status, f"Process {rank} stopped, so this one does too. It said: {note.words}")
            if all(note.status == _DONE for note in notes):
                return None
            if self.has_left.is_set():
                time.sleep(_BEAT_SECONDS / 10)
            else:
                self.has_left.wait(_BEAT_SECONDS)
        return _Note(2, f"This process's launcher was lost, so it stops. {_REMEDY}")


@contextmanager
def watching_processes() -> Iterator[None]:
    """Inside it, this process exits with a message if another launched one fails or is lost.

    It is left only once they have all finished. With one process it does nothing.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    watch = _Watch()
    watch.start()
    try:
        yield
    except BaseException as error:
        watch.leave(_describe(error))
        if not (watch.trouble and _is_from_exchange(error)):
            raise
    else:
        watch.leave(_Note(_DONE))
    if watch.trouble:
        watch.report()
        sys.exit(watch.trouble.status)
    _let_other_launchers_end()


def _let_other_launchers_end() -> None:
    """The first launcher hosts their meeting point. One that reaches it last may find it gone, and log a traceback."""
    is_host = os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True" and is_main_process()
    if is_host and os.environ["WORLD_SIZE"] != os.environ["LOCAL_WORLD_SIZE"]:
        time.sleep(_GRACE_SECONDS)


def _describe(error: BaseException) -> _Note:
    if isinstance(error, KeyboardInterrupt):
        return _Note(130, f"Interrupted. {_REMEDY}")
    return _Note(2, str(error)) if isinstance(error, UserError | OSError) else _Note(1, repr(error))


def _is_from_exchange(error: BaseException) -> bool:
    """gloo raises a plain RuntimeError, so only its place tells."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, RuntimeError) and frame.f_globals["__name__"].startswith("torch.distributed")
