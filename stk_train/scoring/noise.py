"""Structureless data to measure a silhouette against."""

import numpy as np
from scipy import linalg


class MatchedNoise:
    """Gaussian clouds with exactly the size, mean and covariance of the given vectors."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.size, self.mean = len(vectors), vectors.mean(axis=0)
        _, lengths, axes = np.linalg.svd(vectors - self.mean, full_matrices=False)
        self.scaled_axes = (lengths[:, None] * axes)[: self.size - 1]

    def draw(self, seed: int) -> np.ndarray:
        noise = np.random.default_rng([seed, 2]).standard_normal((self.size, len(self.scaled_axes)), dtype=np.float32)
        # A raw draw adds its own sampling error to the covariance, which would raise the floor of a small corpus.
        white, triangle = linalg.qr(noise - noise.mean(axis=0), mode="economic")
        return self.mean + (white * np.sign(triangle.diagonal())) @ self.scaled_axes
