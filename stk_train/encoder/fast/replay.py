"""CUDA graphs: the kernels of a forward and backward pass are recorded once for each shape, and then replayed.

Launching them one by one from Python takes several times as long as running them.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.func import functional_call

from stk_train.encoder.fast.batching import Padded, Tensors

# Each recording holds on to a copy of the gradients.
_MAX_RECORDINGS = 12


class _Pass(torch.nn.Module):
    def __init__(self, batching: Padded) -> None:
        super().__init__()
        self.model, self.batching = batching.model, batching

    def forward(self, inputs: Tensors) -> torch.Tensor:
        return self.batching.run(inputs)


class Replayer:
    """The recordings share their memory, so each call's backward pass must come before the next call."""

    def __init__(self, batching: Padded) -> None:
        self.module, self.pool = _Pass(batching), torch.cuda.graph_pool_handle()
        self.weights = {name: one for name, one in self.module.named_parameters() if one.requires_grad}
        self.recordings: dict[tuple[torch.Size, ...], Callable[..., torch.Tensor]] = {}

    def __call__(self, inputs: Tensors) -> torch.Tensor:
        shapes = tuple(one.shape for one in inputs.values())
        if shapes not in self.recordings:
            if len(self.recordings) == _MAX_RECORDINGS:
                return self.module(inputs)
            self.recordings[shapes] = self._record(inputs)
        return self.recordings[shapes](inputs, self.weights)

    def _record(self, inputs: Tensors) -> Any:
        # Aliases share the weights' memory but not their autograd history, which belongs to another stream.
        aliases = {name: weight.detach().requires_grad_() for name, weight in self.weights.items()}
        # Autocast's cache would record one step's weights for ever. The warm-up must not use up the step's dropout.
        with (
            torch.autocast("cuda", torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled(), cache_enabled=False),
            torch.random.fork_rng([torch.cuda.current_device()]),
        ):
            return torch.cuda.make_graphed_callables(
                lambda inputs, weights: functional_call(self.module, weights, (inputs,)),
                (inputs, aliases),  # type: ignore[arg-type]  # Nested tensors are flattened.
                num_warmup_iters=1,
                pool=self.pool,
            )
