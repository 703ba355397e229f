"""Linear layers in bf16 on a CPU. oneDNN is a fifth faster on weights that are already in its own layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch

# These are the operators that torch.compile emits for a frozen linear layer.
_ONEDNN = torch.ops.mkldnn
_TYPICAL_ROWS = 2048

# For each layer: its weight and bias in bf16, and that weight in oneDNN's layout.
_prepared: ContextVar[dict[torch.nn.Module, tuple[torch.Tensor, ...]]] = ContextVar("prepared")


@contextmanager
def weights_unchanged() -> Iterator[None]:
    """A context inside which each PreparedLinear prepares its weights once, and not at every call."""
    token = _prepared.set({})
    try:
        yield
    finally:
        _prepared.reset(token)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: torch.Tensor, *prepared: torch.Tensor) -> torch.Tensor:
        weight, bias, laid_out = prepared
        context.save_for_backward(input, weight)
        return _ONEDNN._linear_pointwise(input, laid_out, bias, "none", [], "")

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (input, weight), wanted, rows = context.saved_tensors, context.needs_input_grad, gradient.flatten(0, -2)
        return (
            gradient @ weight if wanted[0] else None,
            rows.T @ input.flatten(0, -2) if wanted[1] else None,
            rows.sum(dim=0) if wanted[2] else None,
            None,
        )


class PreparedLinear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        """The layer's output for `input`: by oneDNN in bf16 under the CPU's autocast, and otherwise as usual."""
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        prepared = _prepared.get({})
        if self not in prepared:
            weight = self.weight.bfloat16()
            laid_out = _ONEDNN._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)
            prepared[self] = weight, self.bias.bfloat16(), laid_out
        return _Product.apply(input.bfloat16(), *prepared[self])


def use_prepared_weights(layers: torch.nn.Module) -> None:
    """Turns every plain Linear in `layers` into a PreparedLinear, in place, if oneDNN has bf16 on this CPU."""
    if torch.backends.mkldnn.is_available() and _ONEDNN._is_mkldnn_bf16_supported():
        for module in layers.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = PreparedLinear
