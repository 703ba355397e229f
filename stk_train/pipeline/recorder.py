"""The main process's side of a run: it scores vectors, and writes everything in the run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from stk_train.atomic import write_text
from stk_train.config.loader import dump_recipe
from stk_train.console import say
from stk_train.maps.placing import number_by_size
from stk_train.pipeline.analysis import Analysis
from stk_train.pipeline.finish import deliver, gather_records, summarise_division
from stk_train.pipeline.plan import Plan
from stk_train.report.figures import draw_map
from stk_train.report.summary import describe_scores
from stk_train.results import Checkpoint, Coverage, Result
from stk_train.run.history import History
from stk_train.run.store import Store
from stk_train.run.tracking import Tracker, name_scores
from stk_train.scoring.selection import choose_best, choose_winner, has_structure, judge_tuning
from stk_train.topics.clusterers import divide
from stk_train.topics.space import TopicSpace


@dataclass(frozen=True)
class Recorder:
    plan: Plan
    analysis: Analysis
    tracker: Tracker

    def score_checkpoint(self, step: int, vectors: np.ndarray, k: int, topics: TopicSpace | None) -> Checkpoint:
        scores, mapped = self.analysis.score_sample(vectors, k, topics)
        say(f"Step {step}: silhouette {describe_scores(scores)}")
        picture = self.plan.folder / f"maps/step-{step}.png"
        draw_map(picture, mapped.points, number_by_size(mapped.clusters), scores)
        Store(self.plan.folder).write_step_map(step, self.plan.samples.scored, mapped.points)
        self.tracker.log(step, name_scores(scores, "sample"))
        self.tracker.log_picture(step, "sample/map", picture)
        return Checkpoint(step=step, scores=scores)

    def finish(
        self,
        vectors: np.ndarray,
        history: History,
        coverage: Coverage | None,
        shuffled: np.ndarray | None = None,
        untuned: np.ndarray | None = None,
    ) -> Result:
        """Clusters the whole corpus with the winner's vectors, and writes the results."""
        plan, folder = self.plan, self.plan.folder
        found = self.analysis.survey_corpus(vectors, history.curve, untuned)
        scores, margin = found.scores, history.shuffled_margin
        if shuffled is not None:
            margin = self.analysis.protocol.measure_margin(shuffled, scores.k)
        checkpoints = history.checkpoints or (Checkpoint(step=0, scores=scores),)
        winner, labels = choose_winner(checkpoints, margin), plan.find_scoring_labels(np.arange(len(vectors)))
        records = gather_records(plan.corpus, labels)
        division = divide(vectors, found.geometry, scores.k, self.analysis.protocol, records.weights)
        result = Result(
            model=plan.recipe.model.name if coverage else None,
            selected_step=winner,
            best_trained_step=choose_best(checkpoints, trained_only=True),
            k=scores.k,
            silhouette=scores.map.silhouette.mean,
            noise_silhouette=scores.map.floor.mean,
            # Training can squeeze noise into groups, so the untuned model is the witness.
            structure_found=has_structure(checkpoints[0].scores or scores, margin),
            tuning=judge_tuning(checkpoints, winner),
            final=scores,
            checkpoints=checkpoints,
            curve=found.curve,
            shuffled_margin=margin,
            corpus=plan.corpus.counts,
            coverage=coverage,
            **summarise_division(division, records),
        )
        deliver(folder, result, records, vectors, found.geometry, division)
        self.tracker.log(history.step, name_scores(scores, "final"))
        for name in ("map", "elbow"):
            self.tracker.log_picture(history.step, f"final/{name}", folder / f"{name}.png")
        self.tracker.summarise(result.model_dump(include={"selected_step", "k", "structure_found", "tuning"}))
        folder.finish(result)
        return result


@contextmanager
def open_recorder(plan: Plan, run_id: str, history: History) -> Iterator[Recorder]:
    write_text(plan.folder / "recipe.yaml", dump_recipe(plan.recipe))
    tracker = Tracker(plan.folder, plan.recipe, run_id, history.metrics_bytes)
    try:
        yield Recorder(plan, Analysis(plan), tracker)
    finally:
        tracker.close(failed=not (plan.folder / "result.json").is_file())


def run_vectors(plan: Plan, vectors: np.ndarray) -> Result:
    with plan.folder.claim(plan.identity, plan.language) as run_id, open_recorder(plan, run_id, History()) as recorder:
        return recorder.finish(vectors, History(), coverage=None)
