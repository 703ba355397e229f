"""What may be said of the model that a run started from."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from httpx2 import HTTPError
from huggingface_hub import hf_hub_download, metadata_load
from huggingface_hub.errors import EntryNotFoundError
from yaml import YAMLError
lazy from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

_LICENCE_KEYS = ("license", "license_name", "license_link")


@dataclass(frozen=True)
class BaseModel:
    name: str | None
    """None for a folder, whose path is private."""
    licence: dict[str, Any]
    """As the Hub's metadata."""
    inherited: bool


def describe_base(model: str, licence: str | None) -> BaseModel:
    """The Hub name, if any, of the base `model`, and the licence to state: `licence`, or else the model's own."""
    # The run may have been made on another system.
    name = None if model.startswith("/") or PureWindowsPath(model).is_absolute() else _complete(model)
    found = {} if licence else _read_licence(name or model, on_hub=name is not None)
    return BaseModel(name, found or {"license": licence or "unknown"}, inherited=bool(found))


def _complete(name: str) -> str:
    """The repository that sentence-transformers loads for a name that has no organisation."""
    if "/" in name:
        return name
    return name if name.lower() in ORIGINAL_TRANSFORMER_MODELS else f"sentence-transformers/{name}"


def _read_licence(model: str, on_hub: bool) -> dict[str, str]:
    try:
        metadata = metadata_load(hf_hub_download(model, "README.md") if on_hub else Path(model, "README.md")) or {}
    except OSError, ValueError, HTTPError, EntryNotFoundError, YAMLError:
        return {}
    licence = {key: metadata[key] for key in _LICENCE_KEYS if isinstance(metadata.get(key), str)}
    return licence if "license" in licence else {}
