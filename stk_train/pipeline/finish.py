"""The winner's vectors become a topic model, a result, and the files that a user opens."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.console import say
from stk_train.maps.placing import place_all
from stk_train.maps.seeded import SeededMaps
from stk_train.naming.renaming import rename_topics
from stk_train.parallel import beside
from stk_train.pipeline.analysis import Analysis, EmbedShuffled, gather_records
from stk_train.pipeline.categories import apply_categories
from stk_train.pipeline.cut_check import check_cut
from stk_train.pipeline.plan import Plan
from stk_train.pipeline.recorder import Recorder, open_recorder
from stk_train.records import Records
from stk_train.report.figures import draw_curve, draw_map
from stk_train.report.finished_run import FinishedRun
from stk_train.report.page import write_page
from stk_train.report.paper import write_figures
from stk_train.report.spreadsheet import write_csv
from stk_train.report.summary import list_largest
from stk_train.report.workbook import write_workbook
from stk_train.results import NONE, Checkpoint, Coverage, Elbow, KCurve, Result, Scores
from stk_train.run.folder import RunFolder
from stk_train.run.history import History
from stk_train.run.store import Store
from stk_train.run.tracking import name_scores
from stk_train.scoring.agreement import score_agreement
from stk_train.scoring.silhouette import compute_silhouette
from stk_train.topics.clusterers import Clusterer, MapClusterer, StoredClusterer
from stk_train.topics.membership import Peers, find_peers
from stk_train.topics.tree import TopicTree, fit_tree


@dataclass(frozen=True)
class EmbeddedCorpus:
    """What the encoder's part of a run leaves."""

    vectors: np.ndarray
    """The winner's, for every distinct text."""
    history: History = field(default_factory=History)
    coverage: Coverage | None = None
    embed_shuffled: EmbedShuffled | None = None
    """If there is a model, and no checkpoint of it has been scored."""
    untuned: np.ndarray | None = None
    """The base model's, for the texts of the topic space, if a trained model won."""


@dataclass(frozen=True)
class MappedCorpus:
    """All that the clusters are made from and that does not depend on their number."""

    records: Records
    vectors: np.ndarray
    mapped_rows: np.ndarray
    maps: SeededMaps
    clusterer: StoredClusterer
    peers: Peers

    def find_others(self, threads: int) -> np.ndarray:
        """Each distinct text's nearest others. One that an update added may have no like among the clusterer's rows."""
        others, added = self.clusterer.rows[self.peers.others], self.records.added
        if len(added):
            others[added] = find_peers(self.vectors, self.vectors[added], threads).others[:, : others.shape[1]]
        return others

    def describe_clusters(self, tree: TopicTree, scores: Scores) -> dict[str, Any]:
        """The fields of a Result that follow from the `tree`, and from the protocol's `scores` for its k."""
        clusters, labels = tree.cluster_labels, self.records.labels
        rows, once = (one[clusters[one] != NONE] for one in (self.mapped_rows, self.records.families))
        rows = rows if len(rows) else once[: len(self.mapped_rows)]
        return {
            "k": len(tree.clusters),
            "final": scores,
            "silhouette": scores.map.silhouette.mean,
            "noise_silhouette": scores.map.floor.mean,
            "levels": tuple(len(tree.list_topics(depth)) for depth in range(len(tree.levels))),
            "cluster_sizes": tuple(one.size for one in tree.clusters),
            "cluster_stability": tuple(one.stability for one in tree.clusters),
            "cluster_silhouette": compute_silhouette(normalize(self.vectors[rows]), clusters[rows]),
            "agreement": {} if labels is None else score_agreement(labels[once], clusters[once]),
        }

    def describe_changed(self, result: Result, tree: TopicTree) -> Result:
        """`result`, for the `tree` that an edit or an update made of its own. The scores of the model stand."""
        check, changes = result.cut_check, self.describe_clusters(tree, result.final)
        # A cut that failed its test has been answered once the number of clusters is another.
        is_kept = check and (check.structure_found or check.k == changes["k"])
        return result.model_copy(update={"edited": True, "cut_check": check if is_kept else None, **changes})

    def write(
        self, folder: RunFolder, result: Result, tree: TopicTree, threads: int, points: np.ndarray | None = None
    ) -> None:
        """Writes the store, tables, figures and page of `result` and its `tree` to `folder`.

        `points` has the distinct texts' places on the map, if they are not to be worked out.
        """
        if points is None:
            points = place_all(self.vectors, tree.cluster_labels, self.mapped_rows, self.maps.points, threads)
        store = Store(folder)
        store.write_texts(self.records)
        store.write_topic_model(tree, self.records, self.vectors)
        store.write_map(points, self.mapped_rows, self.maps)
        store.write_clusterer(self.clusterer, self.peers)
        # These two hold no names, since wandb gets them.
        draw_map(folder / "map.png", points, tree.cluster_labels, result.final, result.cluster_silhouette)
        draw_curve(folder / "elbow.png", result.curve, result.k)
        finished = FinishedRun(store, result, self.records, tree, points)
        table = finished.tabulate_records()
        write_csv(folder / "clusters.csv", [table])
        write_workbook(folder / "clusters.xlsx", table, finished)
        write_report(finished)
        say(list_largest(tree))


def finish_run(recorder: Recorder, embedded: EmbeddedCorpus) -> Result:
    """Clusters and scores the `embedded` corpus, writes everything to the `recorder`'s folder, and gives the result."""
    plan, protocol, history = recorder.plan, recorder.analysis.protocol, embedded.history
    corpus, tree, scores, curve = _cluster_corpus(recorder.analysis, embedded)
    if not history.checkpoints:
        sample = embedded.vectors[plan.samples.scored]
        structure = recorder.analysis.examine_structure(scores.embeddings, sample, scores.k, embedded.embed_shuffled)
        history = History(checkpoints=(Checkpoint(step=0, scores=scores),), **structure._asdict())
    selection = history.select(plan.recipe)
    result = Result(
        model=plan.recipe.model.name if embedded.coverage else None,
        selected_step=selection.winner,
        best_trained_step=selection.best_trained,
        selected_by=selection.by,
        structure_found=selection.structure_found,
        weak_encoder=history.weak_encoder,
        finer_structure=history.finer_structure,
        tuning=selection.verdict,
        helped_at=selection.helped_at,
        comparison=selection.comparison,
        checkpoints=history.checkpoints,
        curve=curve,
        shuffled_margin=history.shuffled_margin,
        corpus=plan.corpus.counts,
        coverage=embedded.coverage,
        edited=bool(plan.categories),
        **corpus.describe_clusters(tree, scores),
    )
    result = check_cut(result, Store(plan.folder), protocol, plan.recipe)
    corpus.write(plan.folder, result, tree, protocol.threads)
    recorder.tracker.log(history.step, name_scores(scores, "final"))
    for name in ("map", "elbow"):
        recorder.tracker.log_picture(history.step, f"final/{name}", plan.folder / f"{name}.png")
    recorder.tracker.summarise(result.model_dump(include={"selected_step", "k", "structure_found", "tuning"}))
    plan.folder.finish(result)
    return result


def finish_with_vectors(plan: Plan, vectors: np.ndarray) -> Result:
    """The whole of a run whose `plan` has ready `vectors` in place of a model."""
    with plan.folder.claim(plan.identity, plan.language) as run_id, open_recorder(plan, run_id, History()) as recorder:
        return finish_run(recorder, EmbeddedCorpus(vectors))


def grow_tree(
    analysis: Analysis, vectors: np.ndarray, records: Records, own: Clusterer, k: int
) -> tuple[TopicTree, Peers]:
    """The named topics of `records` and their `vectors`, and each text's peers among the rows that were clustered.

    The run's `own` clusterer makes `k` clusters, unless the plan of `analysis` has the user's categories.
    """
    plan, threads = analysis.plan, analysis.protocol.threads
    peers = find_peers(vectors[own.rows], vectors, threads)
    clusterer = apply_categories(plan.categories, plan.folder, own, records, vectors, threads)
    tree = fit_tree(vectors, records, clusterer, peers, k, analysis.protocol.seed, threads)
    return rename_topics(tree, records, plan.recipe.names), peers


def write_report(finished: FinishedRun) -> None:
    """Writes figures/ and report.html in the folder of the `finished` run."""
    write_figures(finished)
    write_page(finished)


def _cluster_corpus(
    analysis: Analysis, embedded: EmbeddedCorpus
) -> tuple[MappedCorpus, TopicTree, Scores, Elbow | KCurve]:
    plan, protocol, vectors = analysis.plan, analysis.protocol, embedded.vectors
    rows, tree_clusterer = plan.samples.mapped, None
    curve: Elbow | KCurve
    if plan.recipe.cluster.space == "topics":
        # Training changes the topic space, so it gets a new curve.
        tree_clusterer, curve = analysis.make_tree_clusterer(vectors, embedded.untuned)
    else:
        curve = embedded.history.curve or protocol.find_elbow(vectors[plan.samples.scored])
    k = analysis.choose_k(curve)
    records = gather_records(plan.corpus, plan.find_scoring_labels(np.arange(len(vectors))))
    score = partial(protocol.score, vectors[rows], k, plan.find_scoring_labels(rows))
    # A tree in the topic space needs no map.
    with beside(score, at_once=bool(tree_clusterer) and protocol.threads > 1) as get_scored:
        clusterer = tree_clusterer or MapClusterer(rows, get_scored()[1].maps)
        tree, peers = grow_tree(analysis, vectors, records, clusterer, k)
        scores, partitions = get_scored()
    return MappedCorpus(records, vectors, rows, partitions.maps, clusterer, peers), tree, scores, curve
