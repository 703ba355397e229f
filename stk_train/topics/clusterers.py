"""The final clusters. All that is slow and independent of k is in a Geometry, so another k takes seconds."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from stk_train.maps.placing import number_by_size, place_all
from stk_train.parallel import run_all
from stk_train.results import NONE, Scores
from stk_train.scoring.protocol import Protocol
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.membership import measure_firmness
from stk_train.topics.partition import cluster_topics, grow_classes
from stk_train.topics.space import TopicSpace

_RERUN_TEXTS = 5000
_RESCORED_RUNS, _RESCORED_TEXTS = 4, 1000
_TOPICS = "topics_"


@dataclass(frozen=True)
class Geometry:
    """Rows are positions among the distinct texts."""

    mapped: np.ndarray
    layouts: np.ndarray
    """Each seed's map of the mapped rows, real and noise in turn."""
    shown: int
    """The seed whose map is the run's."""
    linked: np.ndarray
    topics: TopicSpace | None
    """Of the linked rows, if the clusters are found there and not on the map."""
    peers: np.ndarray
    classes: np.ndarray | None
    """Of the linked rows, if the run trained on labels."""

    def to_arrays(self) -> dict[str, np.ndarray]:
        topics = {_TOPICS + name: array for name, array in vars(self.topics).items()} if self.topics else {}
        own = {name: value for name, value in vars(self).items() if name != "topics" and value is not None}
        return {name: np.asarray(value) for name, value in own.items()} | topics

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Geometry":
        parts = {name.removeprefix(_TOPICS): array for name, array in arrays.items() if name.startswith(_TOPICS)}
        topics = TopicSpace(**parts) if parts else None
        plain = {name: arrays[name] for name in ("mapped", "layouts", "linked", "peers")}
        return cls(**plain, shown=int(arrays["shown"]), topics=topics, classes=arrays.get("classes"))


@dataclass(frozen=True)
class Division:
    """Of every distinct text, with the clusters numbered by size."""

    points: np.ndarray
    clusters: np.ndarray
    firmness: np.ndarray
    stability: np.ndarray
    """One for each cluster."""


def divide(vectors: np.ndarray, geometry: Geometry, k: int, protocol: Protocol, weights: np.ndarray) -> Division:
    """`weights` counts each text's records."""
    maps, clusters = geometry.layouts[::2], np.full(len(vectors), NONE)
    if geometry.topics:
        rows = geometry.linked
        if geometry.classes is not None and len(set(geometry.classes) - {NONE}) == geometry.classes.max() + 1 == k:
            found = grow_classes(geometry.topics, geometry.classes)
        else:
            found = cluster_topics(geometry.topics, k, protocol.seed, protocol.threads)
        compared, reruns = _rerun_in_topics(geometry.topics.points, found, protocol)
    else:
        jobs = list(zip(maps, protocol.seeds, strict=True))
        reruns = run_all("Clustering", lambda job: fit_kmeans(job[0], k, job[1]).labels_, jobs, protocol.threads)
        rows, found = geometry.mapped, reruns.pop(geometry.shown)
        compared = found
    clusters[rows] = found
    points, clusters = place_all(vectors, clusters, geometry.mapped, maps[geometry.shown], protocol.threads)
    numbered = number_by_size(clusters, weights)
    stability = measure_stability(compared, reruns, k)[clusters[np.unique(numbered, return_index=True)[1]]]
    firmness = measure_firmness(numbered, numbered[geometry.peers], np.bincount(numbered))
    return Division(points, numbered, firmness, stability)


def measure_stability(clusters: np.ndarray, reruns: list[np.ndarray], k: int) -> np.ndarray:
    """Hennig's measure: each cluster's Jaccard overlap with its best match in a rerun, averaged over the reruns."""
    overlaps = []
    for other in reruns:
        shared = np.bincount(clusters * k + other, minlength=k * k).reshape(k, k)
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        overlaps.append((shared / either.clip(min=1)).max(axis=1))
    return np.mean(overlaps, axis=0)


def rescore(vectors: np.ndarray, geometry: Geometry, k: int, protocol: Protocol, labels: np.ndarray | None) -> Scores:
    """The protocol's scores for another k, on a sample of the stored maps and with fewer seeds."""
    kept = _draw(len(geometry.mapped), max(_RESCORED_TEXTS, 10 * k), protocol.seed)
    config = protocol.config.model_copy(update={"runs": min(protocol.config.runs, _RESCORED_RUNS)})
    rows, layouts = geometry.mapped[kept], geometry.layouts[:, kept]
    known = None if labels is None else labels[rows]
    return replace(protocol, config=config).score(vectors[rows], k, known, layouts=layouts)[0]


def _rerun_in_topics(points: np.ndarray, found: np.ndarray, protocol: Protocol) -> tuple[np.ndarray, list[np.ndarray]]:
    """The reruns are plain KMeans, so they are compared with the found clusters' centres, not their redrawn borders."""
    used = np.unique(found)
    centres = np.stack([points[found == cluster].mean(axis=0) for cluster in used])

    def rerun(seed: int) -> np.ndarray:
        sample = points[_draw(len(points), max(_RERUN_TEXTS, 10 * len(used)), seed)]
        return fit_kmeans(sample, len(used), seed).predict(points)

    reruns = run_all("Clustering with other seeds", rerun, protocol.seeds, protocol.threads)
    return used[pairwise_distances_argmin(points, centres)], reruns


def _draw(size: int, limit: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng([seed, 7]).permutation(size)[:limit])
