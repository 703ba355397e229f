"""The uploaded file format gives the saved model's vectors. STK_OLD_LIBRARIES is a folder of older releases to try."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize
from tokenizers import SentencePieceUnigramTokenizer
from tokenizers.processors import TemplateProcessing
from transformers import PreTrainedTokenizerFast

from stk_train.checksums import seal
from stk_train.config.schema import ModelConfig
from stk_train.encoder.load import load_model
from stk_train.hub.files import collect_files
from tests.support.hub import Repo, serving
from tests.support.texts import make_texts

TEXTS = [*make_texts(20), "Coal, SLAG and 氢气", "Anode"]
ENCODE = """
import json, sys, numpy
import sentence_transformers as library
print("release", library.__version__)
for name in sys.argv[2:]:
    numpy.save(name, library.SentenceTransformer(f"lab/{name}", device="cpu").encode(json.loads(sys.argv[1])))
"""


def use_pieces(folder):
    """As the multilingual MiniLM has: a BERT with a SentencePiece tokenizer."""
    pieces = SentencePieceUnigramTokenizer()
    special = ["<unk>", "<pad>", "<s>", "</s>"]
    pieces.train_from_iterator(TEXTS, vocab_size=70, special_tokens=special, unk_token="<unk>", show_progress=False)
    pieces.post_processor = TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)])
    names = dict(zip(("unk_token", "pad_token", "cls_token", "sep_token"), special, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **names).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def models(tiny, tmp_path_factory):
    """For each kind of model, its files for the Hub and its vectors."""
    directory, found = tmp_path_factory.mktemp("models"), {}
    kinds = {
        "mean": (tiny("bert"), "mean", []),
        "cls": (tiny("bert"), "cls", [Normalize()]),
        "pieces": (use_pieces(shutil.copytree(tiny("bert"), directory / "source")), "mean", []),
        "dense": (tiny("bert"), "mean", [Dense(32, 8, activation_function=torch.nn.Identity())]),
        "modernbert": (tiny("modernbert"), "mean", []),
    }
    for kind, (source, pooling, extra) in kinds.items():
        model = load_model(ModelConfig(name=str(source), pooling=pooling, max_length=16))
        for module in extra:
            model.append(module)
        model.save(str(directory / kind), create_model_card=False)
        seal(directory / kind)
        found[kind] = collect_files(directory / kind), model.encode(TEXTS)
    return found


def read_files(model):
    return {name: one.read_bytes() if isinstance(one, Path) else one for name, one in model.files.items()}


@pytest.mark.parametrize("kind", ["mean", "cls", "pieces", "dense", "modernbert"])
def test_the_files_give_the_same_vectors(models, tmp_path, kind):
    model, vectors = models[kind]
    for name, content in read_files(model).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    np.testing.assert_allclose(SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS), vectors, atol=1e-6)
    assert (model.minimum["sentence-transformers"] == "3.4") == (kind != "modernbert")
    assert (model.pooling is None) == (kind == "dense")


@pytest.mark.skipif("STK_OLD_LIBRARIES" not in os.environ, reason="needs the older releases; see docs/publish.md")
@pytest.mark.parametrize("old", [True, False])
def test_the_oldest_and_the_current_release_download_and_agree(models, tmp_path, old):
    kinds = ["mean", "cls", "pieces", "dense"]
    with serving(tmp_path) as hub:
        hub.repos = {f"lab/{kind}": Repo(True, read_files(models[kind][0])) for kind in kinds}
        libraries = os.environ["STK_OLD_LIBRARIES"] if old else ""
        assert ("release 3.4" in hub.python("-c", ENCODE, json.dumps(TEXTS), *kinds, PYTHONPATH=libraries)) == old
    for kind in kinds:
        np.testing.assert_allclose(np.load(tmp_path / f"{kind}.npy"), models[kind][1], atol=1e-5)
