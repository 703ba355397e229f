"""Runs the real command line in a process of its own.

The processes are forked from a server that has already imported the libraries, which saves ten seconds each.
Windows cannot fork, and macOS cannot once its system libraries are loaded, so there each starts afresh.
"""

import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch

if sys.platform not in ("win32", "darwin"):
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(["tests.support.warm"])
else:
    _CONTEXT = multiprocessing.get_context("spawn")
# On Windows, os.kill ends a process at once with any signal but Ctrl-C's, and the number becomes its exit status.
KILL, KILLED = (signal.SIGTERM, signal.SIGTERM) if sys.platform == "win32" else (signal.SIGKILL, -signal.SIGKILL)
_TIMEOUT = 240


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str


def _leave_figures_blank():
    """Rendering them is half of a tiny run's time."""
    from matplotlib.figure import Figure

    from stk_train.pipeline import recorder
    from stk_train.report.figures import save_figure

    # A checkpoint's map comes from the same code as the final one, which is still plotted.
    recorder.draw_map = lambda path, *_: save_figure(Figure(), path)
    save = Figure.savefig
    Figure.savefig = lambda _, *arguments, **options: save(Figure((0.1, 0.1)), *arguments, **options)


def _run(arguments, log, directory, environment, hook, figures):
    from stk_train.cli import main

    if not figures:
        _leave_figures_blank()
    os.chdir(directory)
    os.environ.update(environment)
    if "HOME" in environment:
        os.environ["USERPROFILE"] = environment["HOME"]
    file = os.open(log, os.O_WRONLY)
    os.dup2(file, sys.stdout.fileno())
    os.dup2(file, sys.stderr.fileno())
    if sys.platform == "win32":
        # A console's streams cannot write to a file.
        sys.stdout, sys.stderr = (open(one, "w", 1, "utf-8", closefd=False) for one in (1, 2))  # noqa: SIM115
    if hook:
        hook()
    main(arguments)


def run_together(directory, arguments, environments, hook=None, figures=False):
    """One process for each environment. `hook` runs first in each, to plant a fault or a probe."""
    with tempfile.TemporaryDirectory() as scratch:
        started = []
        for index, environment in enumerate(environments):
            log = Path(scratch, f"{index}.log")
            log.touch()
            job = (list(map(str, arguments)), log, directory, environment, hook, figures)
            process = _CONTEXT.Process(target=_run, args=job)
            process.start()
            started.append((process, log))
        try:
            for process, log in started:
                process.join(_TIMEOUT)
                assert process.exitcode is not None, f"still running:\n{log.read_text('utf-8')}"
            return [Outcome(process.exitcode, log.read_text("utf-8")) for process, log in started]
        finally:
            for process, _ in started:
                process.kill()
                process.join()


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _can_connect():
    try:
        torch.distributed.TCPStore("127.0.0.1", 0, 1, is_master=True)
    except RuntimeError:
        return False
    return True


several_processes = pytest.mark.skipif(
    sys.platform == "win32" and not _can_connect(), reason="this build of torch cannot connect processes"
)


def link_folder(link, folder):
    try:
        link.symlink_to(folder, target_is_directory=True)
    except OSError:
        if sys.platform == "win32":
            pytest.skip("Windows makes links only in Developer Mode or for an administrator.")
        raise


def two_processes():
    """What torchrun exports."""
    shared = {
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "OMP_NUM_THREADS": "1",
        "MASTER_PORT": str(find_free_port()),
        "ACCELERATE_USE_CPU": "true",
    }
    return [{**shared, "RANK": rank, "LOCAL_RANK": rank} for rank in "01"]


def two_nodes():
    """What the launchers of two machines export, with one process each."""
    alone = {"LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "1"}
    return [{**one, **alone, "GROUP_RANK": one["RANK"]} for one in two_processes()]


def read_result(folder):
    return json.loads((folder / "result.json").read_text())


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}
