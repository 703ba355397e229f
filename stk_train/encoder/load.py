"""A name or folder becomes a sentence-transformers model with the recipe's dropout, pooling and length."""

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from stk_train.config.schema import ModelConfig
from stk_train.encoder.layouts import find_first_position
from stk_train.encoder.reach import probe_hub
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
    # Every BERT checkpoint would otherwise print a table of its unused pre-training heads.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    reach = probe_hub(config.name)
    try:
        model = SentenceTransformer(
            config.name,
            device="cpu",
            local_files_only=reach.cache_only,
            # A half-precision checkpoint would keep its type, and lose small updates.
            model_kwargs={"dtype": torch.float32, **_NO_CODE},
            config_kwargs={} if dropout is None else dict.fromkeys(_DROPOUT_KEYS, dropout),
        )
    except Exception as error:  # The Hub client, the tokenizers and the weight readers share no error type.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"model.name: {config.name} cannot be loaded ({reason})\n{reach.advice}") from error
    if not isinstance(model[0], Transformer) or model.tokenizer.pad_token is None:
        raise UserError(f"model.name: {config.name} is not a transformer text encoder. Choose one such as BERT.")
    if config.pooling != "auto":
        for index, module in enumerate(model):
            if isinstance(module, Pooling):
                model[index] = Pooling(module.embedding_dimension, config.pooling, module.include_prompt)
    transformer = model[0].auto_model
    positions = getattr(transformer.config, "max_position_embeddings", 512) - find_first_position(transformer)
    model.max_seq_length = min(model.max_seq_length if config.max_length == "auto" else config.max_length, positions)
    return model
