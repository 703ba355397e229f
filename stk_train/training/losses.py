import torch
from torch.nn.functional import cross_entropy, normalize


def info_nce(anchors: torch.Tensor, positives: torch.Tensor, temperature: float) -> torch.Tensor:
    """SimCSE's loss, in one direction: each anchor must find its own positive among all of them."""
    similarities = normalize(anchors) @ normalize(positives).T
    return cross_entropy(similarities / temperature, torch.arange(len(anchors), device=anchors.device))
