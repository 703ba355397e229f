"""The words of a corpus: its TF-IDF space, the texts that are foreign to it, and a copy with no topics."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from stk_train.han import HAN

# Chinese has no spaces, so each pair of neighbouring characters stands for a word.
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W\d_{HAN}][^\W_{HAN}]+)")
_PIECE = re.compile(rf"[{HAN}]{{1,2}}|\s*[^\s{HAN}]+")
_MAX_CHARACTERS = 4000
_DIMENSIONS = 256
_STRANGE_SHARE = 0.005
# Where every known text has a near twin, a few new words would otherwise make a stranger.
_ALWAYS_FAMILIAR = 0.8


def compute_lexical_vectors(texts: Sequence[str], seed: int) -> np.ndarray | None:
    """Latent semantic analysis, strongest direction first. None if the texts share next to no words."""
    vectorizer = TfidfVectorizer(analyzer=_find_terms, min_df=2, sublinear_tf=True, dtype=np.float32)
    try:
        weights = vectorizer.fit_transform(texts)
    except ValueError:
        return None
    left, lengths, _ = randomized_svd(weights, min(_DIMENSIONS, *weights.shape), n_iter=4, random_state=seed)
    return left * lengths if len(lengths) > 1 else None


def find_strangers(known: Sequence[str], texts: Sequence[str]) -> np.ndarray:
    """Which texts share less of their words with the known ones than almost any of those shares with the rest."""
    counts = Counter(term for text in known for term in set(_find_terms(text)))

    def measure_familiarity(text: str, own_count: int) -> float:
        terms = set(_find_terms(text))
        return sum(counts[term] > own_count for term in terms) / len(terms) if terms else 1

    least = min(np.quantile([measure_familiarity(text, 1) for text in known], _STRANGE_SHARE), _ALWAYS_FAMILIAR)
    return np.array([measure_familiarity(text, 0) for text in texts]) < least


def shuffle_words(texts: Sequence[str], seed: int) -> list[str]:
    """Texts of the same lengths and the same words, with no topics."""
    pieces = [_PIECE.findall(f" {text[:_MAX_CHARACTERS]}") for text in texts]
    dealt = np.array([piece for text in pieces for piece in text], dtype=object)
    np.random.default_rng([seed, 4]).shuffle(dealt)
    return ["".join(text).strip() for text in np.split(dealt, np.cumsum([len(text) for text in pieces])[:-1])]


def _find_terms(text: str) -> list[str]:
    return [pair or word for pair, word in _TERM.findall(text[:_MAX_CHARACTERS].lower())]
