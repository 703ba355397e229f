"""One level of clusters in the topic space.

No one clusterer suits every corpus. So several propose a partition, some with clusters of like size and some of any
size, and the texts' own embeddings, words and links choose among them.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from stk_train.parallel import run_all
from stk_train.results import NONE
from stk_train.topics import linkage
from stk_train.topics.kmeans import find_small_groups, fit_kmeans
from stk_train.topics.space import TopicSpace, add_ridge, make_graph

# The linkages start from this many small groups, since their memory grows with the square of it.
_GROUPS, _MAX_GROUPS, _GROUP_TEXTS = 1200, 3000, 3
_MAX_STARTS, _STARTED_CENTRES = 20, 200
# A cluster below this share of the mean size is a few outliers, and no topic.
_LEAST_SHARE, _LEAST_TEXTS = 1 / 12, 3
# Uneven clusters always cut fewer links, so they must win by this factor.
_UNEVEN_MARGIN = 1.075
# A rival whose sizes do not vary this much more is only another cut, which rounding could put first.
_UNEVEN_SPREAD = 1.3
_OWN_VOTE, _VOTING_HOPS = 0.25, 3


@dataclass(frozen=True)
class Partitioner:
    """Each array has a row for each text."""

    points: np.ndarray
    features: np.ndarray
    embedding_size: int
    graph: csr_array
    seed: int
    threads: int
    _groups: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def from_space(cls, space: TopicSpace, seed: int, threads: int) -> Partitioner:
        """A partitioner for all the texts of `space`."""
        return cls(space.points, space.features, space.embedding_size, make_graph(space.neighbours), seed, threads)

    def partition(self, k: int, parents: np.ndarray | None = None) -> np.ndarray:
        """A cluster from 0 to `k` - 1 for each text. No cluster spans two of the texts' `parents`, if any."""
        within = np.zeros(len(self.points), dtype=np.intp) if parents is None else parents
        groups = _renumber(self._find_groups(k) * (within.max() + 1) + within)
        even: list[linkage.Cost | None] = [linkage.Cost.WARD, linkage.Cost.EVEN_CUT]
        uneven = [linkage.Cost.NORMALISED_CUT, linkage.Cost.ANGLE]
        if parents is None:
            # KMeans, which cannot keep to parents, is also the only one that can make thousands of clusters.
            even, uneven = ([None, *even], uneven) if k <= _MAX_GROUPS // 2 else ([None], [])

        def propose(cost: linkage.Cost | None) -> np.ndarray:
            found = self._link(groups, k, cost, within) if cost else self._run_kmeans(k)
            # Redrawing is slow with many clusters, so a finer level redraws only its winner.
            return self._redraw(found, within) if parents is None else found

        proposals = run_all("Clustering", propose, [*even, *uneven], self.threads)
        best = self._choose(proposals[: len(even)], proposals[len(even) :])
        return best if parents is None else self._redraw(best, parents)

    def grow_classes(self, classes: np.ndarray) -> np.ndarray:
        """A cluster for each class, from the texts whose entry in `classes` is not NONE. Those keep their class."""
        is_labelled = classes != NONE
        # A class may span several topics, so a centre will not do.
        model = LogisticRegression(max_iter=1000).fit(self.points[is_labelled], classes[is_labelled])
        guessed = np.where(is_labelled, classes, model.predict(self.points))
        return np.where(is_labelled, classes, self._redraw(guessed, np.zeros_like(guessed)))

    @cached_property
    def _unit_features(self) -> np.ndarray:
        return normalize(self.features)

    @cached_property
    def _scatter(self) -> np.ndarray:
        return self.features.T @ self.features

    def _find_groups(self, k: int) -> np.ndarray:
        count = min(max(_GROUP_TEXTS * k, min(_GROUPS, len(self.points) // _GROUP_TEXTS)), _MAX_GROUPS)
        if 2 * count >= len(self.points):
            return np.arange(len(self.points))
        # The levels of a tree mostly start from the same groups.
        if count not in self._groups:
            self._groups[count] = find_small_groups(self.points, count, self.seed)
        return self._groups[count]

    def _run_kmeans(self, k: int) -> np.ndarray:
        starts = int(np.clip(_STARTED_CENTRES // k, 1, _MAX_STARTS))
        return _renumber(fit_kmeans(self.points, k, self.seed, starts).labels_)

    def _link(self, groups: np.ndarray, k: int, cost: linkage.Cost, parents: np.ndarray) -> np.ndarray:
        members, sizes = list_members(groups), np.bincount(groups)
        is_plain = cost is linkage.Cost.ANGLE
        # Smoothing sharpens the parts of a large topic too, so the angle is taken between the plain embeddings.
        sums = members @ (normalize(self.features[:, : self.embedding_size]) if is_plain else self.points)
        affinities, weights = sums @ sums.T, sizes
        if cost in (linkage.Cost.EVEN_CUT, linkage.Cost.NORMALISED_CUT):
            # Groups with no link between them merge last, the nearest first.
            affinities = (members @ self.graph @ members.T).toarray() + 1e-7 * (affinities + np.outer(sizes, sizes))
            weights = affinities.sum(axis=1)
        merges = linkage.agglomerate(affinities, weights, cost, find_parents(groups, parents))
        least = max(_LEAST_TEXTS, _LEAST_SHARE * len(groups) / k)
        if (roots := linkage.cut_merges(merges, sizes, k, least)) is not None:
            is_kept = np.bincount(roots[groups])[roots[groups]] >= least
            if np.isin(parents, parents[is_kept]).all():
                return self._adopt_outliers(roots[groups], is_kept, parents)
        return _renumber(linkage.apply_merges(merges[: max(0, len(sizes) - k)], len(sizes))[groups])

    def _adopt_outliers(self, clusters: np.ndarray, is_kept: np.ndarray, parents: np.ndarray) -> np.ndarray:
        adopted = np.empty_like(clusters)
        adopted[is_kept] = kept = _renumber(clusters[is_kept])
        nearness = self.points[~is_kept] @ find_centres(self.points[is_kept], kept).T
        adopted[~is_kept] = _keep_within(nearness, parents[~is_kept], find_parents(kept, parents[is_kept])).argmax(1)
        return adopted

    def _choose(self, even: list[np.ndarray], uneven: list[np.ndarray]) -> np.ndarray:
        def weigh(clusters: np.ndarray) -> float:
            links = self.graph.tocoo()
            cut = links.data[clusters[links.row] != clusters[links.col]].sum() / max(links.data.sum(), 1e-9)
            return measure_separation(self._unit_features, clusters) / np.sqrt(cut + 1e-3)

        best = max(even, key=lambda clusters: measure_separation(self._unit_features, clusters))
        bar, spread = max(_UNEVEN_MARGIN * weigh(best), 0), _UNEVEN_SPREAD * np.bincount(best).std()
        rivals = [(weigh(one), one) for one in uneven if np.bincount(one).std() >= spread]
        return max([(bar, best), *rivals], key=lambda rival: rival[0])[1]

    def _redraw(self, clusters: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Smoothing finds the clusters but blurs their edges. A linear discriminant lets each text's content vote."""
        means, sizes = find_centres(self.features, clusters), np.bincount(clusters).astype(np.float32)
        scatter = (self._scatter - means.T * sizes @ means) / len(clusters)
        # A floor under the ridge keeps the matrix invertible where rounding leaves it no variance.
        ridge = max(scatter.trace(), 1e-3 * self._scatter.trace() / len(clusters)) / len(scatter)
        weights = linalg.solve(add_ridge(scatter, ridge), means.T, assume_a="pos").astype(np.float32)
        evidence = self.features @ weights - (means.T * weights).sum(axis=0) / 2 + np.log(sizes)
        cluster_parents = find_parents(clusters, parents)
        votes = chances = softmax(_keep_within(evidence, parents, cluster_parents), axis=1)
        walk = normalize(self.graph, "l1")
        for _ in range(_VOTING_HOPS):
            votes = _OWN_VOTE * chances + walk @ votes
        redrawn = _keep_within(votes, parents, cluster_parents).argmax(axis=1)
        # The user asked for k clusters, so one that would vanish keeps its texts.
        while (lost := ~np.isin(clusters, redrawn)).any():
            redrawn[lost] = clusters[lost]
        return redrawn


def list_members(clusters: np.ndarray) -> csr_array:
    """A matrix of the shape (clusters, texts), with a 1 where the text's entry in `clusters` is that cluster."""
    return csr_array((np.ones(len(clusters), dtype=np.float32), (clusters, np.arange(len(clusters)))))


def find_centres(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The mean of `points` in each of their `clusters`, which are numbered from 0 with no gaps."""
    members = list_members(clusters)
    return members @ points / members.sum(axis=1)[:, None]


def find_parents(clusters: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Each cluster's parent, from the `clusters` and the `parents` of the same texts."""
    return parents[np.unique(clusters, return_index=True)[1]]


def measure_separation(unit: np.ndarray, clusters: np.ndarray) -> float:
    """The cosine silhouette of the `unit` vectors in `clusters`. For this distance, the centres give it exactly."""
    sizes, rows = np.bincount(clusters)[clusters], np.arange(len(clusters))
    distances = 1 - unit @ find_centres(unit, clusters).T
    within = distances[rows, clusters] * sizes / np.maximum(sizes - 1, 1)
    distances[rows, clusters] = 2
    nearest = distances.min(axis=1)
    return float(np.mean((sizes > 1) * (nearest - within) / np.maximum(nearest, within).clip(min=1e-9)))


def _keep_within(scores: np.ndarray, parents: np.ndarray, cluster_parents: np.ndarray) -> np.ndarray:
    return np.where(parents[:, None] == cluster_parents, scores, -np.inf)


def _renumber(clusters: np.ndarray) -> np.ndarray:
    return np.unique(clusters, return_inverse=True)[1]
