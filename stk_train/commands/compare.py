"""`stk compare`: the paper's tables and figures for some models on one corpus."""

from pathlib import Path

import numpy as np

from stk_train.commands.train import run_recipe
from stk_train.config.experiments import CompareConfig, CompareRequest
from stk_train.console import say
from stk_train.encoder.names import digest_model, resolve_name
from stk_train.errors import UserError
from stk_train.pipeline.contenders import Contender, find_known, get_vectors, list_contenders
from stk_train.pipeline.labels import hide_labels
from stk_train.pipeline.plan import Plan, change, locate_run, make_plan
from stk_train.report.figures import draw_curve
from stk_train.report.map_grid import Panel, draw_grid
from stk_train.report.tables import Row, format_markdown, write_rows
from stk_train.results import Spread
from stk_train.run.folder import Identity, RunFolder, default_folder
from stk_train.run.outputs import claim_output
from stk_train.scoring.protocol import Protocol
from stk_train.scoring.reductions import Reductions, ReductionScores

_REDUCTIONS = {"tsne": "t-SNE", "umap": "UMAP", "none": "none"}


def compare(comparison: CompareRequest) -> None:
    """Scores the models that `comparison` names, after any training it asks for, and writes the tables and figures."""
    recipe, config, run = comparison.recipe, comparison.config, comparison.run
    if run:
        recipe = RunFolder(run).read_recipe(comparison.overrides)
    # A mistyped folder is refused before any training. The language only matters to auto.
    for name in config.models:
        resolve_name(name, "english")
    if comparison.trains:
        run = locate_run(recipe)
        run_recipe(recipe)
    result = RunFolder(run).read_finished({}) if run else None
    if result and recipe.cluster.k == "auto":
        recipe = change(recipe, "cluster", k=result.k)
    plan = make_plan(change(recipe, "train", max_steps=0))
    contenders = list_contenders(plan, run, result, config.models)
    if recipe.cluster.k != "auto" and len(contenders) > 1 and recipe.cluster.k > recipe.select.sample_size // 2:
        raise UserError("Models are ranked on select.sample_size texts. Raise that to at least twice cluster.k.")
    identity = _identify(plan, config, contenders)
    out = config.out or default_folder("compare", plan.corpus.counts.file, identity)
    with claim_output(out, identity):
        _compare_models(plan, config, contenders, out)


def _identify(plan: Plan, config: CompareConfig, contenders: list[Contender]) -> Identity:
    deciding = ("corpus", "seed", "data.", "model.", "cluster.", "select.sample_size")
    settings = {key: value for key, value in plan.identity.items() if key.startswith(deciding)}
    models = [digest_model(one.name) for one in contenders]
    return settings | config.model_dump(mode="json", exclude={"out"}) | {"models": models}


def _compare_models(plan: Plan, config: CompareConfig, contenders: list[Contender], out: Path) -> None:
    recipe, rows = plan.recipe, plan.samples.mapped
    models = [get_vectors(plan, one, rows, out / f"model-{number}.npy") for number, one in enumerate(contenders, 1)]
    protocol = Protocol(recipe.cluster, recipe.seed, recipe.hardware.count_threads())
    sample = np.flatnonzero(np.isin(rows, plan.samples.scored))
    elbow = protocol.find_elbow(models[0][sample])
    k = elbow.k if recipe.cluster.k == "auto" else recipe.cluster.k
    if len(known := find_known(plan, contenders)):
        say(f"Accuracy and NMI leave out the {len(known):,} texts whose labels were trained on.")
    combinations = Reductions(protocol, k, config.min_cluster_size, hide_labels(plan.corpus, rows, known))

    table: list[Row] = []
    panels: list[list[Panel]] = []
    for number, (contender, vectors) in enumerate(zip(contenders, models, strict=True), 1):
        scores = [
            one for reduction in dict.fromkeys(config.reductions) for one in combinations.score(vectors, reduction)
        ]
        table += [{"#": number, "model": contender.title, **_tabulate(one)} for one in scores]
        panels.append([_make_panel(f"model {number}", one) for one in scores])
    write_rows(out / "compare.csv", table)
    draw_grid(out / "maps.png", panels)
    draw_curve(out / "elbow.png", elbow, k)
    say(f"\n{len(rows):,} texts, k = {k}; mean ± standard deviation over {recipe.cluster.runs} runs.\n")
    say(format_markdown(list(map(_shorten, table))))
    files = "compare.csv, maps.png, elbow.png"
    if len(models) > 1:
        _rank(contenders, combinations.score_pooled([one[sample] for one in models]), out)
        files += ", ranking.csv"
    say(f"\nFiles in {out}: {files}")


def _rank(contenders: list[Contender], pooled: list[Spread], out: Path) -> None:
    order = sorted(range(len(pooled)), key=lambda index: -pooled[index].mean)
    ranking: list[Row] = [
        {"rank": rank, "#": index + 1, "model": contenders[index].title, "pooled_silhouette": pooled[index]}
        for rank, index in enumerate(order, 1)
    ]
    write_rows(out / "ranking.csv", ranking)
    say("\nRanked without labels: each model's KMeans clusters, judged by the mean of all the models' distances.\n")
    say(format_markdown(ranking))


def _tabulate(scores: ReductionScores) -> Row:
    return {"reduction": _REDUCTIONS[scores.reduction], "clusterer": scores.clusterer, **scores.figures}


def _shorten(row: Row) -> Row:
    forms = {"clusters": "{:.1f}", "outliers": "{:.0%}"}
    means = {
        name: forms[name].format(one.mean) for name, one in row.items() if name in forms and isinstance(one, Spread)
    }
    return {name: one for name, one in row.items() if name not in ("ami", "ari")} | means


def _make_panel(model: str, scores: ReductionScores) -> Panel:
    reduction, figures = _REDUCTIONS[scores.reduction].replace("none", "no reduction"), scores.figures
    title = f"{model}: {reduction}, {scores.clusterer}\n{figures['silhouette']}, floor {figures['floor'].mean:.3f}"
    return title, scores.typical.points, scores.typical.clusters
