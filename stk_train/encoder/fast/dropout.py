"""Dropout for the CPU, where torch draws one random number for each element, on one core, and keeps the mask."""

from typing import Any

import torch

from stk_train.encoder.fast import kernels


def draw_mask(rate: float) -> kernels.Mask:
    """A new dropout mask, as a random seed and the `rate`."""
    # Seeded from torch's generator, so whatever restores that also replays the mask.
    return int(torch.randint(2**62, ())) if rate else 0, float(rate)


class _Drop(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: torch.Tensor, mask: kernels.Mask) -> torch.Tensor:
        context.mask, output = mask, values.new_empty(values.shape)
        kernels.launch(kernels.drop, mask, values.ravel(), output.ravel())
        return output

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _Drop.apply(gradient, context.mask), None


class HashedDropout(torch.nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        """`input` with dropout while training, by a mask that is computed from a seed and never stored."""
        return _Drop.apply(input, draw_mask(self.p)) if self.training and self.p else input


def use_hashed_dropout(model: torch.nn.Module) -> None:
    """Turns every plain Dropout of `model` into a HashedDropout, in place."""
    for module in model.modules():
        if type(module) is torch.nn.Dropout:
            module.__class__ = HashedDropout
