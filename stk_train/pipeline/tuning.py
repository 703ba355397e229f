"""A run with a model, as every process goes through it: load, train, score, resume, export."""

import gc
import math
import time
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import torch

from stk_train.atomic import replacing
from stk_train.console import progress, say
from stk_train.errors import UserError
from stk_train.hardware import Hardware, start_hardware
from stk_train.pipeline.plan import Plan
from stk_train.pipeline.recorder import Recorder, open_recorder
from stk_train.pipeline.tokenized import TokenizedCorpus
from stk_train.results import Checkpoint, Result
from stk_train.run.history import History
from stk_train.run.state import SavedState, find_leaders, save_model
from stk_train.scoring.selection import choose_best, choose_winner, expect_extent, find_failure
from stk_train.topics.space import TopicSpace
from stk_train.training.loop import Progress, Trainer


def run_model(plan: Plan) -> Result:
    hardware = start_hardware(plan.recipe.hardware)
    say(f"Model: {plan.recipe.model.name} ({hardware.describe()})")
    run = ModelRun(plan, hardware)
    with ExitStack() as stack:
        run.open_folder(stack)
        try:
            vectors = run.tune_and_embed() if plan.trains else run.export_and_embed()
        except torch.OutOfMemoryError:
            raise UserError(
                "The device ran out of memory. Lower hardware.activation_gb, or use a smaller model."
            ) from None
        result = hardware.on_main(
            lambda: run.recorder.finish(vectors, run.history, run.tokenized.coverage, run.shuffled, run.untuned)
        )
    hardware.accelerator.end_training()
    return result


class ModelRun:
    """Methods that take part in an exchange run on every process; those passed to on_main run on one."""

    recorder: Recorder
    trainer: Trainer

    def __init__(self, plan: Plan, hardware: Hardware) -> None:
        """Makes every check that needs the model, before anything is written."""
        self.plan, self.folder, self.hardware, self.history = plan, plan.folder, hardware, History()
        self.tokenized = TokenizedCorpus(plan, hardware)
        self.topics: TopicSpace | None = None
        self.shuffled: np.ndarray | None = None
        self.untuned: np.ndarray | None = None
        """Step 0's vectors of the linked texts, where the recipe has a topic space."""
        self.saved = SavedState(plan.folder, plan.corpus.texts)
        self.trainer_state: dict[str, Any] = {}
        if plan.trains:
            schedule = self.tokenized.schedule
            say(f"Training: {schedule.total_steps:,} steps of {schedule.batch_size} pairs.")
        self.saved_at = time.monotonic()

    def open_folder(self, stack: ExitStack) -> None:
        # Until the folder is locked, another run may be changing the state.
        run_id = self.hardware.on_main(
            lambda: stack.enter_context(self.folder.claim(self.plan.identity, self.plan.language))
        )
        self.history, self.trainer_state = self.saved.read()
        if self.history.checkpoints:
            say(f"Resuming after step {self.history.step}.")
        self.hardware.on_main(partial(self._open_recorder, stack, run_id))

    def export_and_embed(self) -> np.ndarray:
        vectors = self.tokenized.embed(np.arange(self.plan.samples.size))
        _check_untuned(vectors[self.plan.samples.scored])
        self.shuffled = self.tokenized.embed_shuffled()
        self.hardware.on_main(self._export_untuned)
        return vectors

    def tune_and_embed(self) -> np.ndarray:
        self._start()
        if not self.history.diverged:
            self._train()
        # Embedding the corpus needs neither the optimiser's memory nor the last weights.
        del self.trainer, self.tokenized.encoder
        self.hardware.accelerator.free_memory()
        gc.collect()
        winner = choose_winner(self.history.checkpoints, self.history.shuffled_margin)
        self.hardware.on_main(partial(self._export_winners, winner))
        return self._embed_corpus(winner)

    def _open_recorder(self, stack: ExitStack, run_id: str) -> None:
        self.recorder = stack.enter_context(open_recorder(self.plan, run_id, self.history))
        say(f"Run folder: {self.folder.root}")

    def _start(self) -> None:
        """All that comes from the untuned model. A resumed run works the topic space out again."""
        samples, fresh = self.plan.samples, not self.history.checkpoints
        shuffled = self.tokenized.embed_shuffled() if fresh else None
        self.tokenized.freeze()
        scored = None
        if self.plan.recipe.needs_topics:
            self.untuned = linked = _check_untuned(self.tokenized.embed(samples.in_space))
            scored = linked[samples.in_space.searchsorted(samples.scored)]
            self.topics = self.hardware.on_main(lambda: self.recorder.analysis.build_topics(linked))
        self.trainer = self.tokenized.make_trainer(self.topics.points if self.topics else None)
        self.trainer.load_state_dict(self.trainer_state)
        self.trainer_state = {}
        if fresh:
            scored = _check_untuned(self.tokenized.embed(samples.scored)) if scored is None else scored
            self.history = self.hardware.on_main(partial(self._record_untuned, scored, shuffled))

    def _train(self) -> None:
        schedule = self.trainer.schedule
        with progress("Training", schedule.total_steps, "step", done=self.history.step) as bar:
            for done in self.trainer.train(after_step=self.history.step):
                bar.set_postfix(loss=f"{done.loss:.3g}", refresh=False)
                bar.update()
                self.history = self.hardware.on_main(partial(self._record_step, done))
                if self.history.diverged:
                    return
                if done.step in schedule.scored_steps:
                    self._score(done.step)

    def _score(self, step: int) -> None:
        vectors = self.tokenized.embed(self.plan.samples.scored)
        self.history = self.hardware.on_main(partial(self._record_checkpoint, step, vectors))

    def _record_step(self, done: Progress) -> History:
        values = {f"train/{name}": value for name, value in asdict(done).items() if name != "step"}
        self.recorder.tracker.log(done.step, values)
        history = self.history.model_copy(update={"step": done.step})
        if not math.isfinite(done.loss):
            history = history.model_copy(update={"diverged": True})
            return self._save(history, self._fail(done.step, "the loss became NaN, so training stopped"))
        due = time.monotonic() - self.saved_at >= 60 * self.plan.recipe.run.save_minutes
        # A step that is to be scored is saved with its scores, or a resumed run would skip them.
        return self._save(history) if due and done.step not in self.trainer.schedule.scored_steps else history

    def _record_untuned(self, vectors: np.ndarray, shuffled: np.ndarray | None) -> History:
        analysis, cluster = self.recorder.analysis, self.plan.recipe.cluster
        # The winner's topic space gets its own curve, so the untuned one serves only to choose k.
        is_needed = cluster.k == "auto" or cluster.space == "map"
        curve = analysis.find_curve(vectors, self.topics) if is_needed else None
        margin = None if shuffled is None else analysis.protocol.measure_margin(shuffled, analysis.choose_k(curve))
        self.history = History(curve=curve, shuffled_margin=margin, untuned=expect_extent(vectors, self._find_target()))
        return self._record_checkpoint(0, vectors)

    def _find_target(self) -> np.ndarray | None:
        """Where training pulls the texts, if that is known: to a corner for each class, or into the topic space."""
        if (classes := self.plan.number_classes(self.plan.known)) is not None:
            return np.eye(classes.max() + 1)
        return self.topics.points if self.topics and self.plan.recipe.train.needs_topics else None

    def _record_checkpoint(self, step: int, vectors: np.ndarray) -> History:
        history = self.history
        if failure := find_failure(vectors, history.untuned):
            return self._save(history, self._fail(step, failure))
        k = self.recorder.analysis.choose_k(history.curve)
        checkpoint = self.recorder.score_checkpoint(step, vectors, k, self.topics)
        if step in find_leaders((*history.checkpoints, checkpoint)):
            self.saved.write_candidate(step, self.tokenized.encoder, vectors)
        return self._save(history, checkpoint)

    def _fail(self, step: int, failure: str) -> Checkpoint:
        say(f"Step {step} failed: {failure}.")
        self.recorder.tracker.log(step, {"failure": failure})
        return Checkpoint(step=step, failure=failure)

    def _save(self, history: History, *new: Checkpoint) -> History:
        changes = {"checkpoints": history.checkpoints + new, "metrics_bytes": self.recorder.tracker.size}
        history = history.model_copy(update=changes)
        self.saved.write(history, self.trainer.state_dict())
        self.saved_at = time.monotonic()
        return history

    def _export_untuned(self) -> None:
        with replacing(self.folder / "best") as folder:
            save_model(self.tokenized.encoder, folder)

    def _export_winners(self, winner: int) -> None:
        self.folder.export(winner, "best")
        if winner == 0 and (trained := choose_best(self.history.checkpoints, trained_only=True)):
            self.folder.export(trained, "best_trained")

    def _embed_corpus(self, winner: int) -> np.ndarray:
        """With the exported model, so that the vectors are the ones its users will get."""
        samples = self.plan.samples
        rows, embedded = samples.scored, self.saved.read_sample(winner)
        if winner == 0 and self.untuned is not None:
            rows, embedded = samples.in_space, self.untuned
        vectors = np.empty((samples.size, embedded.shape[1]), dtype=np.float32)
        vectors[rows] = embedded
        if len(others := np.setdiff1d(np.arange(samples.size), rows)):
            vectors[others] = self.tokenized.embed_with(str(self.folder / "best"), others)
        # The main process must not delete the candidates while another is still reading them.
        self.hardware.accelerator.wait_for_everyone()
        return vectors


def _check_untuned(vectors: np.ndarray) -> np.ndarray:
    if failure := find_failure(vectors, untuned=None):
        raise UserError(f"This model cannot tell the texts apart: {failure}. Check model.name and model.max_length.")
    return vectors
