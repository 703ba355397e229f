"""Models with settings that sentence-transformers applies outside its modules, or does not save."""

import json
import shutil

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, BertTokenizer, PreTrainedTokenizerFast

from stk_train.hub.files import collect_files
from tests.encoder.test_forward import TEXTS, encode, load
from tests.support.texts import WORDS

SHAPE = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
SHAPE |= {"num_key_value_heads": 2, "head_dim": 16, "vocab_size": 100}


def update(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def assert_stock_vectors(encoder, hardware, folder, expected):
    """Ours, and those of the saved model."""
    np.testing.assert_allclose(encode(encoder, hardware), expected, atol=1e-5)
    encoder.save(folder / "saved")
    np.testing.assert_allclose(SentenceTransformer(str(folder / "saved")).encode(TEXTS), expected, atol=1e-5)


def test_lower_casing_is_saved_and_uploaded(tuned, hardware, tmp_path):
    base = shutil.copytree(tuned, tmp_path / "base")
    BertTokenizer.from_pretrained(base, do_lower_case=False).save_pretrained(base)
    update(base / "sentence_bert_config.json", do_lower_case=True)
    load(base, hardware).save(tmp_path / "saved")
    uploaded = shutil.copytree(tmp_path / "saved", tmp_path / "uploaded")
    for name, content in collect_files(tmp_path / "saved").files.items():
        if isinstance(content, bytes):
            (uploaded / name).write_bytes(content)
    expected = SentenceTransformer(str(base)).encode(["steam reformer"])
    for folder in (tmp_path / "saved", uploaded):
        np.testing.assert_allclose(SentenceTransformer(str(folder)).encode(["STEAM Reformer"]), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "setting", "prompt"),
    [("e5-small-v2", "auto", "query: "), ("e5-small-v2", "none", ""), ("mine", "auto", ""), ("mine", "gas ", "gas ")],
)
def test_the_prompt_is_used_and_saved(tuned, hardware, tmp_path, name, setting, prompt):
    base = shutil.copytree(tuned, tmp_path / name)
    expected = SentenceTransformer(str(base)).encode([prompt + text for text in TEXTS])
    assert_stock_vectors(load(base, hardware, prompt=setting), hardware, tmp_path, expected)
    saved = SentenceTransformer(str(tmp_path / "saved"))
    np.testing.assert_allclose([saved.encode_query(TEXTS), saved.encode_document(TEXTS)], [expected] * 2, atol=1e-5)


def test_a_truncated_model_gives_its_shorter_vectors(tuned, hardware, tmp_path):
    stock = SentenceTransformer(str(tuned), truncate_dim=8)
    stock.save(str(tmp_path / "base"), create_model_card=False)
    assert_stock_vectors(load(tmp_path / "base", hardware), hardware, tmp_path, stock.encode(TEXTS))


def test_a_cut_text_keeps_an_end_token_that_is_also_the_unknown_one(hardware, tmp_path):
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(["<end>", *WORDS])}, "<end>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing("$A <end>", special_tokens=[("<end>", 0)])
    special = dict.fromkeys(("unk_token", "eos_token", "pad_token"), "<end>")
    PreTrainedTokenizerFast(tokenizer_object=words, model_max_length=16, **special).save_pretrained(tmp_path / "raw")
    AutoModel.from_config(AutoConfig.for_model("llama", **SHAPE)).save_pretrained(tmp_path / "raw")
    stock = SentenceTransformer(modules=[Transformer(str(tmp_path / "raw")), Pooling(32, "lasttoken")])
    stock.save(str(tmp_path / "base"), create_model_card=False)
    assert_stock_vectors(load(tmp_path / "base", hardware), hardware, tmp_path, stock.encode(TEXTS))


def test_a_nested_config_is_read_and_its_top_layer_trained(tiny, hardware, tmp_path):
    base = shutil.copytree(tiny("mpnet"), tmp_path / "base")
    update(base / "tokenizer_config.json", processor_class="BertTokenizer")
    text = SHAPE | {"hidden_size_per_layer_input": 8, "embedding_dim": 32, "pad_token_id": 1}
    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.for_model("embedding_gemma2", text_config=text)).save_pretrained(base)
    encoder = load(base, hardware)
    encoder.train_only_top(1)
    assert encoder.frozen_layers == 1
    assert_stock_vectors(encoder, hardware, tmp_path, SentenceTransformer(str(base)).encode(TEXTS))
