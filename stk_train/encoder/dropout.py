"""Dropout for the CPU, where torch draws one random number for each element, on one core."""

import numpy as np
import torch

_LEVELS = 2**16


def drop(values: torch.Tensor, rate: float) -> torch.Tensor:
    return values * draw_mask(values, rate).mul_(1 / (1 - rate)) if rate else values


def draw_mask(values: torch.Tensor, rate: float) -> torch.Tensor:
    """Zeros and ones in the shape and type of the values, cut from bulk random bits, 16 for each element."""
    # Seeded from torch's generator, so whatever restores that also replays the mask.
    source = np.random.SFC64(int(torch.randint(2**62, ())))
    bits = source.random_raw(-(-values.numel() // 4)).view(np.int16)[: values.numel()]
    kept = bits >= min(round(rate * _LEVELS), _LEVELS - 1) - _LEVELS // 2
    # torch vectorises neither that comparison nor a conversion from booleans.
    return torch.from_numpy(kept.view(np.uint8)).to(values.dtype).view(values.shape)


class BulkDropout(torch.nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return drop(input, self.p if self.training else 0)


def use_bulk_dropout(model: torch.nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is torch.nn.Dropout:
            model.set_submodule(name, BulkDropout(module.p).train(module.training))
