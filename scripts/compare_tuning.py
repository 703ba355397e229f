"""Measures the model that recipe=domain delivers against its base, on a quarter of each set that the run never gets.

python scripts/compare_tuning.py DATA [--seeds 3] [--jobs 1] [--sets NAME ...] [--also key=value ...] [key=value ...]

It prints a Markdown table. An interrupted comparison resumes.
"""

import json
from pathlib import Path

import numpy as np
from labelled_sets import LABELLED, Figures, Job, compare, make_parser
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize

from stk_train.commands.train import run_recipe
from stk_train.config.schema import DataConfig, ModelConfig
from stk_train.corpus.parts import split_texts
from stk_train.corpus.prepare import load_corpus
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.hardware import Hardware, start_hardware
from stk_train.neighbours import find_neighbours
from stk_train.scoring.agreement import score_agreement
from stk_train.scoring.search import find_hits, measure_recall
from stk_train.topics.kmeans import fit_kmeans

_SEARCHED = 800
_KMEANS_SEEDS = 3
# Everyday sentences. Each is paired with its neighbours of these ranks, to range from paraphrases to unrelated ones.
_FOREIGN_SETS, _FOREIGN_TEXTS, _FOREIGN_RANKS = ("clinc150", "banking77"), 1000, [0, 2, 9, 99, 499]


def score(job: Job) -> Figures:
    """Runs `job` on three quarters of its set, and scores the base model and the delivered one on the rest."""
    seen, unseen = _split_set(job)
    plan = job.make_plan(seen)
    result = run_recipe(plan.recipe, plan)
    corpus = load_corpus(DataConfig(path=unseen, label=plan.recipe.data.label))
    rows = np.arange(len(corpus.texts))
    labels, pairs = corpus.label_texts(rows), split_texts(corpus, rows)[:_SEARCHED]
    foreign = load_corpus(DataConfig(path=job.find_file(next(one for one in _FOREIGN_SETS if one != job.name)))).texts
    foreign = np.random.default_rng(0).permutation(foreign)[:_FOREIGN_TEXTS].tolist()
    groups = [[] if labels is None else corpus.texts, *map(list, zip(*pairs, strict=True)), foreign]
    hardware, figures, outside = start_hardware(plan.recipe.hardware), {}, {}
    for name, model in (("base", plan.recipe.model), ("tuned", ModelConfig(name=str(plan.folder / "best")))):
        texts, queries, rests, outside[name] = _embed_groups(model, groups, hardware)
        figures[f"recall@1, {name}"] = 100 * measure_recall(find_hits(queries, rests))
        if labels is not None:
            found = (fit_kmeans(texts, len(set(labels)), seed).labels_ for seed in range(_KMEANS_SEEDS))
            figures[f"KMeans NMI, {name}"] = 100 * float(
                np.mean([score_agreement(labels, one)["nmi"] for one in found])
            )
    partners = find_neighbours(outside["base"], _FOREIGN_RANKS[-1] + 1)[1][:, _FOREIGN_RANKS]
    similarities = [np.einsum("id,ipd->ip", one, one[partners]).ravel() for one in outside.values()]
    figures["other domains: rank correlation with the base"] = 100 * spearmanr(*similarities).statistic
    return figures | {f"helped at {task}": float(task in result.helped_at) for task in ("grouping", "search")}


def _split_set(job: Job) -> tuple[Path, Path]:
    """Records with one title stay on one side, since they are mostly one patent."""
    families: dict[str, list[str]] = {}
    for line in filter(None, job.find_file().read_text("utf-8").split("\n")):
        record = json.loads(line)
        families.setdefault((record.get("title") or record.get("text") or line).casefold(), []).append(line)
    groups = list(families.values())
    order = np.random.default_rng(job.seed).permutation(len(groups))
    seen, unseen = (job.folder.with_name(f"{job.folder.name}-{side}.jsonl") for side in ("seen", "unseen"))
    for path, side in zip((unseen, seen), np.split(order, [len(order) // 4]), strict=True):
        path.write_text("\n".join(line for row in side for line in groups[row]), "utf-8")
    return seen, unseen


def _embed_groups(model: ModelConfig, groups: list[list[str]], hardware: Hardware) -> list[np.ndarray]:
    encoder = Encoder(load_model(model), hardware)
    vectors = embed(encoder, encoder.tokenize([text for group in groups for text in group]), hardware)
    return np.split(normalize(vectors), np.cumsum([len(group) for group in groups])[:-1])


if __name__ == "__main__":
    parser = make_parser(__doc__, (*LABELLED, "papers_en"), "checkpoints/tuning")
    compare(score, [""], parser.parse_intermixed_args())
