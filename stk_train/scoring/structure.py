"""Whether vectors form groups that noise would not."""

from math import inf
from typing import NamedTuple

from stk_train.results import SpaceScores

# Texts of randomly drawn words clear the Gaussian floor by a little, since their embeddings are not quite Gaussian.
_MIN_MARGIN = 0.01
# Where that is measured, by shuffling the words, the measure takes its place, with room for its error.
_SHUFFLED_RATIO, _SHUFFLED_MARGIN = 1.5, 0.004
# Shuffled abstracts have cleared the floor by up to 0.006.
_MOST_IN_LONG_TEXTS = 0.008
_MIN_SPREADS = 3
# Among a few texts, one close pair moves the silhouette by about this much, divided by their number.
_ONE_PAIR = 0.8


def has_structure(scores: SpaceScores, shuffled_margin: float | None = None) -> bool:
    """Whether the silhouette in `scores` clears its floor, and `shuffled_margin` where words were shuffled.

    The scores must be those of the embeddings, because t-SNE draws blobs from noise too.
    """
    by_words = _MIN_MARGIN
    if shuffled_margin is not None:
        by_words = _SHUFFLED_RATIO * max(shuffled_margin, 0) + _SHUFFLED_MARGIN
    # Only the floor's spread says what chance can do. The real one is wide when KMeans has two good answers.
    return scores.margin.mean > max(by_words, _MIN_SPREADS * scores.floor.std, _ONE_PAIR / (scores.texts or inf))


def is_beyond_doubt(scores: SpaceScores) -> bool:
    """Whether long texts with these `scores` have structure, whatever they would score with their words shuffled."""
    return has_structure(scores, _MOST_IN_LONG_TEXTS)


class Structure(NamedTuple):
    """What qualifies the test of the untuned embeddings. A run's history and its result have the same fields."""

    shuffled_margin: float | None
    finer_structure: bool
    weak_encoder: bool

    def is_found(self, scores: SpaceScores) -> bool:
        """Whether the corpus has groups, where its untuned embeddings have these `scores`."""
        return self.weak_encoder or self.finer_structure or has_structure(scores, self.shuffled_margin)
