"""The maps that several seeds make of one sample."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SeededMaps:
    real: np.ndarray
    """Of the shape (seeds, texts, 2)."""
    noise: np.ndarray
    """The same for noise that is matched to the texts' vectors."""
    shown: int
    """The seed whose map is drawn."""

    @property
    def points(self) -> np.ndarray:
        """The map that is drawn."""
        return self.real[self.shown]
