"""The model in a finished run, which may have come from someone else."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from stk_train.checksums import find_damage
from stk_train.config.schema import HardwareConfig, ModelConfig
from stk_train.encoder.coverage import measure_coverage
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.errors import UserError
from stk_train.hardware import start_hardware


def load_saved_model(run: Path) -> SentenceTransformer:
    folder = run / "best"
    if damaged := find_damage(folder):
        raise UserError(
            f"{damaged} is missing or has changed, so this is not the model that made the clusters. "
            "Copy the whole run folder again."
        )
    # load_model runs no code either way. A run saves safetensors, so there is no reason to open a pickle at all.
    if pickled := next(folder.rglob("*.bin"), None):
        raise UserError(f"{pickled} is a pickle, which no run writes. Delete it, or get a clean copy of the run.")
    return load_model(ModelConfig(name=str(folder)))


def embed_texts(run: Path, texts: Sequence[str], config: HardwareConfig, max_unknown_share: float) -> np.ndarray:
    model, hardware = load_saved_model(run), start_hardware(config)
    encoder = Encoder(model, hardware)
    rows = encoder.tokenize(texts)
    if (share := measure_coverage(encoder.tokenize, rows, model.max_seq_length).unknown_share) > max_unknown_share:
        raise UserError(
            f"The run's model cannot read these documents: {share:.0%} of their tokens are unknown. "
            "Give documents in the run's language, or check data.encoding."
        )
    return embed(encoder, rows, hardware)
