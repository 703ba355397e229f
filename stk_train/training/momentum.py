"""ESimCSE's extra negatives: recent texts, embedded by a moving average of the encoder's weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.func import functional_call

from stk_train.hardware import Hardware


class MomentumQueue:
    def __init__(self, size: int, momentum: float) -> None:
        self.size, self.momentum = size, momentum
        self.rows = np.empty(0, dtype=np.int64)

    def follow(self, encoder: torch.nn.Module, hardware: Hardware) -> None:
        """Starts a moving average of the trained weights of `encoder`. Call it once it is settled which those are."""
        self.encoder, self.hardware = encoder, hardware
        self.weights = {name: one for name, one in encoder.named_parameters() if one.requires_grad}
        self.averages = {name: one.detach().clone() for name, one in self.weights.items()}
        self.vectors = torch.empty(0, device=hardware.accelerator.device)

    @torch.no_grad()
    def advance(self, texts: Sequence[np.ndarray], rows: np.ndarray) -> None:
        """After a step, moves the average, and queues the vectors and `rows` of its `texts` in place of the oldest."""
        for name, average in self.averages.items():
            average.lerp_(self.weights[name], 1 - self.momentum)
        mine = functional_call(self.encoder.eval(), self.averages, (texts[self.hardware.share],))
        self.vectors = torch.cat([self.vectors, self.hardware.gather(mine, len(texts))])[-self.size :]
        self.rows = np.concatenate([self.rows, rows])[-self.size :]

    def state_dict(self) -> dict[str, Any]:
        """The averaged weights, and the queued vectors with their rows."""
        return {"averages": self.averages, "vectors": self.vectors, "rows": self.rows.tolist()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restores the `state` that `state_dict` gave. `follow` must have been called."""
        for name, average in self.averages.items():
            average.copy_(state["averages"][name])
        self.vectors, self.rows = state["vectors"].to(self.vectors.device), np.array(state["rows"], dtype=np.int64)
