import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from stk_train.scoring.search import find_hits
from stk_train.training.topic_layer import fit_topic_layer
from stk_train.training.views import cut_into_parts


@pytest.fixture(scope="module")
def planted():
    """The topics are faint beside one direction that has nothing to do with them."""
    generator, topics = np.random.default_rng(0), np.arange(900) % 3
    vectors = generator.standard_normal((900, 24)) * ([6] + [1] * 23) + 4 * np.eye(24)[topics + 1]
    vectors, places = vectors.astype(np.float32), np.eye(3, dtype=np.float32)[topics] - 1 / 3
    return (
        fit_topic_layer(vectors[:600], places[:600], strength=1, seed=0).with_share(0.45),
        vectors[600:],
        topics[600:],
    )


def test_unseen_texts_gather_by_topic_and_are_still_told_apart(planted):
    layer, vectors, topics = planted
    before, after = (KMeans(3, n_init=5, random_state=0).fit_predict(x) for x in (vectors, layer.apply(vectors)))
    assert adjusted_rand_score(topics, after) > 0.9 > 0.5 > adjusted_rand_score(topics, before)
    queries = vectors + np.random.default_rng(1).normal(0, 0.8, vectors.shape)
    assert find_hits(layer.apply(queries), layer.apply(vectors)).mean() > 0.95


def test_the_saved_modules_compute_the_layer(planted):
    layer, vectors, _ = planted
    saved = torch.nn.Sequential(*layer.make_modules())({"sentence_embedding": torch.tensor(vectors)})
    np.testing.assert_allclose(saved["sentence_embedding"].detach(), layer.apply(vectors), atol=1e-5)


def test_no_weight_is_one_texts_vector():
    vectors = np.random.default_rng(0).standard_normal((200, 64)).astype(np.float32)
    layer = fit_topic_layer(vectors, vectors[:, :4], strength=1, seed=0)
    assert (normalize(layer.centres) @ normalize(vectors).T).max() < 0.9


@pytest.mark.parametrize(("size", "lead"), [(1, 0), (6, 0), (100, 0), (100, 10)])
def test_a_part_is_cut_out_of_a_long_text_and_left_in_a_short_one(size, lead):
    tokens, generator = np.arange(size), np.random.default_rng(0)
    pairs = [cut_into_parts([lead])(0, tokens, generator) for _ in range(50)]
    for query, rest in pairs:
        assert query.tolist() == list(range(query[0], query[-1] + 1))
        assert rest.tolist() == [one for one in tokens if size < 10 or one not in query]
    assert (sum(query.tolist() == list(range(10)) for query, _ in pairs) > 15) == bool(lead)
