"""Activations stay in bf16. Autocast alone returns to fp32 at every LayerNorm, and moves twice the bytes."""

import torch
from torch.nn.functional import layer_norm


class HalfLayerNorm(torch.nn.LayerNorm):
    """Follows autocast's type. The kernel still takes its mean and variance in fp32."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        """`input`, normalised, in autocast's type where that is on."""
        device = input.device.type
        if not torch.is_autocast_enabled(device):
            return super().forward(input)
        half = torch.get_autocast_dtype(device)
        # Only the CPU's kernel takes fp32 weights beside a half-precision input.
        weight, bias = (one if device == "cpu" else one.to(half) for one in (self.weight, self.bias))
        with torch.autocast(device, enabled=False):
            return layer_norm(input.to(half), self.normalized_shape, weight, bias, self.eps)


def keep_activations_in_half(transformer: torch.nn.Module) -> None:
    """Turns every LayerNorm of `transformer` into a HalfLayerNorm, except the last, which is given fp32."""
    *inner, last = (module for module in transformer.modules() if type(module) is torch.nn.LayerNorm)
    for module in inner:
        module.__class__ = HalfLayerNorm
    # The last one's gradient is a sum of terms that nearly cancel, and its output is the result.
    last.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
