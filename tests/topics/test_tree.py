from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from stk_train.config.schema import TopicsConfig
from stk_train.topics import linkage
from stk_train.topics.clusterers import TreeClusterer
from stk_train.topics.count import find_k
from stk_train.topics.partition import Partitioner
from stk_train.topics.space import build_topic_space


def scatter(centres, sizes, noise):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    vectors = centres[labels] + noise * np.random.default_rng(1).standard_normal((len(labels), centres.shape[1]))
    return vectors.astype(np.float32), labels


def draw_centres(count):
    return np.random.default_rng(count).standard_normal((count, 64))


def cluster(vectors, k, threads=1):
    space = build_topic_space(vectors, None, TopicsConfig(), threads)
    return TreeClusterer(np.arange(len(vectors)), space).cluster(k, seed=0, threads=threads)


def assert_nested(levels):
    for broad, fine in pairwise(levels):
        assert len(set(zip(broad, fine, strict=True))) == len(set(fine)) > len(set(broad))


@pytest.mark.parametrize("k", [2, 7, 30])
def test_wards_linkage_equals_scipys(k):
    points = np.random.default_rng(0).standard_normal((80, 5))
    merges = linkage.agglomerate(points @ points.T, np.ones(80), linkage.Cost.WARD, np.zeros(80, dtype=int))
    expected = hierarchy.fcluster(hierarchy.ward(points), k, "maxclust")
    assert adjusted_rand_score(expected, linkage.cut_merges(merges, np.ones(80), k, least=1)) == 1


@pytest.mark.parametrize("k", [5, 20])
def test_planted_branches_and_their_topics_are_two_levels(k):
    vectors, fine = scatter(draw_centres(5).repeat(4, axis=0) + 0.6 * draw_centres(20), [35] * 20, noise=0.7)
    found = cluster(vectors, k)
    assert_nested(found.labels)
    assert len(set(found.labels[found.main])) == k
    assert adjusted_rand_score(fine // 4, found.labels[0]) > 0.9
    assert adjusted_rand_score(fine, found.labels[-1]) > 0.98
    assert min(map(min, found.stability)) > 0.9


def test_a_class_of_two_percent_stands_beside_one_of_seventy_that_has_parts():
    centres = draw_centres(5)[[0] * 6 + [1, 2, 3, 4]]
    centres[:6] += 0.35 * draw_centres(6)
    vectors, parts = scatter(centres, [175] * 6 + [210, 150, 60, 30], noise=0.8)
    found = cluster(vectors, 5)
    assert adjusted_rand_score(np.maximum(parts, 5), found.labels[found.main]) > 0.98


@pytest.mark.parametrize(("sizes", "wins"), [([150, 50], True), ([112, 88], False)])
def test_a_better_rival_replaces_even_clusters_only_if_it_is_uneven(sizes, wins):
    vectors, rival = scatter(draw_centres(2), sizes, noise=0.5)
    partitioner = Partitioner.from_space(build_topic_space(vectors, None, TopicsConfig(), 1), seed=0, threads=1)
    even = np.random.default_rng(0).permutation(np.repeat([0, 1], [110, 90]))
    assert partitioner._choose([even], [rival]) is (rival if wins else even)


def test_150_classes_of_like_size_come_out_under_a_few_branches():
    vectors, labels = scatter(draw_centres(150), [15] * 150, noise=0.9)
    found = cluster(vectors, 150)
    assert adjusted_rand_score(labels, found.labels[found.main]) > 0.95
    assert 4 <= len(set(found.labels[0])) <= 10


def test_a_large_corpus_with_two_halves_does_not_start_from_two_topics():
    vectors, _ = scatter(draw_centres(2).repeat(4, axis=0) + 0.4 * draw_centres(8), [150] * 8, noise=1)
    assert find_k(build_topic_space(vectors, None, TopicsConfig(), 1).points, 30, threads=1).k >= 4


def test_the_tree_does_not_depend_on_the_number_of_cores():
    vectors, _ = scatter(draw_centres(6), [50] * 6, noise=3)
    np.testing.assert_array_equal(cluster(vectors, 4).labels, cluster(vectors, 4, threads=3).labels)


@settings(max_examples=25)
@given(st.integers(10, 120), st.floats(0, 1), st.sampled_from([1e-3, 1, 10]))
def test_any_k_is_one_of_two_to_four_nested_levels(size, share, noise):
    k = 2 + int(share * (size // 2 - 2))
    found = cluster(scatter(draw_centres(2), [size // 2, size - size // 2], noise)[0], k)
    assert 2 <= len(found.labels) <= 4
    assert set(found.labels[found.main]) == set(range(k))
    assert_nested(found.labels)
