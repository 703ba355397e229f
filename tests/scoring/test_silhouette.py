import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_score

from stk_train.scoring.silhouette import compute_silhouette, compute_silhouettes


@given(st.integers(12, 300), st.sampled_from([2, 50]), st.integers(2, 11), st.sampled_from([1e-6, 1, 1e3]))
def test_the_silhouette_equals_scikit_learns(size, dimensions, k, scale):
    generator = np.random.default_rng([size, k])
    # Cluster 99 has one member.
    clusters = np.append(generator.integers(k, size=size - 1), 99)
    points = scale * (5 + generator.standard_normal((size, dimensions)) + clusters[:, None] % 3)
    assert compute_silhouette(points, clusters) == pytest.approx(silhouette_score(points, clusters), abs=1e-5)


def test_one_cluster_scores_nothing():
    assert compute_silhouette(np.eye(4), np.zeros(4, dtype=int)) == 0


def test_several_partitions_at_once_each_get_their_own():
    generator = np.random.default_rng(0)
    points, partitions = generator.standard_normal((600, 9)), [generator.integers(k, size=600) * 2 for k in (2, 50, 7)]
    expected = [silhouette_score(points, one) for one in partitions]
    assert compute_silhouettes(points, partitions) == pytest.approx(expected, abs=1e-5)
