"""The paper's protocol: t-SNE, KMeans and the silhouette over several seeds, on the vectors and on matched noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.config.schema import ClusterConfig
from stk_train.maps.affinities import compute_affinities, limit_perplexity
from stk_train.maps.seeded import SeededMaps
from stk_train.maps.tsne import run_tsne
from stk_train.parallel import list_seeds, run_all
from stk_train.results import Elbow, Scores, SpaceScores, Spread
from stk_train.scoring.agreement import find_most_typical, score_agreement
from stk_train.scoring.noise import MatchedNoise
from stk_train.scoring.silhouette import compute_silhouette, compute_silhouettes
from stk_train.topics.kmeans import find_elbow, fit_wide_kmeans

_MARGIN_RUNS = 4
_RESCORED_RUNS, _RESCORED_TEXTS = 4, 1000


@dataclass(frozen=True)
class Partition:
    points: np.ndarray
    clusters: np.ndarray
    silhouette: float


@dataclass(frozen=True)
class Partitions:
    """What the seeds made of the real vectors."""

    maps: SeededMaps
    on_map: list[np.ndarray]
    on_embeddings: list[np.ndarray]

    @property
    def shown(self) -> np.ndarray:
        """The clusters of the map that is drawn."""
        return self.on_map[self.maps.shown]


@dataclass(frozen=True)
class Protocol:
    config: ClusterConfig
    seed: int
    threads: int
    most_maps: int | None = None
    """If only so many of the seeds are to have a map."""

    @property
    def seeds(self) -> list[int]:
        """A seed for each of the runs that a score is averaged over."""
        return list_seeds(self.seed, self.config.runs)

    def find_elbow(self, vectors: np.ndarray) -> Elbow:
        """The inertia of KMeans for each k on `vectors` at unit length, and the k at that curve's elbow."""
        return find_elbow(normalize(vectors), self.config.max_k, self.seed, self.threads)

    def score(
        self, vectors: np.ndarray, k: int, labels: np.ndarray | None, maps: SeededMaps | None = None
    ) -> tuple[Scores, Partitions]:
        """The scores of `vectors` in `k` clusters, and those clusters. `labels` only score; `maps` spare the t-SNE."""
        unit = normalize(vectors)
        perplexity = limit_perplexity(self.config.perplexity, len(unit))
        preparations = [lambda: compute_affinities(unit, perplexity), lambda: MatchedNoise(unit)]
        affinities, noise = run_all("Finding neighbours", lambda prepare: prepare(), preparations, self.threads)

        runs = self.config.runs
        map_count = len(maps.real) if maps else self.most_maps or runs

        def find_on_map(number: int, is_real: bool, points: np.ndarray) -> Partition:
            seed = self.seeds[number]
            if maps:
                return partition((maps.real if is_real else maps.noise)[number], k, seed)
            return self.map_and_cluster(affinities if is_real else compute_affinities(points, perplexity), k, seed)

        def run(job: tuple[int, bool]) -> tuple[Partition | None, np.ndarray, float]:
            number, is_real = job
            seed = self.seeds[number]
            points = unit if is_real else normalize(noise.draw(seed))
            on_map = find_on_map(number, is_real, points) if number < map_count else None
            clusters = fit_wide_kmeans(points, k, seed).labels_
            # The real vectors are the same for every seed, so their silhouettes are taken together.
            return on_map, clusters, np.nan if is_real else compute_silhouette(points, clusters)

        jobs = [(number, is_real) for is_real in (False, True) for number in range(runs)]
        outcomes = run_all("Clustering", run, jobs, self.threads)
        noise_maps, _, floors = map(list, zip(*outcomes[:runs], strict=True))
        real_maps, on_embeddings, _ = map(list, zip(*outcomes[runs:], strict=True))
        real_maps, noise_maps = real_maps[:map_count], noise_maps[:map_count]
        with threadpool_limits(1):
            silhouettes = compute_silhouettes(unit, on_embeddings)
        on_map = [one.clusters for one in real_maps]
        map_silhouettes, map_floors = ([one.silhouette for one in group] for group in (real_maps, noise_maps))
        scores = Scores(
            texts=len(unit),
            k=k,
            perplexity=perplexity,
            map=_summarise(map_silhouettes, map_floors, on_map, labels),
            embeddings=_summarise(silhouettes, floors, on_embeddings, labels),
        )
        real, fake = (np.stack([one.points for one in group]) for group in (real_maps, noise_maps))
        return scores, Partitions(SeededMaps(real, fake, find_most_typical(on_map)), on_map, on_embeddings)

    def rescore(self, vectors: np.ndarray, k: int, labels: np.ndarray | None, maps: SeededMaps) -> Scores:
        """As `score`, but quickly: on a sample of the `maps` that were made of `vectors`, and with fewer seeds."""
        size = max(_RESCORED_TEXTS, 10 * k)
        kept = np.sort(np.random.default_rng([self.seed, 7]).permutation(len(vectors))[:size])
        fewer = replace(self, config=self.config.model_copy(update={"runs": min(self.config.runs, _RESCORED_RUNS)}))
        sampled = SeededMaps(maps.real[:, kept], maps.noise[:, kept], maps.shown)
        return fewer.score(vectors[kept], k, None if labels is None else labels[kept], sampled)[0]

    def score_embeddings(self, vectors: np.ndarray, k: int) -> SpaceScores:
        """The silhouette of `vectors` in `k` clusters and its floor, with no map and with fewer seeds."""
        unit = normalize(vectors)
        noise = MatchedNoise(unit)

        def run(seed: int) -> tuple[float, float]:
            return partition(unit, k, seed).silhouette, partition(normalize(noise.draw(seed)), k, seed).silhouette

        silhouettes, floors = zip(*run_all("Clustering", run, self.seeds[:_MARGIN_RUNS], self.threads), strict=True)
        return SpaceScores(
            silhouette=summarise_seeds(silhouettes), floor=summarise_seeds(floors), agreement={}, texts=len(unit)
        )

    def measure_margin(self, vectors: np.ndarray | None, k: int) -> float | None:
        """How far the silhouette of `vectors` in `k` clusters clears its floor. None if there are too few, or none."""
        return None if vectors is None or k > len(vectors) // 2 else self.score_embeddings(vectors, k).margin.mean

    def map_and_cluster(self, affinities: csr_array, k: int, seed: int) -> Partition:
        """The t-SNE map of `affinities` for this `seed`, with its `k` KMeans clusters and their silhouette."""
        return partition(run_tsne(affinities, self.config.iterations, seed), k, seed)


def partition(points: np.ndarray, k: int, seed: int) -> Partition:
    """`points` with their `k` KMeans clusters for this `seed`, and the silhouette of those."""
    clusters = fit_wide_kmeans(points, k, seed).labels_
    return Partition(points, clusters, compute_silhouette(points, clusters))


def summarise_seeds(values: Sequence[float] | np.ndarray) -> Spread:
    """The mean and standard deviation of `values`, which hold one score for each seed."""
    return Spread(mean=np.mean(values), std=np.std(values, ddof=1))


def _summarise(
    silhouettes: list[float], floors: list[float], clusters: list[np.ndarray], labels: np.ndarray | None
) -> SpaceScores:
    agreements = [{} if labels is None else score_agreement(labels, found) for found in clusters]
    return SpaceScores(
        silhouette=summarise_seeds(silhouettes),
        floor=summarise_seeds(floors),
        agreement={name: summarise_seeds([one[name] for one in agreements]) for name in agreements[0]},
        texts=len(clusters[0]),
    )
