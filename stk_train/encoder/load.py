"""A name or folder becomes a sentence-transformers model with the recipe's dropout, pooling and length."""

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from stk_train.config.schema import ModelConfig
from stk_train.encoder.layouts import find_first_position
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


def load_model(config: ModelConfig, dropout: float | None = None) -> SentenceTransformer:
    # Every BERT checkpoint would otherwise print a table of its unused pre-training heads.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = SentenceTransformer(
            config.name,
            device="cpu",
            # A half-precision checkpoint would keep its type, and lose small updates.
            model_kwargs={"dtype": torch.float32},
            config_kwargs={} if dropout is None else dict.fromkeys(_DROPOUT_KEYS, dropout),
        )
    except Exception as error:  # The Hub client, the tokenizers and the weight readers share no error type.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"model.name: {config.name} cannot be loaded ({reason})\n"
            "Check the spelling and the network (HF_ENDPOINT selects a mirror), or give a local folder."
        ) from error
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
