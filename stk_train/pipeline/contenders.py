"""The models that a comparison sets side by side, and their vectors."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from stk_train.atomic import replacing
from stk_train.console import say
from stk_train.corpus.prepare import Corpus
from stk_train.encoder.coverage import measure_coverage
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.encoder.names import resolve_name
from stk_train.errors import UserError
from stk_train.hardware import start_hardware
from stk_train.pipeline.labels import choose_known
from stk_train.pipeline.plan import Plan
from stk_train.results import NONE, Result
from stk_train.run import format_1
from stk_train.run.folder import RunFolder
from stk_train.scoring.collapse import find_failure


@dataclass(frozen=True)
class Contender:
    title: str
    name: str
    stored: Path | None = None
    """A run's embeddings.npy, where it holds this model's vectors for this corpus."""


def list_contenders(plan: Plan, run: Path | None, result: Result | None, names: tuple[str, ...]) -> list[Contender]:
    """The models to compare: the untuned and any tuned one of a finished `run` with its `result`, then `names`.

    With neither a run nor names, the model of `plan` stands alone.
    """
    listed = [Contender(name, resolve_name(name, plan.language)) for name in dict.fromkeys(names)]
    if not (run and result):
        return listed or [Contender("untuned", plan.recipe.model.name)]
    stored = run / "embeddings.npy" if _agrees(run, plan, "model.pooling", "model.max_length") else None
    if step := result.selected_step:
        if not _agrees(run, plan, "model.name", on_corpus=False):
            raise UserError(f"{plan.recipe.model.name} has changed since the run. Name the models with models=A,B.")
        tuned = Contender(f"tuned (step {step})", str(run / "best"), stored)
        return [Contender("untuned", plan.recipe.model.name), tuned, *listed]
    if result.best_trained_step:
        listed.insert(0, Contender(f"tuned (step {result.best_trained_step})", str(run / "best_trained")))
    return [Contender("untuned", str(run / "best"), stored), *listed]


def find_known(plan: Plan, contenders: list[Contender]) -> np.ndarray:
    """The distinct texts of `plan` whose labels any of the `contenders` was trained on. None is scored on them."""
    known = np.empty(0, dtype=np.intp)
    for run in {Path(one.name).parent for one in contenders if Path(one.name).is_absolute()}:
        if (run / "recipe.yaml").is_file() and _agrees(run, plan, "data.label", "data.family"):
            known = np.union1d(known, _replay_known(RunFolder(run), plan.corpus))
    return known


def get_vectors(plan: Plan, contender: Contender, rows: np.ndarray, cache: Path) -> np.ndarray:
    """The `contender`'s vectors of the distinct texts of `plan` in `rows`, in the shape (rows, size).

    Each text is embedded once: by the run, by an earlier attempt that left the file `cache`, or now.
    """
    if contender.stored:
        positions, first_records = np.unique(plan.corpus.distinct_of, return_index=True)
        return np.load(contender.stored)[first_records[positions.searchsorted(rows)]]
    if not cache.is_file():
        vectors = _embed(plan, contender, rows)
        with replacing(cache) as partial:
            np.save(partial, vectors)
    return np.load(cache)


def _replay_known(folder: RunFolder, corpus: Corpus) -> np.ndarray:
    """A format 1 run drew its labels from the texts in their input's order, and knew no families."""
    if not format_1.is_in(folder / "store"):
        return choose_known(folder.read_recipe(), corpus)
    order = pd.unique(corpus.distinct_of[corpus.distinct_of != NONE])
    counts, positions = corpus.counts.model_copy(update={"families": None}), np.append(order.argsort(), NONE)
    as_read = replace(corpus, distinct_of=positions[corpus.distinct_of], family_of=None, counts=counts)
    assert corpus.family_of is not None
    return corpus.family_of[order[choose_known(folder.read_recipe(), as_read)]]


def _embed(plan: Plan, contender: Contender, rows: np.ndarray) -> np.ndarray:
    say(f"Embedding {len(rows):,} texts with {contender.name}")
    config, hardware = plan.recipe.model, start_hardware(plan.recipe.hardware)
    encoder = Encoder(load_model(config.model_copy(update={"name": contender.name})), hardware)
    texts = encoder.tokenize([plan.corpus.texts[row] for row in rows])
    unknown = measure_coverage(encoder.tokenize, texts, plan.recipe.train.max_length).unknown_share
    if unknown > config.max_unknown_share:
        raise UserError(f"{contender.name} cannot read {unknown:.0%} of this corpus's tokens. Choose another model.")
    vectors = embed(encoder, texts, hardware)
    if failure := find_failure(vectors, untuned=None):
        raise UserError(f"{contender.name} cannot tell the texts apart: {failure}. Choose another model.")
    return vectors


def _agrees(run: Path, plan: Plan, *keys: str, on_corpus: bool = True) -> bool:
    """Whether a finished run had this plan's values for the keys."""
    keys += ("corpus", "data.text") if on_corpus else ()
    try:
        return bool(RunFolder(run).read_finished({key: plan.identity[key] for key in keys}))
    except UserError:
        return False
