"""The layer after pooling. It gives search and grouping a part of the vector each, so that they do not compete.

The first part is the encoder's vector, whitened: what all of the corpus shares counts for less, and detail for more.
The second is the text's place in the topic space, predicted by ridge regression from the vector and from how far it
lies inside each of many small regions of the corpus.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import linalg
from sentence_transformers.sentence_transformer.modules import Dense, Normalize
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.neighbours import find_neighbours, scale_to_unit

_WHITENING_POWER = 0.4
_REGIONS = 1024
# A region's centre is a mean, so that the published weights hold no one document's vector.
_CENTRE_TEXTS = 8
# The regions hold between these shares of the corpus, to suit broad topics and fine ones.
_REGION_SHARES = (0.1, 0.01)
_RIDGE = 0.3


@dataclass(frozen=True)
class TopicLayer:
    whitening: np.ndarray
    centres: np.ndarray
    thresholds: np.ndarray
    """A text is inside a region by as much as its product with the centre exceeds this."""
    weights: np.ndarray
    offset: np.ndarray
    share: float = 0
    """Of the output's squared length, what the place in the topic space takes on average."""

    def with_share(self, share: float) -> TopicLayer:
        """The same layer, with the place in the topic space taking this `share` of the output's squared length."""
        return replace(self, share=share)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors of the shape (texts, encoder's size + topic space's size), from the encoder's `vectors`."""
        unit = scale_to_unit(vectors)
        places = _list_features(unit, self.centres, self.thresholds) @ self.weights + self.offset
        return scale_to_unit(np.hstack([(1 - self.share) ** 0.5 * unit @ self.whitening, self.share**0.5 * places]))

    def make_modules(self) -> list[torch.nn.Module]:
        """Plain sentence-transformers modules that compute `apply`."""
        size, regions = self.whitening.shape[0], len(self.centres)
        # A ReLU lets any x through as relu(x) - relu(-x).
        widening = np.vstack([-np.eye(size), np.eye(size), self.centres])
        detail = (1 - self.share) ** 0.5 * np.vstack([self.whitening, np.zeros((regions, size))])
        joining = np.hstack([detail, self.share**0.5 * self.weights])
        return [
            Normalize(),
            _make_dense(widening, np.r_[np.zeros(2 * size), -self.thresholds], torch.nn.ReLU()),
            _make_dense(np.vstack([-joining[:size], joining]).T, np.r_[np.zeros(size), self.share**0.5 * self.offset]),
            Normalize(),
        ]


@threadpool_limits.wrap(limits=1)
def fit_whitening(vectors: np.ndarray, strength: float = 1) -> np.ndarray:
    """A square matrix that damps the strongest directions of `vectors`; a `strength` of 0 leaves them as they are."""
    unit = normalize(vectors)
    # Centring would shift text from outside the domain by the corpus's mean, and make all of it look alike.
    variances, axes = linalg.eigh(unit.T @ unit / len(unit))
    variances = variances.clip(min=0)
    scales = (variances + variances.mean()) ** (-_WHITENING_POWER * strength)
    return ((axes * scales) @ axes.T / np.sqrt(variances @ scales**2)).astype(np.float32)


def fit_topic_layer(vectors: np.ndarray, places: np.ndarray, strength: float, seed: int) -> TopicLayer:
    """Fits the layer to the encoder's `vectors` of the training texts, and their `places` in the topic space.

    `strength`, from 0 to 1, scales the whitening, and `seed` picks the regions. The result's share is 0.
    """
    unit = normalize(vectors)
    picked = np.random.default_rng([seed, 9]).permutation(len(unit))[:_REGIONS]
    nearest = find_neighbours(unit, min(_CENTRE_TEXTS, len(unit)), unit[picked])[1]
    centres = normalize(unit[nearest].mean(axis=1) - unit.mean(axis=0))
    products = np.sort(centres @ unit.T)
    ranks = ((1 - np.geomspace(*_REGION_SHARES, len(centres))) * (len(unit) - 1)).astype(int)
    thresholds = products[np.arange(len(centres)), ranks]
    # The vector and the regions get the same total variance, so that one ridge suits both.
    scale = np.sqrt(unit.var(axis=0).sum() / max((products - thresholds[:, None]).clip(min=0).var(axis=1).sum(), 1e-6))
    centres, thresholds = centres * scale, thresholds * scale

    features = _list_features(unit, centres, thresholds)
    features -= (mean := features.mean(axis=0))
    scatter = (features.T @ features).astype(np.float64)
    ridge = max(_RIDGE * scatter.trace() / len(scatter), 1e-9)
    weights = linalg.solve(scatter + ridge * np.eye(len(scatter)), features.T @ places, assume_a="pos")
    weights = weights.astype(np.float32)
    weights /= max(np.sqrt(np.square(features @ weights).sum(axis=1).mean()), 1e-6)
    return TopicLayer(fit_whitening(unit, strength), centres, thresholds, weights, -mean @ weights)


def _list_features(unit: np.ndarray, centres: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.hstack([unit, (unit @ centres.T - thresholds).clip(min=0)])


def _make_dense(weight: np.ndarray, bias: np.ndarray, activation: torch.nn.Module | None = None) -> Dense:
    weights, biases = (torch.tensor(np.ascontiguousarray(one), dtype=torch.float32) for one in (weight, bias))
    return Dense(*weight.shape[::-1], activation_function=activation, init_weight=weights, init_bias=biases)
