"""Measures recipe=domain beside its peers on the labelled sets, and prints Markdown tables.

python scripts/compare_domain.py DATA [--seeds 3] [--jobs 1] [--sets NAME ...] [--ablation] [key=value ...]

DATA is a folder that holds the sets as JSON Lines, at any depth. An interrupted comparison resumes.
"""

import argparse
import json
import multiprocessing
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.commands.train import run_recipe
from stk_train.config.loader import load_recipe, parse_arguments
from stk_train.pipeline.analysis import Analysis
from stk_train.pipeline.plan import Plan, make_plan
from stk_train.report.tables import format_markdown
from stk_train.results import Result
from stk_train.run.store import Store
from stk_train.topics.clusterers import Geometry
from stk_train.topics.kmeans import fit_kmeans, score_agreement
from stk_train.topics.partition import cluster_topics

# Each set's file, its label column, its number of classes, and whether it is Chinese.
SETS = {
    "patents_zh": ("patents_zh", "label", 5, True),
    "patents_en": ("patents_en", "label", 5, False),
    "csl": ("csl", "label", 13, True),
    "agnews": ("agnews", "label", 4, False),
    "searchsnippets": ("searchsnippets", "label", 8, False),
    "stackoverflow": ("stackoverflow", "label", 20, False),
    "biomedical": ("biomedical", "label", 20, False),
}
MANY_CLASSES = {"csl_disciplines": ("csl", "discipline", 67, True)}
UNTUNED = "train.max_steps=0"
TRAINING_ABLATIONS = [
    "train.loss=info_nce",
    "train.pairs=same",
    "train.view=start",
    "train.layers=1",
    "train.layers=all train.learning_rate=1e-4",
]
SPACE_ABLATIONS = ["topics.word_weight=0", "topics.smoothing=0"]

Figures = dict[str, float]


@dataclass(frozen=True)
class Job:
    name: str
    change: str
    seed: int
    options: argparse.Namespace

    @property
    def folder(self) -> Path:
        return self.options.out / f"{self.name}-{self.change.replace(' ', ',') or 'domain'}-{self.seed}"

    def make_plan(self, change: str = "") -> Plan:
        file, label, k, is_chinese = (SETS | MANY_CLASSES)[self.name]
        settings = {
            "data.path": str(next(self.options.data.rglob(f"{file}.jsonl"))),
            "data.label": label,
            "model.name": self.options.chinese_model if is_chinese else self.options.english_model,
            "cluster.k": str(k),
            "seed": str(self.seed),
            "run.dir": str(self.folder),
            "wandb.mode": "disabled",
        }
        changes = parse_arguments([*self.options.settings, *self.change.split(), *change.split()])
        return make_plan(load_recipe("domain", settings | changes))


def measure(job: Job) -> Figures:
    saved = job.folder.with_name(f"{job.folder.name}.json")
    if not saved.is_file():
        with saved.with_suffix(".log").open("w", encoding="utf-8") as log, redirect_stdout(log):
            plan = job.make_plan()
            result = run_recipe(plan.recipe)
            with threadpool_limits(plan.recipe.hardware.count_threads()):
                saved.write_text(json.dumps(score_run(job, plan, result)))
    return json.loads(saved.read_text())


def score_run(job: Job, plan: Plan, result: Result) -> Figures:
    store = Store(plan.folder)
    vectors = normalize(store.read_vectors(store.read_records()))
    labels, threads = plan.corpus.label_texts(np.arange(len(vectors))), plan.recipe.hardware.count_threads()
    assert labels is not None
    partitions = {"KMeans": fit_kmeans(vectors, result.k, job.seed).labels_}
    figures = {f"clusters.csv, {name}": 100 * result.agreement[name] for name in ("nmi", "accuracy")}
    if job.change == UNTUNED:
        partitions |= cluster_as_peers(vectors, result.k, job.seed)
        for change in SPACE_ABLATIONS if job.options.ablation else []:
            space = Analysis(job.make_plan(change)).build_topics(vectors)
            partitions[change] = cluster_topics(space, result.k, job.seed, threads)
    elif not job.change:
        topics = Geometry.from_arrays(store.read_arrays("geometry")).topics
        assert topics
        figures["k=auto, k"] = result.curve.k
        partitions["k=auto"] = cluster_topics(topics, result.curve.k, job.seed, threads)
        figures |= measure_regret(result)
    for method, clusters in partitions.items():
        agreement = score_agreement(labels, clusters)
        figures |= {f"{method}, {name}": 100 * agreement[name] for name in ("nmi", "accuracy")}
    return figures


def cluster_as_peers(vectors: np.ndarray, k: int, seed: int) -> dict[str, np.ndarray]:
    """With BERTopic's default settings. HDBSCAN's outliers count as one cluster."""
    from umap import UMAP

    reduced = UMAP(
        15, 5, metric="cosine", min_dist=0, random_state=seed, n_jobs=1, compatibility_layout=True
    ).fit_transform(vectors)
    by_density = HDBSCAN(min_cluster_size=10, copy=True).fit_predict(reduced)
    return {"UMAP + KMeans": fit_kmeans(reduced, k, seed).labels_, "UMAP + HDBSCAN": by_density}


def measure_regret(result: Result) -> Figures:
    """The best checkpoint's NMI less the chosen one's, by KMeans on the scored sample's embeddings."""
    scored = {one.step: one.scores for one in result.checkpoints if one.scores}
    nmi = {step: 100 * scores.embeddings.agreement["nmi"].mean for step, scores in scored.items()}
    by_the_paper = max(scored, key=lambda step: scored[step].map.silhouette.mean)
    best = max(nmi.values())
    return {"regret": best - nmi[result.selected_step], "regret by the map's silhouette": best - nmi[by_the_paper]}


def print_table(jobs: list[Job], measured: list[Figures], names: list[str]) -> None:
    rows: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for job, figures in zip(jobs, measured, strict=True):
        for figure, value in figures.items():
            rows["untuned" if job.change == UNTUNED else job.change or "domain", figure][job.name].append(value)
    table = []
    for (model, figure), values in rows.items():
        means = {name: np.mean(values[name]) for name in names}
        if set(SETS) <= set(names):
            means["mean of the seven"] = np.mean([means[name] for name in SETS])
        table.append({"model": model, "figure": figure} | {name: f"{mean:.1f}" for name, mean in means.items()})
    print(format_markdown(table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--sets", nargs="+", choices=SETS | MANY_CLASSES, default=[*SETS, *MANY_CLASSES])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; set hardware.threads to match")
    parser.add_argument("--ablation", action="store_true", help="also change one part at a time, with one seed")
    parser.add_argument("--english-model", default="auto-small")
    parser.add_argument("--chinese-model", default="auto-small")
    parser.add_argument("--out", type=Path, default=Path("checkpoints/domain"))
    options = parser.parse_intermixed_args()

    options.out.mkdir(parents=True, exist_ok=True)
    runs = [(change, seed) for seed in range(options.seeds) for change in ("", UNTUNED)]
    runs += [(change, 0) for change in TRAINING_ABLATIONS if options.ablation]
    jobs = [Job(name, change, seed, options) for change, seed in runs for name in options.sets]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["stk_train.pipeline.tuning"])
    with ProcessPoolExecutor(options.jobs, context) as pool:
        print_table(jobs, list(pool.map(measure, jobs)), options.sets)


if __name__ == "__main__":
    main()
