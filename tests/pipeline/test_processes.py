import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

from tests.support import hooks
from tests.support.command import find_free_port, run_together, several_processes, two_processes
from tests.support.texts import make_texts, read_csv, read_steps

pytestmark = several_processes


def run_two(directory, arguments, hook=None):
    outcomes = run_together(directory, arguments, two_processes(), hook)
    assert [outcome.status for outcome in outcomes] == [0, 0], outcomes


@pytest.mark.parametrize(
    "extra", [[], ["train.batch_size=15", "hardware.activation_gb=0"]], ids=["2 x 8", "uneven, cached"]
)
def test_two_processes_get_the_loss_and_gradient_of_one(stk, quick, tmp_path, extra):
    arguments = ["train", *quick, "train.dropout=0", "train.evaluations=1", *extra]
    stk(*arguments, "run.dir=one", hook=partial(hooks.save_first_gradient, tmp_path / "one.pt"))
    run_two(tmp_path, [*arguments, "run.dir=two"], partial(hooks.save_first_gradient, tmp_path / "two.pt"))
    torch.testing.assert_close(torch.load(tmp_path / "two.pt"), torch.load(tmp_path / "one.pt"), atol=1e-6, rtol=1e-3)
    np.testing.assert_allclose(read_steps(tmp_path / "two"), read_steps(tmp_path / "one"), rtol=1e-3)


@pytest.mark.parametrize("late", "01")
def test_a_late_process_joins_the_same_run(quick, tmp_path, late):
    arguments = ["train", *quick, "run.dir=null", "wandb.mode=offline", "select.sample_size=100"]
    run_two(tmp_path, arguments, partial(hooks.delay_process, late))
    (run,) = (tmp_path / "checkpoints").iterdir()
    assert len(list(run.glob("wandb/offline-run-*"))) == 1
    expected = SentenceTransformer(str(run / "best"), device="cpu").encode(make_texts(121))
    np.testing.assert_allclose(np.load(run / "embeddings.npy"), expected, atol=1e-5)


def test_two_processes_resume_exactly(quick, tmp_path):
    run_two(tmp_path, ["train", *quick, "run.dir=unbroken"])
    killed = run_together(tmp_path, ["train", *quick], two_processes(), partial(hooks.kill_in_step, 5))
    assert all(outcome.status for outcome in killed)
    run_two(tmp_path, ["train", *quick])
    for name in ("metrics.jsonl", "clusters.csv"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_an_error_in_evaluation_ends_every_process(quick, tmp_path):
    main, other = run_together(tmp_path, ["train", *quick], two_processes(), hooks.fail_in_evaluation)
    assert (main.status, other.status) == (1, 1)
    assert "planted fault" in main.output
    assert "planted fault" in other.output


def test_the_documented_launch_starts_two_processes(quick, tmp_path):
    launch = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {find_free_port()}"
    command = [sys.executable, "-m", "accelerate.commands.launch", *launch.split(), "-m", "stk_train", *quick]
    output = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert output.count("processes: 2") == 1
    assert len(read_csv(tmp_path / "run/clusters.csv")) == 121
