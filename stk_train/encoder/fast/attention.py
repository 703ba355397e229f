"""Attention over texts that lie end to end in one row, for transformers' attention hook on a CPU."""

from typing import Any

import torch
from transformers import AttentionInterface

from stk_train.encoder.fast import kernels
from stk_train.encoder.fast.dropout import draw_mask

PACKED_ATTENTION = "stk_packed"


def attend(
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
    """Attention within each text, in the shape (1, tokens, heads, size), and None in place of its weights.

    `query`, `key` and `value` have the shape (1, heads, tokens, size). `cu_seq_lens_q` has where each text starts and
    the last one ends. `scaling` multiplies the scores, and `dropout` is the rate for the weights.
    """
    by_token = (part.squeeze(0).transpose(0, 1) for part in (query, key, value))
    return _Attention.apply((cu_seq_lens_q.numpy(), scaling, *draw_mask(dropout)), *by_token)[None], None


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, settings: kernels.Settings, *parts: torch.Tensor) -> torch.Tensor:
        context.settings, output = settings, parts[0].new_empty(parts[0].shape)
        context.save_for_backward(*parts)
        kernels.launch(kernels.attend, settings, *parts, output)
        return output

    @staticmethod
    def backward(context: Any, by_output: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        by_parts = [by_output.new_empty(by_output.shape) for _ in range(3)]
        kernels.launch(kernels.differentiate_attention, context.settings, *context.saved_tensors, by_output, *by_parts)
        return None, *by_parts


AttentionInterface.register(PACKED_ATTENTION, attend)
