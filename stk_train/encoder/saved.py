"""A model in a folder of its own: written with checksums, and opened with care, as it may be someone else's."""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

from stk_train.checksums import find_damage, seal
from stk_train.config.schema import ModelConfig
from stk_train.encoder.load import load_model
from stk_train.errors import UserError


def save_model(model: SentenceTransformer, folder: Path) -> None:
    """Writes `model` to `folder` as a plain sentence-transformers model, with a list of its files' hashes."""
    # sentence-transformers would copy the base model's card, which describes another model.
    model.save(str(folder), create_model_card=False)
    # It also applies do_lower_case on loading, but does not save it.
    if model[0].do_lower_case:
        path = folder / model[0].config_file_name
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"do_lower_case": True}, indent=4))
    seal(folder)


def load_saved_model(folder: Path) -> SentenceTransformer:
    """The model that `save_model` wrote to `folder`, on the CPU. One that has changed since is refused."""
    if damaged := find_damage(folder):
        raise UserError(
            f"{damaged} is missing or has changed, so this is not the model that made the clusters. "
            "Copy the whole run folder again."
        )
    # load_model runs no code either way. A run saves safetensors, so there is no reason to open a pickle at all.
    if pickled := next(folder.rglob("*.bin"), None):
        raise UserError(f"{pickled} is a pickle, which no run writes. Delete it, or get a clean copy of the run.")
    return load_model(ModelConfig(name=str(folder)))
