"""stk_train.TopicModel, as scikit-learn's users call it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import stk_train
from stk_train import TopicModel, UserError
from tests.support.texts import TOPICS, make_records, make_texts, open_with_notice

TEXTS, NEW = make_texts(160)[:150], make_texts(160)[150:]
CLASSES = [record["topic"] for record in make_records(150)]
SETTINGS = {"hardware.precision": "fp32", "hardware.threads": 1, "model.max_length": 64, "cluster.runs": 2}


@pytest.fixture(scope="module")
def vectors():
    return make_pipeline(TfidfVectorizer(), TruncatedSVD(20, random_state=0)).fit_transform(TEXTS + NEW)


@pytest.fixture(scope="module")
def fitted(tuned):
    return TopicModel(model=tuned, tune=False, settings=SETTINGS).fit(TEXTS)


def test_texts_become_a_table_of_named_topics(fitted):
    assert adjusted_rand_score(CLASSES, fitted.labels_) == 1
    assert list(fitted.topics_["records"]) == [30] * 5
    for label, name in zip(fitted.labels_[:5], TOPICS, strict=True):
        assert fitted.topics_["keywords"][label].split("; ")[0].split()[0] in TOPICS[name].split()
    assert fitted.levels_.shape == (150, fitted.tree_["level"].max())
    assert (fitted.structure_found_, fitted.tuning_) == (True, "not_trained")


def test_new_texts_get_their_topic_and_lie_nearest_to_it(fitted, capsys):
    assert list(fitted.predict(NEW)) == list(fitted.labels_[:10]) == list(fitted.transform(NEW).argmin(axis=1))
    assert list(fitted.predict(TEXTS)) == list(fitted.labels_)
    assert list(fitted.predict([""])) == [-1]
    assert capsys.readouterr().out == ""


def test_every_text_keeps_its_row_and_nothing_is_written(tuned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["", *TEXTS[:60], None, TEXTS[0], "  ", "Total"]
    labels = TopicModel(5, model=tuned, tune=False, settings=SETTINGS).fit_predict(pd.Series(texts))
    assert len(labels) == len(texts)
    assert list(np.flatnonzero(labels == -1)) == [0, 61, 63]
    assert labels[62] == labels[1]
    assert not list(tmp_path.iterdir())


def test_ready_embeddings_need_no_encoder(vectors):
    model = TopicModel(settings=SETTINGS).fit(TEXTS, embeddings=vectors[:150])
    assert adjusted_rand_score(CLASSES, model.labels_) == 1
    assert list(model.predict(NEW, embeddings=vectors[150:])) == list(model.labels_[:10])
    with pytest.raises(UserError, match="embeddings=X"):
        model.predict(NEW)
    with pytest.raises(UserError, match="3 dimensions"):
        model.predict(vectors[:, :3])


def test_it_is_cloned_and_ends_or_feeds_a_pipeline(fitted):
    copy = clone(fitted)
    with pytest.raises(NotFittedError):
        copy.predict(NEW)
    classifier = make_pipeline(copy, LogisticRegression()).fit(TEXTS, CLASSES)
    assert list(classifier.predict(NEW)) == CLASSES[:10]
    assert list(copy.labels_) == list(fitted.labels_)
    by_words = make_pipeline(TfidfVectorizer(), TruncatedSVD(20, random_state=0), TopicModel(5, settings=SETTINGS))
    assert adjusted_rand_score(CLASSES, by_words.fit_predict(TEXTS)) == 1


def test_a_shared_passage_leaves_the_topics_and_a_single_new_text(tuned, tmp_path):
    texts = [f"{text} {text}." for text in TEXTS]
    TopicModel(5, model=tuned, tune=False, settings=SETTINGS).fit(list(map(open_with_notice, texts))).save(tmp_path)
    model = TopicModel.load(tmp_path)
    assert adjusted_rand_score(CLASSES, model.labels_) == 1
    np.testing.assert_array_equal(model.transform([open_with_notice(texts[0])]), model.transform(texts[:1]))


def test_noise_gets_a_warning():
    with pytest.warns(UserWarning, match="No structure"):
        model = TopicModel(settings=SETTINGS).fit(np.random.default_rng(0).normal(size=(200, 16)))
    assert not model.structure_found_


def test_a_tuned_model_equals_the_run_and_survives_saving(tuned, tmp_path):
    settings = SETTINGS | {"train.max_steps": 6, "train.layers": 1}
    model = TopicModel(5, model=tuned, settings=settings).fit(TEXTS)
    run = stk_train.train(TEXTS, settings | {"cluster.k": 5, "model.name": tuned, "run.dir": tmp_path / "run"})
    assert list(model.labels_) == list(run.table["cluster"])
    assert model.comparison_ == run.result.comparison is not None
    model.save(tmp_path / "saved")
    for other in (TopicModel.load(tmp_path / "saved"), TopicModel.load(run.folder), pickle.loads(pickle.dumps(model))):
        assert other.tree_.equals(model.tree_)
        assert other.tuning_ == model.tuning_
        np.testing.assert_allclose(other.transform(NEW), model.transform(NEW), atol=1e-5)
    with pytest.raises(UserError, match="not empty"):
        model.save(run.folder)


@pytest.mark.parametrize(
    ("texts", "embeddings", "message"),
    [
        ("one text", None, "list of texts"),
        (TEXTS[:5], None, "Too few"),
        (TEXTS, np.ones((3, 4)), "3 rows"),
        (TfidfVectorizer().fit_transform(TEXTS), None, "dense"),
    ],
    ids=["string", "few", "rows", "sparse"],
)
def test_a_mistake_is_named(texts, embeddings, message):
    with pytest.raises(UserError, match=message):
        TopicModel().fit(texts, embeddings=embeddings)
