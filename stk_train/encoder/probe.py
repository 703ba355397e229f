"""A few texts with the stock model's vectors, against which any faster way of running it is checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from stk_train.encoder.tokens import Tokenizer

# The first text is cut, and must keep its frame all the same.
_PROBE = ["the steam of a reactor " * 20, "A longer text about the storage of Hydrogen", "hydrogen"]
_PROBE_TOKENS = 64


@dataclass(frozen=True)
class Probe:
    rows: list[np.ndarray]
    """The framed tokens, longest first."""
    constants: dict[str, Any]
    """What the model takes beside its tensors."""
    vectors: torch.Tensor


@torch.no_grad()
def take_probe(model: SentenceTransformer, tokenize: Tokenizer) -> Probe:
    """The probe of `model`, which must still be as it was loaded, with the tokens that `tokenize` gives."""
    full_length, model.max_seq_length = model.max_seq_length, min(model.max_seq_length, _PROBE_TOKENS)
    features = dict(model.preprocess(_PROBE, prompt=tokenize.prompt))
    rows, model.max_seq_length = tokenize.frame(tokenize(_PROBE)), full_length
    constants = {name: value for name, value in features.items() if not torch.is_tensor(value)}
    return Probe(list(rows), constants, model.eval()(features)["sentence_embedding"])
