"""Everything that can be read, checked and settled before a model is loaded."""

from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path

import numpy as np

from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.corpus.breakdowns import check_breakdowns
from stk_train.corpus.categories import Category, digest_categories, read_categories
from stk_train.corpus.families import join_families
from stk_train.corpus.language import detect_language, tell_languages_apart
from stk_train.corpus.prepare import Corpus, load_corpus
from stk_train.corpus.vectors import load_embedded_corpus
from stk_train.encoder.names import digest_model, resolve_name
from stk_train.errors import UserError
from stk_train.pipeline.held_back import HeldBack, hold_back
from stk_train.pipeline.labels import choose_known, hide_labels
from stk_train.pipeline.sampling import Samples
from stk_train.report.accounting import account_for
from stk_train.results import NONE
from stk_train.run.folder import Identity, RunFolder, default_folder
from stk_train.topics.lexical import compute_lexical_vectors
from stk_train.training.columns import check_columns
from stk_train.training.trainable import Trainable

MIN_TEXTS = 10
_SAMPLE_LABEL = "route"


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    corpus: Corpus
    vectors: np.ndarray | None
    """The distinct vectors, when they are given in place of a model."""
    language: str
    identity: Identity
    folder: RunFolder
    samples: Samples
    known: np.ndarray
    """The distinct texts whose labels are trained on."""
    categories: list[Category]
    """The user's own, if any."""

    @property
    def trains(self) -> bool:
        """Whether the run trains the model, and does not only evaluate it."""
        return self.recipe.train.max_steps != 0

    @property
    def watched(self) -> np.ndarray:
        """The distinct texts that every checkpoint embeds: a topic layer is fitted to all those of the topic space."""
        return self.samples.in_space if self.recipe.train.needs_topics else self.samples.scored

    @cached_property
    def languages(self) -> np.ndarray | None:
        """The language of each text in the topic space, if there is such a space and it has several."""
        if self.language == "english" or not self.corpus.texts or not self.recipe.needs_topics:
            return None
        languages = tell_languages_apart([self.corpus.texts[row] for row in self.samples.in_space])
        if languages is not None:
            shares = (f"{code} {count / len(languages):.0%}" for code, count in Counter(languages).most_common())
            say(f"Languages: {', '.join(shares)}. Topics are found across them.")
        return languages

    @cached_property
    def lexical(self) -> np.ndarray | None:
        """The lexical vectors of the texts in the topic space, or None if they have no words."""
        texts = self.corpus.texts
        return compute_lexical_vectors([texts[row] for row in self.samples.in_space]) if texts else None

    @cached_property
    def held_back(self) -> HeldBack:
        """The scored texts that the checkpoints are judged on. Those with a label to train on are the last resort."""
        return hold_back(self.corpus.texts[: self.samples.size], self.samples.scored, self.known, self.recipe.seed)

    @cached_property
    def trainable(self) -> Trainable:
        """The texts that training may see."""
        config = self.recipe.train
        rows = self.samples.in_space if config.needs_topics else np.arange(self.samples.size)
        if (classes := self.number_classes(self.known)) is None:
            kept = ~np.isin(rows, self.held_back.withheld)
            languages = self.languages[kept] if config.needs_topics and self.languages is not None else None
            return Trainable(self.corpus, self.language, rows[kept], None, languages)
        # Every class keeps a text to train on, even if that one is held back.
        labelled = np.union1d(
            np.setdiff1d(self.known, self.held_back.rows), self.known[np.unique(classes, return_index=True)[1]]
        )
        rows = np.union1d(labelled, np.setdiff1d(rows, self.held_back.withheld)) if config.uda_weight else labelled
        return Trainable(self.corpus, self.language, rows, self.number_classes(rows))

    def find_scoring_labels(self, rows: np.ndarray) -> np.ndarray | None:
        """The labels that the distinct texts in `rows` are scored against, with "" for any that is trained on.

        None if the corpus has no labels.
        """
        return hide_labels(self.corpus, rows, self.known)

    def number_classes(self, rows: np.ndarray) -> np.ndarray | None:
        """For each distinct text in `rows`, its class's number if its label is trained on, and NONE elsewhere.

        None if the run trains on no labels.
        """
        if not len(self.known) or (labels := self.corpus.label_texts(self.known)) is None:
            return None
        classes = np.full(self.samples.size, NONE)
        classes[self.known] = np.unique(labels, return_inverse=True)[1]
        return classes[rows]


def make_plan(recipe: Recipe) -> Plan:
    """Reads and checks the data of `recipe`, and gives the plan of its run: the model, the samples and the folder."""
    if recipe.train.pairs == "classmates" and not (recipe.data.is_given or recipe.data.embeddings or recipe.data.label):
        recipe = change(recipe, "data", label=_SAMPLE_LABEL)
    data, vectors = recipe.data, None
    categories = read_categories(recipe.cluster.categories) if recipe.cluster.categories else []
    if categories:
        if data.embeddings:
            raise UserError("cluster.categories needs a model to read the names with. Leave out data.embeddings.")
        recipe = change(recipe, "cluster", k=len(categories))
    if data.embeddings:
        if recipe.train.max_steps != 0 or not recipe.model.name.startswith("auto"):
            raise UserError("data.embeddings takes the place of a model. Use it with `stk evaluate` and no model.name.")
        corpus, vectors = load_embedded_corpus(data.embeddings, data)
    else:
        if not data.is_given:
            say("Using the bundled sample (model-written, model-labelled). For real data, add data.path=YOUR_FILE.csv")
        corpus = load_corpus(data)
    corpus, vectors = join_families(corpus, data.family, vectors)
    families = corpus.counts.families or 0
    say(account_for(corpus.counts))
    check_breakdowns(corpus.source.column_names, recipe.report.by)
    known = choose_known(recipe, corpus)
    if len(known):
        recipe = _announce_labels(recipe, corpus, known)
    _check_size(recipe, corpus.counts.distinct, families)
    if recipe.train.max_steps != 0:
        check_columns(recipe, corpus)

    language = detect_language(corpus.texts) if vectors is None else "unknown"
    if vectors is None:
        recipe = change(recipe, "model", name=resolve_name(recipe.model.name, language))
    identity = recipe.defining_settings() | {"model.name": digest_model(recipe.model.name), "corpus": corpus.digest}
    identity["cluster.categories"] = digest_categories(categories)
    root = recipe.run.dir or default_folder(recipe.name, corpus.counts.file, identity)
    samples = Samples(recipe, families)
    return Plan(recipe, corpus, vectors, language, identity, RunFolder(root), samples, known, categories)


def locate_run(recipe: Recipe) -> Path:
    """Checks the run of `recipe` in silence, without starting it, and gives its folder."""
    with redirect_stdout(StringIO()):
        return make_plan(recipe).folder.root


def change(recipe: Recipe, section: str, **values: object) -> Recipe:
    """A copy of `recipe` with these `values` in the section named `section`. They are not checked."""
    return recipe.model_copy(update={section: getattr(recipe, section).model_copy(update=values)})


def _announce_labels(recipe: Recipe, corpus: Corpus, known: np.ndarray) -> Recipe:
    """The classes that are trained on also settle k."""
    labels = corpus.label_texts(np.arange(corpus.counts.families or 0))
    assert labels is not None
    classes, others = len(set(labels[known])), np.count_nonzero(labels != "") - len(known)
    scoring = f"Scores use only the other {others:,}." if others else "None is left to score with (train.label_share)."
    say(f"Training on the labels of {len(known):,} texts, in {classes} classes. {scoring}")
    return change(recipe, "cluster", k=classes) if recipe.cluster.k == "auto" else recipe


def _check_size(recipe: Recipe, distinct: int, families: int) -> None:
    if distinct < MIN_TEXTS:
        raise UserError(
            f"Too few distinct texts to cluster: {distinct}, where at least {MIN_TEXTS} are needed. "
            "Add records, or check that data.text names the right columns."
        )
    if families < MIN_TEXTS:
        raise UserError(
            f"The {distinct:,} distinct texts are copies or family members of only {families}, where at least "
            f"{MIN_TEXTS} are needed. Add records, or set data.family=off to count each text by itself."
        )
    limits = {"the corpus": families, "cluster.map_size": recipe.cluster.map_size}
    # With no training, the sample serves only to check a model's vectors against shuffled words.
    if not recipe.data.embeddings:
        limits["select.sample_size"] = recipe.select.sample_size
    for name, size in limits.items():
        if recipe.cluster.k != "auto" and recipe.cluster.k > size // 2:
            k = recipe.cluster.k
            asked = f"{k} categories are" if recipe.cluster.categories else f"cluster.k={k} is"
            raise UserError(f"{asked} too many for {name} ({size} texts). Use {size // 2} or fewer.")
