"""The forward pass: rows of similar length run together, in bounded memory."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch.utils.checkpoint import checkpoint

from stk_train.hardware import Hardware

Features = dict[str, Any]

# (tokens in a group, padding that costs as much as starting another group)
_CPU_GROUP = (2048, 128)
_GPU_GROUP = (32_768, 8192)


class Encoder(torch.nn.Module):
    """Computes what SentenceTransformer.encode computes, with gradients."""

    def __init__(self, model: SentenceTransformer, hardware: Hardware) -> None:
        super().__init__()
        self.model = model.to(hardware.accelerator.device)
        self.prompt: str = model.prompts.get(model.default_prompt_name) or ""
        self.activation_bytes = hardware.activation_bytes
        self.group_tokens, self.group_padding = _CPU_GROUP if hardware.on_cpu else _GPU_GROUP

    def tokenize(self, texts: Sequence[str], max_length: int | None = None) -> Features:
        limit = min(max_length or self.model.max_seq_length, self.model.max_seq_length)
        return dict(self.model.preprocess(list(texts), prompt=self.prompt or None, max_length=limit))

    def forward(self, texts: Sequence[str], max_length: int | None = None) -> torch.Tensor:
        features = self.tokenize(texts, max_length)
        lengths, order = features["attention_mask"].sum(dim=1).sort(descending=True, stable=True)
        groups = group_by_length(lengths.tolist(), self.group_tokens, self.group_padding)
        remaining_bytes = sum(self._estimate_bytes(group, int(lengths[group.start])) for group in groups)
        vectors = []
        for group in groups:
            run = partial(self._run_rows, features, order[group])
            # Gradient caching: a group that does not fit is run again, with the same dropout, in the backward pass.
            recompute = torch.is_grad_enabled() and remaining_bytes > self.activation_bytes
            # The tensor argument tells checkpoint which device's random state to restore.
            marker = torch.empty(0, device=self.model.device)
            vectors.append(checkpoint(lambda _, run=run: run(), marker, use_reentrant=False) if recompute else run())
            remaining_bytes -= self._estimate_bytes(group, int(lengths[group.start]))
        return torch.cat(vectors)[order.argsort()]

    def save(self, folder: Path) -> None:
        # sentence-transformers would copy the base model's card, which describes another model.
        self.model.save(str(folder), create_model_card=False)

    def _run_rows(self, features: Features, rows: torch.Tensor) -> torch.Tensor:
        used = features["attention_mask"][rows].any(dim=0)
        group = {
            name: value[rows][:, used].to(self.model.device) if torch.is_tensor(value) else value
            for name, value in features.items()
        }
        return self.model(group)["sentence_embedding"].float()

    def _estimate_bytes(self, group: slice, length: int) -> int:
        """What a group's activations take in fp32."""
        config = self.model[0].config
        per_token = config.num_hidden_layers * (20 * config.hidden_size + 3 * config.num_attention_heads * length)
        return 4 * per_token * length * (group.stop - group.start)


def group_by_length(descending_lengths: Sequence[int], max_tokens: int, max_padding: int) -> list[slice]:
    groups, start, padding = [], 0, 0
    for row, length in enumerate(descending_lengths):
        longest = descending_lengths[start]
        padding += longest - length
        if row > start and (padding > max_padding or (row + 1 - start) * longest > max_tokens):
            groups.append(slice(start, row))
            start, padding = row, 0
    return [*groups, slice(start, len(descending_lengths))]
