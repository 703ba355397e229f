"""Every process computes the whole loss, so each is a plain function of the batch's vectors."""

import torch
from torch.nn.functional import cross_entropy, kl_div, normalize, one_hot

# Low enough to vanish in a softmax, and finite so that zero times it is zero.
_EXCLUDED = -1e9


def info_nce(
    anchors: torch.Tensor, candidates: torch.Tensor, temperature: float, excluded: torch.Tensor | None = None
) -> torch.Tensor:
    """SimCSE's loss in one direction, as a mean over the `anchors`, which have the shape (batch, size).

    The `candidates` are the anchors' positives, then any further negatives. `excluded`, of the shape (anchors,
    candidates), marks those that each anchor ignores.
    """
    scores = _compare(anchors, candidates, temperature)
    if excluded is not None:
        scores = scores.masked_fill(excluded, _EXCLUDED)
    return cross_entropy(scores, torch.arange(len(anchors), device=anchors.device))


def nt_xent(first: torch.Tensor, second: torch.Tensor, temperature: float) -> torch.Tensor:
    """The symmetric contrastive loss of the pairs in `first` and `second`, which each have the shape (m, size).

    Each of the 2m texts has one positive and 2m - 2 negatives.
    """
    partners = torch.arange(2 * len(first), device=first.device).roll(len(first))
    return cross_entropy(_compare_with_others(torch.cat([first, second]), temperature), partners)


def r_drop(first: torch.Tensor, second: torch.Tensor, temperature: float) -> torch.Tensor:
    """The mean symmetric KL divergence between how a text's two views each rank the other side of the batch.

    `first` and `second` hold the views' vectors, each in the shape (batch, size).
    """
    scores = _compare(first, second, temperature)
    one, other = scores.log_softmax(1), scores.T.log_softmax(1)
    return (_diverge(one, other) + _diverge(other, one)) / 2


def uda(
    labelled: torch.Tensor, classes: torch.Tensor, texts: torch.Tensor, copies: torch.Tensor, temperature: float
) -> torch.Tensor:
    """UDA's loss: the mean KL divergence between the class distributions of `texts` and of their altered `copies`.

    `texts` has the shape (batch, size), and `copies` (copies, batch, size). The classifier is the mean of the
    `labelled` vectors in each of their `classes`.
    """
    means = one_hot(classes).T.to(labelled.dtype) @ normalize(labelled)
    target = _compare(texts, means, temperature).log_softmax(1).detach()
    return torch.stack([_diverge(target, _compare(one, means, temperature).log_softmax(1)) for one in copies]).mean()


def _diverge(target: torch.Tensor, predicted: torch.Tensor) -> torch.Tensor:
    """The mean of KL(target || predicted) over rows of log probabilities."""
    return kl_div(predicted, target, reduction="batchmean", log_target=True)


def _compare(vectors: torch.Tensor, others: torch.Tensor, temperature: float) -> torch.Tensor:
    return normalize(vectors) @ normalize(others).T / temperature


def _compare_with_others(vectors: torch.Tensor, temperature: float) -> torch.Tensor:
    unit = normalize(vectors)
    itself = torch.eye(len(unit), dtype=torch.bool, device=unit.device)
    return (unit @ unit.T / temperature).masked_fill(itself, _EXCLUDED)
