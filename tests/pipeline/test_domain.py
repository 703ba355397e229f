import random
import shutil
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

from stk_train.config.loader import load_recipe
from stk_train.pipeline.cut_check import check_cut
from stk_train.pipeline.plan import make_plan
from stk_train.results import Checkpoint, Result, Scores, SpaceScores, Spread
from tests.support import hooks
from tests.support.command import KILLED, read_result, run_together, two_processes
from tests.support.texts import WORDS, make_chinese_records, make_records, make_texts, read_csv, read_jsonl, write_jsonl

SIZE = 300


@pytest.fixture(scope="module")
def domain(tiny, tmp_path_factory):
    path = write_jsonl(tmp_path_factory.mktemp("domain") / "patents.jsonl", make_records(SIZE))
    short = "train.layers=1 train.batch_size=16 train.max_steps=30 train.learning_rate=1e-2 train.evaluations=2"
    cheap = "cluster.runs=2 cluster.max_k=12 select.sample_size=150 hardware.precision=fp32 hardware.threads=1"
    model = f"model.name={tiny('bert')}"
    return ["train", "recipe=domain", model, f"data.path={path}", *short.split(), *cheap.split(), "run.dir=run"]


@pytest.mark.parametrize("model_type", ["bert", "mpnet"])
def test_the_top_layer_learns_the_topics(stk, domain, tiny, tmp_path, model_type):
    # The topic space and the map each leave some texts to their neighbours.
    sizes = ["topics.size=250", "cluster.map_size=200", "train.max_steps=90"]
    output = stk(*domain, f"model.name={tiny(model_type)}", "data.label=topic", *sizes, figures=model_type == "bert")
    run, truth = tmp_path / "run", [record["topic"] for record in make_records(SIZE)]
    result = read_result(run)
    assert (result["k"], result["tuning"], result["structure_found"]) == (5, "helped", True)
    assert "runners-up" in output
    # With so few held-back texts, only a gain in search earns the topics more than their smallest share.
    base, *trained = result["checkpoints"]
    for one in trained:
        assert one["topic_share"] == pytest.approx(0.22) or one["scores"]["search"] >= 1.1 * base["scores"]["search"]
    found = normalized_mutual_info_score(truth, [row["cluster"] for row in read_csv(run / "clusters.csv")])
    assert found == pytest.approx(result["agreement"]["nmi"])
    assert found > 0.95

    folders = (tiny(model_type), run / "best")
    before, after = (SentenceTransformer(str(one), device="cpu").encode(make_texts(SIZE)) for one in folders)
    np.testing.assert_allclose(np.load(run / "embeddings.npy"), after, atol=2e-3)
    clusters = [KMeans(5, n_init=5, random_state=0).fit_predict(one) for one in (before, after)]
    assert normalized_mutual_info_score(truth, clusters[1]) > 0.99 > normalized_mutual_info_score(truth, clusters[0])
    old, new = (load_file(one / "model.safetensors") for one in folders)
    assert old.keys() == new.keys()
    assert {name.split(".")[2] for name in old if not np.array_equal(old[name], new[name])} == {"1"}


def test_only_abstracts_get_the_brief_schedule_and_it_resumes_exactly(stk, domain, tiny, tmp_path):
    model = shutil.copytree(tiny("bert"), tmp_path / "all-MiniLM-L6-v2")
    own = ("train.max_steps", "train.learning_rate", "train.evaluations")
    arguments = [*(one for one in domain if not one.startswith(own)), f"model.name={model}"]
    assert "Training: 90 steps" in stk(*arguments, "run.dir=short", hook=partial(hooks.kill_in_step, 1), status=KILLED)
    texts = make_texts(600)
    path = write_jsonl(tmp_path / "long.jsonl", [{"text": " ".join(texts[row::100])} for row in range(100)])
    arguments.append(f"data.path={path}")
    assert "Training: 64 steps" in stk(*arguments, "run.dir=unbroken")
    stk(*arguments, "run.save_minutes=0", hook=partial(hooks.kill_in_step, 5), status=KILLED)
    assert "Resuming after step 4." in stk(*arguments)
    assert [one["step"] for one in read_result(tmp_path / "run")["checkpoints"]] == [0, 64]
    assert read_jsonl(tmp_path / "run/metrics.jsonl") == read_jsonl(tmp_path / "unbroken/metrics.jsonl")


@pytest.mark.parametrize("k", ["auto", 20])
def test_words_drawn_at_random_have_no_structure(stk, domain, tmp_path, k):
    # Frequent words split short texts into groups that Gaussian noise does not have.
    generator, weights = random.Random(0), [1 / rank for rank in range(1, len(WORDS) + 1)]
    records = [{"text": " ".join(generator.choices(WORDS, weights, k=6))} for _ in range(400)]
    path = write_jsonl(tmp_path / "random.jsonl", records)
    output = stk(*domain, f"data.path={path}", f"cluster.k={k}", "select.sample_size=400")
    assert "No structure found" in output
    assert (read_result(tmp_path / "run")["selected_step"], read_result(tmp_path / "run")["tuning"]) == (
        0,
        "did_not_help",
    )


def test_a_killed_run_resumes_exactly_and_labels_do_not_steer_it(stk, domain, tmp_path):
    stk(*domain, "run.dir=unbroken", "data.label=topic")
    assert run_together(tmp_path, domain, [{}], partial(hooks.kill_in_step, 20))[0].status
    assert "Resuming after step 15" in stk(*domain)
    for name in ("clusters.csv", "best/model.safetensors"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_two_processes_follow_one(stk, domain, tmp_path):
    arguments = [*domain, "train.max_steps=4", "train.evaluations=1"]
    stk(*arguments, "run.dir=one")
    outcomes = run_together(tmp_path, arguments, two_processes())
    assert [outcome.status for outcome in outcomes] == [0, 0], outcomes
    one, two = (
        [row["train/loss"] for row in read_jsonl(tmp_path / name / "metrics.jsonl") if "train/loss" in row]
        for name in ("one", "run")
    )
    assert two == pytest.approx(one, rel=1e-3)


def test_ten_texts_that_share_no_word_still_run(stk, domain, tmp_path):
    path = write_jsonl(tmp_path / "few.jsonl", [{"text": word} for word in WORDS[:10]])
    assert "No structure found" in stk(*domain, f"data.path={path}", "train.max_steps=2", "cluster.runs=5")
    assert all(row["cluster"] for row in read_csv(tmp_path / "run/clusters.csv"))


@pytest.mark.parametrize(
    ("records", "name"),
    [(make_chinese_records(30), "multilingual-MiniLM-L12-v2"), (make_records(30), "all-MiniLM-L6-v2")],
)
def test_the_small_encoder_follows_the_language(tmp_path, records, name):
    recipe = load_recipe("domain", {"data.path": str(write_jsonl(tmp_path / "a.jsonl", records))})
    assert make_plan(recipe).recipe.model.name.endswith(name)


def test_held_back_texts_are_scored_drawn_from_every_class_and_never_trained_on(domain, tmp_path):
    records = make_records(SIZE)
    records += [record | {"abstract": f"{record['abstract']} gas"} for record in records[:100]]
    path = write_jsonl(tmp_path / "families.jsonl", records)
    plan = make_plan(load_recipe("domain", dict(one.split("=") for one in domain[2:]) | {"data.path": str(path)}))
    held_back, record_of = set(plan.held_back.rows), np.unique(plan.corpus.distinct_of, return_index=True)[1]
    assert len(held_back) == plan.samples.size // 6 == 50
    assert held_back < set(plan.samples.scored) < set(plan.samples.in_space)
    assert {record_of[row] % 5 for row in held_back} == set(range(5))
    assert not set(record_of[plan.held_back.rows] % SIZE) & set(record_of[plan.trainable.rows] % SIZE)


def test_a_rate_that_moves_nothing_never_helps(stk, domain, tuned, tmp_path):
    output = stk(*domain, f"model.name={tuned}", "train.learning_rate=1e-9")
    assert "Training helped" not in output
    comparison = read_result(tmp_path / "run")["comparison"]
    assert comparison["search"]["tuned"] == comparison["search"]["base"]


def test_the_number_of_threads_changes_no_topic_or_score(stk, domain, tmp_path):
    one, three = tmp_path / "1", tmp_path / "3"
    for folder in (one, three):
        stk(*domain, "train.max_steps=0", f"hardware.threads={folder.name}", f"run.dir={folder}")
    assert read_result(one)["cluster_stability"] == read_result(three)["cluster_stability"]
    assert read_result(one)["final"] == read_result(three)["final"]
    assert (one / "clusters.csv").read_bytes() == (three / "clusters.csv").read_bytes()


def test_too_many_clusters_for_the_sample_are_refused_at_the_start(stk, domain, tmp_path):
    output = stk("evaluate", *domain[1:4], "cluster.k=30", "select.sample_size=20", "run.dir=run", status=2)
    assert "too many for select.sample_size" in output
    assert not (tmp_path / "run").exists()


def test_long_texts_are_shuffled_only_for_a_close_verdict(stk, domain, tuned, tmp_path):
    texts, generator = make_texts(1500), random.Random(0)
    corpora = {
        "clear": [" ".join(texts[row::300]) for row in range(300)],
        "random": [" ".join(generator.choices(WORDS, k=60)) for _ in range(300)],
    }
    for name, own in corpora.items():
        path = write_jsonl(tmp_path / f"{name}.jsonl", [{"text": text} for text in own])
        stk("evaluate", "recipe=domain", f"model.name={tuned}", f"data.path={path}", "cluster.k=5", f"run.dir={name}")
        result = read_result(tmp_path / name)
        assert result["structure_found"] == (result["shuffled_margin"] is None) == (name == "clear")
    stk("recluster", "run.dir=clear", "cluster.k=4", "out=four")
    assert read_result(tmp_path / "four")["cut_check"]["structure_found"]


@pytest.mark.parametrize(
    ("recipe", "is_shuffled", "holds"), [("domain", False, True), ("domain", True, False), ("hydrogen", False, False)]
)
def test_only_texts_that_were_spared_the_shuffle_face_its_lowest_bar(recipe, is_shuffled, holds):
    def clearing(margin):
        floor = Spread(mean=0, std=0)
        return SpaceScores(silhouette=Spread(mean=margin, std=0), floor=floor, agreement={}, texts=1000)

    vectors, first = np.eye(20), Scores.model_construct(k=5, embeddings=clearing(0.05))
    result = Result.model_construct(
        model="m", k=4, checkpoints=[Checkpoint(step=0, scores=first)], structure_found=True
    )
    store = Mock(read_untuned_sample=lambda: (vectors, vectors if is_shuffled else None))
    protocol = Mock(score_embeddings=lambda *_: clearing(0.007), measure_margin=lambda *_: is_shuffled * 0.01 or None)
    assert check_cut(result, store, protocol, load_recipe(recipe, {})).cut_check.structure_found == holds
