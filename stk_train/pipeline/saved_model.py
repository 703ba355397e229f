"""The model in a finished run, which may have come from someone else."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from stk_train.config.schema import HardwareConfig, ModelConfig
from stk_train.encoder.coverage import measure_coverage
from stk_train.encoder.embed import embed
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.errors import UserError
from stk_train.hardware import start_hardware

_CODE_SUFFIXES = {".py", ".bin", ".pt", ".pth", ".pkl"}
# transformers obeys these in a config: the first two fetch code from the Hub, and the last unpickles freely.
_CODE_SETTINGS = re.compile(r'"(\w*(?:attn|experts)_implementation\w*|use_kernels|weights_only)": (?!null)')


def load_saved_model(run: Path) -> SentenceTransformer:
    folder = run / "best"
    try:
        code = _find_code(folder)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise UserError(f"{folder} is missing or damaged. Copy the whole run folder again.") from None
    if code:
        raise UserError(f"{folder} was not loaded: {code} could run code, and no run writes that. Get a clean copy.")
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


def _find_code(folder: Path) -> str | None:
    """sentence-transformers itself refuses module classes that are not its own."""
    for module in json.loads((folder / "modules.json").read_bytes()):
        if not (folder / module["path"]).resolve().is_relative_to(folder.resolve()):
            return f"the module in {module['path']}"
    for path in folder.rglob("*"):
        if path.suffix in _CODE_SUFFIXES:
            return path.name
        if path.match("*config*.json") and (
            setting := _CODE_SETTINGS.search(json.dumps(json.loads(path.read_bytes())))
        ):
            return f"{setting[1]} in {path.name}"
    return None
