"""BERT's layers in 8-bit integers, for passes with no gradient on an x86 CPU."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch

from stk_train.encoder.fast import kernels, rows
from stk_train.encoder.fast.byte_products import prepare_product


class Quantiser:
    def __init__(self, layers: torch.nn.ModuleList, run: Callable[[], object]) -> None:
        """Notes how large each input of BERT's `layers` gets while `run` sends a few texts through them."""
        self.peaks: dict[torch.nn.Module, torch.Tensor] = {}

        def note(linear: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
            self.peaks[linear] = inputs[0].flatten(0, -2).abs().amax(dim=0)

        with ExitStack() as hooks:
            for one in layers.modules():
                if isinstance(one, torch.nn.Linear):
                    hooks.enter_context(one.register_forward_pre_hook(note))
            run()

    @torch.no_grad()
    def __call__(self, layers: torch.nn.ModuleList) -> torch.nn.ModuleList:
        """Stand-ins for any of those `layers`, with the weights that they have now and no dropout, for packed texts."""
        return torch.nn.ModuleList(_Layer(layer, self.peaks) for layer in layers)


class _Layer(torch.nn.Module):
    def __init__(self, layer: Any, peaks: dict[torch.nn.Module, torch.Tensor]) -> None:
        super().__init__()
        attention, outputs = layer.attention.self, (layer.attention.output, layer.output)
        self.heads, self.scaling = attention.num_attention_heads, attention.attention_head_size**-0.5
        self.project = _Products(peaks[attention.query], attention.query, attention.key, attention.value)
        self.merge, self.widen = (_Products(peaks[one], one) for one in (outputs[0].dense, layer.intermediate.dense))
        self.narrow = _Products(peaks[outputs[1].dense], outputs[1].dense, zero=rows.ACTIVATIONS[0])
        norms = (one.LayerNorm for one in outputs)
        self.norms = [(one.weight.detach().numpy(), one.bias.detach().numpy(), one.eps) for one in norms]

    def forward(self, states: torch.Tensor, *_: Any, cu_seq_lens_q: torch.Tensor, **__: Any) -> torch.Tensor:
        values = states[0].float().numpy()
        attended, by_head = np.empty_like(values), (len(values), self.heads, -1)
        parts = [rows.restore(*one).reshape(by_head) for one in self.project(values)]
        kernels.attend(1, (cu_seq_lens_q.numpy(), self.scaling, 0, 0.0), *parts, attended.reshape(by_head))
        values = rows.normalise(*self.merge(attended)[0], values, *self.norms[0])
        activated = rows.activate(*self.widen(values)[0], self.narrow.outliers)
        return torch.from_numpy(rows.normalise(*self.narrow.multiply(activated)[0], values, *self.norms[1]))[None]


class _Products:
    """Linear layers that share an input, which is rounded once."""

    def __init__(self, peaks: torch.Tensor, *linears: torch.nn.Linear, zero: int = rows.INPUTS[0]) -> None:
        outliers = (peaks * sum(one.weight.norm(dim=0) for one in linears)).topk(rows.OUTLIERS).indices
        self.outliers, self.parts = outliers.numpy(), []
        for linear in linears:
            rounded, rest = rows.round_rows(linear.weight.numpy(force=True), self.outliers, rows.WEIGHTS)
            product = prepare_product(rounded.view(np.int8) - rows.WEIGHTS[0], zero)
            self.parts.append((product, torch.vstack([torch.from_numpy(rest).T, linear.bias]).contiguous().numpy()))

    def __call__(self, values: np.ndarray) -> list[tuple[np.ndarray, rows.Terms]]:
        return self.multiply(rows.round_rows(values, self.outliers, rows.INPUTS))

    def multiply(self, rounded: rows.Rounded) -> list[tuple[np.ndarray, rows.Terms]]:
        return [(product(rounded[0]), (rounded[1], rest)) for product, rest in self.parts]
