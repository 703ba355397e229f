"""A run with a model, as every process goes through it: load, train, score, resume, export."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.preprocessing import normalize

from stk_train.atomic import replacing
from stk_train.config.schema import ModelConfig
from stk_train.console import progress, say
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.errors import UserError
from stk_train.hardware import Hardware, start_hardware
from stk_train.parallel import beside
from stk_train.pipeline.finish import EmbeddedCorpus
from stk_train.pipeline.judging import Judge
from stk_train.pipeline.plan import Plan
from stk_train.pipeline.recorder import Recorder, open_recorder
from stk_train.pipeline.tokenized import CheckpointVectors, TokenizedCorpus, Watched
from stk_train.run.history import History
from stk_train.run.state import SavedState
from stk_train.scoring.collapse import find_failure
from stk_train.training.loop import Progress, Trainer
from stk_train.training.topic_layer import fit_whitening

_CHECKED_TEXTS = 8
# Well above the rounding of bf16 and int8, and well below what another tokenizer or pooling does.
_MAX_SAVED_DISTANCE = 0.01


def run_model[Outcome](plan: Plan, finish: Callable[[Recorder, EmbeddedCorpus], Outcome]) -> Outcome:
    """Tunes and exports the model of `plan`, and gives what `finish` makes of the corpus on the main process."""
    hardware = start_hardware(plan.recipe.hardware)
    say(f"Model: {plan.recipe.model.name} ({hardware.describe()})")
    needs_words = hardware.accelerator.is_main_process and (plan.trains or plan.recipe.needs_topics)
    # Loading a model is mostly waiting.
    with beside(lambda: plan.lexical, at_once=needs_words and plan.recipe.hardware.count_threads() > 1):
        run = ModelRun(plan, hardware)
    with ExitStack() as stack:
        try:
            embedded = run.embed_corpus(stack)
        except torch.OutOfMemoryError:
            raise UserError(
                "The device ran out of memory. Lower hardware.activation_gb, or use a smaller model."
            ) from None
        recorder = run.recorder if hardware.accelerator.is_main_process else None
        # Clustering needs neither the trained weights nor the optimiser's memory.
        del run
        if plan.trains:
            hardware.accelerator.free_memory()
        outcome = hardware.on_main(lambda: finish(cast(Recorder, recorder), embedded))
    hardware.accelerator.end_training()
    return outcome


class ModelRun:
    """Methods that take part in an exchange run on every process; those passed to on_main run on one."""

    recorder: Recorder
    judge: Judge
    trainer: Trainer

    def __init__(self, plan: Plan, hardware: Hardware) -> None:
        """Makes every check that needs the model of `plan`, before anything is written."""
        self.plan, self.folder, self.hardware, self.history = plan, plan.folder, hardware, History()
        self.tokenized = TokenizedCorpus(plan, hardware)
        self.saved = SavedState(plan.folder, plan.recipe, plan.corpus.texts)
        if plan.trains:
            schedule, held_back = self.tokenized.examples.schedule, len(plan.held_back.rows)
            steps = "1 step" if schedule.total_steps == 1 else f"{schedule.total_steps:,} steps"
            say(f"Training: {steps} of {schedule.batch_size} pairs. Held back: {held_back} texts.")
        self.saved_at = time.monotonic()

    def embed_corpus(self, stack: ExitStack) -> EmbeddedCorpus:
        """Takes the folder until `stack` closes, trains if the recipe does, and exports the winner to best/."""
        self.hardware.check_same(self.plan.identity)
        # Until the folder is locked, another run may be changing the state.
        run_id = self.hardware.on_main(
            lambda: stack.enter_context(self.folder.claim(self.plan.identity, self.plan.language))
        )
        if not self.hardware.accelerator.is_main_process:
            self.folder.check_shared(run_id)
        self.history, trainer_state = self.saved.read()
        if self.history.checkpoints:
            say(f"Resuming after step {self.history.step}.")
        self.hardware.on_main(partial(self._open_recorder, stack, run_id))
        return self._embed_tuned(self._tune(trainer_state)) if self.plan.trains else self._embed_untuned()

    def _open_recorder(self, stack: ExitStack, run_id: str) -> None:
        self.recorder = stack.enter_context(open_recorder(self.plan, run_id, self.history))
        say(f"Run folder: {self.folder.root}")

    def _embed_untuned(self) -> EmbeddedCorpus:
        tokenized = self.tokenized
        vectors = embed(tokenized.encoder, tokenized.texts, self.hardware)
        _check_untuned(vectors[self.plan.samples.scored])

        def export() -> None:
            with replacing(self.folder / "best") as folder:
                tokenized.encoder.save(folder)

        self.hardware.on_main(export)
        self._load_exported(np.arange(len(vectors)), vectors)
        return EmbeddedCorpus(vectors, coverage=tokenized.coverage, embed_shuffled=tokenized.embed_shuffled)

    def _tune(self, trainer_state: dict[str, Any]) -> np.ndarray | None:
        """Gives the untuned vectors of the topic space's texts, if there is one. A resumed run works them out again."""
        plan, tokenized, is_fresh = self.plan, self.tokenized, not self.history.checkpoints
        tokenized.prepare_training()
        watched = Watched(tokenized)
        untuned = watched.embed()
        scored, in_space = _check_untuned(untuned.texts[plan.watched.searchsorted(plan.samples.scored)]), None
        if plan.recipe.needs_topics:
            in_space = self._complete(plan.samples.in_space, plan.watched, untuned.texts, tokenized.encoder)
        self.hardware.on_main(
            lambda: setattr(self, "judge", Judge(self.recorder, scored, in_space, tokenized.embed_shuffled))
        )
        self.trainer = self._make_trainer(untuned.texts)
        self.trainer.load_state_dict(trainer_state)
        trainer_state.clear()
        if is_fresh:
            self.history = self.hardware.on_main(lambda: self.judge.start_history())
            self.history = self.hardware.on_main(partial(self._record_checkpoint, 0, untuned))
        if not self.history.diverged:
            self._train(watched)
        return in_space

    def _make_trainer(self, watched: np.ndarray) -> Trainer:
        plan, examples = self.plan, self.tokenized.examples
        # Whitening helps to find a long text by a part of it. Titles only lose some of their grouping.
        if not (plan.recipe.train.topic_share and examples.schedule.has_parts):
            return self.tokenized.make_trainer(examples.schedule)
        trainable, own = (watched[plan.watched.searchsorted(rows)] for rows in (plan.trainable.rows, examples.rows))
        schedule = self.hardware.on_main(partial(examples.schedule.among_neighbours, own))
        return self.tokenized.make_trainer(schedule, fit_whitening(trainable))

    def _train(self, watched: Watched) -> None:
        schedule = self.trainer.schedule
        with progress("Training", schedule.total_steps, "step", done=self.history.step) as bar:
            for done in self.trainer.train(after_step=self.history.step):
                bar.set_postfix(loss=f"{done.loss:.3g}", refresh=False)
                bar.update()
                if (history := self.hardware.on_main(partial(self._record_step, done))) is not None:
                    self.history = history
                    return
                self.history = self.history.model_copy(update={"step": done.step})
                if done.step in schedule.scored_steps:
                    self.history = self.hardware.on_main(partial(self._record_checkpoint, done.step, watched.embed()))

    def _record_step(self, done: Progress) -> History | None:
        """Gives the last history if training must stop."""
        values = {f"train/{name}": value for name, value in asdict(done).items() if name != "step"}
        self.recorder.tracker.log(done.step, values)
        history = self.history.model_copy(update={"step": done.step})
        if not math.isfinite(done.loss):
            history = history.model_copy(update={"diverged": True})
            return self._save(self.judge.fail(history, done.step, "the loss became NaN, so training stopped"))
        due = time.monotonic() - self.saved_at >= 60 * self.plan.recipe.run.save_minutes
        # A step that is to be scored is saved with its scores, or a resumed run would skip them.
        if due and done.step not in self.trainer.schedule.scored_steps:
            self._save(history)
        return None

    def _record_checkpoint(self, step: int, vectors: CheckpointVectors) -> History:
        judged = self.judge.judge(self.history, step, vectors, self.trainer.schedule)
        if step in self.saved.find_leaders(judged.history):
            appended = judged.layer.make_modules() if judged.layer else []
            self.saved.write_candidate(step, partial(self.tokenized.encoder.save, appended=appended), judged.vectors)
        return self._save(judged.history)

    def _save(self, history: History) -> History:
        history = history.model_copy(update={"metrics_bytes": self.recorder.tracker.size})
        # Before the first step there is nothing to restore, and after the last nothing to train. BERT's takes 1 GB.
        is_under_way = 0 < history.step < self.trainer.schedule.total_steps
        self.saved.write(history, self.trainer.state_dict() if is_under_way else {})
        self.saved_at = time.monotonic()
        return history

    def _embed_tuned(self, untuned: np.ndarray | None) -> EmbeddedCorpus:
        """With the exported model, so that the vectors are the ones its users will get."""
        plan, selection = self.plan, self.history.select(self.plan.recipe)

        def export() -> None:
            self.folder.export(selection.winner, "best")
            if selection.best_trained and not selection.winner:
                self.folder.export(selection.best_trained, "best_trained")

        self.hardware.on_main(export)
        rows, known = plan.watched, self.saved.read_sample(selection.winner)
        if not selection.winner and untuned is not None:
            rows, known, untuned = plan.samples.in_space, untuned, None
        model = self._load_exported(rows, known)
        vectors = known
        if len(rows) < plan.corpus.counts.distinct:
            vectors = self._complete(np.arange(plan.corpus.counts.distinct), rows, known, Encoder(model, self.hardware))
        # The main process must not delete the candidates while another is still reading them.
        self.hardware.accelerator.wait_for_everyone()
        return EmbeddedCorpus(vectors, self.history, self.tokenized.coverage, untuned=untuned)

    def _complete(self, wanted: np.ndarray, rows: np.ndarray, known: np.ndarray, encoder: Encoder) -> np.ndarray:
        """The vectors of the `wanted` distinct texts, of which those in `rows` are `known`."""
        vectors, is_known = np.empty((len(wanted), known.shape[1]), dtype=np.float32), np.isin(wanted, rows)
        vectors[is_known] = known
        vectors[~is_known] = embed(encoder, [self.tokenized.texts[row] for row in wanted[~is_known]], self.hardware)
        return vectors

    def _load_exported(self, rows: np.ndarray, scored: np.ndarray) -> SentenceTransformer:
        """Loads best/, and checks that in sentence-transformers it gives the `scored` vectors of those `rows`."""
        model = load_model(ModelConfig(name=str(self.folder / "best")))
        checked = np.unique(np.linspace(0, len(rows) - 1, _CHECKED_TEXTS).astype(int))
        vectors = model.encode([self.plan.corpus.texts[row] for row in rows[checked]], show_progress_bar=False)
        distance = 1 - (normalize(vectors) * normalize(scored[checked])).sum(axis=1).min()
        if distance > _MAX_SAVED_DISTANCE:
            raise UserError(
                f"The model in {self.folder / 'best'} does not give the vectors that were scored (a cosine distance "
                f"of {distance:.2f}). Run again in a new run.dir, with hardware.precision=fp32 or another model.name."
            )
        return model


def _check_untuned(vectors: np.ndarray) -> np.ndarray:
    if failure := find_failure(vectors, untuned=None):
        raise UserError(f"This model cannot tell the texts apart: {failure}. Check model.name and model.max_length.")
    return vectors
