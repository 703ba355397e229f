import numpy as np
import pytest
from sklearn.datasets import make_blobs

from stk_train.report.summary import explain_map, summarise
from stk_train.results import Result
from tests.support.command import read_result
from tests.support.texts import read_csv, write_jsonl


def test_noise_has_no_structure(stk, tmp_path):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).standard_normal((500, 64)))
    assert "No structure found" in stk("evaluate", "data.embeddings=noise.npy", "run.dir=run")
    result = read_result(tmp_path / "run")
    assert result["silhouette"] == pytest.approx(result["noise_silhouette"], abs=0.03)
    assert result["noise_silhouette"] > 0.3


def test_five_planted_groups_are_found(stk, tmp_path):
    vectors, groups = make_blobs(500, 64, centers=5, cluster_std=4, random_state=0)
    np.save(tmp_path / "groups.npy", vectors)
    write_jsonl(tmp_path / "groups.jsonl", [{"group": int(group)} for group in groups])
    output = stk("evaluate", "data.embeddings=groups.npy", "data.path=groups.jsonl", "data.label=group", "run.dir=run")
    result = read_result(tmp_path / "run")
    assert "Structure found" in output
    assert (result["k"], result["final"]["map"]["agreement"]["accuracy"]["mean"]) == (5, 1)
    assert f"stk recluster run.dir={tmp_path / 'run'} cluster.k=10" in output

    scored = Result.model_validate(result)
    assert not explain_map(scored)
    result["final"]["map"]["floor"]["mean"] = 0.99
    assert "does not clear its floor" in summarise(Result.model_validate(result), "run")


def test_a_runs_model_and_vectors_score_as_the_run_did(stk, quick, patents, tmp_path):
    stk("train", *quick, "cluster.k=5")
    same = [f"data.path={patents}", "cluster.k=5", "cluster.runs=2", "hardware.precision=fp32", "hardware.threads=1"]
    stk("evaluate", "model.name=run", *same, "run.dir=model")
    stk("evaluate", "data.embeddings=run/embeddings.npy", *same, "run.dir=vectors")
    for name in ("model", "vectors"):
        assert read_result(tmp_path / name)["final"] == read_result(tmp_path / "run")["final"]
        assert read_csv(tmp_path / name / "clusters.csv") == read_csv(tmp_path / "run/clusters.csv")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones(30), "has shape (30,)"),
        (np.array([{"code": 1}] * 30), "cannot be read"),
        (np.full((30, 4), np.nan), "row 1"),
        (np.ones((30, 4)), "has 30 rows, but"),
        (np.ones((121, 4)), "Too few distinct"),
    ],
)
def test_unusable_vectors_are_refused(stk, patents, tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    assert message in stk("evaluate", "data.embeddings=a.npy", f"data.path={patents}", status=2)


def test_topics_that_the_vectors_miss_are_blamed_on_the_encoder(stk, patents, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).standard_normal((121, 32)))
    arguments = ["data.embeddings=a.npy", f"data.path={patents}", "cluster.k=5", "cluster.runs=2", "run.dir=run"]
    output = stk("evaluate", "recipe=domain", *arguments)
    assert "the encoder barely sees it" in output
    assert read_result(tmp_path / "run")["weak_encoder"]
