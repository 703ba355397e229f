"""A forward pass with no padding, through transformers' attention hook.

The texts lie end to end in one row, so every linear layer gets one flat matrix. Attention runs on each stretch of
equally long texts, and so needs no mask. That is many small operations, which suits a CPU and not a GPU.
"""

from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from stk_train.encoder.dropout import drop

Features = dict[str, Any]

_ATTENTION = "stk_packed"
# Other encoders ignore the hook or the positions, and would be wrong without any error.
_PACKABLE = {"bert", "roberta", "xlm-roberta"}
_PROBE = ["hydrogen", "a longer text about the storage of hydrogen"]


def find_first_position(transformer: Any) -> int:
    """RoBERTa and its relatives start counting after the padding index."""
    return getattr(getattr(transformer, "embeddings", None), "padding_idx", -1) + 1


def pack(features: Features, first_position: int) -> Features:
    """Padded rows become one row, under the names that sentence-transformers' pooling knows."""
    mask = features["attention_mask"].bool()
    padded = {**features, "position_ids": mask.cumsum(dim=1) - 1 + first_position}
    del padded["attention_mask"]
    packed = {name: value[mask][None] if torch.is_tensor(value) else value for name, value in padded.items()}
    return {**packed, "cu_seq_lens_q": pad(mask.sum(dim=1).cumsum(dim=0), (1, 0))}


@torch.no_grad()
def enable_packing(model: SentenceTransformer) -> bool:
    """Switches the model to packed input, if it then gives the same vectors."""
    transformer = model[0].auto_model
    if transformer.config.model_type not in _PACKABLE or getattr(transformer.config, "is_decoder", False):
        return False
    model.eval()
    features, stock_attention = dict(model.preprocess(_PROBE)), transformer.config._attn_implementation
    expected = model(dict(features))["sentence_embedding"]
    transformer.set_attn_implementation(_ATTENTION)
    actual = model(pack(features, find_first_position(transformer)))["sentence_embedding"]
    if actual.shape == expected.shape and torch.allclose(actual, expected, atol=1e-4):
        return True
    transformer.set_attn_implementation(stock_attention)
    return False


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


AttentionInterface.register(_ATTENTION, _attend)
