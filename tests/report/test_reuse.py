"""`stk recluster`, `stk assign` and `stk report`, which read a finished run."""

import filecmp
import shutil
from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from stk_train import UserError, open_run
from stk_train.run.folder import RunFolder
from tests.support.analyst import make_patents
from tests.support.command import read_result, snapshot
from tests.support.texts import make_records, make_texts, read_csv, write_jsonl

pytestmark = pytest.mark.xdist_group("report")


def list_column(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_another_k_needs_no_model_and_leaves_the_run_alone(stk, topics_run, tmp_path):
    run = shutil.copytree(topics_run, tmp_path / "run")
    (run / "best/model.safetensors").write_text("not loaded")
    before = snapshot(run)
    output = stk("recluster", "run.dir=run", "cluster.k=8", "hardware.threads=1")
    assert f"is {read_result(tmp_path / 'run-k8')['cut_check']['untuned']['silhouette']['mean']:.3f}, where" in output
    assert snapshot(run) == before
    finer = tmp_path / "run-k8"
    old, new, result = read_csv(run / "clusters.csv"), read_csv(finer / "clusters.csv"), read_result(finer)
    sizes = Counter(int(row["cluster"]) for row in new[:-1])
    assert result["cluster_sizes"] == [sizes[number] for number in range(8)] == sorted(sizes.values(), reverse=True)
    assert list_column(new, "id", "title") == list_column(old, "id", "title")
    assert (result["k"], result["final"]["k"], result["tuning"]) == (8, 8, "helped")
    # Five topics cannot be cut into eight in one way only.
    assert min(result["cluster_stability"]) < 0.9 < min(read_result(run)["cluster_stability"])
    assert (finer / "best/model.safetensors").read_text() == "not loaded"
    assert "nothing to do" in stk("recluster", "run.dir=run", "cluster.k=8")
    assert "holds other work" in stk("recluster", "run.dir=run", "cluster.k=7", "out=run-k8", status=2)
    assert open_run(finer).recluster(5).table.equals(open_run(run).table)


def test_a_cut_that_chance_could_make_gets_no_green_answer(stk, map_run, tmp_path):
    output = stk("recluster", f"run.dir={map_run}", "cluster.k=30", "out=many")
    assert "The documents have topics, but 30 is the wrong number." in output
    assert "Structure found at k = 3, but not at k = 30." in output
    assert "These 3 topics hold up." in stk("recluster", "run.dir=many", "cluster.k=3", "out=back")


def test_on_the_map_another_k_scores_as_a_fresh_run_does(stk, map_run, tmp_path):
    stk("recluster", f"run.dir={map_run}", "cluster.k=2", "out=two")
    stk("evaluate", f"recipe={map_run / 'recipe.yaml'}", "cluster.k=2", "run.dir=fresh")
    assert read_result(tmp_path / "two")["final"] == read_result(tmp_path / "fresh")["final"]
    old, new = read_csv(map_run / "clusters.csv"), read_csv(tmp_path / "two/clusters.csv")
    assert list_column(new, "x", "y") == list_column(old, "x", "y")
    assert silhouette_score(np.float32(list_column(new, "x", "y")), [row["cluster"] for row in new]) > 0.4


def test_own_documents_get_their_clusters_back_and_new_ones_their_topics(stk, topics_run, tmp_path):
    own, new = make_patents(), make_records(100, seed=1)
    path = write_jsonl(tmp_path / "new.jsonl", [*own, *new, {"title": "unused " * 20}])
    output = stk("assign", f"run.dir={topics_run}", f"data.path={path}", "out=out.csv", "hardware.threads=1")
    rows, known = read_csv(tmp_path / "out.csv"), read_csv(topics_run / "clusters.csv")
    columns = ("cluster", "cluster_name", "topic_1", "topic_2", "topic_2_name")
    assert list_column(rows[:202], *columns) == list_column(known, *columns)
    places = [np.float32(list_column(one[:201], "x", "y")) for one in (rows, known)]
    assert np.abs(places[0] - places[1]).max() < 0.01 * np.ptp(places[1])
    cluster_of = {row["topic"]: row["cluster"] for row in known}
    assert np.mean([row["cluster"] == cluster_of[row["topic"]] for row in rows[202:-1]]) >= 0.95
    assert list_column(rows[-1:], "cluster", "cluster_name", "fits") == [("", "(fits no cluster)", "False")]
    assert rows[-1]["nearest_cluster"]
    assert rows[1]["title"] == "'=1+1"
    assert "With no text: 1." in output


def test_strange_words_fit_no_cluster_unless_they_are_another_languages(stk, tmp_path):
    """The new vectors lie among the run's, as a tuned model would put them."""
    vectors, blobs = make_blobs(120, 16, centers=3, random_state=0)
    np.save(tmp_path / "own.npy", vectors)
    np.save(tmp_path / "new.npy", [vectors[blobs == blob].mean(axis=0) for blob in range(3)])
    own = write_jsonl(tmp_path / "own.jsonl", [{"text": text} for text in make_texts(120)])
    stk("evaluate", "data.embeddings=own.npy", f"data.path={own}", "cluster.k=3", "cluster.runs=2", "run.dir=run")
    texts = ["a novel alkaline cell with iridium anode", "the striker scored in the last minute", "一种电解水制氢装置"]
    new = write_jsonl(tmp_path / "new.jsonl", [{"text": text} for text in texts])
    stk("assign", "run.dir=run", "data.embeddings=new.npy", f"data.path={new}", "out=out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert [row["fits"] for row in rows] == ["True", "False", "True"]


def test_vectors_are_assigned_and_strangers_fit_none(stk, map_run, tmp_path):
    strangers = np.random.default_rng(0).standard_normal((20, 32))
    np.save(tmp_path / "new.npy", np.concatenate([np.load(map_run.parent / "unseen.npy"), strangers]))
    stk("assign", f"run.dir={map_run}", "data.embeddings=new.npy", "out=out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert adjusted_rand_score(np.arange(90) % 3, [row["nearest_cluster"] for row in rows[:90]]) == 1
    assert sum(row["fits"] == "True" for row in rows[:90]) >= 85
    assert {row["cluster"] for row in rows[90:]} == {""}


def test_the_report_is_drawn_again_and_edited_tables_are_kept(stk, map_run, tmp_path):
    run = shutil.copytree(map_run, tmp_path / "run")
    (run / "report.html").unlink()
    (run / "clusters.csv").write_text("my notes")
    stk("report", "run.dir=run", figures=True)
    assert filecmp.cmp(run / "report.html", map_run / "report.html", shallow=False)
    assert (run / "clusters.csv").read_text() == "my notes"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recluster", "Name the number of clusters"),
        ("recluster cluster.k=76", "Use 75 or fewer"),
        ("recluster cluster.k=4 out={run}", "lies in the run"),
        ("recluster cluster.k=4 out={run}/store/inside", "lies in the run"),
        ("recluster cluster.k=4 seed=1", "has no key 'seed'"),
        ("recluster cluster.k=4 run.dir=.", "is not a run folder"),
        ("assign out=a.csv", "Name the new documents"),
        ("assign data.embeddings=a.npy out=a.txt", "Name the .csv or .xlsx"),
        ("assign data.embeddings=a.npy out={run}/clusters.csv", "would be lost"),
        ("assign data.embeddings=a.npy out=a.csv", "has 3 dimensions, and the run has 32"),
        ("assign data.path=a.txt out=a.csv", "it has no model"),
    ],
)
def test_mistakes_are_explained(stk, map_run, tmp_path, arguments, message):
    np.save(tmp_path / "a.npy", np.eye(3))
    command, *rest = (word.format(run=map_run) for word in arguments.split())
    before = snapshot(map_run)
    assert message in stk(command, f"run.dir={map_run}", *rest, status=2)
    assert snapshot(map_run) == before
    assert [path.name for path in tmp_path.iterdir()] == ["a.npy"]


def test_documents_that_the_model_cannot_read_are_refused(stk, topics_run, map_run):
    arguments = [f"run.dir={topics_run}", f"data.path={map_run.parent / '专利.jsonl'}", "out=a.csv"]
    assert "cannot read these documents" in stk("assign", *arguments, status=2)


def test_a_few_unreadable_documents_fit_none_and_the_rest_are_assigned(topics_run):
    placed = open_run(topics_run).assign(
        [*make_texts(13)[10:], *["一种电解水制氢装置及其制备方法" * n for n in (5, 6)]]
    )
    assert placed["fits"].tolist() == [True, True, True, False, False]


def test_a_reclustered_run_keeps_its_identity(topics_run, tmp_path):
    finer = open_run(topics_run).recluster(6, tmp_path / "finer")
    own, derived = (RunFolder(folder).read_identity() for folder in (topics_run, finer.folder))
    assert {key for key in own if derived[key] != own[key]} == {"cluster.k"}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda run: np.savez(run / "store/places.npz", points=np.array([{}])), "places.npz is damaged"),
        (lambda run: np.save(run / "embeddings.npy", np.array([{}] * 202)), "embeddings.npy is damaged"),
        (lambda run: (run / "store/fields.parquet").write_text(""), "fields.parquet is damaged"),
        (lambda run: shutil.rmtree(run / "store"), "is missing"),
        (lambda run: (run / "best/pytorch_model.bin").touch(), "is a pickle"),
        (lambda run: (run / "best/modules.json").write_text("[]"), "not the model that made the clusters"),
    ],
)
def test_a_folder_that_is_damaged_or_holds_code_is_refused(topics_run, tmp_path, spoil, message):
    spoil(shutil.copytree(topics_run, tmp_path / "run"))
    with pytest.raises(UserError, match=message):
        run = open_run(tmp_path / "run")
        _ = run.embeddings, run.model
