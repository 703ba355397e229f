"""Real one-layer Marian models with random weights: their output is nonsense, but it depends on their input."""

import io
import json

import sentencepiece
import torch
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

from tests.support.texts import WORDS, make_texts

_SHAPE = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}


def build_translators(folder, legs):
    """Returns the value for translate.model."""
    pieces = io.BytesIO()
    settings = {"model_type": "word", "vocab_size": len(WORDS), "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(make_texts(100)), model_writer=pieces, **settings)
    (folder / "words.spm").write_bytes(pieces.getvalue())
    tokens = ["</s>", "<unk>", "<pad>", ">>cmn_Hans<<", *(f"▁{word}" for word in WORDS)]
    (folder / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    tokenizer = MarianTokenizer(*(str(folder / name) for name in ("words.spm", "words.spm", "vocab.json")))
    shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in _SHAPE.items()}
    special = {"pad_token_id": 2, "decoder_start_token_id": 2, "eos_token_id": 0}
    config = MarianConfig(
        vocab_size=len(tokens), d_model=16, max_position_embeddings=12, init_std=1.0, **shape, **special
    )
    for seed, leg in enumerate(legs):
        torch.manual_seed(seed)
        MarianMTModel(config).save_pretrained(folder / leg)
        tokenizer.save_pretrained(folder / leg)
    return str(folder / "{source}-{target}")
