"""Which checkpoint wins, and what the scores allow a run to claim. No label is read here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from stk_train.results import Checkpoint, Scores, Tuning

# Texts of randomly drawn words clear the Gaussian floor by a little, since their embeddings are not quite Gaussian.
_MIN_MARGIN = 0.01
# Where that is measured, by shuffling the words, the measure takes its place, with room for its error.
_SHUFFLED_RATIO, _SHUFFLED_MARGIN = 1.5, 0.004
_MIN_SPREADS = 3
# Where every seed finds the same clusters there is no spread, and a few texts that change sides would count as a gain.
_MIN_GAIN = 0.005


@dataclass(frozen=True)
class Extent:
    """How much room a cloud of unit vectors takes."""

    variance: float
    dimensions: float


def measure_extent(vectors: np.ndarray) -> Extent:
    unit = normalize(vectors.astype(np.float64))
    covariance = np.cov(unit, rowvar=False)
    variance = float(covariance.trace())
    return Extent(variance, dimensions=variance**2 / max(float(np.square(covariance).sum()), 1e-300))


def expect_extent(untuned: np.ndarray, target: np.ndarray | None) -> Extent:
    """A model that learns a space of few dimensions ends with as few, and has not collapsed."""
    extent = measure_extent(untuned)
    if target is None:
        return extent
    return Extent(extent.variance, min(extent.dimensions, measure_extent(target).dimensions))


def find_failure(vectors: np.ndarray, untuned: Extent | None) -> str | None:
    """A wrecked encoder puts every text on a point or a line, and that earns a high silhouette."""
    if not np.isfinite(vectors).all():
        return "the embeddings are NaN"
    extent = measure_extent(vectors)
    untuned = untuned or extent
    if extent.variance < max(untuned.variance / 100, 1e-10):
        return "the embeddings collapsed to a point"
    if extent.dimensions < min(5, untuned.dimensions / 4):
        return f"the embeddings collapsed from {untuned.dimensions:.0f} dimensions to {extent.dimensions:.0f}"
    return None


def choose_best(checkpoints: Sequence[Checkpoint], trained_only: bool = False) -> int | None:
    """The step with the best criterion. A tie goes to the earlier step."""
    criteria = {
        one.step: one.scores.criterion.mean for one in checkpoints if one.scores and (one.step or not trained_only)
    }
    return max(criteria, key=criteria.__getitem__, default=None)


def choose_winner(checkpoints: Sequence[Checkpoint], shuffled_margin: float | None) -> int:
    untuned = checkpoints[0].scores
    # A topic space can be made of noise too, and a model that has learnt it is no better.
    if untuned and untuned.topic_silhouette and not has_structure(untuned, shuffled_margin):
        return 0
    return choose_best(checkpoints) or 0


def has_structure(scores: Scores, shuffled_margin: float | None = None) -> bool:
    """Judged on the embeddings, because t-SNE draws blobs from noise too."""
    by_words = _MIN_MARGIN
    if shuffled_margin is not None:
        by_words = _SHUFFLED_RATIO * max(shuffled_margin, 0) + _SHUFFLED_MARGIN
    # Only the floor's spread says what chance can do. The real one is wide when KMeans has two good answers.
    return scores.embeddings.margin.mean > max(by_words, _MIN_SPREADS * scores.embeddings.floor.std)


def judge_tuning(checkpoints: Sequence[Checkpoint], winner: int) -> Tuning:
    if len(checkpoints) == 1:
        return "not_trained"
    scores = {one.step: one.scores for one in checkpoints if one.scores}
    if not winner:
        return "did_not_help"
    before, after = scores[0], scores[winner]
    gain = after.criterion - before.criterion
    if gain.mean <= max(gain.std, _MIN_GAIN):
        return "within_spread"
    if after.topic_silhouette:
        return "helped"
    # Squeezing the vectors into fewer directions raises a silhouette and its floor alike.
    lift = after.embeddings.margin - before.embeddings.margin
    confirmed = has_structure(after) and lift.mean > lift.std and after.map.margin.mean > before.map.margin.mean
    return "helped" if confirmed else "map_only"
