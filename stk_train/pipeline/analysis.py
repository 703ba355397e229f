"""Vectors become spaces, scores and clusterers, as the recipe asks. This runs on the main process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stk_train.config.schema import Recipe
from stk_train.corpus.language import tell_languages_apart
from stk_train.corpus.prepare import Corpus
from stk_train.pipeline.plan import Plan
from stk_train.records import Records
from stk_train.results import Elbow, KCurve, Scores, SpaceScores
from stk_train.run.store import Store
from stk_train.scoring.noise import shuffle_words
from stk_train.scoring.protocol import Partitions, Protocol, summarise_seeds
from stk_train.scoring.search import measure_recall
from stk_train.scoring.selection import HeldBackScores
from stk_train.scoring.silhouette import Reference
from stk_train.scoring.structure import Structure, has_structure
from stk_train.topics.clusterers import TreeClusterer
from stk_train.topics.count import find_k
from stk_train.topics.lexical import compute_lexical_vectors
from stk_train.topics.space import TopicSpace, build_topic_space, build_word_space

type EmbedShuffled = Callable[[SpaceScores], np.ndarray | None]
"""Takes the untuned scores, and gives the vectors of shuffled words if the verdict on structure needs them."""

_LEAST_GROUP = 20
# The fewest that give the paper's score a spread.
_PICTURE_MAPS = 2
_CLEANED, _READABLE = ("title", "abstract", "keywords", "year", "id"), ("title", "abstract")


@dataclass(frozen=True)
class Analysis:
    plan: Plan

    @cached_property
    def protocol(self) -> Protocol:
        """The paper's protocol, with the recipe's settings. A map that decides nothing is drawn for few seeds."""
        recipe = self.plan.recipe
        is_picture = recipe.cluster.space == "topics" and recipe.select.by == "topic_silhouette"
        return Protocol(
            recipe.cluster, recipe.seed, recipe.hardware.count_threads(), _PICTURE_MAPS if is_picture else None
        )

    def build_space(self, vectors: np.ndarray, untuned: np.ndarray | None = None) -> TopicSpace:
        """The topic space, from the `vectors` of the texts in it, and the `untuned` model's if those are tuned."""
        config, threads = self.plan.recipe.topics, self.protocol.threads
        return build_topic_space(vectors, self.plan.lexical, config, threads, untuned, self.plan.languages)

    def make_tree_clusterer(self, vectors: np.ndarray, untuned: np.ndarray | None) -> tuple[TreeClusterer, KCurve]:
        """The clusterer for the `vectors` of all distinct texts, and the curve that suggests its k.

        `untuned` has the base model's vectors of the texts in the topic space, if the others are a tuned model's.
        """
        rows = self.plan.samples.in_space
        # A topic layer's own part of the vector only repeats the untuned space, and would be smoothed twice.
        space = self.build_space(vectors[rows, : None if untuned is None else untuned.shape[1]], untuned)
        return TreeClusterer(rows, space, self.plan.number_classes(rows)), self.find_k(space)

    def find_k(self, space: TopicSpace) -> KCurve:
        """How well each number of clusters fits the topic `space`."""
        return find_k(space.points, self.plan.recipe.cluster.max_k, self.protocol.threads)

    def choose_k(self, curve: Elbow | KCurve | None) -> int:
        """The recipe's k, or else the one that `curve` suggests."""
        if (k := self.plan.recipe.cluster.k) != "auto":
            return k
        assert curve
        return curve.k

    def examine_structure(
        self, untuned: SpaceScores, vectors: np.ndarray, k: int, embed_shuffled: EmbedShuffled | None
    ) -> Structure:
        """What the untuned `vectors` of the scored sample, which scored `untuned` in `k` clusters, say of its groups.

        They are stored for the test of another k, with any vectors that `embed_shuffled` gives.
        """
        shuffled = embed_shuffled(untuned) if embed_shuffled else None
        Store(self.plan.folder).write_untuned_sample(vectors, shuffled)
        margin = self.protocol.measure_margin(shuffled, k)
        is_finer = self._has_finer_structure(untuned, margin, vectors, shuffled, k)
        return Structure(margin, is_finer, not is_finer and self._is_encoder_weak(untuned, margin, k))

    def _has_finer_structure(
        self, untuned: SpaceScores, margin: float | None, vectors: np.ndarray, shuffled: np.ndarray | None, k: int
    ) -> bool:
        """Whether the untuned `vectors` of the scored sample form 2`k` groups, although they do not form `k`.

        A word that most texts have splits shuffled ones into a few groups too, which hides the topics beside one
        very large one.
        """
        if (
            has_structure(untuned, margin)
            or shuffled is None
            or 2 * k > min(len(vectors), len(shuffled)) // _LEAST_GROUP
        ):
            return False
        return has_structure(
            self.protocol.score_embeddings(vectors, 2 * k), self.protocol.measure_margin(shuffled, 2 * k)
        )

    def _is_encoder_weak(self, untuned: SpaceScores, shuffled_margin: float | None, k: int) -> bool:
        """Whether the texts' words form `k` groups although their embeddings, which scored `untuned`, do not.

        The words face the same test: against noise, and against the same words shuffled among the texts.
        """
        plan, seed = self.plan, self.plan.recipe.seed
        if has_structure(untuned, shuffled_margin) or not plan.corpus.texts:
            return False
        texts = [plan.corpus.texts[row] for row in plan.samples.scored]
        real, shuffled = (compute_lexical_vectors(one) for one in (texts, shuffle_words(texts, seed)))
        if real is None or shuffled is None or k > len(texts) // 2:
            return False
        margin = self.protocol.measure_margin(build_word_space(shuffled), k)
        return has_structure(self.protocol.score_embeddings(build_word_space(real), k), margin)

    def make_reference(self, scored: np.ndarray, space: TopicSpace | None) -> Reference:
        """Where the checkpoints' clusters are judged: in the untuned topic `space`, or by the texts' words.

        The untuned vectors of the `scored` sample stand in for texts that share no words.
        """
        samples = self.plan.samples
        rows, judged = (
            samples.in_space.searchsorted(samples.scored),
            samples.scored.searchsorted(self.plan.held_back.rows),
        )
        if space and self.plan.recipe.groups_in_topic_space:
            return Reference(space.points[rows], judged)
        return Reference(scored if self.plan.lexical is None else build_word_space(self.plan.lexical)[rows], judged)

    def score_sample(
        self, vectors: np.ndarray, k: int, reference: Reference, hits: np.ndarray
    ) -> tuple[Scores, HeldBackScores, Partitions]:
        """A checkpoint's scores, from its `vectors` of the scored sample in `k` clusters and its search `hits`."""
        scores, partitions = self.protocol.score(vectors, k, self.plan.find_scoring_labels(self.plan.samples.scored))
        if self.plan.recipe.groups_in_topic_space:
            name, grouping = "topic_silhouette", reference.score(partitions.on_embeddings)
        else:
            # The map's clusters alone vary too much from seed to seed to tell two checkpoints apart.
            both = reference.score([*partitions.on_map, *partitions.on_embeddings])
            name, grouping = "word_silhouette", np.mean(np.split(both, 2), axis=0)
        scores = scores.model_copy(
            update={name: summarise_seeds(grouping.mean(axis=1)), "search": measure_recall(hits)}
        )
        return scores, HeldBackScores(grouping=grouping.tolist(), search=hits.tolist()), partitions


def build_space_again(
    records: Records, vectors: np.ndarray, rows: np.ndarray, recipe: Recipe, threads: int
) -> TopicSpace:
    """The topic space of the distinct texts in `rows`, from the `records` and `vectors` of a run of `recipe`."""
    texts = records.list_texts(rows)
    languages = tell_languages_apart(texts) if any(texts) else None
    return build_topic_space(vectors[rows], compute_lexical_vectors(texts), recipe.topics, threads, None, languages)


def gather_records(corpus: Corpus, labels: np.ndarray | None = None) -> Records:
    """The records of `corpus`, with the `labels` that score its distinct texts. Vectors alone have blank fields."""
    blank, prepared = pa.repeat("", len(corpus.distinct_of)), corpus.prepared.data.table
    fields = {name: prepared[name] if corpus.readable else blank for name in _CLEANED}
    fields |= {f"readable_{name}": corpus.readable[name] if corpus.readable else blank for name in _READABLE}
    return Records(
        corpus.source.data.table, pa.table(fields), corpus.distinct_of, labels, corpus.shared, corpus.family_of
    )
