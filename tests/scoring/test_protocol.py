from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, _t_sne, trustworthiness
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.config.schema import ClusterConfig
from stk_train.maps.affinities import compute_affinities
from stk_train.maps.forces import attract, repel
from stk_train.maps.placing import place_all
from stk_train.maps.tsne import run_tsne
from stk_train.scoring.agreement import score_agreement
from stk_train.scoring.noise import MatchedNoise
from stk_train.scoring.protocol import Protocol, partition
from stk_train.scoring.structure import has_structure
from stk_train.topics.kmeans import fit_wide_kmeans
from stk_train.topics.membership import find_peers
from stk_train.topics.tree import number_by_size

PROTOCOL = Protocol(ClusterConfig(runs=3), seed=0, threads=1)


def blobs(size, groups=5, spread=8.0, dimensions=32):
    centres = groups if isinstance(size, int) else None
    vectors, labels = make_blobs(size, dimensions, centers=centres, cluster_std=spread, random_state=0)
    return normalize(vectors).astype(np.float32), labels.astype(str).astype(object)


def test_affinities_equal_scikit_learns():
    vectors, _ = blobs(200)
    distances = kneighbors_graph(vectors, 91, mode="distance").power(2)
    expected = _t_sne._joint_probabilities_nn(distances, 30, verbose=0).toarray()
    np.testing.assert_allclose(compute_affinities(vectors, 30).toarray(), expected, rtol=1e-2, atol=1e-8)


@pytest.mark.parametrize("spread", [1e-6, 0.1, 0.5, 10])
def test_the_gradient_equals_scikit_learns_exact_one(spread):
    affinities = compute_affinities(blobs(2000)[0], 30)
    points = spread * np.random.default_rng(0).uniform(-2, 2, (2, 2000)).astype(np.float32)
    joint = squareform(affinities.toarray().astype(np.float64))
    _, expected = _t_sne._kl_divergence(points.T.ravel().astype(np.float64), joint, 1, 2000, 2)
    pull = attract(points, affinities.indptr.astype(np.uint32), affinities.indices.astype(np.uint32), affinities.data)
    assert np.linalg.norm(4 * (pull - repel(points)).T.ravel() - expected) < 5e-3 * np.linalg.norm(expected)


@threadpool_limits.wrap(limits=1)  # Beside other tests, scikit-learn's threads would wait for each other.
def test_maps_are_as_good_as_scikit_learns():
    vectors, _ = blobs(400)
    affinities = compute_affinities(vectors, 30)
    joint = affinities.toarray()
    joint = joint[np.triu_indices(len(joint), 1)].astype(np.float64)

    def measure(points):
        clusters = KMeans(5, n_init=10, random_state=0).fit_predict(points)
        divergence, _ = _t_sne._kl_divergence(points.ravel(), joint, 1, len(points), 2)
        return divergence, metrics.silhouette_score(points, clusters), trustworthiness(vectors, points)

    ours = np.array([measure(run_tsne(affinities, 300, seed)) for seed in range(20)])
    theirs = np.array(
        [measure(TSNE(max_iter=300, init="random", random_state=seed).fit_transform(vectors)) for seed in range(20)]
    )
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= theirs.std(axis=0, ddof=1)).all()


@threadpool_limits.wrap(limits=1)  # BLAS rounds differently on more threads, and t-SNE amplifies that.
def test_scores_equal_scikit_learns():
    vectors, labels = blobs(150, spread=11)
    scores, shown = PROTOCOL.score(vectors, 5, labels)
    affinities = compute_affinities(normalize(vectors), 30)
    maps = [run_tsne(affinities, 300, seed) for seed in PROTOCOL.seeds]
    assert any(np.array_equal(shown.maps.points, points) for points in maps)
    for space, runs in ((scores.map, maps), (scores.embeddings, [vectors] * 3)):
        found = [KMeans(5, n_init=10, random_state=s).fit_predict(x) for s, x in zip(PROTOCOL.seeds, runs, strict=True)]
        silhouettes = list(map(metrics.silhouette_score, runs, found, strict=True))
        assert space.silhouette.mean == pytest.approx(np.mean(silhouettes), abs=1e-6)
        assert space.silhouette.std == pytest.approx(np.std(silhouettes, ddof=1), abs=1e-6)
        references = {
            "nmi": metrics.normalized_mutual_info_score,
            "ami": metrics.adjusted_mutual_info_score,
            "ari": metrics.adjusted_rand_score,
            "accuracy": lambda truth, one: max(np.mean(np.array(p)[one] == truth) for p in permutations("01234")),
        }
        for name, reference in references.items():
            assert space.agreement[name].mean == pytest.approx(np.mean([reference(labels, one) for one in found]))


def test_scores_depend_neither_on_labels_nor_on_the_number_of_cores():
    vectors, labels = blobs(100)
    one, one_map = PROTOCOL.score(vectors, 5, labels)
    other, other_map = Protocol(PROTOCOL.config, seed=0, threads=3).score(vectors, 5, None)
    assert (one.map.silhouette, one.embeddings.floor) == (other.map.silhouette, other.embeddings.floor)
    np.testing.assert_array_equal(one_map.maps.points, other_map.maps.points)


def test_rows_without_a_label_are_not_scored():
    labels = np.array(["a", "a", "", "b", ""], dtype=object)
    assert score_agreement(labels, np.array([1, 1, 0, 0, 1])) == {"accuracy": 1, "nmi": 1, "ami": 1, "ari": 1}


@pytest.mark.parametrize(("size", "dimensions"), [(300, 16), (30, 64)])
def test_noise_has_the_same_size_mean_and_covariance(size, dimensions):
    vectors, _ = blobs(size, spread=1, dimensions=dimensions)
    noise = MatchedNoise(vectors).draw(seed=0)
    assert noise.shape == vectors.shape
    np.testing.assert_allclose(noise.mean(axis=0), vectors.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(np.cov(noise.T), np.cov(vectors.T), atol=1e-5)


@pytest.mark.parametrize(("size", "dimensions"), [(20, 64), (200, 3), (200, 8), (200, 384)])
@pytest.mark.parametrize("offset", [0, 3])
def test_a_stretched_gaussian_has_no_structure(size, dimensions, offset):
    vectors = np.random.default_rng(0).standard_normal((size, dimensions)) / np.arange(1, dimensions + 1) ** 0.5
    protocol = Protocol(ClusterConfig(runs=5), seed=0, threads=1)
    assert not has_structure(protocol.score((vectors + offset).astype(np.float32), 4, None)[0].embeddings)


@pytest.mark.parametrize("spread", [0.5, 5.0])
@pytest.mark.parametrize("sizes", [[100] * 2, [60] * 3, [50] * 5, [150, 80, 40, 25, 25], [30] * 8, [25] * 12])
def test_the_elbow_finds_planted_groups(sizes, spread):
    elbow = PROTOCOL.find_elbow(blobs(sizes, spread=spread)[0])
    assert (elbow.k, elbow.is_sharp) == (len(sizes), True)


def test_a_smooth_curve_has_no_sharp_elbow():
    assert not PROTOCOL.find_elbow(np.random.default_rng(0).standard_normal((500, 16))).is_sharp


@threadpool_limits.wrap(limits=1)  # Beside other tests, scikit-learn's threads would wait for each other.
def test_the_floor_on_the_map_is_near_scikit_learns():
    vectors = normalize(np.random.default_rng(0).standard_normal((500, 64)) / np.arange(1, 65) ** 0.5)
    noise = MatchedNoise(vectors)
    maps = [TSNE(max_iter=300, init="random", random_state=s).fit_transform(normalize(noise.draw(s))) for s in range(5)]
    expected = np.mean([partition(points, 5, 0).silhouette for points in maps])
    assert PROTOCOL.score(vectors, 5, None)[0].map.floor.mean == pytest.approx(expected, abs=0.02)


def test_rows_beyond_the_map_join_their_own_group():
    vectors, labels = blobs(600, spread=1)
    rows = np.sort(np.random.default_rng(0).permutation(600)[:200])
    mapped = partition(PCA(2).fit_transform(vectors[rows]), 5, seed=0)
    assert metrics.adjusted_rand_score(labels[rows], mapped.clusters) == 1
    (clusters,) = find_peers(vectors[rows], vectors, threads=2).vote(mapped.clusters[None], main=0)
    points = place_all(vectors, clusters, rows, mapped.points, threads=2)
    assert metrics.adjusted_rand_score(labels, clusters) == 1
    assert metrics.silhouette_score(points, labels) > 0.7


def test_clusters_are_numbered_by_size():
    assert number_by_size(np.array([7, 2, 2, 5])).tolist() == [1, 0, 0, 2]
    assert number_by_size(np.array([7, 2, 2, 5]), weights=np.array([1, 1, 1, 9])).tolist() == [2, 1, 1, 0]


@pytest.mark.parametrize("k", [4, 30])
def test_kmeans_on_wide_vectors_ends_as_low_as_scikit_learns(k):
    vectors, _ = blobs(900, spread=6, dimensions=200)
    ours = fit_wide_kmeans(vectors, k, seed=0)
    assert ours.inertia_ < 1.002 * KMeans(k, n_init=10, random_state=0).fit(vectors).inertia_
    assert ours.cluster_centers_.shape == (k, 200)


def test_fewer_maps_leave_the_scores_on_the_embeddings_as_they_are():
    vectors, labels = blobs(100)
    full, every = PROTOCOL.score(vectors, 5, labels)
    brief, few = Protocol(PROTOCOL.config, seed=0, threads=1, most_maps=2).score(vectors, 5, labels)
    assert brief.embeddings == full.embeddings == PROTOCOL.rescore(vectors, 5, labels, few.maps).embeddings
    np.testing.assert_array_equal([few.maps.real, few.maps.noise], [every.maps.real[:2], every.maps.noise[:2]])


@pytest.mark.parametrize("seed", range(4))
def test_a_map_lies_along_its_longest_axis(seed):
    points = run_tsne(compute_affinities(blobs(100, groups=2, spread=2)[0], 10), 300, seed)
    np.testing.assert_allclose(points.var(axis=0, ddof=1), PCA().fit(points).explained_variance_, rtol=1e-3)
