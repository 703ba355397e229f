from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, silhouette_samples
from sklearn.preprocessing import normalize

from stk_train.config.schema import TopicsConfig
from stk_train.results import NONE
from stk_train.scoring.noise import shuffle_words
from stk_train.scoring.silhouette import Reference
from stk_train.topics.count import compute_ari, find_k, find_middle_of_best
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.lexical import compute_lexical_vectors
from stk_train.topics.partition import Partitioner
from stk_train.topics.space import build_topic_space
from tests.support.texts import make_texts


def plant(groups, size, noise):
    generator, labels = np.random.default_rng(0), np.arange(size) % groups
    centres = generator.standard_normal((groups, 96))
    return (centres[labels] + noise * generator.standard_normal((size, 96))).astype(np.float32), labels


def cluster_topics(space, k, seed, threads):
    return Partitioner.from_space(space, seed, threads).partition(k)


def grow_classes(space, classes):
    return Partitioner.from_space(space, seed=0, threads=1).grow_classes(classes)


def test_words_recover_topics_that_the_embeddings_blur():
    vectors, labels = plant(5, 400, noise=5)
    lexical = compute_lexical_vectors(make_texts(400))

    def score(**settings):
        space = build_topic_space(vectors, lexical, TopicsConfig(**settings), threads=1)
        return normalized_mutual_info_score(labels, cluster_topics(space, 5, seed=0, threads=1))

    assert score() > 0.95
    assert score(word_weight=0) < 0.6
    assert normalized_mutual_info_score(labels, fit_kmeans(normalize(vectors), 5, 0).labels_) < 0.6


@pytest.mark.parametrize("groups", [4, 80])
def test_the_number_of_planted_groups_is_found(groups):
    vectors, _ = plant(groups, 1600 if groups > 10 else 400, noise=1)
    points = build_topic_space(vectors, None, TopicsConfig(), threads=1).points
    curve = find_k(points, max_k=100, threads=1)
    assert curve.k == pytest.approx(groups, rel=0.1)
    assert curve.k not in curve.runners_up


@pytest.mark.parametrize("counts", [(1, 1), (1, 4), (3, 7), (40, 40)])
def test_the_ari_equals_scikit_learns(counts):
    generator = np.random.default_rng(0)
    one = generator.integers(counts[0], size=3000)
    other = np.where(generator.random(3000) < 0.7, one, generator.integers(counts[1], size=3000))
    assert compute_ari(one, other) == pytest.approx(adjusted_rand_score(one, other))


def test_a_plateau_gives_its_middle_whichever_end_is_ahead():
    for plateau in ([1, 0.99, 0.99, 0.99, 0.99], [0.99, 0.99, 0.99, 0.99, 1]):
        assert find_middle_of_best(np.array([0.5, *plateau, 0.9])) == 3
    # The valley between two peaks is no middle.
    assert find_middle_of_best(np.array([0.99, 0.7, 1])) == 2


def test_a_few_labels_decide_which_groups_belong_together():
    vectors, groups = plant(6, 300, noise=1)
    space, labels = build_topic_space(vectors, None, TopicsConfig(), threads=1), np.array([0, 0, 0, 1, 2, 2])[groups]
    known = np.where(np.arange(300) < 18, labels, NONE)
    assert normalized_mutual_info_score(labels, cluster_topics(space, 3, seed=0, threads=1)) < 0.9
    assert (grow_classes(space, known) == labels).all()
    known[0] = 1
    assert grow_classes(space, known)[0] == 1


def test_every_cluster_that_was_asked_for_has_texts():
    space = build_topic_space(plant(2, 60, noise=0.3)[0], None, TopicsConfig(), threads=1)
    assert len(set(cluster_topics(space, 30, seed=0, threads=1))) == 30


def test_the_criterion_is_scikit_learns_silhouette_on_the_judged_rows():
    points, labels = plant(3, 90, noise=2)
    judged, worse = np.arange(0, 90, 5), np.arange(90) // 30
    expected = [silhouette_samples(points, one, metric="cosine")[judged].mean() for one in (labels, worse)]
    assert Reference(points, judged).score([labels, worse]).mean(axis=1) == pytest.approx(expected, abs=1e-6)


def test_chinese_texts_that_share_terms_are_near():
    texts = ["一种电解水制氢装置", "电解水制氢的催化剂", "镁基储氢合金材料", "储氢合金及其材料"]
    similarities = (unit := normalize(compute_lexical_vectors(texts))) @ unit.T
    assert min(similarities[0, 1], similarities[2, 3]) > 0.9 > 0.1 > similarities[0, 2]


def test_shuffling_keeps_the_words_and_the_lengths():
    texts = make_texts(50)
    shuffled = shuffle_words(texts, seed=0)
    assert not set(shuffled) & set(texts)
    assert [len(text.split()) for text in shuffled] == [len(text.split()) for text in texts]
    assert Counter(" ".join(shuffled).split()) == Counter(" ".join(texts).split())
