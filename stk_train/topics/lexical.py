"""The words of a corpus: its TF-IDF space, and the texts that would give a held-back one away."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from stk_train.han import HAN
from stk_train.word_breaks import MARKS, space_words

# Chinese has no spaces, so each pair of neighbouring characters stands for a word.
_TERM = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W\d_{HAN}](?:[^\W_{HAN}]++|[{MARKS}])++)")
_MAX_CHARACTERS = 4000
_DIMENSIONS = 256
_COPY_COSINE, _COPY_CHARACTERS = 0.7, 600
_BLOCK = 10_000


def compute_lexical_vectors(texts: Sequence[str]) -> np.ndarray | None:
    """The latent semantic analysis of `texts`, in the shape (texts, up to 256), strongest direction first.

    None if the texts share next to no words.
    """
    vectorizer = TfidfVectorizer(analyzer=_find_terms, min_df=2, sublinear_tf=True, dtype=np.float32)
    try:
        weights = vectorizer.fit_transform(texts)
    except ValueError:
        return None
    with threadpool_limits(1, "blas"):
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


def fit_term_weights(known: Sequence[str]) -> tuple[csr_array, Callable[[Sequence[str]], csr_array]] | None:
    """TF-IDF vectors of the `known` texts, and a function that weighs other texts alike. None if they have no words."""
    counter = HashingVectorizer(analyzer=_find_terms, alternate_sign=False, norm=None, dtype=np.float32)
    counts = counter.transform(known)
    if not counts.nnz:
        return None
    weigher = TfidfTransformer(sublinear_tf=True).fit(counts)
    return csr_array(weigher.transform(counts)), lambda texts: csr_array(weigher.transform(counter.transform(texts)))


def find_shingles(text: str) -> list[str]:
    """The terms of `text` and their pairs, since texts of one narrow topic share most of their single words."""
    terms = _find_terms(text)
    return terms + list(map(" ".join, pairwise(terms)))


def _find_terms(text: str) -> list[str]:
    return [pair or word for pair, word in _TERM.findall(space_words(text[:_MAX_CHARACTERS]).lower())]
