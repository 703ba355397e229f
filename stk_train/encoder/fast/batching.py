"""Three ways to put rows of tokens, longest first, through one model. All give the same vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch.nn.functional import pad

from stk_train.encoder.fast.attention import PACKED_ATTENTION

Arrays = dict[str, np.ndarray]
Tensors = dict[str, torch.Tensor]

# Attention kernels work on blocks of this many tokens.
_TILE = 64
# The CPU's matrix products are compiled anew for each number of rows, and are slower on odd numbers.
ROW_MULTIPLE = 64


def find_first_position(transformer: Any) -> int:
    """The position id that `transformer` gives a text's first token.

    RoBERTa and its relatives start counting after the padding index.
    """
    return getattr(getattr(transformer, "embeddings", None), "padding_idx", -1) + 1


class Padded:
    """One padded row for each text: the stock path, which suits every encoder."""

    attention: str | None = None
    attention_copies = 3
    """How many tensors the size of the attention weights a backward pass needs."""

    def __init__(self, model: SentenceTransformer, constants: dict[str, Any]) -> None:
        """`constants` are the features that do not depend on the texts, such as the prompt's length."""
        self.model, self.constants, self.device = model, constants, model.device
        self.pad_token = model.tokenizer.pad_token_id
        self.first_position = find_first_position(model[0].auto_model)

    def arrange(self, rows: Sequence[np.ndarray]) -> Arrays:
        """The token ids and attention mask of `rows`, which come longest first, each in the shape (texts, longest)."""
        mask = np.arange(len(rows[0])) < _measure(rows)[:, None]
        ids = np.full(mask.shape, self.pad_token)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}

    def load(self, rows: Sequence[np.ndarray]) -> Tensors:
        """What `arrange` makes of `rows`, on the model's device."""
        arrays = self.arrange(rows)
        return {name: torch.from_numpy(one).to(self.device, non_blocking=True) for name, one in arrays.items()}

    def run(self, inputs: Tensors) -> torch.Tensor:
        """The vectors of the texts that `arrange` made `inputs` of, in the shape (texts, size)."""
        return self.model({**self.constants, **inputs})["sentence_embedding"].float()

    def run_tokens(self, inputs: Tensors) -> torch.Tensor:
        """The last layer's state for each token in `inputs`, text after text, in the shape (tokens, hidden size)."""
        return self._transform(inputs)[inputs["attention_mask"].bool()]

    def _transform(self, inputs: Tensors) -> torch.Tensor:
        return self.model[0]({**self.constants, **inputs})["token_embeddings"]

    def _pool(self, features: Tensors) -> torch.Tensor:
        features = {**self.constants, **features}
        for module in list(self.model)[1:]:
            features = module(features)
        return features["sentence_embedding"].float()


class Packed(Padded):
    """All texts end to end in one row, so no padding is computed. For a CPU."""

    attention = PACKED_ATTENTION
    attention_copies = 0

    def arrange(self, rows: Sequence[np.ndarray]) -> Arrays:
        """The token ids and positions of `rows` in the shape (1, tokens), and the bounds of the texts among them."""
        lengths = _measure(rows)
        return {
            "input_ids": np.concatenate(rows)[None],
            "position_ids": _number_tokens(lengths)[None] + self.first_position,
            "cu_seq_lens_q": np.concatenate([[0], lengths.cumsum()]),
        }

    def run(self, inputs: Tensors) -> torch.Tensor:
        """The vectors of the texts that `arrange` made `inputs` of, in the shape (texts, size)."""
        return self._pool({**inputs, "token_embeddings": self.run_tokens(inputs)[None]})

    def run_tokens(self, inputs: Tensors) -> torch.Tensor:
        """The last layer's state for each token in `inputs`, in the shape (tokens, hidden size).

        One more text, of zeros, rounds the row up while it runs.
        """
        count = inputs["input_ids"].shape[1]
        filler = -count % ROW_MULTIPLE
        filled = {name: pad(inputs[name], (0, filler)) for name in ("input_ids", "position_ids")}
        ends = pad(inputs["cu_seq_lens_q"], (0, 1), value=count + filler)
        return self._transform({**filled, "cu_seq_lens_q": ends})[0, :count]


class Tiled(Padded):
    """Several texts in each row of a fixed width, kept apart by a mask. For a GPU: few kernels, and few shapes."""

    attention = "sdpa"

    def arrange(self, rows: Sequence[np.ndarray]) -> Arrays:
        """The token ids, positions and owners of `rows` in the shape (tiles, width), and each text's start and length.

        The rows come longest first. A token's owner is the number of its text, from 1, or 0 for padding.
        """
        lengths = _measure(rows)
        width = -(-len(rows[0]) // _TILE) * _TILE
        starts, end = np.empty_like(lengths), 0
        for index, length in enumerate(lengths.tolist()):
            starts[index] = end if end % width + length <= width else end + -end % width
            end = int(starts[index]) + length
        ids, positions, owners = np.zeros((3, _round_up(-(-end // width)) * width), dtype=np.int64)
        numbers = _number_tokens(lengths)
        places = starts.repeat(lengths) + numbers
        ids[places], positions[places] = np.concatenate(rows), numbers
        owners[places] = 1 + np.arange(len(rows)).repeat(lengths)
        return {
            "input_ids": np.where(owners, ids, self.pad_token).reshape(-1, width),
            "position_ids": positions.reshape(-1, width) + self.first_position,
            "owners": owners.reshape(-1, width),
            "starts": starts,
            "lengths": lengths,
        }

    def run(self, inputs: Tensors) -> torch.Tensor:
        """The vectors of the texts that `arrange` made `inputs` of, in the shape (texts, size)."""
        tokens = self._transform(inputs).flatten(0, 1)
        columns = torch.arange(inputs["owners"].shape[1], device=tokens.device)
        places = (inputs["starts"][:, None] + columns) % len(tokens)
        features = {
            "token_embeddings": tokens.index_select(0, places.ravel()).unflatten(0, places.shape),
            "attention_mask": (columns < inputs["lengths"][:, None]).long(),
        }
        return self._pool(features)

    def run_tokens(self, inputs: Tensors) -> torch.Tensor:
        """The last layer's state for each token in `inputs`, text after text, in the shape (tokens, hidden size)."""
        return self._transform(inputs)[inputs["owners"] > 0]

    def _transform(self, inputs: Tensors) -> torch.Tensor:
        owners = inputs["owners"]
        tiles = {name: inputs[name] for name in ("input_ids", "position_ids")}
        return super()._transform({**tiles, "attention_mask": (owners[:, :, None] == owners[:, None, :])[:, None]})


def _measure(rows: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([len(row) for row in rows], dtype=np.int64)


def _number_tokens(lengths: np.ndarray) -> np.ndarray:
    """Each token's position in its own text."""
    return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)


def _round_up(count: int) -> int:
    """To one of eight sizes in each doubling."""
    step = 1 << max(0, count.bit_length() - 4)
    return count + -count % step
