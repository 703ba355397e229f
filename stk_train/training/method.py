"""A method is data: a source of pairs, a view of each text, and a loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

Pairs = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""Gives each row of a batch its partner's row."""
View = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""Gives a text's tokens as the encoder is to see them."""
Loss = Callable[[torch.Tensor, np.ndarray], torch.Tensor]
"""Takes vectors of the shape (2, batch, size), and the rows that they came from."""


@dataclass(frozen=True)
class Method:
    pairs: Pairs
    view: View
    loss: Loss
