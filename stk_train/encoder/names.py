"""What model.name refers to, found without loading the model."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from stk_train.errors import UserError

_BERT_FOR = {
    "chinese": "google-bert/bert-base-chinese",
    "english": "google-bert/bert-base-uncased",
    "multilingual": "google-bert/bert-base-multilingual-cased",
}
_ENGLISH_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MODEL_SUFFIXES = {".safetensors", ".bin", ".json", ".txt", ".model"}
# These models' cards ask for a prefix, which their files do not record.
_PROMPT_FOR = {
    r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?": "query: ",
    r"nomic-embed-text-.*|modernbert-embed-base": "clustering: ",
}


def suggest_model(language: str, small: bool) -> str:
    """The Hub name of the default model for `language`: a MiniLM if it is to be `small`, and otherwise a BERT."""
    if small:
        return _ENGLISH_MINILM if language == "english" else _MULTILINGUAL_MINILM
    return _BERT_FOR[language]


def searches_well(name: str, language: str) -> bool:
    """Whether the model `name` is known to have learnt to find abstracts of this `language` from their titles."""
    return language == "english" and Path(_ENGLISH_MINILM).name.lower() in name.lower()


def suggest_prompt(name: str, saved: Mapping[str, str]) -> str | None:
    """The prefix for clustering with the model `name`, whose own prompts are `saved`. None if it needs none."""
    own = (prompt for task, prompt in saved.items() if task.lower() == "clustering")
    known = (prompt for pattern, prompt in _PROMPT_FOR.items() if re.fullmatch(pattern, Path(name).name.lower()))
    return next(own, None) or next(known, None)


def resolve_name(name: str, language: str) -> str:
    """The Hub name or absolute model folder that `name` means. A run folder stands for its best model.

    `language` decides what auto and auto-small mean.
    """
    if name in ("auto", "auto-small"):
        return suggest_model(language, small=name == "auto-small")
    path = Path(name).expanduser().absolute()
    for folder in (path, path / "best"):
        if (folder / "config.json").is_file() or (folder / "modules.json").is_file():
            return str(folder)
    if path.exists() or name.startswith((".", "~")) or Path(name).is_absolute():
        raise UserError(f"model.name: there is no model in {path}. Give a folder with a config.json, or a Hub name.")
    return name


def digest_model(name: str) -> str:
    """What identifies the model `name`: a hash of its files if it is a folder, and otherwise the name itself.

    A folder can be given new weights under its old name.
    """
    folder = Path(name)
    if not folder.is_dir():
        return name
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")]):
        if path.suffix in _MODEL_SUFFIXES:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
