"""A finished run is clustered again, with another k or the user's categories, into a run folder of its own."""

from pathlib import Path

import numpy as np

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.corpus.categories import Category, digest_categories, read_categories
from stk_train.errors import UserError
from stk_train.pipeline.analysis import build_space_again
from stk_train.pipeline.categories import apply_categories
from stk_train.pipeline.cut_check import check_cut
from stk_train.pipeline.derived import Derived, derive_run, read_corpus
from stk_train.pipeline.newcomers import drop_topic_layer
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.summary import summarise
from stk_train.results import NONE
from stk_train.scoring.protocol import Protocol
from stk_train.topics.clusterers import TreeClusterer
from stk_train.topics.membership import find_peers
from stk_train.topics.tree import fit_tree


def recluster(request: Request) -> Path:
    """Makes the clusters that `request` asks for, and gives the new folder. The run's own is left as it is."""
    run, config = read_finished_run(request.run), request.settings.cluster
    categories = read_categories(config.categories) if config.categories else []
    if categories and not run.result.model:
        raise UserError("This run was made from vectors, so it has no model to read cluster.categories with.")
    k = len(categories) or (run.result.curve.k if config.k == "auto" else config.k)
    mapped = np.count_nonzero(run.tree.cluster_labels[run.store.read_maps()[0]] != NONE)
    if k > mapped // 2:
        asked = f"{k} categories are" if categories else f"cluster.k={k} is"
        raise UserError(f"{asked} too many for a map of {mapped:,} texts. Use {mapped // 2} or fewer.")
    identity = {"cluster.k": k, "cluster.categories": digest_categories(categories)}
    suffix, threads = "categories" if categories else f"k{k}", request.settings.hardware.count_threads()
    folder = derive_run(request, run, suffix, identity, lambda: _cluster_again(run, k, categories, threads))
    say(summarise(folder.read_result(), str(folder.root)))
    return folder.root


def _cluster_again(run: FinishedRun, k: int, categories: list[Category], threads: int) -> Derived:
    corpus, recipe = read_corpus(run, threads), run.store.folder.read_recipe()
    vectors, records, clusterer, peers = corpus.vectors, corpus.records, corpus.clusterer, corpus.peers
    is_excluded = run.tree.cluster_labels == NONE
    if len(records.added) and (categories or isinstance(clusterer, TreeClusterer)):
        rows = np.random.default_rng(recipe.seed).permutation(records.families[~is_excluded[records.families]])
        rows = np.sort(rows[: recipe.topics.size])
        clusterer = TreeClusterer(
            rows, build_space_again(records, drop_topic_layer(run, vectors), rows, recipe, threads)
        )
    elif is_excluded[clusterer.rows].any():
        clusterer = clusterer.keep(~is_excluded[clusterer.rows])
    if clusterer is not corpus.clusterer:
        peers = find_peers(vectors[clusterer.rows], vectors, threads)
    chosen = apply_categories(categories, run.store.folder, clusterer, records, vectors, threads)
    tree = fit_tree(vectors, records, chosen, peers, k, recipe.seed, threads, is_excluded)
    protocol, scores, rows = Protocol(recipe.cluster, recipe.seed, threads), run.result.final, corpus.mapped_rows
    if k != scores.k:
        scores = protocol.rescore(
            vectors[rows], k, None if records.labels is None else records.labels[rows], corpus.maps
        )
    changes = {"reclustered": True, "edited": bool(categories), **corpus.describe_clusters(tree, scores)}
    result = check_cut(run.result.model_copy(update=changes), run.store, protocol, recipe)
    log = []
    if run.store.read_changes():
        excluded = records.weights[is_excluded].sum()
        say(words := f"Clustered again with new ids. Of the earlier edits, only the {excluded:,} exclusions stand.")
        log = [*run.store.read_changes(), words]
    return Derived(corpus, tree, result, log)
