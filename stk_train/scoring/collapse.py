"""Tells a wrecked encoder from one that has only changed."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize


@dataclass(frozen=True)
class Extent:
    """How much room a cloud of unit vectors takes."""

    variance: float
    dimensions: float


def measure_extent(vectors: np.ndarray) -> Extent:
    """The total variance of `vectors` at unit length, and the effective number of dimensions that it spreads over."""
    unit = normalize(vectors.astype(np.float64))
    covariance = np.cov(unit, rowvar=False)
    variance = float(covariance.trace())
    return Extent(variance, dimensions=variance**2 / max(float(np.square(covariance).sum()), 1e-300))


def expect_extent(untuned: np.ndarray, target: np.ndarray | None) -> Extent:
    """The extent to hold a checkpoint to: that of the `untuned` vectors, in no more dimensions than any `target`.

    `target` has the points that training pulls the texts to. A model that learns a space of few dimensions ends with as
    few, and has not collapsed.
    """
    extent = measure_extent(untuned)
    if target is None:
        return extent
    return Extent(extent.variance, min(extent.dimensions, measure_extent(target).dimensions))


def find_failure(vectors: np.ndarray, untuned: Extent | None) -> str | None:
    """Why `vectors` are unusable, as NaN or as collapsed beside any `untuned` extent, or None if they are sound.

    A wrecked encoder puts every text on a point or a line, and that earns a high silhouette.
    """
    if not np.isfinite(vectors).all():
        return "the embeddings are NaN"
    extent = measure_extent(vectors)
    untuned = untuned or extent
    if extent.variance < max(untuned.variance / 100, 1e-10):
        return "the embeddings collapsed to a point"
    if extent.dimensions < min(5, untuned.dimensions / 4):
        return f"the embeddings collapsed from {untuned.dimensions:.0f} dimensions to {extent.dimensions:.0f}"
    return None
