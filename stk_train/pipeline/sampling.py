"""Which texts each stage works on. Every larger sample contains the smaller ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stk_train.config.schema import Recipe

_SHUFFLED = 500


@dataclass(frozen=True)
class Samples:
    """Each is a sorted array of positions among the distinct texts."""

    recipe: Recipe
    size: int
    """The number of families. Only the texts that stand for them are drawn."""

    @cached_property
    def scored(self) -> np.ndarray:
        """The texts that checkpoints are scored on."""
        return self._draw(self.recipe.select.sample_size)

    @cached_property
    def shuffled(self) -> np.ndarray:
        """Enough long texts to show what shuffled words score."""
        k = self.recipe.cluster.k
        return self._draw(max(_SHUFFLED, 5 * (self.recipe.cluster.max_k if k == "auto" else k)))

    @cached_property
    def mapped(self) -> np.ndarray:
        """The texts that t-SNE lays out."""
        return self._draw(self.recipe.cluster.map_size)

    @cached_property
    def in_space(self) -> np.ndarray:
        """The texts of the topic space."""
        return self._draw(max(self.recipe.topics.size, len(self.scored), len(self.mapped)))

    def _draw(self, limit: int) -> np.ndarray:
        return np.sort(np.random.default_rng([self.recipe.seed, 3, 1]).permutation(self.size)[:limit])
