"""What training gets from a corpus. It imports no torch, since a run is planned before that is loaded."""

from dataclasses import dataclass

import numpy as np

from stk_train.corpus.prepare import Corpus


@dataclass(frozen=True)
class Trainable:
    """The part of a corpus that training may see."""

    corpus: Corpus
    language: str
    rows: np.ndarray
    """Positions among the distinct texts."""
    classes: np.ndarray | None
    """For each of the rows, its class or NONE, if the method trains on labels."""
    languages: np.ndarray | None = None
    """For each of the rows, its language, if each batch is to keep to one."""
