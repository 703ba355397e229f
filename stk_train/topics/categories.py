"""Texts are sorted into categories that are known only by their names. Those that fit none form topics of their own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.topics.clusterers import Clusterer, Clustering
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.levels import READABLE_TEXTS, count_finer, grow_levels
from stk_train.topics.partition import Partitioner, find_centres
from stk_train.topics.space import TopicSpace, centre, make_walk, smooth

_SHARPNESS, _ROUNDS = 3, 2
_FIRST_SMOOTHING, _SMOOTHING = 0.8, 0.6
# A general name draws the texts of more exact ones. That matters the more, the more categories there are.
_BALANCE, _HALF_BALANCE_CATEGORIES, _BALANCE_STEPS = 0.25, 15, 5
# A group fits no category if it is less than this share as similar to its own as the usual category's best groups are.
_LEAST_FIT, _BEST_GROUPS = 0.4, 0.9


@dataclass(frozen=True)
class CategoryClusterer(Clusterer):
    space: TopicSpace
    vectors: np.ndarray
    """Of the rows."""
    name_vectors: np.ndarray
    names: Sequence[str]
    parents: Sequence[str]
    """For each category, its branch's name, or ""."""

    @threadpool_limits.wrap(limits=1)
    def cluster(self, k: int, seed: int, threads: int) -> Clustering:
        """The categories, with any branches above them and finer topics below. They settle their number, not `k`."""
        partitioner = Partitioner.from_space(self.space, seed, threads)
        found = self._sort()
        if (misfits := self._find_misfits(found, partitioner)).any():
            points, usual = self.space.points[misfits], len(found) / len(self.names)
            found[misfits] = len(self.names) + fit_kmeans(points, max(1, round(len(points) / usual)), seed).labels_
        used, clusters = np.unique(found, return_inverse=True)
        names = [{place: self.names[one] for place, one in enumerate(used.tolist()) if one < len(self.names)}]
        labels = grow_levels(partitioner, clusters, count_finer(len(used), len(found)), main=0)
        if any(self.parents):
            # A category with no parent is a branch by itself, and so is a new topic.
            branches = [
                (self.parents[one] or self.names[one]) if one < len(self.names) else one for one in used.tolist()
            ]
            numbers = {branch: number for number, branch in enumerate(dict.fromkeys(branches))}
            labels = np.vstack([np.array([numbers[one] for one in branches])[clusters], labels])
            names.insert(0, {number: branch for branch, number in numbers.items() if isinstance(branch, str)})
        return Clustering(labels, len(names) - 1, [], dict(enumerate(names)))

    def _sort(self) -> np.ndarray:
        """The names give a first guess, and the texts that it finds then describe each category better."""
        walk, features = make_walk(self.space.neighbours), normalize(self.space.features)
        by_name = _standardise(centre(normalize(self.vectors)) @ centre(normalize(self.name_vectors)).T)
        chances = smooth(self._balance(by_name), walk, _FIRST_SMOOTHING)
        for _ in range(_ROUNDS):
            by_texts = _standardise(features @ normalize(normalize(chances**3, "l1").T @ features).T)
            chances = smooth(self._balance(by_name / 2 + by_texts), walk, _SMOOTHING)
        return chances.argmax(axis=1)

    def _balance(self, scores: np.ndarray) -> np.ndarray:
        chances, count = softmax(_SHARPNESS * scores, axis=1), len(self.names)
        for _ in range(_BALANCE_STEPS):
            shares = chances.mean(axis=0) + 1e-9
            chances = normalize(chances / shares ** (_BALANCE * count / (count + _HALF_BALANCE_CATEGORIES)), "l1")
        return chances

    def _find_misfits(self, found: np.ndarray, partitioner: Partitioner) -> np.ndarray:
        """One text's similarity to a name is too noisy, so small topics are judged whole."""
        groups = partitioner.partition(max(2, len(found) // READABLE_TEXTS))
        similarities = normalize(self.vectors) @ normalize(self.name_vectors).T
        # Some encoders find any two texts similar, so their least similarities stand for none.
        own = np.take_along_axis(similarities, found[:, None], axis=1) - max(np.quantile(similarities, 0.01), 0)
        fits = find_centres(own, groups)[groups, 0]
        usual = np.median([np.quantile(fits[found == one], _BEST_GROUPS) for one in np.unique(found)])
        return fits < _LEAST_FIT * usual


def _standardise(scores: np.ndarray) -> np.ndarray:
    return scores / max(float((scores - scores.mean(axis=1, keepdims=True)).std()), 1e-9)
