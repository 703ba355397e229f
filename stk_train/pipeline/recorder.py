"""The main process's record of a run in progress: its recipe, its checkpoints' scores and their maps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from stk_train.atomic import write_text
from stk_train.config.loader import dump_recipe
from stk_train.console import say
from stk_train.pipeline.analysis import Analysis
from stk_train.pipeline.plan import Plan
from stk_train.report.figures import draw_map
from stk_train.report.summary import describe_scores
from stk_train.results import Scores
from stk_train.run.history import History
from stk_train.run.store import Store
from stk_train.run.tracking import Tracker, name_scores
from stk_train.scoring.protocol import Partitions
from stk_train.topics.tree import number_by_size


@dataclass(frozen=True)
class Recorder:
    plan: Plan
    analysis: Analysis
    tracker: Tracker

    def record_checkpoint(self, step: int, scores: Scores, partitions: Partitions) -> None:
        """Prints and logs the `scores` of the checkpoint `step`, and draws the map of its `partitions`."""
        say(f"Step {step}: {describe_scores(scores)}")
        picture, points = self.plan.folder / f"maps/step-{step}.png", partitions.maps.points
        draw_map(picture, points, number_by_size(partitions.shown), scores)
        Store(self.plan.folder).write_step_map(step, self.plan.samples.scored, points)
        self.tracker.log(step, name_scores(scores, "sample"))
        self.tracker.log_picture(step, "sample/map", picture)


@contextmanager
def open_recorder(plan: Plan, run_id: str, history: History) -> Iterator[Recorder]:
    """Starts the record of the run `run_id`, whose folder in `plan` is claimed, or continues it after `history`."""
    write_text(plan.folder / "recipe.yaml", dump_recipe(plan.recipe))
    tracker = Tracker(plan.folder, plan.recipe, run_id, history.metrics_bytes)
    try:
        yield Recorder(plan, Analysis(plan), tracker)
    finally:
        tracker.close(failed=not (plan.folder / "result.json").is_file())
