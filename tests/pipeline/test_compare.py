import numpy as np
import pytest
from sklearn.cluster import HDBSCAN
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from stk_train.report.finished_run import read_finished_run
from tests.support.command import read_result, run_together, snapshot
from tests.support.texts import read_csv

CHEAP = ["cluster.runs=2", "cluster.max_k=6", "hardware.threads=1", "hardware.precision=fp32"]


@pytest.fixture(scope="module")
def compared(quick, tmp_path_factory):
    """An FCL run, trained by the comparison itself."""
    folder = tmp_path_factory.mktemp("compare")
    method = ["recipe=fcl", "data.label=topic", "train.max_steps=10", "train.learning_rate=1e-2", "train.evaluations=1"]
    (outcome,) = run_together(
        folder, ["compare", *quick, *method, "reductions=tsne,none", "out=out"], [{}], figures=True
    )
    assert outcome.status == 0, outcome.output
    return folder, outcome.output


def test_the_table_agrees_with_the_run_and_with_scikit_learn(compared):
    folder, output = compared
    rows = {(row["model"], row["reduction"], row["clusterer"]): row for row in read_csv(folder / "out/compare.csv")}
    assert len(rows) == 8
    assert output.count("Embedding 121 texts with") == 1
    for model, checkpoint in zip(
        ["untuned", "tuned (step 10)"], read_result(folder / "run")["checkpoints"], strict=True
    ):
        for reduction, space in [("t-SNE", "map"), ("none", "embeddings")]:
            row, scores = rows[model, reduction, "KMeans"], checkpoint["scores"][space]
            # The run's NMI leaves out the labels that it trained on, so the table's must too.
            expected = [scores["silhouette"]["mean"], scores["floor"]["mean"], scores["agreement"]["nmi"]["mean"]]
            assert [float(row[name]) for name in ("silhouette", "floor", "nmi")] == pytest.approx(expected, abs=1e-5)

    # HDBSCAN breaks ties by the order of its rows, so it gets them in the run's own.
    run = read_finished_run(folder / "run")
    unit, row = normalize(run.store.read_vectors(run.records)), rows["tuned (step 10)", "none", "HDBSCAN"]
    clusters = HDBSCAN(10, copy=True).fit_predict(unit)
    expected = [silhouette_score(unit, clusters), np.mean(clusters < 0), clusters.max() + 1]
    assert [float(row[name]) for name in ("silhouette", "outliers", "clusters")] == pytest.approx(expected, abs=1e-5)
    assert (folder / "out/maps.png").read_bytes().startswith(b"\x89PNG")


def test_a_finished_run_is_left_alone_and_nothing_is_embedded_twice(stk, compared):
    folder, _ = compared
    before, table = snapshot(folder / "run"), (folder / "out/compare.csv").read_bytes()
    arguments = ["compare", f"run.dir={folder / 'run'}", "reductions=tsne,none", f"out={folder / 'out'}"]
    assert "Embedding 121" not in stk(*arguments)
    assert (snapshot(folder / "run"), (folder / "out/compare.csv").read_bytes()) == (before, table)
    assert "holds other files" in stk(*arguments, "cluster.k=3", status=2)
    assert "no finished run" in stk("compare", "run.dir=nowhere", status=2)


def test_models_are_ranked_without_labels(stk, tiny, tuned, patents, tmp_path):
    stk("compare", f"models={tiny('bert')},{tuned}", f"data.path={patents}", "cluster.k=5", "reductions=none", *CHEAP)
    (out,) = (tmp_path / "checkpoints").iterdir()
    assert [row["model"] for row in read_csv(out / "ranking.csv")] == [str(tuned), str(tiny("bert"))]


@pytest.mark.slow
def test_umap_finds_planted_topics_and_noise_scores_lower(stk, tuned, patents, tmp_path):
    arguments = [f"model.name={tuned}", f"data.path={patents}", "data.label=topic", "cluster.k=5", *CHEAP]
    stk("compare", *arguments, "reductions=umap", "out=out")
    for row in read_csv(tmp_path / "out/compare.csv"):
        assert (row["reduction"], float(row["clusters"])) == ("UMAP", 5)
        assert float(row["nmi"]) > 0.95
        assert float(row["silhouette"]) > float(row["floor"]) + 0.2
