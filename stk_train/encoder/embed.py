"""Texts become vectors, with the work shared between processes."""

from collections.abc import Sequence

import numpy as np
import torch

from stk_train.console import progress
from stk_train.encoder.forward import Encoder
from stk_train.hardware import Hardware

_CPU_BLOCK, _GPU_BLOCK = 128, 8192


@torch.no_grad()
def embed(encoder: Encoder, texts: Sequence[np.ndarray], hardware: Hardware) -> np.ndarray:
    """One vector for each tokenized text, in order, on every process."""
    encoder.eval()
    accelerator = hardware.accelerator
    size = encoder.model.get_embedding_dimension()
    vectors = np.empty((len(texts), size), dtype=np.float32)
    order = np.argsort([-len(text) for text in texts], kind="stable")
    block_size = (_CPU_BLOCK if hardware.on_cpu else _GPU_BLOCK) * accelerator.num_processes
    with progress("Embedding", len(texts), "text") as bar, accelerator.autocast():
        for start in range(0, len(texts), block_size):
            rows = order[start : start + block_size]
            mine = [texts[row] for row in rows[hardware.share]]
            block = encoder(mine) if mine else torch.empty((0, size), device=accelerator.device)
            vectors[rows] = hardware.gather(block, len(rows)).cpu().numpy()
            bar.update(len(rows))
    return vectors
