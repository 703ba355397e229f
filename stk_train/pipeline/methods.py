"""A recipe's train settings become a method."""

import numpy as np
import torch

from stk_train.config.training import TrainConfig
from stk_train.evaluation.neighbours import find_neighbours
from stk_train.training import losses, pairs, views
from stk_train.training.method import Method, Pairs


def make_method(config: TrainConfig, length: int, topics: np.ndarray | None, neighbours: int) -> Method:
    """`topics` has the trained texts' places in the topic space, where the method needs them."""
    view = {"start": views.view_start, "scattered": views.view_scattered}[config.view](length)
    source: Pairs = pairs.pair_with_itself
    if config.pairs == "neighbours":
        assert topics is not None
        source = pairs.pair_with_neighbours(find_neighbours(topics, min(neighbours, len(topics) - 1))[1])

    def compute_loss(vectors: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        if config.loss == "info_nce":
            return losses.info_nce(vectors[0], vectors[1], config.temperature)
        assert topics is not None
        places = torch.from_numpy(topics[rows.ravel()]).to(vectors.device, non_blocking=True)
        return losses.soft_info_nce(vectors.flatten(0, 1), places, config.temperature)

    return Method(source, view, compute_loss)
