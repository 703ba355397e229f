"""The topic space: embeddings and words, reduced to what neighbouring texts share, and smoothed over their graph."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.config.schema import TopicsConfig
from stk_train.neighbours import find_neighbours
from stk_train.parallel import run_all

_EMBEDDING_DIMENSIONS = 200
# The weaker directions of TF-IDF only add noise to a distance, until the projection has weighed them.
_GRAPH_LEXICAL_DIMENSIONS = 100
_DIMENSIONS = 128
_PROJECTION_RIDGE = 0.2
# The projection forgets what sets a small topic apart, so the embeddings keep a share in the second graph.
_EMBEDDING_SHARE = 0.7
# A link to the neighbour of this rank weighs half as much as one to the nearest.
_HALF_WEIGHT_RANK = 3
_SMOOTHING_STEPS = 8
# Smoothing can put near-copies on one point, and KMeans would then find fewer clusters than were asked for.
_JITTER = 0.01
_TRANSLATION_RIDGE, _TRANSLATED_SCALE = 3, 1.5
_BLOCK = 2048


@dataclass(frozen=True)
class TopicSpace:
    points: np.ndarray
    """Unit vectors, one for each text."""
    neighbours: np.ndarray
    """For each text, the rows of its nearest others, nearest first."""
    features: np.ndarray
    """What the space was made from: each text's own embedding and words, unsmoothed."""
    embedding_size: int
    """How many of the features' first columns come from the embedding."""
    smoothing: float = TopicsConfig().smoothing
    languages: np.ndarray | None = None
    """A number for each text's language, if there are several."""

    def rebuild(self, rows: np.ndarray) -> TopicSpace:
        """The space that only the texts in `rows` would make of their features, with links of their own."""
        features, size = self.features[rows], self.embedding_size
        first, languages = features[:, : size + _GRAPH_LEXICAL_DIMENSIONS], self.languages
        count = min(self.neighbours.shape[1], _count_neighbours(len(rows)))
        return _arrange(first, features, size, None if languages is None else languages[rows], count, self.smoothing, 1)


def build_topic_space(
    vectors: np.ndarray,
    lexical: np.ndarray | None,
    config: TopicsConfig,
    threads: int,
    untuned: np.ndarray | None = None,
    languages: np.ndarray | None = None,
) -> TopicSpace:
    """The topic space of some texts, from their `vectors` and their `lexical` vectors, where they have words.

    `untuned` has the base model's vectors, if `vectors` are a tuned one's. They keep detail that training gave up.
    `languages` has each text's language, if there are several. What sets them apart is then left out.
    """
    languages = None if languages is None else np.unique(languages, return_inverse=True)[1]
    groups = _group(languages, len(vectors))

    centre_each = partial(centre_languages, languages=languages)
    with threadpool_limits(1):
        models = [centre_each(normalize(one)) for one in (vectors, untuned) if one is not None]
        meaning = _reduce(np.hstack(models) / len(models) ** 0.5, _EMBEDDING_DIMENSIONS)
        first = features = meaning
        if lexical is not None and config.word_weight:
            scale = (config.word_weight / (1 - config.word_weight)) ** 0.5
            if len(groups) > 1:
                lexical, scale = _translate(centre_each(lexical), meaning, groups), _TRANSLATED_SCALE * scale
            first = np.hstack([meaning, scale * centre_each(lexical[:, :_GRAPH_LEXICAL_DIMENSIONS])])
            features = np.hstack([meaning, scale * centre_each(lexical)])
        count = min(config.neighbours, _count_neighbours(len(vectors)))
        return _arrange(first, features, meaning.shape[1], languages, count, config.smoothing, threads)


def build_word_space(lexical: np.ndarray) -> np.ndarray:
    """Unit vectors from the strongest directions of the `lexical` ones. No encoder has any part in them."""
    return centre(lexical[:, :_GRAPH_LEXICAL_DIMENSIONS])


def make_graph(neighbours: np.ndarray) -> csr_array:
    """Symmetric weights between each text and its `neighbours`, which come nearest first."""
    size, count = neighbours.shape
    weights = np.tile(1 / (1 + np.arange(count, dtype=np.float32) / _HALF_WEIGHT_RANK), size)
    graph = csr_array((weights, neighbours.ravel(), np.arange(0, size * count + 1, count)), shape=(size, size))
    return graph + graph.T


def make_walk(neighbours: np.ndarray) -> csr_array:
    """A matrix whose rows average over a text's `neighbours`, and over the texts that have it as theirs."""
    return normalize(make_graph(neighbours), "l1")


def add_ridge(scatter: np.ndarray, amount: float) -> np.ndarray:
    """The square matrix `scatter` in double precision, with `amount` added to its diagonal so that it inverts."""
    return scatter.astype(np.float64) + max(amount, 1e-9) * np.eye(len(scatter))


def centre(points: np.ndarray) -> np.ndarray:
    """Unit vectors that point from the mean of `points` to each of them."""
    return normalize(points - points.mean(axis=0))


def centre_languages(points: np.ndarray, languages: np.ndarray | None) -> np.ndarray:
    """As `centre`, but from the mean of the `points` of one language, where `languages` gives each point's."""
    centred = np.empty_like(points)
    for rows in _group(languages, len(points)):
        centred[rows] = centre(points[rows])
    return centred


def _arrange(
    first: np.ndarray,
    features: np.ndarray,
    embedding_size: int,
    languages: np.ndarray | None,
    count: int,
    smoothing: float,
    threads: int,
) -> TopicSpace:
    """Texts are linked by the vectors in `first`, projected by those links, linked again, and smoothed."""
    groups, meaning = _group(languages, len(features)), features[:, :embedding_size]
    features = features - features.mean(axis=0)
    points = _project(features, make_walk(_link(first, groups, count, threads)), smoothing)
    second = np.hstack([(1 - _EMBEDDING_SHARE) ** 0.5 * points, _EMBEDDING_SHARE**0.5 * meaning])
    neighbours = _link(second, groups, count, threads)
    points = centre(smooth(points, make_walk(neighbours), smoothing))
    points += np.random.default_rng(0).normal(0, _JITTER / points.shape[1] ** 0.5, points.shape)
    return TopicSpace(normalize(points), neighbours, features, embedding_size, smoothing, languages)


def _count_neighbours(texts: int) -> int:
    """A small corpus has small topics, which many neighbours would run together."""
    return max(2, texts // 15)


def _group(languages: np.ndarray | None, texts: int) -> list[np.ndarray]:
    return (
        [np.arange(texts)] if languages is None else [np.flatnonzero(languages == one) for one in np.unique(languages)]
    )


def _reduce(points: np.ndarray, dimensions: int) -> np.ndarray:
    return points @ linalg.eigh(points.T @ points)[1][:, -dimensions:]


def _translate(lexical: np.ndarray, meaning: np.ndarray, languages: list[np.ndarray]) -> np.ndarray:
    """Languages share no words. So each one's words predict the `meaning`, whose strongest direction comes first."""
    predicted = np.empty_like(meaning)
    for rows in languages:
        predicted[rows] = Ridge(_TRANSLATION_RIDGE).fit(lexical[rows], meaning[rows]).predict(lexical[rows])
    return predicted[:, ::-1]


def _link(points: np.ndarray, languages: list[np.ndarray], count: int, threads: int) -> np.ndarray:
    """Each text's `count` nearest others. The rows of each of the `languages` supply their share of them."""
    unit = normalize(points)

    def link_block(block: np.ndarray) -> np.ndarray:
        found, ranks = [], []
        for rows in languages:
            wanted = min(len(rows), math.ceil(count * len(rows) / len(unit)) + 1)
            found.append(nearest := rows[find_neighbours(unit[rows], wanted, unit[block])[1]])
            is_other = nearest != block[:, None]
            ranks.append(np.where(is_other, (is_other.cumsum(axis=1) - 0.5) / len(rows), np.inf))
        return np.take_along_axis(np.hstack(found), np.hstack(ranks).argsort(axis=1, kind="stable")[:, :count], axis=1)

    blocks = np.array_split(np.arange(len(unit)), 1 + len(unit) // _BLOCK)
    return np.concatenate(run_all("Linking texts", link_block, blocks, threads))


def smooth(points: np.ndarray, walk: csr_array, share: float) -> np.ndarray:
    """`points` after personalised PageRank over `walk`. Each keeps 1 - `share` of itself, so topics stay apart."""
    smoothed = points
    for _ in range(_SMOOTHING_STEPS):
        smoothed = (1 - share) * points + share * (walk @ smoothed)
    return smoothed


def _project(features: np.ndarray, walk: csr_array, share: float) -> np.ndarray:
    """Onto the directions that vary between neighbourhoods and not within them. This weighs each word direction."""
    between, within = smooth(features, walk, share), features - walk @ features
    ridge = _PROJECTION_RIDGE * float(np.square(features).sum()) / features.shape[1]
    ratios, axes = linalg.eigh(between.T @ between, add_ridge(within.T @ within, ridge))
    weighted = axes[:, -_DIMENSIONS:] * ratios[-_DIMENSIONS:].clip(min=0) ** 0.25
    return normalize(features @ weighted.astype(np.float32))
