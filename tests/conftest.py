import os
import sys

# Read at import, so they are set first. No test leaves this machine.
os.environ.update(HF_HUB_OFFLINE="1", WANDB_MODE="disabled", WANDB_ERROR_REPORTING="false", ACCELERATE_USE_CPU="true")
os.environ.pop("WANDB_API_KEY", None)
if sys.platform != "win32":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"

import functools

import hypothesis
import pytest
import torch

from stk_train.config.schema import HardwareConfig
from stk_train.hardware import start_hardware
from tests.support.command import run_together
from tests.support.models import build_model, tune_on_topics
from tests.support.texts import make_records, write_jsonl

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """tiny("bert") is the folder of a two-layer BERT."""
    return functools.cache(lambda model_type: build_model(tmp_path_factory.mktemp(model_type), model_type))


@pytest.fixture(scope="session")
def tuned(tiny, tmp_path_factory):
    return tune_on_topics(tiny("bert"), tmp_path_factory.mktemp("tuned"))


@pytest.fixture(scope="session")
def patents(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "patents.jsonl", make_records(121))


@pytest.fixture(scope="session")
def quick(tiny, patents):
    """The arguments of a short run: six steps an epoch. Later arguments override them."""
    return [
        "recipe=hydrogen",
        f"model.name={tiny('bert')}",
        f"data.path={patents}",
        "train.batch_size=16",
        "train.learning_rate=1e-3",
        "train.evaluations=2",
        "cluster.runs=2",
        "cluster.max_k=8",
        "hardware.precision=fp32",
        "hardware.threads=1",
        "run.dir=run",
    ]


@pytest.fixture(scope="session")
def hardware():
    return start_hardware(HardwareConfig(precision="fp32", threads=1))


@pytest.fixture
def stk(tmp_path):
    """Runs `stk ...` in the test's folder, checks the exit status, and returns what it printed."""

    def run(*arguments, status=0, hook=None, environment=None, figures=False):
        (outcome,) = run_together(tmp_path, arguments, [environment or {}], hook, figures)
        assert outcome.status == status, outcome.output
        assert "Traceback" not in outcome.output, outcome.output
        return outcome.output

    return run
