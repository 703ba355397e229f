"""The words of a corpus: its TF-IDF space, the texts that give a held-back one away, and those foreign to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from stk_train.han import HAN
from stk_train.word_breaks import MARKS, space_words

# Chinese has no spaces, so each pair of neighbouring characters stands for a word.
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W\d_{HAN}](?:[^\W_{HAN}]++|[{MARKS}])++)")
_MAX_CHARACTERS = 4000
_DIMENSIONS = 256
_COPY_COSINE, _COPY_CHARACTERS = 0.7, 600
_BLOCK = 10_000
_STRANGE_SHARE = 0.005
# Where every known text has a near twin, a few new words would otherwise make a stranger.
_ALWAYS_FAMILIAR = 0.8


def compute_lexical_vectors(texts: Sequence[str]) -> np.ndarray | None:
    """The latent semantic analysis of `texts`, in the shape (texts, up to 256), strongest direction first.

    None if the texts share next to no words.
    """
    vectorizer = TfidfVectorizer(analyzer=_find_terms, min_df=2, sublinear_tf=True, dtype=np.float32)
    try:
        weights = vectorizer.fit_transform(texts)
    except ValueError:
        return None
    left, lengths, _ = randomized_svd(weights, min(_DIMENSIONS, *weights.shape), n_iter=4, random_state=0)
    return left * lengths if len(lengths) > 1 else None


def find_near_copies(texts: Sequence[str], rows: np.ndarray) -> csr_array:
    """A boolean matrix of the shape (rows, texts): which of `texts` have nearly the wording of each text in `rows`."""
    vectorizer = HashingVectorizer(
        analyzer=lambda text: find_shingles(text[:_COPY_CHARACTERS]),
        binary=True,
        alternate_sign=False,
        dtype=np.float32,
    )
    own = vectorizer.transform([texts[row] for row in rows]).T.tocsr()
    blocks = (vectorizer.transform(texts[start : start + _BLOCK]) for start in range(0, len(texts), _BLOCK))
    return csr_array(vstack([block @ own >= _COPY_COSINE for block in blocks]).T)


def find_strangers(known: Sequence[str], texts: Sequence[str]) -> np.ndarray:
    """For each of `texts`, whether it shares less of its words with the `known` ones than nearly all of those do."""
    counts = Counter(term for text in known for term in set(_find_terms(text)))

    def measure_familiarity(text: str, own_count: int) -> float:
        terms = set(_find_terms(text))
        return sum(counts[term] > own_count for term in terms) / len(terms) if terms else 1

    least = min(np.quantile([measure_familiarity(text, 1) for text in known], _STRANGE_SHARE), _ALWAYS_FAMILIAR)
    return np.array([measure_familiarity(text, 0) for text in texts]) < least


def find_shingles(text: str) -> list[str]:
    """The terms of `text` and their pairs, since texts of one narrow topic share most of their single words."""
    terms = _find_terms(text)
    return terms + list(map(" ".join, pairwise(terms)))


def _find_terms(text: str) -> list[str]:
    return [pair or word for pair, word in _TERM.findall(space_words(text[:_MAX_CHARACTERS]).lower())]
