"""Tokenized texts become vectors, with the work shared between processes."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from stk_train.console import progress
from stk_train.encoder.forward import Encoder
from stk_train.encoder.frozen import number_states
from stk_train.hardware import Hardware

_CPU_BLOCK, _GPU_BLOCK = 256, 8192
# 2 GiB, which holds 20,000 texts of 128 tokens for a MiniLM.
_MAX_STATE_VALUES = 2**30


@torch.no_grad()
def embed(encoder: Encoder, texts: Sequence[np.ndarray], hardware: Hardware, alone: bool = False) -> np.ndarray:
    """The `encoder`'s vectors of the tokenized `texts`, in the shape (texts, size).

    The processes of `hardware` share the work and all get the whole result, unless the caller is `alone`.
    """
    size = encoder.model.get_embedding_dimension()
    vectors = np.empty((len(texts), size), dtype=np.float32)
    with encoder.inferring():
        for rows in _take_blocks(texts, hardware):
            mine = [texts[row] for row in (rows if alone else rows[hardware.share])]
            block = encoder(mine) if mine else torch.empty((0, size), device=encoder.device)
            vectors[rows] = (block if alone else hardware.gather(block, len(rows))).cpu().numpy()
    return vectors


def tabulate_states(
    encoder: Encoder, texts: Sequence[np.ndarray], hardware: Hardware
) -> tuple[torch.Tensor, list[np.ndarray]] | None:
    """The states that the `encoder`'s frozen layers give the tokenized `texts`, and each text's rows among them.

    The states have the shape (tokens, hidden size). None if the encoder does not suit, or they would be too large.
    """
    framed = encoder.tokenize.frame(texts)
    lengths, size = np.array([len(row) for row in framed]), encoder.config.hidden_size
    if not (encoder.stack and encoder.frozen_layers) or lengths.sum() * size > _MAX_STATE_VALUES:
        return None
    places, states = (
        number_states(lengths),
        torch.zeros((lengths.sum(), size), dtype=torch.float16, device=encoder.device),
    )
    encoder.eval()
    for rows in _take_blocks(framed, hardware):
        if len(mine := rows[hardware.share]):
            computed = encoder.compute_states([framed[row] for row in mine])
            states[np.concatenate([places[row] for row in mine])] = computed.half()
    hardware.add_up(states)
    return states, places


def _take_blocks(texts: Sequence[np.ndarray], hardware: Hardware) -> Iterator[np.ndarray]:
    """Row numbers, longest text first, under autocast."""
    order = np.argsort([-len(text) for text in texts], kind="stable")
    size = (
        _CPU_BLOCK * torch.get_num_threads() if hardware.on_cpu else _GPU_BLOCK
    ) * hardware.accelerator.num_processes
    with progress("Embedding", len(texts), "text") as bar, hardware.accelerator.autocast():
        for start in range(0, len(texts), size):
            yield order[start : start + size]
            bar.update(min(size, len(texts) - start))
