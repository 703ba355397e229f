"""Only the vocabulary rows that the corpus uses are trained.

The other rows never get a gradient, so AdamW without weight decay would not move them. Leaving them out gives the same
weights, and saves their gradients and optimiser state: most of a multilingual model.
"""

from collections.abc import Collection

import torch
from torch.nn.functional import embedding


class UsedRows(torch.nn.Module):
    def __init__(self, table: torch.nn.Embedding, tokens: Collection[int]) -> None:
        super().__init__()
        # In a tuple, the table stays out of the parameters and the saved training state.
        self._table = (table.requires_grad_(False),)
        self.tokens = torch.tensor(sorted(set(map(int, tokens)) - {table.padding_idx}), device=table.weight.device)
        self.weight = torch.nn.Parameter(table.weight[self.tokens])
        self.slots = torch.full((table.num_embeddings,), -1, device=table.weight.device)
        self.slots[self.tokens] = torch.arange(len(self.tokens), device=table.weight.device)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """The embedding of each token in `ids`: its trained row if it has one, and otherwise the frozen table's."""
        slots = self.slots[ids]
        return torch.where(slots[..., None] >= 0, embedding(slots.clamp(min=0), self.weight), self._table[0](ids))

    @torch.no_grad()
    def merge(self) -> torch.nn.Embedding:
        """The whole table, with the trained rows in it."""
        self._table[0].weight[self.tokens] = self.weight
        return self._table[0]
