import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from stk_train.topics.clusterers import measure_stability
from stk_train.topics.membership import find_peers, measure_firmness, rank_typical


def test_firmness_is_the_share_of_the_ten_nearest_in_the_same_cluster():
    vectors = np.random.default_rng(0).standard_normal((200, 16)).astype(np.float32)
    clusters = (vectors[:, 0] > 0).astype(int)
    nearest = NearestNeighbors(n_neighbors=10, metric="cosine").fit(vectors).kneighbors()[1]
    firmness = measure_firmness(clusters, clusters[find_peers(vectors, vectors, 1).others], clusters)
    assert firmness == pytest.approx((clusters[nearest] == clusters[:, None]).mean(axis=1))


def test_a_small_tight_cluster_is_firm():
    assert measure_firmness(np.array([1]), np.array([[1, 1] + [0] * 8]), np.repeat([0, 1], [50, 3])) == [1]


def test_stability_ignores_numbering_and_falls_when_a_cluster_merges():
    clusters = np.repeat([0, 1, 2], 4)
    reruns = [(np.arange(12), 2 - clusters), (np.arange(12), np.repeat([1, 0, 0], 4))]
    assert measure_stability(clusters, reruns).tolist() == [1, 0.75, 0.75]


def test_the_most_typical_text_is_nearest_the_centre():
    vectors = np.array([[1, 1], [5, 0], [1, -0.9], [-1, 0]])
    assert [rows.tolist() for rows in rank_typical(vectors, np.array([0, 0, 0, 1]))] == [[1, 2, 0], [3]]
