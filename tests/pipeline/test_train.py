import random
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from joblib import cpu_count
from sentence_transformers import SentenceTransformer
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import paired_cosine_distances

from stk_train.config.loader import load_recipe
from stk_train.pipeline.plan import make_plan
from tests.support import hooks
from tests.support.command import read_result
from tests.support.texts import WORDS, make_chinese_records, make_records, make_texts, read_csv, read_jsonl, write_jsonl

ROOT = Path(__file__).parents[2]


def test_the_launcher_runs_the_sample_on_every_core(tiny, tmp_path):
    arguments = [f"model.name={tiny('bert')}", "model.max_unknown_share=1", "cluster.runs=2", "train.max_steps=2"]
    launch = [sys.executable, ROOT / "scripts/launch.py", ROOT / "train.py", "recipe=hydrogen", *arguments]
    done = subprocess.run(launch, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "accelerate launch" not in done.stderr
    output = done.stdout
    assert f"threads in each: {cpu_count()}" in output
    assert any("bundled sample" in line and "data.path=" in line for line in output.splitlines())
    (folder,) = (tmp_path / "checkpoints").iterdir()
    assert len(read_csv(folder / "clusters.csv")) == 520


def test_a_run_folder_holds_what_was_promised(stk, quick, tmp_path):
    records = [*make_records(120), {"id": "empty", "title": " "}]
    # Windows allows no angle bracket in a name.
    name, escaped = ("&b", "&amp;b") if sys.platform == "win32" else ("<b>", "&lt;b&gt;")
    path = write_jsonl(tmp_path / f"{name}.jsonl", records)
    arguments = ["data.label=topic", "select.sample_size=60", "cluster.k=5", "select.by=map_silhouette"]
    output = stk("train", *quick, f"data.path={path}", *arguments, figures=True)
    run = tmp_path / "run"
    names = {path.name for path in run.iterdir()}
    assert names >= {"recipe.yaml", "metrics.jsonl", "result.json", "best", "clusters.csv", "map.png", "elbow.png"}
    assert not any(name.startswith(("progress", ".partial")) for name in names)
    assert f"{escaped}.jsonl" in (run / "report.html").read_text()

    result, rows = read_result(run), read_csv(run / "clusters.csv")
    silhouettes = {one["step"]: one["scores"]["map"]["silhouette"]["mean"] for one in result["checkpoints"]}
    assert list(silhouettes) == [0, 3, 6]
    assert (result["format"], result["k"], result["selected_step"]) == (2, 5, max(silhouettes, key=silhouettes.get))
    assert (result["checkpoints"][1]["scores"]["texts"], result["final"]["texts"]) == (60, 120)
    assert [row["id"] for row in rows] == [record["id"] for record in records]
    assert rows.pop()["cluster"] == ""
    drawn = silhouette_score([[float(row["x"]), float(row["y"])] for row in rows], [row["cluster"] for row in rows])
    # One of two runs lies one standard deviation over the square root of two from their mean.
    assert abs(drawn - result["silhouette"]) == pytest.approx(
        result["final"]["map"]["silhouette"]["std"] / 2**0.5, abs=1e-4
    )
    assert [row["step"] for row in read_jsonl(run / "metrics.jsonl") if "train/loss" in row] == [1, 2, 3, 4, 5, 6]
    for word in ("before", "after", "noise floor", "accuracy", "NMI", "AMI", "ARI", "1 empty", str(run)):
        assert word in output


def test_step_0_wins_when_training_harms_a_tuned_encoder(stk, quick, tuned, tmp_path):
    arguments = [f"model.name={tuned}", "train.learning_rate=1e-2", "train.epochs=6"]
    output = stk("train", *quick, *arguments)
    run = tmp_path / "run"
    assert "Training did not help" in output
    assert (read_result(run)["selected_step"], read_result(run)["tuning"]) == (0, "did_not_help")
    weights = [(folder / "model.safetensors").read_bytes() for folder in (tuned, run / "best", run / "best_trained")]
    assert weights[0] == weights[1] != weights[2]


@pytest.mark.parametrize(
    ("step", "value", "failed_step", "failure"),
    [(6, 0.5, 6, "collapsed"), (4, float("nan"), 5, "loss became NaN"), (6, float("nan"), 6, "embeddings are NaN")],
)
def test_a_broken_checkpoint_fails_and_an_earlier_one_stands(stk, quick, tmp_path, step, value, failed_step, failure):
    output = stk("train", *quick, hook=partial(hooks.fill_weights_in_step, step, value))
    result = read_result(tmp_path / "run")
    assert f"Step {failed_step} failed" in output
    assert failure in result["checkpoints"][-1]["failure"]
    assert result["best_trained_step"] == 3
    assert np.isfinite(np.load(tmp_path / "run/embeddings.npy")).all()
    assert "NaN," not in (tmp_path / "run/metrics.jsonl").read_text().replace("became NaN,", "")


def test_a_healthy_loss_near_zero_is_no_failure(stk, quick, tmp_path):
    output = stk("train", *quick, "train.dropout=0.001", "train.temperature=0.002", "train.learning_rate=1e-4")
    assert min(row.get("train/loss", 1) for row in read_jsonl(tmp_path / "run/metrics.jsonl")) < 1e-3
    assert "fail" not in output.lower()
    assert "warning" not in output.lower()


def test_modernberts_views_differ_in_every_step(stk, quick, tiny):
    output = stk("train", *quick, f"model.name={tiny('modernbert')}", hook=hooks.print_views)
    assert output.count("equal views: 0\n") == 6


def test_repeated_texts_share_a_cluster_and_never_a_batch(stk, quick, tmp_path):
    records = make_records(1759)
    records += [{**record, "id": f"again-{record['id']}"} for record in random.Random(0).sample(records, 240)]
    path = write_jsonl(tmp_path / "export.jsonl", records)
    # With no dropout, equal texts give equal vectors. Cut this short, many more texts are equal.
    arguments = ["train.dropout=0", "train.batch_size=800", "train.max_length=5", "select.sample_size=100"]
    output = stk("train", *quick, f"data.path={path}", *arguments, "cluster.map_size=400", hook=hooks.print_views)
    assert "1,999 records" in output
    assert "1,759 distinct, 240 duplicate" in output
    assert "repeat another text once cut" in output
    assert output.count("repeated texts: 0\n") == output.count("repeated texts") > 0
    places = {row["id"]: (int(row["cluster"]), row["x"], row["y"]) for row in read_csv(tmp_path / "run/clusters.csv")}
    assert len(places) == 1999
    assert all(place == places[name.removeprefix("again-")] for name, place in places.items())


def test_long_texts_keep_their_keywords_and_the_saved_model_gives_the_scored_vectors(stk, quick, tmp_path):
    records = [
        {"title": "a reactor", "abstract": "steam " * 300, "keywords": word} if index < 30 else {"title": word}
        for index, word in enumerate(WORDS[:40])
    ]
    path = write_jsonl(tmp_path / "long.jsonl", records)
    output = stk("train", *quick, f"data.path={path}", "model.max_length=16", "select.sample_size=25")
    assert "75% of the texts are cut at 16 tokens" in output
    scored = np.load(tmp_path / "run/embeddings.npy")
    assert len(np.unique(scored.round(4), axis=0)) == 40

    stk("prepare", f"data.path={path}", "out=prepared.jsonl")
    code = """
import json, sys
sys.modules["stk_train"] = None
import numpy, sentence_transformers
texts = [json.loads(line)["text"] for line in open("prepared.jsonl")]
numpy.save("plain.npy", sentence_transformers.SentenceTransformer("run/best").encode(texts))
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "plain.npy"), scored, atol=1e-5)


def test_twenty_records_run_with_a_smaller_batch_and_perplexity(stk, tiny, tmp_path):
    path = write_jsonl(tmp_path / "few.jsonl", make_records(20))
    output = stk("train", "recipe=hydrogen", f"model.name={tiny('bert')}", f"data.path={path}", "run.dir=run")
    assert "of 17 pairs" in output
    assert read_result(tmp_path / "run")["final"]["perplexity"] < 7
    assert all(row["cluster"] for row in read_csv(tmp_path / "run/clusters.csv"))


@pytest.mark.parametrize("records", [make_records(2), make_records(1) * 50], ids=["two", "identical"])
def test_too_few_texts_are_refused_before_a_model_loads(stk, tmp_path, records):
    path = write_jsonl(tmp_path / "few.jsonl", records)
    assert "Too few distinct texts" in stk(
        "train", "recipe=hydrogen", "model.name=no/model", f"data.path={path}", status=2
    )


def test_a_seed_fixes_the_result_and_labels_do_not_steer_it(stk, quick, tmp_path):
    stk("train", *quick, "run.dir=one")
    stk("train", *quick, "run.dir=two", "data.label=topic")
    stk("train", *quick, "run.dir=other", "seed=1")
    one, two, other = (read_csv(tmp_path / name / "clusters.csv") for name in ("one", "two", "other"))
    assert one == two != other
    sizes = [size for _, size in sorted(Counter(int(row["cluster"]) for row in one).items())]
    assert sizes == sorted(sizes, reverse=True) == read_result(tmp_path / "one")["cluster_sizes"]


def test_chinese_text_with_an_english_encoder_is_refused(stk, quick, tmp_path):
    path = write_jsonl(tmp_path / "chinese.jsonl", make_chinese_records(30))
    output = stk("train", *quick, f"data.path={path}", status=2)
    assert "100% of its tokens are unknown" in output
    assert "model.name=google-bert/bert-base-chinese" in output
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("records", "name"), [(make_chinese_records(30), "bert-base-chinese"), (make_records(30), "bert-base-uncased")]
)
def test_the_default_model_follows_the_language(tmp_path, records, name):
    recipe = load_recipe("hydrogen", {"data.path": str(write_jsonl(tmp_path / "a.jsonl", records))})
    assert make_plan(recipe).recipe.model.name == f"google-bert/{name}"


@pytest.mark.parametrize(("model_type", "activation_gb"), [("bert", "auto"), ("bert", 0), ("mpnet", 0)])
def test_bf16_follows_fp32(stk, quick, tiny, tmp_path, model_type, activation_gb):
    quick = [*quick, f"model.name={tiny(model_type)}", f"hardware.activation_gb={activation_gb}"]
    stk("train", *quick, "run.dir=fp32")
    asked = {"ACCELERATE_MIXED_PRECISION": "bf16"}
    assert "bf16" in stk("train", *quick, "run.dir=bf16", "hardware.precision=auto", environment=asked)
    full, half = (
        [row["train/loss"] for row in read_jsonl(tmp_path / name / "metrics.jsonl") if "train/loss" in row]
        for name in ("fp32", "bf16")
    )
    exact = SentenceTransformer(str(tmp_path / "bf16/best"), device="cpu").encode(make_texts(121))
    assert paired_cosine_distances(exact, np.load(tmp_path / "bf16/embeddings.npy")).max() < 1e-3
    assert half != full
    assert half == pytest.approx(full, rel=0.02)
