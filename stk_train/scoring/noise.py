"""Structureless data to measure a silhouette against."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from stk_train.han import HAN
from stk_train.word_breaks import space_words

_PIECE = re.compile(rf"[{HAN}]{{1,2}}|\s*[^\s{HAN}]+")
_MAX_CHARACTERS = 4000


class MatchedNoise:
    """Gaussian clouds with exactly the size, mean and covariance of the given vectors."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.size, self.mean = len(vectors), vectors.mean(axis=0)
        _, lengths, axes = linalg.svd(vectors - self.mean, full_matrices=False)
        self.scaled_axes = (lengths[:, None] * axes)[: self.size - 1]

    def draw(self, seed: int) -> np.ndarray:
        """The cloud of this `seed`, in the shape of the given vectors."""
        noise = np.random.default_rng([seed, 2]).standard_normal((self.size, len(self.scaled_axes)), dtype=np.float32)
        # A raw draw adds its own sampling error to the covariance, which would raise the floor of a small corpus.
        noise -= noise.mean(axis=0)
        if self.size < 2 * noise.shape[1]:
            white, triangle = linalg.qr(noise, mode="economic")
            return self.mean + (white * np.sign(triangle.diagonal())) @ self.scaled_axes
        # This is the same in half the time, but would lose its precision on a matrix that is nearly square.
        return self.mean + noise @ linalg.solve_triangular(linalg.cholesky(noise.T @ noise), self.scaled_axes)


def shuffle_words(texts: Sequence[str], seed: int) -> list[str]:
    """`texts` with their words dealt out among them at random, by `seed`: as many words in each, but no topics."""
    pieces = [_PIECE.findall(f" {space_words(text[:_MAX_CHARACTERS])}") for text in texts]
    dealt = np.array([piece for text in pieces for piece in text], dtype=object)
    np.random.default_rng([seed, 4]).shuffle(dealt)
    return ["".join(text).strip() for text in np.split(dealt, np.cumsum([len(text) for text in pieces])[:-1])]
