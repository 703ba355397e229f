"""A run with a model, as every process goes through it: load, train, score, resume, export."""

import gc
import math
import pickle
import time
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

import numpy as np
import torch

from stk_train.console import progress, say
from stk_train.corpus.language import detect_language
from stk_train.encoder.coverage import find_distinct, measure_coverage
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.encoder.names import BERT_FOR
from stk_train.errors import UserError
from stk_train.evaluation.selection import choose_best, find_failure, measure_extent
from stk_train.hardware import Hardware, start_hardware
from stk_train.pipeline.plan import Plan
from stk_train.pipeline.recorder import History, Recorder, draw_scoring_sample, make_protocol, open_recorder
from stk_train.report.words import describe_coverage
from stk_train.results import Checkpoint, Coverage, Result
from stk_train.runs import replacing
from stk_train.training.loop import Progress, Trainer
from stk_train.training.schedule import Schedule


def run_model(plan: Plan) -> Result:
    hardware = start_hardware(plan.recipe.hardware)
    say(f"Model: {plan.recipe.model.name} ({hardware.describe()})")
    run = ModelRun(plan, hardware)
    with ExitStack() as stack:
        hardware.on_main(partial(run.open_folder, stack))
        try:
            vectors = run.tune_and_embed() if plan.trains else run.export_and_embed()
        except torch.OutOfMemoryError:
            raise UserError(
                "The device ran out of memory. Lower hardware.activation_gb, or use a smaller model."
            ) from None
        result = hardware.on_main(lambda: run.recorder.finish(vectors, run.history, run.coverage))
    hardware.accelerator.end_training()
    return result


class ModelRun:
    """Methods that take part in an exchange run on every process; those passed to on_main run on one."""

    recorder: Recorder

    def __init__(self, plan: Plan, hardware: Hardware) -> None:
        """Makes every check that needs the model, before anything is written."""
        self.plan, self.folder, self.hardware, self.history = plan, plan.folder, hardware, History()
        recipe = plan.recipe
        # Weights that a checkpoint lacks are drawn at random.
        torch.manual_seed(recipe.seed)
        self.encoder = Encoder(load_model(recipe.model, recipe.train.dropout if plan.trains else None), hardware)
        self.texts = self.encoder.tokenize(plan.corpus.texts)
        self.coverage = measure_coverage(self.encoder.tokenize, self.texts, recipe.train.max_length)
        _check_readable(plan, self.coverage)
        say(describe_coverage(self.coverage, plan.trains))
        if plan.trains:
            room = self.encoder.tokenize.find_room(recipe.train.max_length)
            cut = [text[:room] for text in self.texts]
            trained = [cut[row] for row in find_distinct(cut)]
            if alike := len(cut) - len(trained):
                say(f"Left out of training, because they repeat another text once cut: {alike:,}.")
            self.encoder.train_only_tokens(trained)
            schedule = Schedule(recipe.train, len(trained), recipe.seed)
            self.trainer = Trainer(self.encoder, trained, schedule, hardware)
            self.encoder.start_replaying()
            say(f"Training: {schedule.total_steps:,} steps of {schedule.batch_size} texts.")
            self._resume()
        self.saved_at = time.monotonic()

    def open_folder(self, stack: ExitStack) -> None:
        self.recorder = stack.enter_context(open_recorder(self.plan, self.history))
        say(f"Run folder: {self.folder.root}")

    def export_and_embed(self) -> np.ndarray:
        vectors = embed(self.encoder, self.texts, self.hardware)
        _check_untuned(vectors[draw_scoring_sample(self.plan)])
        self.hardware.on_main(self._export_untuned)
        return vectors

    def tune_and_embed(self) -> np.ndarray:
        if not self.history.checkpoints:
            self._score(0)
        if not self.history.diverged:
            self._train()
        # Embedding the corpus needs neither the optimiser's memory nor the last weights.
        del self.trainer, self.encoder
        self.hardware.accelerator.free_memory()
        gc.collect()
        winner = choose_best(self.history.checkpoints) or 0
        self.hardware.on_main(partial(self._export_winners, winner))
        return self._embed_corpus(winner)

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
        texts = [self.texts[row] for row in draw_scoring_sample(self.plan)]
        vectors = embed(self.encoder, texts, self.hardware)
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

    def _record_checkpoint(self, step: int, vectors: np.ndarray) -> History:
        history = self.history
        if history.elbow is None:
            _check_untuned(vectors)
            elbow = make_protocol(self.plan).find_elbow(vectors)
            history = History(elbow=elbow, untuned=measure_extent(vectors))
        elif failure := find_failure(vectors, history.untuned):
            return self._save(history, self._fail(step, failure))
        else:
            elbow = history.elbow
        checkpoint = self.recorder.score_checkpoint(step, vectors, elbow)
        if step in _find_leaders((*history.checkpoints, checkpoint)):
            with replacing(self.folder.candidate(step)) as folder:
                self.encoder.save(folder / "model")
                np.save(folder / "sample.npy", vectors)
        return self._save(history, checkpoint)

    def _fail(self, step: int, failure: str) -> Checkpoint:
        say(f"Step {step} failed: {failure}.")
        self.recorder.tracker.log(step, {"failure": failure})
        return Checkpoint(step=step, failure=failure)

    def _save(self, history: History, *new: Checkpoint) -> History:
        changes = {"checkpoints": history.checkpoints + new, "metrics_bytes": self.recorder.tracker.size}
        history = history.model_copy(update=changes)
        with replacing(self.folder.state) as path, path.open("wb") as file:
            torch.save({"history": history.model_dump_json(), "trainer": self.trainer.state_dict()}, file)
        # Only now has the saved history stopped referring to the earlier leader.
        self.folder.keep_candidates(_find_leaders(history.checkpoints))
        self.saved_at = time.monotonic()
        return history

    def _resume(self) -> None:
        if not self.folder.state.is_file():
            return
        try:
            state = torch.load(self.folder.state, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise UserError(f"{self.folder.state} is damaged. Delete it to train again from step 0.") from None
        self.history = History.model_validate_json(state["history"])
        self.trainer.load_state_dict(state["trainer"])
        say(f"Resuming after step {self.history.step}.")

    def _export_untuned(self) -> None:
        with replacing(self.folder / "best") as folder:
            self.encoder.save(folder)

    def _export_winners(self, winner: int) -> None:
        self.folder.export(winner, "best")
        if winner == 0 and (trained := choose_best(self.history.checkpoints, trained_only=True)):
            self.folder.export(trained, "best_trained")

    def _embed_corpus(self, winner: int) -> np.ndarray:
        """With the exported model, so that the vectors are the ones its users will get."""
        texts, sample = self.texts, draw_scoring_sample(self.plan)
        scored = np.load(self.folder.candidate(winner) / "sample.npy")
        vectors = np.empty((len(texts), scored.shape[1]), dtype=np.float32)
        vectors[sample] = scored
        if len(others := np.setdiff1d(np.arange(len(texts)), sample)):
            model = load_model(self.plan.recipe.model.model_copy(update={"name": str(self.folder / "best")}))
            vectors[others] = embed(Encoder(model, self.hardware), [texts[row] for row in others], self.hardware)
        # The main process must not delete the candidates while another is still reading them.
        self.hardware.accelerator.wait_for_everyone()
        return vectors


def _find_leaders(checkpoints: tuple[Checkpoint, ...]) -> set[int]:
    return {0, choose_best(checkpoints, trained_only=True) or 0}


def _check_untuned(vectors: np.ndarray) -> None:
    if failure := find_failure(vectors, untuned=None):
        raise UserError(f"This model cannot tell the texts apart: {failure}. Check model.name and model.max_length.")


def _check_readable(plan: Plan, coverage: Coverage) -> None:
    model = plan.recipe.model
    if coverage.unknown_share > model.max_unknown_share:
        fitting = BERT_FOR[detect_language(plan.corpus.texts)]
        remedy = (
            "Check data.encoding, or choose another model.name"
            if fitting == model.name
            else f"Use model.name={fitting}"
        )
        raise UserError(
            f"{model.name} cannot read this corpus: {coverage.unknown_share:.0%} of its tokens are unknown. {remedy}."
        )
