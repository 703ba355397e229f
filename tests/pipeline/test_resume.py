import json
import os
import random
import shutil
import zipfile
from functools import partial

import pytest
import torch
from filelock import FileLock

from stk_train.config.loader import load_recipe
from stk_train.errors import UserError
from stk_train.run import folder as run_folder
from stk_train.run.folder import RunFolder
from tests.support import hooks
from tests.support.command import KILLED, run_together, snapshot
from tests.support.payloads import Payload
from tests.support.texts import make_records, write_jsonl

THREE_EPOCHS = ["train.epochs=3", "train.evaluations=4", "select.sample_size=80"]
OUTPUTS = ["result.json", "metrics.jsonl", "clusters.csv", "embeddings.npy", "best/model.safetensors"]


def assert_same_run(run, unbroken):
    for name in OUTPUTS:
        assert (run / name).read_bytes() == (unbroken / name).read_bytes(), name
    assert {path.relative_to(run) for path in run.rglob("*")} == {p.relative_to(unbroken) for p in unbroken.rglob("*")}


@pytest.fixture(scope="module")
def unbroken(quick, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unbroken")
    arguments = ["train", *quick, *THREE_EPOCHS, "run.save_minutes=0"]
    (outcome,) = run_together(directory, arguments, [{}], hooks.print_moments)
    assert outcome.status == 0, outcome.output
    (directory / "log").write_text(outcome.output)
    return directory / "run"


@pytest.fixture(scope="module")
def killed(quick, tmp_path_factory):
    directory = tmp_path_factory.mktemp("killed")
    (outcome,) = run_together(directory, ["train", *quick, *THREE_EPOCHS], [{}], partial(hooks.kill_in_step, 11))
    assert outcome.status == KILLED, outcome.output
    return directory / "run"


@pytest.fixture
def unfinished(killed, tmp_path):
    return shutil.copytree(killed, tmp_path / "run")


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
    assert_same_run(run, unbroken)


@pytest.mark.parametrize("seed", range(int(os.environ.get("STK_KILLS", "2"))))
def test_a_kill_at_a_random_moment_loses_nothing(stk, quick, tmp_path, unbroken, seed):
    generator, moments = random.Random(seed), (unbroken.parent / "log").read_text().count("<moment>")
    hook = partial(hooks.kill_after_moment, generator.randint(1, moments), generator.uniform(0, 0.005))
    arguments = ["train", *quick, *THREE_EPOCHS, "run.save_minutes=0"]
    stk(*arguments, hook=hook, status=KILLED)
    print("Left behind:", *(path.name for path in tmp_path.rglob(".partial-*")))
    stk(*arguments)
    assert_same_run(tmp_path / "run", unbroken)


def test_a_full_disk_is_named_and_the_run_resumes(stk, quick, tmp_path, unbroken):
    assert "The disk is full" in stk("train", *quick, *THREE_EPOCHS, hook=partial(hooks.fill_disk_in_step, 2), status=2)
    assert "Resuming after step 0." in stk("train", *quick, *THREE_EPOCHS)
    assert_same_run(tmp_path / "run", unbroken)


def test_a_finished_run_is_left_alone(stk, quick, finished):
    before = snapshot(finished)
    assert "already finished" in stk("train", *quick, *THREE_EPOCHS, "hardware.threads=2")
    assert "already finished" in stk("train", "recipe=run/recipe.yaml", "run.dir=run")
    assert snapshot(finished) == before


def test_another_recipe_corpus_or_model_never_overwrites_a_run(stk, quick, finished, tuned, tmp_path):
    other = write_jsonl(tmp_path / "patents.jsonl", make_records(121, seed=1))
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


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    if zipfile.is_zipfile(path):
        # The middle of an archive may be padding, which nothing reads.
        with zipfile.ZipFile(path) as archive:
            member = max(archive.infolist(), key=lambda one: one.file_size)
        middle = member.header_offset + member.file_size // 2
    content[middle] ^= 1
    path.write_bytes(content)


def test_a_damaged_state_is_named_and_its_remedy_works(stk, quick, unfinished, unbroken):
    state = unfinished / "progress/state.pt"
    state.write_bytes(state.read_bytes()[:5000])
    assert "state.pt is damaged" in stk("train", *quick, *THREE_EPOCHS, status=2)
    state.unlink()
    stk("train", *quick, *THREE_EPOCHS)
    assert_same_run(unfinished, unbroken)


@pytest.mark.parametrize("name", ["state.pt", "step-0/model/model.safetensors", "step-0/sample/vectors.npy"])
def test_one_wrong_bit_in_a_checkpoint_is_noticed(stk, quick, unfinished, name):
    flip_a_bit(unfinished / "progress" / name)
    before = snapshot(unfinished / "progress")
    assert f"{name} is damaged" in stk("train", *quick, *THREE_EPOCHS, status=2)
    assert snapshot(unfinished / "progress") == before


def test_the_optimiser_is_saved_only_while_training_is_under_way(stk, quick, tmp_path, killed):
    stk("train", *quick, hook=hooks.kill_before_the_result, status=KILLED)
    under_way, trained = (torch.load(run / "progress/state.pt")["trainer"] for run in (killed, tmp_path / "run"))
    assert "optimizer" in under_way
    assert not trained


def test_a_saved_state_runs_no_code(stk, quick, unfinished, tmp_path):
    torch.save({"history": Payload(tmp_path / "ran")}, unfinished / "progress/state.pt")
    assert "state.pt is damaged" in stk("train", *quick, *THREE_EPOCHS, status=2)
    assert not (tmp_path / "ran").exists()


def test_other_texts_never_continue_a_run(stk, quick, unfinished, tmp_path):
    other = write_jsonl(tmp_path / "patents.jsonl", make_records(100))
    before = snapshot(unfinished / "progress")
    assert "What differs: corpus" in stk("train", *quick, *THREE_EPOCHS, f"data.path={other}", status=2)
    assert "prepares other texts" in stk("train", *quick, *THREE_EPOCHS, hook=hooks.prepare_other_texts, status=2)
    assert snapshot(unfinished / "progress") == before


def test_a_key_from_a_later_release_changes_nothing_at_its_default(finished, monkeypatch):
    identity = json.loads((finished / "run.json").read_text())["identity"]
    folder = run_folder.default_folder("hydrogen", "patents.csv", identity)
    monkeypatch.setitem(run_folder._DEFAULTS, "train.new", 3)
    assert run_folder.default_folder("hydrogen", "patents.csv", identity | {"train.new": 3}) == folder
    assert RunFolder(finished).read_finished(identity | {"train.new": 3})
    assert run_folder.default_folder("hydrogen", "patents.csv", identity | {"train.new": 4}) != folder
    with pytest.raises(UserError, match=r"train.new \(was 3\)"):
        RunFolder(finished).read_finished(identity | {"train.new": 4})


def test_hub_keys_do_not_define_a_run():
    published = load_recipe("hydrogen", {"hub.repo": "lab/encoder", "hub.private": "false"})
    assert published.defining_settings() == load_recipe("hydrogen", {}).defining_settings()


def test_a_run_that_saved_nothing_gives_way_to_the_corrected_command(stk, quick, tmp_path, unbroken):
    assert "lab/mistyped cannot be loaded" in stk("train", *quick, "model.name=lab/mistyped", status=2)
    (outcome,) = run_together(tmp_path, ["evaluate", *quick, "seed=5"], [{}], hooks.fail_in_evaluation)
    assert "planted fault" in outcome.output
    stk("train", *quick, *THREE_EPOCHS)
    assert_same_run(tmp_path / "run", unbroken)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("result.json", "{", "result.json is damaged"),
        ("run.json", "[]", "run.json is damaged"),
        ("run.json", '{"format": 3, "id": "a", "identity": {}}', "from a later release"),
    ],
)
def test_an_unreadable_record_is_named(finished, name, content, message):
    (finished / name).write_text(content)
    with pytest.raises(UserError, match=message):
        RunFolder(finished).read_finished({})
