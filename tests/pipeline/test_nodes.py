"""Two machines. The slow tests start a real launcher for each, and the others only set what a launcher exports."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.support import faulty_nodes
from tests.support.command import KILLED, find_free_port, run_together, several_processes, two_nodes
from tests.support.texts import assert_same_places, make_records, read_csv, read_steps, write_jsonl

ROOT = Path(__file__).parents[2]
DOMAIN = ["recipe=domain", "train.layers=1", "train.max_steps=6", "cluster.k=5"]
PROMPT_SECONDS = 30
launched = pytest.mark.skipif(sys.platform == "win32", reason="kills a process group")
pytestmark = [several_processes, pytest.mark.xdist_group("nodes")]


@pytest.fixture(scope="module")
def assigning(quick, tmp_path_factory):
    """The arguments that assign new records to a finished run, and the rows that one process writes."""
    folder = tmp_path_factory.mktemp("assigning")
    path = write_jsonl(folder / "new.jsonl", make_records(51, seed=1))
    arguments = ["assign", f"run.dir={folder / 'run'}", f"data.path={path}", "out=out.csv"]
    arguments += ["hardware.threads=1", "hardware.precision=fp32"]
    for command in (["evaluate", *quick], arguments):
        (outcome,) = run_together(folder, command, [{}])
        assert outcome.status == 0, outcome.output
    return arguments, read_csv(folder / "out.csv")


def assert_stopped(outcome, words):
    assert outcome.status == 2, outcome.output
    assert words in outcome.output
    assert "Traceback" not in outcome.output


def test_two_nodes_assign_and_resume_as_one_process_does_and_only_the_first_writes(assigning, tmp_path):
    (arguments, expected), hook = assigning, faulty_nodes.assign_in_small_blocks
    assert_stopped(run_together(tmp_path, arguments, two_nodes(), partial(hook, fatal_row=32))[0], "was lost")
    first, second = run_together(tmp_path, arguments, two_nodes(), hook)
    assert "Resuming after 32 texts." in first.output
    assert (first.status, second.status, second.output) == (0, 0, ""), first.output
    assert_same_places(read_csv(tmp_path / "0/out.csv"), expected)
    assert not list((tmp_path / "1").iterdir())


def test_the_first_node_stops_scoring_when_the_other_is_lost(quick, tmp_path):
    first, second = run_together(tmp_path, ["train", *quick], two_nodes(), partial(faulty_nodes.die_in_scoring, "1"))
    assert second.status == KILLED
    assert_stopped(first, "was lost")


def test_a_node_that_waits_for_the_first_stops_when_that_is_lost(quick, tmp_path):
    first, second = run_together(tmp_path, ["train", *quick], two_nodes(), partial(faulty_nodes.die_in_scoring, "0"))
    assert first.status == KILLED
    assert_stopped(second, "was lost")


@pytest.mark.parametrize(
    ("records", "words"),
    [(0, "patents.jsonl"), (120, "differs from the first in: corpus"), (121, "that every machine shares")],
    ids=["no data", "other data", "no shared folder"],
)
def test_what_the_nodes_do_not_share_is_named_on_both(quick, patents, tmp_path, records, words):
    for rank in "01":
        (tmp_path / rank).mkdir()
    shutil.copy(patents, tmp_path / "0")
    if records:
        write_jsonl(tmp_path / "1/patents.jsonl", make_records(records))
    arguments = ["train", *quick, "data.path=patents.jsonl"]
    for outcome in run_together(tmp_path, arguments, two_nodes(), faulty_nodes.work_apart):
        assert_stopped(outcome, words)


@contextmanager
def launching(directory, arguments, program=("-m", "stk_train")):
    """The documented command for two machines without GPUs. Each launcher's output goes to RANK.log."""
    options = "--quiet --multi_gpu --num_machines 2 --num_processes 2 --main_process_ip 127.0.0.1"
    launch = [sys.executable, "-m", "accelerate.commands.launch", *options.split()]
    launch += ["--main_process_port", str(find_free_port())]
    with ExitStack() as stack:
        launchers = []
        for rank in "01":
            log = stack.enter_context((directory / f"{rank}.log").open("w"))
            command = [*launch, "--machine_rank", rank, *program, *arguments]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            launcher = subprocess.Popen(
                command, cwd=directory, env=environment, stdout=log, stderr=log, process_group=0
            )
            stack.callback(launcher.wait)
            stack.callback(launcher.terminate)
            launchers.append(launcher)
        yield launchers


def launch_to_the_end(directory, arguments):
    with launching(directory, arguments) as launchers:
        statuses = [launcher.wait(400) for launcher in launchers]
    logs = [(directory / f"{rank}.log").read_text() for rank in "01"]
    assert statuses == [0, 0], logs
    assert "Traceback" not in "".join(logs)
    return logs


@launched
@pytest.mark.slow
@pytest.mark.parametrize("recipe", [[], DOMAIN], ids=["hydrogen", "domain"])
def test_two_launchers_train_as_one_process_does(stk, quick, tmp_path, recipe):
    # A map that has not settled turns the last digit of a vector into another place for a text.
    arguments = ["train", *quick, "train.dropout=0", "cluster.iterations=1000", *recipe]
    stk(*arguments, "run.dir=one")
    assert "processes: 2" in launch_to_the_end(tmp_path, [*arguments, "run.dir=two"])[0]
    one, two = tmp_path / "one", tmp_path / "two"
    np.testing.assert_allclose(read_steps(two), read_steps(one), rtol=1e-3)
    np.testing.assert_allclose(np.load(two / "embeddings.npy"), np.load(one / "embeddings.npy"), atol=1e-3)
    clusters = [[row["cluster"] for row in read_csv(run / "clusters.csv")] for run in (one, two)]
    assert clusters[0] == clusters[1]


@launched
@pytest.mark.slow
def test_two_launchers_assign_as_one_process_does(assigning, tmp_path):
    arguments, expected = assigning
    assert ["Wrote" in log for log in launch_to_the_end(tmp_path, arguments)] == [True, False]
    assert_same_places(read_csv(tmp_path / "out.csv"), expected)


@launched
@pytest.mark.slow
@pytest.mark.parametrize("lost", [0, 1])
@pytest.mark.parametrize("moment", ["training", "scoring"])
def test_a_lost_launcher_ends_the_other_and_the_same_command_resumes(quick, tmp_path, moment, lost):
    arguments, program = ["train", *quick], ("-m", faulty_nodes.__name__, moment)
    with launching(tmp_path, arguments, program) as launchers:
        deadline = time.monotonic() + 400
        while not (tmp_path / faulty_nodes.STALLED).exists():
            assert time.monotonic() < deadline and all(one.poll() is None for one in launchers)
            time.sleep(0.1)
        workers = [worker for one in launchers for worker in psutil.Process(one.pid).children()]
        try:
            os.killpg(launchers[lost].pid, signal.SIGKILL)
            killed_at = time.monotonic()
            assert launchers[1 - lost].wait(PROMPT_SECONDS)
            print(f"The other launcher ended after {time.monotonic() - killed_at:.1f} s.")
            assert not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in workers)
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
    log = (tmp_path / f"{1 - lost}.log").read_text()
    print(log)
    assert "was lost" in log
    assert "Traceback" not in log, log
    assert "Resuming after step 3." in launch_to_the_end(tmp_path, arguments)[0]
    run_together(tmp_path, [*arguments, "run.dir=unbroken"], two_nodes())
    for name in ("metrics.jsonl", "clusters.csv"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()
