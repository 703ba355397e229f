"""What cannot run fast, or on the device, still runs."""

import numpy as np
import pytest
import torch

from stk_train import hardware
from stk_train.encoder.fast import dropout
from tests.support.command import read_result


def break_the_backward_pass():
    def fail(*_):
        raise RuntimeError("no such operator")

    dropout._Drop.backward = staticmethod(fail)


def test_a_fast_path_that_fails_gives_the_stock_models_run(stk, quick, tmp_path):
    arguments = ["train", *quick, "train.max_steps=2", "train.evaluations=1"]
    assert "stock model runs" in stk(*arguments, hook=break_the_backward_pass)
    assert "stock model runs" not in stk(*arguments, "hardware.fast=false", "hardware.device=cpu", "run.dir=stock")
    assert read_result(tmp_path / "run") == read_result(tmp_path / "stock")
    np.testing.assert_array_equal(*(np.load(tmp_path / name / "embeddings.npy") for name in ("run", "stock")))


@pytest.mark.skipif(torch.backends.mps.is_available(), reason="the device is real here")
def test_a_device_that_fails_its_trial_is_not_used(monkeypatch, capsys):
    assert hardware._try_device(torch.device("cpu")) is None
    monkeypatch.setenv("ACCELERATE_USE_CPU", "false")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    assert hardware._needs_cpu("auto")
    assert "The CPU is used" in capsys.readouterr().out
    with pytest.raises(hardware.UserError, match="trial step on the mps device failed"):
        hardware._needs_cpu("mps")
