"""The fastest way to run a model that gives the stock model's vectors. It is tried once, as it will run."""

from dataclasses import dataclass

import torch
from sentence_transformers import SentenceTransformer

from stk_train.console import say
from stk_train.encoder.fast.batching import Packed, Padded, Tiled
from stk_train.encoder.fast.dropout import use_hashed_dropout
from stk_train.encoder.fast.int8 import Quantiser
from stk_train.encoder.fast.linear import use_prepared_weights
from stk_train.encoder.fast.precision import keep_activations_in_half
from stk_train.encoder.frozen import find_stack, using_stack
from stk_train.encoder.probe import Probe
from stk_train.errors import UserError
from stk_train.hardware import Hardware

_LEAST_HALF_COSINE, _LEAST_INT8_COSINE = 0.98, 0.995


@dataclass(frozen=True)
class ForwardPath:
    batching: Padded
    in_half: bool = False
    """Whether the activations stay in bf16."""
    quantiser: Quantiser | None = None
    """If layers that need no gradient run in 8-bit integers."""
    on_threads: bool = False
    """Whether groups of texts that need no gradient run side by side."""


def choose_path(
    model: SentenceTransformer, probe: Probe, hardware: Hardware, first: type[Padded] | None, trains: bool
) -> ForwardPath:
    """Moves `model` to the `hardware`, fits it for the fastest path that passes its `probe`, and gives that path.

    `first` is the batching to try first; by default, the one for the device. If the model `trains`, a backward pass
    is tried too. Any failure leaves the stock model.
    """
    transformer, classes = model[0].auto_model, {one: type(one) for one in model.modules()}
    stock_attention = transformer.config.get_text_config()._attn_implementation
    model.to(hardware.accelerator.device)
    if hardware.fast:
        try:
            batching = _choose_batching(model, probe, first or (Packed if hardware.on_cpu else Tiled), stock_attention)
            return _speed_up(batching, probe, hardware, trains)
        except Exception as error:
            say(f"The fast path fails here ({type(error).__name__}), so the slower, stock model runs.")
            for module, own in classes.items():
                module.__class__ = own
            transformer.set_attn_implementation(stock_attention)
    if not _agrees(stock := Padded(model, probe.constants), probe):
        raise UserError("This model needs more input than its tokens. Set model.name to an encoder such as BERT.")
    return ForwardPath(stock)


def _choose_batching(model: SentenceTransformer, probe: Probe, first: type[Padded], stock_attention: str) -> Padded:
    transformer = model[0].auto_model
    # Other encoders ignore the attention hook or the positions, and would be wrong without any error.
    suits = find_stack(transformer) is not None and not getattr(transformer.config, "is_decoder", False)
    for kind in (first, Padded) if suits else (Padded,):
        transformer.set_attn_implementation(kind.attention or stock_attention)
        if _agrees(batching := kind(model, probe.constants), probe):
            return batching
    raise ArithmeticError


def _speed_up(batching: Padded, probe: Probe, hardware: Hardware, trains: bool) -> ForwardPath:
    model, transformer = batching.model, batching.model[0].auto_model
    stack, quantiser = find_stack(transformer), None
    if stack and hardware.int8 and type(batching) is Packed:
        quantiser = Quantiser(stack[1], lambda: _agrees(batching, probe))
    in_half = type(batching) is not Padded and hardware.accelerator.mixed_precision == "bf16"
    if hardware.on_cpu:
        use_hashed_dropout(model)
    if in_half:
        keep_activations_in_half(model[0])
    if in_half and hardware.on_cpu:
        use_prepared_weights(model[0])
    with hardware.accelerator.autocast(), torch.random.fork_rng([]):
        if not _agrees(batching, probe, _LEAST_HALF_COSINE):
            raise ArithmeticError
        if stack and quantiser:
            # A model that does not survive the rounding keeps its precision.
            with using_stack(transformer, (stack[0], quantiser(stack[1]))):
                quantiser = quantiser if _agrees(batching, probe, _LEAST_INT8_COSINE) else None
        if trains:
            model.train()
            lowest = next(one for one in (stack[1][0] if stack else transformer).parameters() if one.requires_grad)
            torch.autograd.grad(batching.run(batching.load(probe.rows)).sum(), lowest, allow_unused=True)
    model.eval()
    return ForwardPath(batching, in_half, quantiser, on_threads=hardware.on_cpu)


@torch.no_grad()
def _agrees(batching: Padded, probe: Probe, least_cosine: float | None = None) -> bool:
    """Whether the batching gives the stock model's vectors: exactly, or with at least that cosine."""
    batching.model.eval()
    actual = batching.run(batching.load(probe.rows)).float().cpu()
    if actual.shape != probe.vectors.shape:
        return False
    if least_cosine:
        return bool(torch.cosine_similarity(actual, probe.vectors).min() > least_cosine)
    return torch.allclose(actual, probe.vectors, atol=1e-4)
