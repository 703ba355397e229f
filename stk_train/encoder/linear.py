"""Linear layers in bf16 on a CPU. oneDNN is a quarter faster on weights that are already in its own layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import torch

# The operators that torch.compile emits for a frozen linear layer.
_ONEDNN = torch.ops.mkldnn
_TYPICAL_ROWS = 2048


class _Weights:
    def __init__(self, layer: torch.nn.Linear) -> None:
        self.weight, self.bias = layer.weight.bfloat16(), layer.bias.bfloat16()
        self.forwards = _ONEDNN._reorder_linear_weight(self.weight.detach(), _TYPICAL_ROWS)

    @cached_property
    def backwards(self) -> torch.Tensor:
        return _ONEDNN._reorder_linear_weight(self.weight.detach().T, _TYPICAL_ROWS)


_prepared: ContextVar[dict[torch.nn.Module, _Weights] | None] = ContextVar("prepared", default=None)


@contextmanager
def weights_unchanged() -> Iterator[None]:
    """Inside it, each layer's weights are laid out once."""
    token = _prepared.set({})
    try:
        yield
    finally:
        _prepared.reset(token)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: torch.Tensor, _: torch.Tensor, bias: torch.Tensor, weights: _Weights) -> Any:
        context.weights = weights
        context.save_for_backward(input)
        return _multiply(input, weights.forwards, bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (input,), wanted, rows = context.saved_tensors, context.needs_input_grad, gradient.flatten(0, -2)
        return (
            _multiply(gradient, context.weights.backwards) if wanted[0] else None,
            rows.T @ input.flatten(0, -2) if wanted[1] else None,
            rows.sum(dim=0) if wanted[2] else None,
            None,
        )


def _multiply(input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return _ONEDNN._linear_pointwise(input, weight, bias, "none", [], "")


class PreparedLinear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        prepared = _prepared.get()
        prepared = {} if prepared is None else prepared
        if self not in prepared:
            prepared[self] = _Weights(self)
        weights = prepared[self]
        return _Product.apply(input.bfloat16(), weights.weight, weights.bias, weights)


def use_prepared_weights(layers: torch.nn.Module) -> None:
    if torch.backends.mkldnn.is_available() and _ONEDNN._is_mkldnn_bf16_supported():
        for module in layers.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = PreparedLinear
