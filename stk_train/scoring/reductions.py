"""The paper's other combinations: t-SNE, UMAP or no reduction, then KMeans or HDBSCAN, each beside matched noise."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits
lazy from umap import UMAP

from stk_train.config.experiments import Reduction
from stk_train.maps.affinities import compute_affinities, limit_perplexity
from stk_train.maps.tsne import run_tsne
from stk_train.neighbours import find_neighbours
from stk_train.parallel import run_all
from stk_train.results import Spread
from stk_train.scoring.agreement import find_most_typical, score_agreement
from stk_train.scoring.noise import MatchedNoise
from stk_train.scoring.protocol import Partition, Protocol, partition, summarise_seeds
from stk_train.scoring.silhouette import Reference, compute_silhouette
from stk_train.topics.kmeans import fit_wide_kmeans

_UMAP_NEIGHBOURS = 15


@dataclass(frozen=True)
class ReductionScores:
    reduction: Reduction
    clusterer: str
    figures: dict[str, Spread]
    """Silhouette, floor, clusters and outliers; with labels, also the agreements."""
    typical: Partition


@dataclass(frozen=True)
class Reductions:
    protocol: Protocol
    k: int
    min_cluster_size: int
    labels: np.ndarray | None

    def score(self, vectors: np.ndarray, reduction: Reduction) -> list[ReductionScores]:
        """The scores of KMeans and then of HDBSCAN, on `vectors` after `reduction`.

        Both clusterers get the same maps. The seeds and the noise are those of a run's own scores.
        """
        unit = normalize(vectors)
        noise, reduce_real = MatchedNoise(unit), self._prepare(unit, reduction)
        # With no reduction, HDBSCAN has nothing random in it.
        dense = self._find_dense(unit) if reduction == "none" else None

        def run(seed: int) -> list[tuple[Partition, float]]:
            real, fake = reduce_real(seed), self._prepare(normalize(noise.draw(seed)), reduction)(seed)
            return [
                (partition(real, self.k, seed), partition(fake, self.k, seed).silhouette),
                (dense or self._find_dense(real), self._find_dense(fake).silhouette),
            ]

        # UMAP's compiled code may not be entered by two threads, and HDBSCAN on embeddings holds every distance.
        threads = self.protocol.threads if reduction == "tsne" else 1
        runs = run_all(f"Clustering ({reduction})", run, self.protocol.seeds, threads)
        by_clusterer = zip(("KMeans", "HDBSCAN"), zip(*runs, strict=True), strict=True)
        return [self._summarise(reduction, clusterer, own) for clusterer, own in by_clusterer]

    def score_pooled(self, models: Sequence[np.ndarray]) -> list[Spread]:
        """The silhouette of each model's KMeans clusters. `models` has each one's vectors of the same texts.

        Silhouettes from different spaces are not comparable, so all partitions are judged by the mean distances.
        """
        units, protocol = [normalize(vectors) for vectors in models], self.protocol
        pooled = np.hstack([normalize(unit - unit.mean(axis=0)) for unit in units])
        jobs = [(unit, seed) for unit in units for seed in protocol.seeds]
        found = run_all("Ranking", lambda job: fit_wide_kmeans(job[0], self.k, job[1]).labels_, jobs, protocol.threads)
        silhouettes = Reference(pooled, np.arange(len(pooled))).score(found).mean(axis=1)
        return list(map(summarise_seeds, silhouettes.reshape(len(units), -1)))

    def _prepare(self, unit: np.ndarray, reduction: Reduction) -> Callable[[int], np.ndarray]:
        """Finds the neighbours once, and returns what lays them out for a seed."""
        config = self.protocol.config
        if reduction == "tsne":
            # More threads can round a product differently, and t-SNE would then draw another map than the run's.
            with threadpool_limits(1):
                affinities = compute_affinities(unit, limit_perplexity(config.perplexity, len(unit)))
            return lambda seed: run_tsne(affinities, config.iterations, seed)
        return _prepare_umap(unit) if reduction == "umap" else lambda _: unit

    def _find_dense(self, points: np.ndarray) -> Partition:
        """The outliers count as one cluster, or dropping every difficult text would earn the best score."""
        # A tree is no help in hundreds of dimensions.
        algorithm = "auto" if points.shape[1] == 2 else "brute"
        clusters = HDBSCAN(min(self.min_cluster_size, len(points)), algorithm=algorithm, copy=True).fit_predict(points)
        return Partition(points, clusters, compute_silhouette(points, clusters))

    def _summarise(
        self, reduction: Reduction, clusterer: str, runs: Sequence[tuple[Partition, float]]
    ) -> ReductionScores:
        each = [
            {"silhouette": real.silhouette, "floor": floor}
            | {"clusters": real.clusters.max() + 1, "outliers": np.mean(real.clusters < 0)}
            | ({} if self.labels is None else score_agreement(self.labels, real.clusters))
            for real, floor in runs
        ]
        columns = {name: np.array([one[name] for one in each]) for name in each[0]}
        figures = {name: summarise_seeds(one) for name, one in columns.items()}
        typical = runs[find_most_typical([real.clusters for real, _ in runs])][0]
        return ReductionScores(reduction, clusterer, figures, typical)


def _prepare_umap(unit: np.ndarray) -> Callable[[int], np.ndarray]:
    count = min(_UMAP_NEIGHBOURS, len(unit) - 1)
    squared, neighbours = find_neighbours(unit, count - 1)
    # UMAP counts each point as its own nearest neighbour.
    graph = np.c_[np.arange(len(unit)), neighbours], np.c_[np.zeros(len(unit)), np.sqrt(squared)].astype(np.float32)
    # The library's default layout is due to change, which would change the scores.
    make = partial(UMAP, n_neighbors=count, precomputed_knn=graph, compatibility_layout=True, n_jobs=1)

    def lay_out(seed: int) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"precomputed_knn\[2\]")
            return make(random_state=seed).fit_transform(unit)

    return lay_out
