import json
import re
import shlex
import shutil
from functools import partial

import numpy as np
import pytest
from huggingface_hub import ModelCard

from tests.support import hooks
from tests.support.command import read_result, run_together, snapshot
from tests.support.hub import TOKEN, Repo, serving
from tests.support.texts import make_records, write_jsonl

MARKER = "zqxmarker"
REPO = "lab/encoder"
PUBLISH = ["publish", "run.dir=run", f"hub.repo={REPO}"]
RECORDS = [
    {MARKER: f"{MARKER} {one['title']} {one['abstract']}", f"{MARKER}_class": one["topic"] + MARKER}
    for one in make_records(60)
]


@pytest.fixture(scope="module")
def train(quick, tiny, tmp_path_factory):
    """The marker is in every record, column name, label and path."""
    directory = tmp_path_factory.mktemp(MARKER)
    model = shutil.copytree(tiny("bert"), directory / MARKER)
    (model / "README.md").write_text(f"---\nlicense: apache-2.0\n---\n{MARKER}")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"converted_from": str(directory)}))
    (directory / f"{MARKER}.yaml").write_text("model: {max_length: 16}")
    return [
        *("train", *quick, f"recipe={directory / MARKER}.yaml", f"model.name={model}"),
        f"data.path={write_jsonl(directory / f'{MARKER}.jsonl', RECORDS)}",
        *(f"data.text={MARKER}", f"data.label={MARKER}_class", "train.max_steps=2", "train.evaluations=1"),
    ]


def finish(train, directory, winner):
    (outcome,) = run_together(directory, train, [{}], partial(hooks.let_step_win, winner))
    assert outcome.status == 0, outcome.output
    return directory / "run"


@pytest.fixture(scope="module")
def won(train, tmp_path_factory):
    return finish(train, tmp_path_factory.mktemp(MARKER), winner=2)


@pytest.fixture
def run(won, tmp_path):
    return shutil.copytree(won, tmp_path / "run")


@pytest.fixture
def hub(tmp_path):
    with serving(tmp_path) as server:
        yield server


@pytest.mark.parametrize("xet_off", ["", "1"], ids=["xet installed", "LFS"])
def test_the_cards_code_gives_the_scored_vectors(hub, run, tmp_path, xet_off):
    hub.lfs = bool(xet_off)
    assert f"Published {hub.url}/{REPO} (private)" in hub.stk(*PUBLISH, HF_HUB_DISABLE_XET=xet_off)
    assert hub.repos[REPO].private
    assert len(hub.blobs) == hub.lfs
    hub.python("-c", f"import huggingface_hub as hub; hub.snapshot_download({REPO!r}, local_dir='got')")
    snippets = re.findall(r"```python\n(.*?)```", (tmp_path / "got/README.md").read_text(), re.DOTALL)
    assert len(snippets) == 2
    for snippet in snippets:
        names = {"texts": [record[MARKER] for record in RECORDS]}
        exec(re.sub(r"(?m)^texts = .*", "", snippet).replace(REPO, str(tmp_path / "got")), names)
        np.testing.assert_allclose(names["vectors"], np.load(run / "embeddings.npy"), atol=1e-5)


def test_a_dry_run_lists_what_goes_up_and_nothing_private_does(hub, run, tmp_path):
    (run / "best/notes.txt").write_text(MARKER)
    before = snapshot(run)
    listing = hub.stk(*PUBLISH, "hub.dry_run=true", HF_TOKEN="")
    assert not hub.received
    hub.stk(*PUBLISH)
    files = hub.repos[REPO].files
    assert dict(re.findall(r"([\d,]+) bytes  (\S+)", listing)).keys() == {f"{len(one):,}" for one in files.values()}
    assert re.findall(r"bytes  (\S+)", listing) == sorted(files)
    for secret in (MARKER, TOKEN, str(tmp_path.parent)):
        assert secret.encode() not in hub.received
    assert snapshot(run) == before

    card, scores = ModelCard(files["README.md"].decode()), read_result(run)["checkpoints"][0]["scores"]["map"]
    assert str(card) in listing
    assert (card.data.license, card.data.language, card.data.base_model) == ("apache-2.0", "en", None)
    for fact in ("60 records", "sentence-transformers 3.4", "train.dropout: 0.3", "train.pairs: same"):
        assert fact in card.text
    assert f"| {read_result(run)['checkpoints'][1]['scores']['map']['silhouette']['mean']:.3f} ±" in card.text
    assert f"| noise floor | {scores['floor']['mean']:.3f} ±" in card.text


def test_a_base_model_on_the_hub_is_named_with_its_licence(hub, run):
    hub.repos["lab/base"] = Repo(False, {"README.md": b"---\nlicense: other\nlicense_name: lab-1\n---"})
    (run / "result.json").write_text(json.dumps(read_result(run) | {"model": "lab/base"}))
    hub.stk(*PUBLISH)
    metadata = hub.repos[REPO].metadata
    assert (metadata["base_model"], metadata["license"], metadata["license_name"]) == ("lab/base", "other", "lab-1")
    hub.repos["sentence-transformers/bare"] = hub.repos.pop("lab/base")
    (run / "result.json").write_text(json.dumps(read_result(run) | {"model": "bare"}))
    hub.stk(*PUBLISH)
    metadata = hub.repos[REPO].metadata
    assert (metadata["base_model"], metadata["license"]) == ("sentence-transformers/bare", "other")
    (run / "result.json").write_text(json.dumps(read_result(run) | {"model": "lab/gone"}))
    assert "hub.license sets it" in hub.stk(*PUBLISH)
    assert hub.repos[REPO].metadata["license"] == "unknown"


def test_publishing_again_works_and_clears_an_earlier_models_files(hub, run):
    hub.stk(*PUBLISH)
    repo = hub.repos[REPO]
    first = dict(repo.files)
    hub.stk(*PUBLISH)
    assert repo.commits == 1
    repo.files |= {"added_tokens.json": b"{}", "pytorch_model.bin": b"old", "LICENSE": b"theirs"}
    assert "stays so" in hub.stk(*PUBLISH, "hub.private=false")
    assert repo.files == first | {"LICENSE": b"theirs"}


def test_a_public_repository_or_another_model_needs_asking_for(hub, run):
    repo = hub.repos[REPO] = Repo(private=False, files={"model.safetensors": b"theirs"})
    assert "is public" in hub.stk(*PUBLISH, status=2)
    assert "holds another model" in hub.stk(*PUBLISH, "hub.private=false", status=2)
    assert repo.commits == 0
    assert "(public)" in hub.stk(*PUBLISH, "hub.private=false", "hub.replace=true")


def test_a_model_that_lost_goes_up_only_when_asked_for(hub, train, tmp_path):
    run = finish(train, tmp_path, winner=0)
    assert "Not published" in hub.stk(*train, f"hub.repo={REPO}")
    assert "hub.checkpoint=best_trained" in hub.stk(*PUBLISH, status=2)
    assert not hub.repos
    for name, words in {"best_trained": b"was not chosen", "best": b"untuned**"}.items():
        hub.stk(*PUBLISH, f"hub.checkpoint={name}")
        assert hub.repos[REPO].files["model.safetensors"] == (run / name / "model.safetensors").read_bytes()
        assert words in hub.repos[REPO].files["README.md"]


def test_a_failed_upload_is_retried_without_training(hub, train, run, tmp_path):
    hub.fails_commits = True
    output = hub.stk(*train, f"hub.repo={REPO}", "hub.checkpoint=best", status=2)
    assert "storage limit" in output
    assert "hub:" not in (run / "recipe.yaml").read_text()
    before, hub.fails_commits = snapshot(tmp_path / "run"), False
    hub.stk(*shlex.split(output.partition("Try again with: stk ")[2]))
    assert hub.repos[REPO].commits == 1
    assert snapshot(tmp_path / "run") == before


def test_a_missing_token_is_reported_before_anything_is_read(stk, train, tmp_path):
    output = stk(*train, f"hub.repo={REPO}", hook=hooks.forget_token, status=2)
    assert "there is no token" in output
    assert "Read 60" not in output
    assert "hub.repo is not valid" in stk(*train, "hub.repo=lab/a..b", status=2)
    assert "trains nothing" in stk("evaluate", *train[1:], f"hub.repo={REPO}", status=2)
    assert not (tmp_path / "run").exists()


def test_a_token_that_cannot_write_is_reported_before_training(hub, train, run, tmp_path):
    assert "refused the token" in hub.stk(*PUBLISH, HF_TOKEN="hf_other_dummy", status=2)
    assert "may not write to labs/encoder" in hub.stk(*train, "hub.repo=labs/encoder", "run.dir=new", status=2)
    assert not (tmp_path / "new").exists()


def test_only_a_whole_finished_model_is_published(stk, run):
    (run / "best/model.safetensors").write_bytes(b"other weights")
    assert "not the model that was scored" in stk(*PUBLISH, status=2)
    (run / "result.json").unlink()
    assert "has not finished" in stk(*PUBLISH, status=2)
    assert "not a run folder" in stk(*PUBLISH, "run.dir=.", status=2)
    assert "takes run.dir" in stk("publish", f"hub.repo={REPO}", status=2)
