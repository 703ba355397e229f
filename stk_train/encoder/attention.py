"""Attention over texts that lie end to end in one row, for transformers' attention hook.

It runs on each stretch of equally long texts, and so needs no mask. That is many small operations, which suits a CPU
and not a GPU.
"""

from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from stk_train.encoder.dropout import drop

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
            output = drop(((q * scaling) @ k.mT).softmax(dim=-1), dropout) @ v
        else:
            output = scaled_dot_product_attention(q, k, v, scale=scaling)
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None


AttentionInterface.register(PACKED_ATTENTION, _attend)
