"""A run that ends with its topic model: no map, no report, and no folder that outlasts it."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
lazy from sentence_transformers import SentenceTransformer

from stk_train.pipeline.analysis import Analysis, gather_records
from stk_train.pipeline.finish import EmbeddedCorpus, grow_tree
from stk_train.pipeline.plan import Plan
from stk_train.records import Records
from stk_train.results import Comparison, Tuning, Value
from stk_train.topics.tree import TopicTree
lazy from stk_train.encoder.saved import load_saved_model
lazy from stk_train.pipeline.tuning import run_model

# An alias is not evaluated with the class, so a fit to ready vectors never imports torch.
type _Encoder = SentenceTransformer | None


class Verdicts(Value):
    """The fields of a Result that say whether to trust the topics and the model."""

    structure_found: bool
    tuning: Tuning = "not_trained"
    comparison: Comparison | None = None


@dataclass(frozen=True)
class FittedTopics:
    tree: TopicTree
    records: Records
    """Without their texts."""
    vectors: np.ndarray
    """One for each distinct text."""
    verdicts: Verdicts
    encoder: _Encoder = None


def fit_topics(plan: Plan) -> FittedTopics:
    """The tree that a run of `plan` would deliver. The plan's folder holds only the model, and can then be deleted."""
    if plan.vectors is not None:
        return _fit_tree(Analysis(plan), EmbeddedCorpus(plan.vectors))
    fitted = run_model(plan, lambda recorder, embedded: _fit_tree(recorder.analysis, embedded))
    return replace(fitted, encoder=load_saved_model(plan.folder / "best"))


def _fit_tree(analysis: Analysis, embedded: EmbeddedCorpus) -> FittedTopics:
    plan, protocol, vectors = analysis.plan, analysis.protocol, embedded.vectors
    clusterer, curve = analysis.make_tree_clusterer(vectors, embedded.untuned)
    k, records = analysis.choose_k(curve), gather_records(plan.corpus)
    tree, _ = grow_tree(analysis, vectors, records, clusterer, k)
    if embedded.history.checkpoints:
        selection = embedded.history.select(plan.recipe)
        verdicts = Verdicts(
            structure_found=selection.structure_found, tuning=selection.verdict, comparison=selection.comparison
        )
    else:
        scores = protocol.score_embeddings(vectors[plan.samples.mapped], k)
        structure = analysis.examine_structure(scores, vectors[plan.samples.scored], k, embedded.embed_shuffled)
        verdicts = Verdicts(structure_found=structure.is_found(scores))
    return FittedTopics(tree, replace(records, source=pa.table({}), fields=pa.table({})), vectors, verdicts)
