"""Measures the topics of recipe=domain beside its peers' on the labelled sets, and prints a Markdown table.

python scripts/compare_domain.py DATA [--seeds 3] [--jobs 1] [--sets NAME ...] [--also key=value ...] [key=value ...]

It needs `pip install -e '.[bench]'`. An interrupted comparison resumes.
"""

import numpy as np
from labelled_sets import LABELLED, Figures, Job, compare, make_parser
from sklearn.cluster import HDBSCAN
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

from stk_train.commands.train import run_recipe
from stk_train.report.finished_run import read_finished_run
from stk_train.scoring.agreement import score_agreement
from stk_train.topics.kmeans import fit_kmeans
from stk_train.topics.partition import find_centres

UNTUNED = "train.max_steps=0"


def score(job: Job) -> Figures:
    """Runs `job` with no k, cuts its tree again at the true k, and scores both.

    The peers get the untuned vectors. For every method, a family counts once.
    """
    plan = job.make_plan()
    run_recipe(plan.recipe, plan)
    run, threads = read_finished_run(plan.folder.root), plan.recipe.hardware.count_threads()
    records, once = run.records, run.records.families
    all_vectors = run.store.read_vectors(records)
    vectors = normalize(all_vectors[once])
    labellings = {
        name: np.array(records.source[name].take(records.first_rows[once]).to_pylist(), dtype=str)
        for name in ("label", "parent")
        if name in records.source.column_names
    }
    labels = labellings["label"]
    k = len(set(labels))
    clusterer, peers = run.store.read_clusterer(all_vectors, threads)
    recut = clusterer.cluster(k, job.seed, threads)
    given_k = {"clusters": peers.vote(recut.labels, recut.main)[recut.main, once]}
    given_k["clusters"][clusterer.rows] = recut.labels[recut.main]
    given_k["KMeans"] = fit_kmeans(vectors, k, job.seed).labels_
    trees = {"tree": list(run.tree.assignment.labels[:, once])}
    if job.change == UNTUNED:
        given_k["UMAP + KMeans"], peers_trees = cluster_as_peers(vectors, k, job.seed)
        trees |= peers_trees
    figures = {"no k: k": run.result.k, "no k: clusters, nmi": 100 * run.result.agreement["nmi"]}
    for method, clusters in given_k.items():
        agreement = score_agreement(labels, clusters)
        figures |= {f"true k: {method}, {name}": 100 * agreement[name] for name in ("nmi", "accuracy")}
    for method, levels in trees.items():
        for name, truth in labellings.items():
            agreements = [score_agreement(truth, level) for level in levels]
            for measure in ("ami", "nmi"):
                figures[f"best level: {method}, {measure} with {name}"] = 100 * max(one[measure] for one in agreements)
    return figures


def cluster_as_peers(vectors: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, dict[str, list[np.ndarray]]]:
    """The `k` clusters of UMAP + KMeans for `vectors`, and the levels of the peers that take no k, by `seed`.

    UMAP and HDBSCAN have BERTopic's defaults, and EVoC its own.
    """
    from evoc import EVoC
    from umap import UMAP

    reducer = UMAP(15, 5, metric="cosine", min_dist=0, random_state=seed, n_jobs=1, compatibility_layout=True)
    reduced = reducer.fit_transform(vectors)
    trees = {
        "UMAP + HDBSCAN": [HDBSCAN(min_cluster_size=10, copy=True).fit_predict(reduced)],
        "EVoC": EVoC(random_state=seed).fit(vectors).cluster_layers_,
    }
    trees = {method: [_adopt_outliers(vectors, level) for level in levels] for method, levels in trees.items()}
    return fit_kmeans(reduced, k, seed).labels_, trees


def _adopt_outliers(vectors: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Gives each outlier the cluster with the nearest centre, so that no peer is punished for having them."""
    if not (is_placed := clusters >= 0).any():
        return clusters
    centres = find_centres(vectors[is_placed], clusters[is_placed])
    return np.where(is_placed, clusters, pairwise_distances_argmin(vectors, centres, metric="cosine"))


if __name__ == "__main__":
    compare(score, [UNTUNED, ""], make_parser(__doc__, LABELLED, "checkpoints/domain").parse_intermixed_args())
