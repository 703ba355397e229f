"""The recipes beyond hydrogen and domain, through the command line."""

import copy
from functools import partial
from itertools import islice

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from stk_train.config.loader import load_recipe, parse_arguments
from stk_train.errors import UserError
from stk_train.pipeline.plan import make_plan
from stk_train.pipeline.tokenized import TokenizedCorpus
from tests.pipeline.test_processes import read_steps, run_two
from tests.support import hooks
from tests.support.command import read_result, run_together
from tests.support.texts import make_records, read_csv, write_jsonl

SHORT = ["train.max_steps=4", "train.evaluations=1", "train.batch_size=15", "cluster.k=5", "cluster.max_k=3"]
SHORT += ["cluster.map_size=30", "select.sample_size=30"]
METHODS = [
    "recipe=scl",
    "recipe=fcl data.label=topic train.layers=1",
    "recipe=fcl-uda data.label=topic",
    "recipe=simcse-supervised",
    "recipe=esimcse train.position_rate=0.2 train.r_drop_weight=1",
]


def plan(*arguments):
    values = parse_arguments(list(map(str, arguments)))
    return make_plan(load_recipe(values.pop("recipe"), values))


def make_trainer(hardware, *arguments):
    tokenized = TokenizedCorpus(plan(*arguments), hardware)
    tokenized.prepare_training()
    return tokenized.make_trainer(tokenized.examples.schedule)


# SCL runs in two processes in the tests of back-translation.
@pytest.mark.parametrize("method", METHODS[1:])
def test_two_processes_follow_one(quick, hardware, tmp_path, method):
    arguments = [*quick, *SHORT, *method.split(), "train.dropout=0", "select.by=map_silhouette"]
    run_two(tmp_path, ["train", *arguments])
    expected = [[done.loss, done.gradient_norm] for done in make_trainer(hardware, *arguments).train()]
    np.testing.assert_allclose(read_steps(tmp_path / "run"), expected, rtol=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_state_gives_the_same_later_steps(quick, hardware, method):
    unbroken, resumed = (make_trainer(hardware, *quick, *SHORT, *method.split()) for _ in range(2))
    list(islice(unbroken.train(), 2))
    resumed.load_state_dict(copy.deepcopy(unbroken.state_dict()))
    assert list(resumed.train(after_step=2)) == list(unbroken.train(after_step=2))


def test_the_queue_and_the_drawn_dropout_resume_to_the_bit(stk, quick, tmp_path):
    arguments = ["train", *quick, *SHORT, "recipe=esimcse", "train.min_dropout=0", "run.save_minutes=0"]
    arguments.append("select.by=map_silhouette")
    stk(*arguments, "run.dir=unbroken")
    assert run_together(tmp_path, arguments, [{}], partial(hooks.kill_in_step, 3))[0].status
    stk(*arguments)
    assert (tmp_path / "run/metrics.jsonl").read_bytes() == (tmp_path / "unbroken/metrics.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["scl", "fcl", "fcl-uda", "simcse-supervised", "esimcse"])
def test_a_recipe_takes_a_step_on_the_sample_as_shipped(tiny, hardware, name):
    trainer = make_trainer(hardware, f"recipe={name}", f"model.name={tiny('bert')}", "model.max_unknown_share=1")
    assert 0 < next(trainer.train()).gradient_norm < np.inf


def find_records(planned, texts):
    return np.unique(planned.corpus.distinct_of, return_index=True)[1][texts]


def list_known(*arguments):
    return find_records(planned := plan(*arguments), planned.known)


def test_fcl_learns_from_a_few_labels_and_is_scored_on_the_others(stk, quick, tmp_path):
    arguments = [*quick, "recipe=fcl", "data.label=topic", "train.label_share=0.3", "train.max_steps=30"]
    # A random encoder has yet to learn its words.
    arguments += ["train.layers=all", "train.dropout=0.1"]
    known, records = list_known(*arguments), make_records(121)
    assert np.bincount(known % 5).tolist() == [8, 7, 7, 7, 7]
    assert "only the other 85" in stk("train", *arguments, "train.learning_rate=1e-2", "train.evaluations=1")
    result, rows = read_result(tmp_path / "run"), np.delete(read_csv(tmp_path / "run/clusters.csv"), known)
    nmi = normalized_mutual_info_score([row["topic"] for row in rows], [row["cluster"] for row in rows])
    assert (result["k"], result["agreement"]["nmi"]) == (5, pytest.approx(nmi))
    before, after = (one["scores"]["embeddings"]["agreement"]["nmi"]["mean"] for one in result["checkpoints"])
    assert after > 0.99 > before

    # A column with only those labels trains the same model, so the others were not read.
    few = [record | {"topic": record["topic"] * (row in known)} for row, record in enumerate(records)]
    arguments += [f"data.path={write_jsonl(tmp_path / 'few.jsonl', few)}", "train.label_share=auto", "run.dir=few"]
    assert "None is left" in stk("train", *arguments, "train.learning_rate=1e-2", "train.evaluations=1")
    assert read_result(tmp_path / "few")["agreement"] == {}
    assert (read_steps(tmp_path / "few") == read_steps(tmp_path / "run")).all()


def test_learning_two_classes_is_no_collapse_and_labelled_texts_keep_their_class(stk, quick, tmp_path):
    records = [one | {"side": "ab"[row % 5 < 1]} for row, one in enumerate(make_records(121))]
    arguments = [*quick, "recipe=fcl", "data.label=side", "train.label_share=0.5", "train.max_steps=20"]
    arguments.append(f"data.path={write_jsonl(tmp_path / 'sides.jsonl', records)}")
    stk("train", *arguments, "train.learning_rate=1e-2", "train.evaluations=1")
    assert [one["failure"] for one in read_result(tmp_path / "run")["checkpoints"]] == [None, None]
    rows = read_csv(tmp_path / "run/clusters.csv")
    assert {(rows[row]["side"], rows[row]["cluster"]) for row in list_known(*arguments)} == {("a", "0"), ("b", "1")}
    stk("recluster", "run.dir=run", "cluster.k=2", "out=again")
    assert read_csv(tmp_path / "again/clusters.csv") == rows


def test_columns_give_triples_and_paraphrases(quick, hardware, tmp_path):
    records = [
        one | {"a": f"{one['title']} gas", "b": f"{one['title']} heat" * (one["id"] < "00010")}
        for one in make_records(20)
    ]
    base = [*quick, f"data.path={write_jsonl(tmp_path / 'a.jsonl', records * 2)}"]

    def prepare(*arguments):
        tokenized = TokenizedCorpus(plan(*base, *arguments), hardware)
        tokenized.prepare_training()
        examples = tokenized.examples
        table = examples.supplies.paraphrases if examples.supplies.pair_rows is None else examples.supplies.pair_rows
        lines = [[tokenized.encoder.model.tokenizer.decode(examples.texts[row]) for row in line] for line in table]
        return lines, [records[row] for row in find_records(tokenized.plan, tokenized.plan.trainable.rows)]

    triples, trained = prepare("train.pairs=given", "train.anchor=title", "train.positive=a", "train.negative=b")
    assert sorted(triples) == sorted([one["title"], one["a"], one["b"] or one["a"]] for one in trained)
    paraphrases, trained = prepare("train.augment=paraphrase", "train.paraphrases=a,b")
    assert paraphrases == [[one["a"], one["b"] or f"{one['title']} {one['abstract']}"] for one in trained]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ("recipe=fcl", "Set data.label"),
        ("recipe=fcl data.label=id", "too few labels"),
        ("recipe=fcl data.label=topic train.batch_size=4", "each of the 5 classes"),
        ("recipe=simcse-supervised train.negative=hard", "train.negative: there is no column 'hard'"),
        ("recipe=simcse-supervised train.positive=topic data.label=topic", "must not steer"),
        ("recipe=scl train.paraphrases=title", "needs train.augment"),
        ("recipe=scl train.augment=paraphrase train.paraphrases=title", "train.augment=both"),
        ("recipe=scl train.augment=both", "opus-mt-en-de cannot be loaded"),
        ("train.uda_weight=1", "needs train.pairs=classmates"),
        ("train.min_dropout=0.5", "higher train.dropout"),
    ],
)
def test_mistakes_are_refused_before_training(quick, hardware, settings, remedy):
    with pytest.raises(UserError, match=remedy):
        TokenizedCorpus(plan(*quick, *settings.split()), hardware)
