"""Vectors become scores and clusters, as the recipe asks. This runs on the main process."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stk_train.pipeline.plan import Plan
from stk_train.results import Elbow, KCurve, Scores
from stk_train.scoring.protocol import Partition, Protocol, Reference
from stk_train.topics.clusterers import Geometry
from stk_train.topics.count import find_k
from stk_train.topics.lexical import compute_lexical_vectors
from stk_train.topics.membership import find_peers
from stk_train.topics.space import TopicSpace, build_topic_space


@dataclass(frozen=True)
class Survey:
    """Of the whole corpus."""

    geometry: Geometry
    scores: Scores
    curve: Elbow | KCurve


@dataclass(frozen=True)
class Analysis:
    plan: Plan

    @cached_property
    def protocol(self) -> Protocol:
        recipe = self.plan.recipe
        return Protocol(recipe.cluster, recipe.seed, recipe.hardware.count_threads())

    def build_topics(self, linked_vectors: np.ndarray, untuned: np.ndarray | None = None) -> TopicSpace:
        return build_topic_space(linked_vectors, self._lexical, self.plan.recipe.topics, self.protocol.threads, untuned)

    def find_curve(self, scored_vectors: np.ndarray, topics: TopicSpace | None) -> Elbow | KCurve:
        recipe = self.plan.recipe
        if topics and recipe.cluster.space == "topics":
            return find_k(topics.points, recipe.cluster.max_k, recipe.seed, self.protocol.threads)
        return self.protocol.find_elbow(scored_vectors)

    def choose_k(self, curve: Elbow | KCurve | None) -> int:
        if (k := self.plan.recipe.cluster.k) != "auto":
            return k
        assert curve
        return curve.k

    def score_sample(self, vectors: np.ndarray, k: int, topics: TopicSpace | None) -> tuple[Scores, Partition]:
        samples, reference = self.plan.samples, None
        if topics and len(samples.held_back):
            places = topics.points[samples.in_space.searchsorted(samples.scored)]
            reference = Reference(places, samples.scored.searchsorted(samples.held_back))
        return self.protocol.score(vectors, k, self.plan.find_scoring_labels(samples.scored), reference)

    def survey_corpus(self, vectors: np.ndarray, curve: Elbow | KCurve | None, untuned: np.ndarray | None) -> Survey:
        """`curve` is the untuned model's. The topic space gets a new one, since training changes it."""
        samples, recipe, threads = self.plan.samples, self.plan.recipe, self.protocol.threads
        topics = self.build_topics(vectors[samples.in_space], untuned) if recipe.cluster.space == "topics" else None
        if topics or curve is None:
            curve = self.find_curve(vectors[samples.scored], topics)
        k = self.choose_k(curve)
        scores, mapped = self.protocol.score(vectors[samples.mapped], k, self.plan.find_scoring_labels(samples.mapped))
        shown = next(run for run, layout in enumerate(mapped.layouts[::2]) if layout is mapped.points)
        peers = samples.in_space[find_peers(vectors[samples.in_space], vectors, threads)[1]]
        classes = self.plan.number_classes(samples.in_space)
        geometry = Geometry(samples.mapped, np.stack(mapped.layouts), shown, samples.in_space, topics, peers, classes)
        return Survey(geometry, scores, curve)

    @cached_property
    def _lexical(self) -> np.ndarray | None:
        texts = self.plan.corpus.texts
        if not texts:
            return None
        return compute_lexical_vectors([texts[row] for row in self.plan.samples.in_space], self.plan.recipe.seed)
