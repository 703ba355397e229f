"""The words of a corpus: its TF-IDF space, and a copy of it with the words dealt out at random."""

import re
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


def compute_lexical_vectors(texts: Sequence[str], seed: int) -> np.ndarray | None:
    """Latent semantic analysis, strongest direction first. None if the texts share next to no words."""
    vectorizer = TfidfVectorizer(analyzer=_find_terms, min_df=2, sublinear_tf=True, dtype=np.float32)
    try:
        weights = vectorizer.fit_transform(texts)
    except ValueError:
        return None
    left, lengths, _ = randomized_svd(weights, min(_DIMENSIONS, *weights.shape), n_iter=4, random_state=seed)
    return left * lengths if len(lengths) > 1 else None


def shuffle_words(texts: Sequence[str], seed: int) -> list[str]:
    """Texts of the same lengths and the same words, with no topics."""
    pieces = [_PIECE.findall(f" {text[:_MAX_CHARACTERS]}") for text in texts]
    dealt = np.array([piece for text in pieces for piece in text], dtype=object)
    np.random.default_rng([seed, 4]).shuffle(dealt)
    return ["".join(text).strip() for text in np.split(dealt, np.cumsum([len(text) for text in pieces])[:-1])]


def _find_terms(text: str) -> list[str]:
    return [pair or word for pair, word in _TERM.findall(text[:_MAX_CHARACTERS].lower())]
