"""Everything that can be read, checked and settled before a model is loaded."""

from dataclasses import dataclass

import numpy as np

from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.corpus.language import detect_language
from stk_train.corpus.prepare import Corpus, load_corpus
from stk_train.corpus.vectors import load_embedded_corpus
from stk_train.encoder.names import digest_model, resolve_name
from stk_train.errors import UserError
from stk_train.pipeline.sampling import Samples
from stk_train.report.accounting import account_for
from stk_train.runs import Identity, RunFolder, default_folder

MIN_TEXTS = 10


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    corpus: Corpus
    vectors: np.ndarray | None
    """The distinct vectors, when they are given in place of a model."""
    identity: Identity
    folder: RunFolder
    samples: Samples

    @property
    def trains(self) -> bool:
        return self.recipe.train.max_steps != 0

    def find_scoring_labels(self, rows: np.ndarray) -> np.ndarray | None:
        """For some distinct texts, the labels that a result is scored against."""
        return self.corpus.label_texts(rows)


def make_plan(recipe: Recipe) -> Plan:
    data, vectors = recipe.data, None
    if data.embeddings:
        if recipe.train.max_steps != 0 or not recipe.model.name.startswith("auto"):
            raise UserError("data.embeddings takes the place of a model. Use it with `stk evaluate` and no model.name.")
        corpus, vectors = load_embedded_corpus(data.embeddings, data)
    else:
        if not data.is_given:
            say("Using the bundled sample (model-written, model-labelled). For real data, add data.path=YOUR_FILE.csv")
        corpus = load_corpus(data)
    say(account_for(corpus.counts))
    _check_size(recipe, corpus.counts.distinct)

    if vectors is None:
        name = resolve_name(recipe.model.name, detect_language(corpus.texts))
        recipe = recipe.model_copy(update={"model": recipe.model.model_copy(update={"name": name})})
    identity = recipe.defining_settings() | {"model.name": digest_model(recipe.model.name), "corpus": corpus.digest}
    root = recipe.run.dir or default_folder(recipe.name, corpus.counts.file, identity)
    return Plan(recipe, corpus, vectors, identity, RunFolder(root), Samples(recipe, corpus.counts.distinct))


def _check_size(recipe: Recipe, distinct: int) -> None:
    if distinct < MIN_TEXTS:
        raise UserError(
            f"Too few distinct texts to cluster: {distinct}, where at least {MIN_TEXTS} are needed. "
            "Add records, or check that data.text names the right columns."
        )
    limits = {"the corpus": distinct, "cluster.map_size": recipe.cluster.map_size}
    if recipe.train.max_steps != 0:
        limits["select.sample_size"] = recipe.select.sample_size
    for name, size in limits.items():
        if recipe.cluster.k != "auto" and recipe.cluster.k > size // 2:
            raise UserError(
                f"cluster.k={recipe.cluster.k} is too many for {name} ({size} texts). Use {size // 2} or fewer."
            )
