"""Attention over texts that lie end to end in one row, for transformers' attention hook.

It runs on each stretch of equally long texts, and so needs no mask. That is many small operations, which suits a CPU
and not a GPU.
"""

from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from stk_train.encoder.dropout import draw_mask

PACKED_ATTENTION = "stk_packed"


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    cu_seq_lens_q: torch.Tensor,
    dropout: float,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    lengths, counts = cu_seq_lens_q.diff().unique_consecutive(return_counts=True)
    sizes = (lengths * counts).tolist()
    stretches = [part.squeeze(0).transpose(0, 1).split(sizes) for part in (query, key, value)]
    outputs = []
    for length, *parts in zip(lengths.tolist(), *stretches, strict=True):
        q, k, v = (part.unflatten(0, (-1, length)).transpose(1, 2) for part in parts)
        if dropout:
            output = AttentionWithDropout.apply(q, k, v, scaling, dropout)
        else:
            output = scaled_dot_product_attention(q, k, v, scale=scaling)
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None


class AttentionWithDropout(torch.autograd.Function):
    """The weights are the largest activations. Autograd would keep their mask too, and copy them at every step."""

    @staticmethod
    def forward(
        context: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scaling: float, rate: float
    ) -> torch.Tensor:
        q, k, v = (part.flatten(0, 1) for part in (query, key, value))
        weights = _multiply(q, k.mT, scaling).softmax(dim=-1)
        kept = draw_mask(weights, rate).mul_(weights)
        context.save_for_backward(q, k, v, weights, kept)
        context.scales = scaling, 1 / (1 - rate)
        return _multiply(kept, v, context.scales[1]).view(query.shape)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (q, k, v, weights, kept), (scaling, boost) = context.saved_tensors, context.scales
        by_output = gradient.flatten(0, 1)
        by_scores = _multiply(by_output, v.mT, boost).mul_(kept)
        by_scores.addcmul_(weights, by_scores.sum(dim=-1, keepdim=True), value=-1)
        products = (by_scores, k, scaling), (by_scores.mT, q, scaling), (kept.mT, by_output, boost)
        return *(_multiply(*product).view(gradient.shape) for product in products), None, None


def _multiply(left: torch.Tensor, right: torch.Tensor, scale: float) -> torch.Tensor:
    """The product's own kernel scales it for nothing."""
    return left.new_empty((*left.shape[:2], right.shape[2])).baddbmm_(left, right, beta=0, alpha=scale)


AttentionInterface.register(PACKED_ATTENTION, _attend)
