"""A name or folder becomes a sentence-transformers model with the recipe's dropout, pooling, prompt and length."""

from pathlib import Path

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

from stk_train.checksums import LIST
from stk_train.config.schema import ModelConfig
from stk_train.encoder.fast.batching import find_first_position
from stk_train.encoder.hub_status import probe_hub
from stk_train.encoder.names import suggest_prompt
from stk_train.errors import UserError

# Modules copy their rate when they are built, so it goes into the config. A config ignores the keys it lacks.
_DROPOUT_KEYS = (
    "hidden_dropout_prob",
    "attention_probs_dropout_prob",
    "dropout",
    "attention_dropout",
    "embedding_dropout",
    "mlp_dropout",
    "dropout_rate",
)
# A model's own config files can set these too, and a kernel's name is enough to have its code downloaded.
_NO_CODE = {
    "weights_only": True,
    # Unless told not to, transformers downloads kernels for a GPU, and fails there without a network.
    "use_kernels": False,
    "allow_all_kernels": False,
    **dict.fromkeys(("attn_implementation", "experts_implementation", "kernel_config")),
}


def load_model(config: ModelConfig, dropout: float | None = None) -> SentenceTransformer:
    """The model that `config` describes, on the CPU and in fp32. `dropout` replaces its own rates, unless None."""
    # Every BERT checkpoint would otherwise print a table of its unused pre-training heads.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    status = probe_hub(config.name)
    try:
        model = SentenceTransformer(
            config.name,
            device="cpu",
            local_files_only=status.cache_only,
            # A half-precision checkpoint would keep its type, and lose small updates.
            model_kwargs={"dtype": torch.float32, **_NO_CODE},
            config_kwargs={} if dropout is None else dict.fromkeys(_DROPOUT_KEYS, dropout),
        )
    except Exception as error:  # The Hub client, the tokenizers and the weight readers share no error type.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"model.name: {config.name} cannot be loaded ({reason})\n{status.advice}") from error
    if not isinstance(model[0], Transformer) or model.tokenizer.pad_token is None:
        raise UserError(f"model.name: {config.name} is not a transformer text encoder. Choose one such as BERT.")
    if config.pooling != "auto":
        for index, module in enumerate(model):
            if isinstance(module, Pooling):
                model[index] = Pooling(module.embedding_dimension, config.pooling, module.include_prompt)
    transformer = model[0].auto_model
    positions = getattr(transformer.config.get_text_config(), "max_position_embeddings", 512)
    wanted = model.max_seq_length if config.max_length == "auto" else config.max_length
    model.max_seq_length = min(wanted, positions - find_first_position(transformer))
    _set_prompt(model, config)
    if model.truncate_dim:
        _truncate_in_a_module(model)
    return model


def _set_prompt(model: SentenceTransformer, config: ModelConfig) -> None:
    prompt: str | None = "" if config.prompt == "none" else config.prompt
    if prompt == "auto":
        # A model that a run saved has the prompt that it was scored with.
        is_settled = model.default_prompt_name or Path(config.name, LIST).is_file()
        prompt = None if is_settled else suggest_prompt(config.name, model.prompts)
    if prompt is not None:
        # encode, encode_query and encode_document must all give the vectors that were scored.
        model.prompts, model.default_prompt_name = dict.fromkeys(("query", "document"), prompt), "query"


def _truncate_in_a_module(model: SentenceTransformer) -> None:
    """Only `encode` applies truncate_dim. As a module it is trained through, and further modules can follow it."""
    kept, model.truncate_dim = model.get_embedding_dimension(), None
    selection = torch.eye(kept, model.get_embedding_dimension())
    module = Dense(selection.shape[1], kept, bias=False, activation_function=None, init_weight=selection)
    model.append(module.requires_grad_(False))
