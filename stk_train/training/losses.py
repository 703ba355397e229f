"""Every process computes the whole loss, so each is a plain function of the batch's vectors."""

import torch
from torch.nn.functional import cross_entropy, normalize

# Low enough to vanish in a softmax, and finite so that zero times it is zero.
_EXCLUDED = -1e9


def info_nce(anchors: torch.Tensor, positives: torch.Tensor, temperature: float) -> torch.Tensor:
    """SimCSE's loss, in one direction: each anchor must find its own positive among all of them."""
    similarities = normalize(anchors) @ normalize(positives).T
    return cross_entropy(similarities / temperature, torch.arange(len(anchors), device=anchors.device))


def soft_info_nce(vectors: torch.Tensor, topics: torch.Tensor, temperature: float) -> torch.Tensor:
    """Each other text is a positive as far as it is near in the topic space, so none of a topic is pushed away."""
    return cross_entropy(
        _compare_with_others(vectors, temperature), _compare_with_others(topics, temperature).softmax(1)
    )


def _compare_with_others(vectors: torch.Tensor, temperature: float) -> torch.Tensor:
    unit = normalize(vectors)
    itself = torch.eye(len(unit), dtype=torch.bool, device=unit.device)
    return (unit @ unit.T / temperature).masked_fill(itself, _EXCLUDED)
