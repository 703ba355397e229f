"""The forward pass: texts of similar length run together, in bounded memory."""

from collections.abc import Collection, Sequence
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from torch.utils.checkpoint import checkpoint

from stk_train.encoder.dropout import use_bulk_dropout
from stk_train.encoder.packing import Features, enable_packing, find_first_position, pack
from stk_train.encoder.vocabulary import UsedRows
from stk_train.hardware import Hardware

# (tokens in a group, padding that costs as much as starting another group)
_CPU_GROUP = (2048, 128)
_GPU_GROUP = (8192, 2048)


class Encoder(torch.nn.Module):
    """Computes what SentenceTransformer.encode computes, with gradients. It takes the given model over."""

    def __init__(self, model: SentenceTransformer, hardware: Hardware) -> None:
        super().__init__()
        self.model = model.to(hardware.accelerator.device)
        self.prompt: str = model.prompts.get(model.default_prompt_name) or ""
        self.activation_bytes = hardware.activation_bytes
        self.group_tokens, self.group_padding = _CPU_GROUP if hardware.on_cpu else _GPU_GROUP
        self.packed = hardware.on_cpu and enable_packing(model)
        if hardware.on_cpu:
            use_bulk_dropout(model)

    def train_only_tokens(self, tokens: Collection[int]) -> None:
        transformer = self.model[0].auto_model
        table = transformer.get_input_embeddings()
        # Some encoders scale their table, or read it from a second place.
        if type(table) is torch.nn.Embedding and hasattr(transformer, "embeddings"):
            transformer.set_input_embeddings(UsedRows(table, tokens))

    def forward(self, texts: Sequence[str], max_length: int | None = None) -> torch.Tensor:
        limit = min(max_length or self.model.max_seq_length, self.model.max_seq_length)
        features = dict(self.model.preprocess(list(texts), prompt=self.prompt or None, max_length=limit))
        lengths, order = features["attention_mask"].sum(dim=1).sort(descending=True, stable=True)
        groups = group_by_length(lengths.tolist(), self.group_tokens, None if self.packed else self.group_padding)
        needed = [self._estimate_bytes(lengths[group]) for group in groups]
        vectors = []
        for index, group in enumerate(groups):
            inputs = self._select_rows(features, order[group])
            if torch.is_grad_enabled() and sum(needed[index:]) > self.activation_bytes:
                # Gradient caching: the group is run again, with the same dropout, in the backward pass.
                vectors.append(checkpoint(self._run, inputs, use_reentrant=False))
            else:
                vectors.append(self._run(inputs))
        return torch.cat(vectors)[order.argsort()]

    def save(self, folder: Path) -> None:
        transformer = self.model[0].auto_model
        table = transformer.get_input_embeddings()
        transformer.set_input_embeddings(table.merge() if isinstance(table, UsedRows) else table)
        # sentence-transformers would copy the base model's card, which describes another model.
        self.model.save(str(folder), create_model_card=False)
        transformer.set_input_embeddings(table)

    def _select_rows(self, features: Features, rows: torch.Tensor) -> Features:
        used = features["attention_mask"][rows].any(dim=0)
        selected = {
            name: value[rows][:, used].to(self.model.device) if torch.is_tensor(value) else value
            for name, value in features.items()
        }
        return pack(selected, find_first_position(self.model[0].auto_model)) if self.packed else selected

    def _run(self, inputs: Features) -> torch.Tensor:
        # The model adds its outputs to the dictionary that it is given.
        return self.model(dict(inputs))["sentence_embedding"].float()

    def _estimate_bytes(self, lengths: torch.Tensor) -> int:
        """What a group's activations take in fp32."""
        config = self.model[0].config
        per_layer = lengths * (20 * config.hidden_size + 3 * config.num_attention_heads * lengths)
        return 4 * config.num_hidden_layers * int(per_layer.sum())


def group_by_length(descending_lengths: Sequence[int], max_tokens: int, max_padding: int | None) -> list[slice]:
    """`max_padding` is None where the rows are not padded."""
    groups, start, tokens, padding = [], 0, 0, 0
    for row, length in enumerate(descending_lengths):
        tokens += length
        padding += descending_lengths[start] - length
        if row > start and (tokens > max_tokens or (max_padding is not None and padding > max_padding)):
            groups.append(slice(start, row))
            start, tokens, padding = row, length, 0
    return [*groups, slice(start, len(descending_lengths))]
