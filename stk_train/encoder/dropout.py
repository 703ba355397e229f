"""Dropout for the CPU, where torch draws one random number for each element, on one core."""

import numpy as np
import torch

_LEVELS = 2**16


def drop(values: torch.Tensor, rate: float) -> torch.Tensor:
    """Cuts the mask from bulk random bits, 16 for each element."""
    if rate == 0:
        return values
    # Seeded from torch's generator, so whatever restores that also replays the mask.
    source = np.random.SFC64(int(torch.randint(2**62, ())))
    bits = torch.from_numpy(source.random_raw(-(-values.numel() // 4)).view(np.int16)[: values.numel()])
    kept = bits >= min(round(rate * _LEVELS), _LEVELS - 1) - _LEVELS // 2
    # Converting from bytes is vectorised; from booleans it is not.
    return values * kept.view(torch.uint8).to(values.dtype).mul_(1 / (1 - rate)).view(values.shape)


class BulkDropout(torch.nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return drop(input, self.p if self.training else 0)


def use_bulk_dropout(model: torch.nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is torch.nn.Dropout:
            model.set_submodule(name, BulkDropout(module.p).train(module.training))
