import shutil
import signal
from functools import partial

import pytest
from filelock import FileLock

from stk_train.errors import UserError
from stk_train.runs import RunFolder
from tests.support import hooks
from tests.support.command import run_together, snapshot
from tests.support.texts import make_records, write_jsonl

KILLED = -signal.SIGKILL
THREE_EPOCHS = ["train.epochs=3", "train.evaluations=4", "select.sample_size=80"]
OUTPUTS = ["result.json", "metrics.jsonl", "clusters.csv", "embeddings.npy", "best/model.safetensors"]


@pytest.fixture(scope="module")
def unbroken(quick, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unbroken")
    (outcome,) = run_together(directory, ["train", *quick, *THREE_EPOCHS], [{}])
    assert outcome.status == 0, outcome.output
    return directory / "run"


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


@pytest.mark.parametrize(
    ("hook", "status", "minutes", "resumed"),
    [
        (partial(hooks.kill_in_step, 11), KILLED, 10, 9),
        (partial(hooks.kill_in_step, 9), KILLED, 0, 8),
        (partial(hooks.interrupt_in_step, 2), 130, 10, 0),
        (partial(hooks.kill_while_saving_state, 3), KILLED, 10, 4),
        (hooks.kill_before_the_result, KILLED, 10, 18),
    ],
    ids=["in epoch 2", "between evaluations", "Ctrl-C", "in a write", "at the end"],
)
def test_a_killed_run_resumes_exactly(stk, quick, tmp_path, unbroken, hook, status, minutes, resumed):
    arguments = ["train", *quick, *THREE_EPOCHS, f"run.save_minutes={minutes}"]
    stk(*arguments, hook=hook, status=status)
    run = tmp_path / "run"
    assert len(list(run.glob("progress/step-*"))) <= 3
    assert f"Resuming after step {resumed}." in stk(*arguments)
    for name in OUTPUTS:
        assert (run / name).read_bytes() == (unbroken / name).read_bytes(), name
    assert {path.relative_to(run) for path in run.rglob("*")} == {p.relative_to(unbroken) for p in unbroken.rglob("*")}


def test_a_finished_run_is_left_alone(stk, quick, finished):
    before = snapshot(finished)
    assert "already finished" in stk("train", *quick, *THREE_EPOCHS, "hardware.threads=2")
    assert "already finished" in stk("train", "recipe=run/recipe.yaml", "run.dir=run")
    assert snapshot(finished) == before


def test_another_recipe_corpus_or_model_never_overwrites_a_run(stk, quick, finished, tuned, tmp_path):
    other = write_jsonl(tmp_path / "patents.jsonl", make_records(101, seed=1))
    before = snapshot(finished)
    changes = {
        "train.dropout=0.1": "train.dropout (was 0.3)",
        f"data.path={other}": "corpus",
        f"model.name={tuned}": "model",
    }
    for change, cause in changes.items():
        assert f"What differs: {cause}" in stk("train", *quick, *THREE_EPOCHS, change, status=2)
    assert snapshot(finished) == before


def test_each_run_gets_its_own_default_folder(stk, quick, tmp_path):
    for seed in (0, 1, 0):
        stk("evaluate", *quick, "run.dir=null", f"seed={seed}")
    assert len(list(tmp_path.glob("checkpoints/hydrogen-patents-*/result.json"))) == 2


def test_nothing_that_a_run_writes_may_be_there_before(stk, quick, tmp_path, unbroken):
    for name in {path.name for path in unbroken.iterdir()} - {".lock"}:
        (tmp_path / name).write_text("precious")
        with pytest.raises(UserError, match=name):
            RunFolder(tmp_path).read_finished({})
        (tmp_path / name).unlink()
    (tmp_path / "train.log").write_text("precious")
    stk("evaluate", *quick, "run.dir=.")
    assert (tmp_path / "train.log").read_text() == "precious"


def test_a_folder_in_use_is_refused(stk, quick, tmp_path):
    with FileLock(tmp_path / "run/.lock"):
        assert "Another process is working" in stk("train", *quick, status=2)


def test_a_damaged_state_is_named_and_its_remedy_works(stk, quick, tmp_path, unbroken):
    stk("train", *quick, *THREE_EPOCHS, hook=partial(hooks.kill_in_step, 11), status=KILLED)
    state = tmp_path / "run/progress/state.pt"
    state.write_bytes(state.read_bytes()[:5000])
    assert "state.pt is damaged" in stk("train", *quick, *THREE_EPOCHS, status=2)
    state.unlink()
    stk("train", *quick, *THREE_EPOCHS)
    assert (tmp_path / "run/result.json").read_bytes() == (unbroken / "result.json").read_bytes()
