"""The model's files to upload: only those that the run saved, with no local path, in the widest-read file format."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from stk_train.checksums import find_damage, list_sealed
from stk_train.errors import UserError

Files = dict[str, Path | bytes]

_OLDEST = {"sentence-transformers": "3.4", "transformers": "4.48"}
_OLD_DENSE = ("in_features", "out_features", "bias", "activation_function")
_PLAIN_DENSE = dict.fromkeys(("module_input_name", "module_output_name"), "sentence_embedding")
_OLD_TOKENIZERS = {"BertTokenizer": "BertTokenizer", "TokenizersBackend": "PreTrainedTokenizerFast"}
_OLD_POOLING = {"cls": "pooling_mode_cls_token", "mean": "pooling_mode_mean_tokens"}
_PLAIN_TRANSFORMER = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}
_TRACES_OF_LOADING = ("name_or_path", "is_local", "local_files_only")


@dataclass(frozen=True)
class ModelFiles:
    files: Files
    minimum: dict[str, str]
    """The oldest release of each library that the files are known to work with."""
    max_length: int
    pooling: str | None
    """mean or cls, where that and an optional normalisation are all that the model adds to the transformer."""
    normalised: bool


def collect_files(folder: Path) -> ModelFiles:
    """The files to upload for the model that a run saved in `folder`, and what its card says of them.

    A model that has changed since it was saved is refused.
    """
    if damaged := find_damage(folder):
        raise UserError(
            f"{damaged} is missing or has changed since the run saved it, so this is not the model that was scored. "
            "Restore it, or train again in a new run.dir."
        )
    files: Files = {name: folder / name for name in list_sealed(folder)}
    configs = {
        name: _drop_paths(json.loads((folder / name).read_bytes()))
        for name in files
        if name.endswith(".json") and ("config" in name or name == "modules.json")
    }
    modules = [module["type"].rpartition(".")[2] for module in configs["modules.json"]]
    settings = configs["config_sentence_transformers.json"]
    transformer = dict(configs["sentence_bert_config.json"])
    lower_case, dense = transformer.pop("do_lower_case", False), [name for name in configs if "_Dense/" in name]
    plain = (
        modules[:2] == ["Transformer", "Pooling"]
        and set(modules[2:]) <= {"Dense", "Normalize"}
        and transformer == _PLAIN_TRANSFORMER
        and all(configs[name] == _keep_old_keys(configs[name]) | _PLAIN_DENSE for name in dense)
    )
    mode = configs["1_Pooling/config.json"]["pooling_mode"] if plain else None
    pooling = mode if mode in list(_OLD_POOLING) and not settings.get("truncate_dim") else None
    minimum = {name: settings["__version__"][name.replace("-", "_")] for name in _OLDEST}
    tokenizer = configs["tokenizer_config.json"]
    # Older releases can misread another kind of model with no error, so those keep a file format that they refuse.
    if pooling and configs["config.json"]["model_type"] == "bert" and tokenizer["tokenizer_class"] in _OLD_TOKENIZERS:
        _use_old_file_format(configs, modules, pooling, lower_case)
        configs |= {name: _keep_old_keys(configs[name]) for name in dense}
        minimum = _OLDEST
    files |= {name: json.dumps(config, indent=2, ensure_ascii=False).encode() for name, config in configs.items()}
    return ModelFiles(
        files,
        minimum,
        max_length=tokenizer["model_max_length"],
        pooling=None if settings.get("default_prompt_name") or lower_case or dense else pooling,
        normalised="Normalize" in modules,
    )


def _use_old_file_format(configs: dict[str, Any], modules: list[str], pooling: str, lower_case: bool) -> None:
    """sentence-transformers 6 reads the names that its earlier releases wrote, but they cannot read its own."""
    for module, name in zip(configs["modules.json"], modules, strict=True):
        module["type"] = f"sentence_transformers.models.{name}"
    tokenizer, saved = configs["tokenizer_config.json"], configs["1_Pooling/config.json"]
    configs["sentence_bert_config.json"] = {
        "max_seq_length": tokenizer["model_max_length"],
        "do_lower_case": lower_case,
    }
    configs["1_Pooling/config.json"] = {
        "word_embedding_dimension": saved["embedding_dimension"],
        **{key: mode == pooling for mode, key in _OLD_POOLING.items()},
        "include_prompt": saved["include_prompt"],
    }
    tokenizer["tokenizer_class"] = _OLD_TOKENIZERS[tokenizer["tokenizer_class"]]


def _keep_old_keys(dense: dict[str, Any]) -> dict[str, Any]:
    return {key: dense[key] for key in _OLD_DENSE}


def _drop_paths(config: Any) -> Any:
    if not isinstance(config, dict):
        return config
    return {
        key: _drop_paths(value)
        for key, value in config.items()
        if not key.endswith(_TRACES_OF_LOADING) and not _names_a_file(key, value)
    }


def _names_a_file(key: str, value: Any) -> bool:
    if not isinstance(value, str) or key == "content" or key.endswith("_token"):
        return False
    absolute = PurePosixPath(value).is_absolute() or PureWindowsPath(value).is_absolute()
    return absolute or key.endswith(("_file", "_path", "_dir"))
