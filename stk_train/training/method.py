"""A method is data: a source of batches, a view for each side of a batch, and a loss."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stk_train.training.momentum import MomentumQueue

Batch = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""Turns a step's draw into rows of the shape (sides, batch). The first two sides are the pairs."""
View = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""Gives a text's tokens as the encoder is to see them."""
Cut = Callable[[int, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""Takes a text's row and tokens, and gives a part of it for each side of a pair."""
Loss = Callable[[torch.Tensor, np.ndarray], torch.Tensor]
"""Takes vectors of the shape (sides, batch, size), and the rows that they came from."""


@dataclass(frozen=True)
class Method:
    batch: Batch
    views: tuple[View, ...]
    loss: Loss
    reword: Batch | None = None
    """Swaps rows for the rows of their paraphrases. The loss still gets the originals."""
    cut: Cut | None = None
    queue: MomentumQueue | None = None
    dropout_range: tuple[float, float] | None = None

    def show(
        self, texts: Sequence[np.ndarray], rows: np.ndarray, generator: np.random.Generator
    ) -> list[list[np.ndarray]]:
        """The tokens that the encoder gets for a batch of `rows`, as a list for each side."""
        shown = (self.reword(rows, generator) if self.reword else rows).tolist()
        sides: Iterable[Sequence[np.ndarray]] = ([texts[row] for row in side] for side in shown)
        if self.cut:
            sides = zip(*(self.cut(row, texts[row], generator) for row in shown[0]), strict=True)
        return [[view(text, generator) for text in side] for view, side in zip(self.views, sides, strict=True)]
