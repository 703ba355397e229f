"""Training only the top layers. To embed a text again, what the frozen layers made of it is looked up."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from stk_train.errors import UserError

Stack = tuple[torch.nn.Module, torch.nn.ModuleList]
"""A transformer's embeddings, and its layers."""


def freeze_below(transformer: Any, trained_layers: int) -> int:
    """Freezes all of `transformer` but its top `trained_layers`, and returns how many layers are frozen."""
    count = transformer.config.get_text_config().num_hidden_layers
    text_model = getattr(transformer, "language_model", transformer)
    lists = (one for one in text_model.modules() if isinstance(one, torch.nn.ModuleList) and len(one) == count)
    if (layers := next(lists, None)) is None:
        raise UserError("This encoder's layers share their weights, so none can be frozen. Set train.layers=all.")
    transformer.requires_grad_(False)
    layers[-trained_layers:].requires_grad_(True)
    return max(0, count - trained_layers)


def find_stack(transformer: Any) -> Stack | None:
    """The embeddings and the layers of `transformer`.

    None unless the layers take nothing from the embeddings but their output, as in BERT.
    """
    if transformer.config.model_type in ("bert", "roberta", "xlm-roberta"):
        return transformer.embeddings, transformer.encoder.layer
    return None


@contextmanager
def using_stack(transformer: Any, stack: Stack) -> Iterator[None]:
    """Inside it, `transformer` has the embeddings and layers of `stack` in place of its own."""
    before = transformer.embeddings, transformer.encoder.layer
    transformer.embeddings, transformer.encoder.layer = stack
    try:
        yield
    finally:
        transformer.embeddings, transformer.encoder.layer = before


def number_states(lengths: np.ndarray) -> list[np.ndarray]:
    """For texts of these `lengths`, the rows of each in a table that has their tokens' states end to end."""
    return np.split(np.arange(lengths.sum()), lengths.cumsum()[:-1])


class StateTable(torch.nn.Module):
    """Takes the place of the embeddings and the frozen layers. A token's number is then its row in the table."""

    def __init__(self, states: torch.Tensor) -> None:
        super().__init__()
        # As a plain attribute, the table stays out of the saved training state.
        self.states = states

    def forward(self, input_ids: torch.Tensor, **_: Any) -> torch.Tensor:
        """The table's state for each of `input_ids`, in autocast's type or else in fp32."""
        device = self.states.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        return self.states[input_ids].to(dtype)
