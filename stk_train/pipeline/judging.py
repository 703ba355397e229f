"""A checkpoint's vectors get their topic layer, their scores and their place in the history, on the main process."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from stk_train.console import say
from stk_train.pipeline.analysis import EmbedShuffled
from stk_train.pipeline.recorder import Recorder
from stk_train.pipeline.tokenized import CheckpointVectors
from stk_train.results import Checkpoint
from stk_train.run.history import History
from stk_train.scoring.collapse import expect_extent, find_failure
from stk_train.scoring.search import find_hits, measure_recall
from stk_train.training.schedule import Schedule
from stk_train.training.topic_layer import TopicLayer, fit_topic_layer

# The layer comes in as far as training has moved the weights, so a tiny learning rate still means a tiny change.
_FULL_MOVEMENT = 1e-4
# Parts of train.topic_share, tried in turn until search can afford one.
_SHARES = (1, 0.8, 0.6, 0.4)
# Grouping may cost half of what training has won in search, and this much recall beside.
_SEARCH_ALLOWANCE = 0.01
# Among few held-back texts, a share that costs this part of the recall can seem to cost nothing.
_FEW_HELD_BACK, _HIDDEN_COST = 160, 0.1


@dataclass(frozen=True)
class Judged:
    history: History
    """With the checkpoint in it."""
    vectors: np.ndarray
    """Of the watched texts, after the topic layer."""
    layer: TopicLayer | None = None


class Judge:
    def __init__(
        self, recorder: Recorder, scored: np.ndarray, in_space: np.ndarray | None, embed_shuffled: EmbedShuffled
    ) -> None:
        """Takes untuned vectors: of the `scored` sample and of any texts `in_space`. `embed_shuffled` serves step 0."""
        self.embed_shuffled = embed_shuffled
        self.recorder, self.plan, self.analysis, self.untuned = recorder, recorder.plan, recorder.analysis, scored
        self.space = None if in_space is None else self.analysis.build_space(in_space)
        self.reference = self.analysis.make_reference(scored, self.space)

    def start_history(self) -> History:
        """What all checkpoints are measured against."""
        analysis, cluster = self.analysis, self.plan.recipe.cluster
        curve = analysis.protocol.find_elbow(self.untuned) if cluster.space == "map" else None
        # The winner's topic space gets its own curve, so the untuned one serves only to choose k.
        chosen = analysis.find_k(self.space) if self.space and not curve and cluster.k == "auto" else curve
        return History(curve=chosen, untuned=expect_extent(self.untuned, self._find_target()))

    def judge(self, history: History, step: int, vectors: CheckpointVectors, schedule: Schedule) -> Judged:
        """Adds the checkpoint `step` of `schedule` to `history`, by its `vectors`."""
        plan, layer = self.plan, None
        scored = plan.watched.searchsorted(plan.samples.scored)
        if failure := find_failure(vectors.texts[scored], history.untuned):
            return Judged(self.fail(history, step, failure), vectors.texts)
        if step and plan.recipe.train.topic_share:
            layer = self._fit_layer(vectors, measure_recall(np.array(history.held_back[0].search)), schedule, step)
            vectors = CheckpointVectors(*map(layer.apply, vars(vectors).values()))
        hits, k = find_hits(vectors.queries, vectors.rests), self.analysis.choose_k(history.curve)
        scores, held_back, partitions = self.analysis.score_sample(vectors.texts[scored], k, self.reference, hits)
        self.recorder.record_checkpoint(step, scores, partitions)
        checkpoint = Checkpoint(step=step, scores=scores, topic_share=layer.share if layer else None)
        changes: dict[str, object] = {
            "checkpoints": (*history.checkpoints, checkpoint),
            "held_back": history.held_back | {step: held_back},
        }
        if not step:
            changes |= self.analysis.examine_structure(
                scores.embeddings, self.untuned, k, self.embed_shuffled
            )._asdict()
        return Judged(history.model_copy(update=changes), vectors.texts, layer)

    def fail(self, history: History, step: int, failure: str) -> History:
        """`history`, with the checkpoint `step` as failed for the reason `failure`."""
        say(f"Step {step} failed: {failure}.")
        self.recorder.tracker.log(step, {"failure": failure})
        return history.model_copy(
            update={"checkpoints": (*history.checkpoints, Checkpoint(step=step, failure=failure))}
        )

    def _fit_layer(self, vectors: CheckpointVectors, base_recall: float, schedule: Schedule, step: int) -> TopicLayer:
        assert self.space
        recipe, strength = self.plan.recipe, min(1, schedule.sum_rates(step) / _FULL_MOVEMENT)
        rows = self.plan.watched.searchsorted(self.plan.trainable.rows)
        with threadpool_limits(self.analysis.protocol.threads):
            layer = fit_topic_layer(
                vectors.texts[rows], self.space.points[rows], strength * schedule.has_parts, recipe.seed
            )

        def search_with(one: TopicLayer) -> float:
            return measure_recall(find_hits(one.apply(vectors.queries), one.apply(vectors.rests)))

        recall = search_with(layer)
        least = recall - max(0, recall - base_recall) / 2 - _SEARCH_ALLOWANCE
        if len(self.plan.held_back.rows) < _FEW_HELD_BACK:
            least = max(least, base_recall * (1 + _HIDDEN_COST))
        options = [layer.with_share(part * strength * recipe.train.topic_share) for part in _SHARES]
        return next((one for one in options if search_with(one) >= least), options[-1])

    def _find_target(self) -> np.ndarray | None:
        """A corner for each class, which is where training on labels pulls the texts."""
        classes = self.plan.number_classes(self.plan.known)
        return None if classes is None else np.eye(classes.max() + 1)
