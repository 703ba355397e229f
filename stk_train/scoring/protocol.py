"""The paper's protocol: t-SNE, KMeans and the silhouette over several seeds, on the vectors and on matched noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import pairwise_distances, silhouette_samples
from sklearn.preprocessing import normalize

from stk_train.config.schema import ClusterConfig
from stk_train.maps.affinities import compute_affinities, limit_perplexity
from stk_train.maps.tsne import run_tsne
from stk_train.parallel import run_all
from stk_train.results import Elbow, Scores, SpaceScores, Spread
from stk_train.scoring.noise import MatchedNoise
from stk_train.scoring.silhouette import compute_silhouette
from stk_train.topics.kmeans import find_elbow, find_most_typical, fit_kmeans, score_agreement

_MARGIN_RUNS = 4


@dataclass(frozen=True)
class Partition:
    points: np.ndarray
    clusters: np.ndarray
    silhouette: float
    layouts: tuple[np.ndarray, ...] = ()
    """Of the most typical map only: every run's map, real and noise in turn."""


@dataclass(frozen=True)
class Reference:
    """A space that no checkpoint can reshape, in which all of them are judged."""

    points: np.ndarray
    judged: np.ndarray
    """The rows whose silhouettes count."""

    def score(self, partitions: list[np.ndarray]) -> Spread:
        distances = pairwise_distances(self.points, metric="cosine")
        return _spread(
            [
                silhouette_samples(distances, one, metric="precomputed")[self.judged].mean() if one.any() else 0.0
                for one in partitions
            ]
        )


@dataclass(frozen=True)
class Protocol:
    config: ClusterConfig
    seed: int
    threads: int

    @property
    def seeds(self) -> list[int]:
        return np.random.SeedSequence(self.seed).generate_state(self.config.runs).tolist()

    def find_elbow(self, vectors: np.ndarray) -> Elbow:
        return find_elbow(normalize(vectors), self.config.max_k, self.seed, self.threads)

    def score(
        self,
        vectors: np.ndarray,
        k: int,
        labels: np.ndarray | None,
        reference: Reference | None = None,
        layouts: np.ndarray | None = None,
    ) -> tuple[Scores, Partition]:
        """The scores, and the most typical of the maps. Labels only score; given layouts spare the t-SNE."""
        unit = normalize(vectors)
        perplexity = limit_perplexity(self.config.perplexity, len(unit))
        preparations = [lambda: compute_affinities(unit, perplexity), lambda: MatchedNoise(unit)]
        affinities, noise = run_all("Finding neighbours", lambda prepare: prepare(), preparations, self.threads)

        def run(job: tuple[bool, int]) -> tuple[Partition, np.ndarray, float]:
            is_real, seed = job
            points = unit if is_real else normalize(noise.draw(seed))
            if layouts is None:
                graph = affinities if is_real else compute_affinities(points, perplexity)
                on_map = self.map_and_cluster(graph, k, seed)
            else:
                on_map = partition(layouts[jobs.index(job)], k, seed)
            direct = partition(points, k, seed)
            return on_map, direct.clusters, direct.silhouette

        jobs = [(is_real, seed) for seed in self.seeds for is_real in (True, False)]
        maps, clusters, silhouettes = zip(*run_all("Clustering", run, jobs, self.threads), strict=True)
        map_clusters = [one.clusters for one in maps]
        scores = Scores(
            texts=len(unit),
            k=k,
            perplexity=perplexity,
            map=_summarise([one.silhouette for one in maps], map_clusters, labels),
            embeddings=_summarise(list(silhouettes), list(clusters), labels),
            topic_silhouette=reference and reference.score(list(clusters[::2])),
        )
        typical = maps[::2][find_most_typical(map_clusters[::2])]
        return scores, replace(typical, layouts=tuple(one.points for one in maps))

    def measure_margin(self, vectors: np.ndarray, k: int) -> float:
        """How far the silhouette on the embeddings lies above its floor."""
        unit = normalize(vectors)
        noise = MatchedNoise(unit)

        def run(seed: int) -> float:
            return partition(unit, k, seed).silhouette - partition(normalize(noise.draw(seed)), k, seed).silhouette

        return float(np.mean(run_all("Clustering shuffled words", run, self.seeds[:_MARGIN_RUNS], self.threads)))

    def map_and_cluster(self, affinities: csr_array, k: int, seed: int) -> Partition:
        return partition(run_tsne(affinities, self.config.iterations, seed), k, seed)


def partition(points: np.ndarray, k: int, seed: int) -> Partition:
    clusters = fit_kmeans(points, k, seed).labels_
    return Partition(points, clusters, compute_silhouette(points, clusters))


def _summarise(silhouettes: list[float], clusters: list[np.ndarray], labels: np.ndarray | None) -> SpaceScores:
    """The runs alternate between the real vectors and noise."""
    agreements = [{} if labels is None else score_agreement(labels, found) for found in clusters[::2]]
    return SpaceScores(
        silhouette=_spread(silhouettes[::2]),
        floor=_spread(silhouettes[1::2]),
        agreement={name: _spread([one[name] for one in agreements]) for name in agreements[0]},
    )


def _spread(values: list[float]) -> Spread:
    return Spread(mean=np.mean(values), std=np.std(values, ddof=1))
