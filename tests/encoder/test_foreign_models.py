"""A model folder from someone else never runs code."""

import json
import shutil

import pytest
import torch

from stk_train.config.schema import ModelConfig
from stk_train.encoder.load import load_model
from stk_train.errors import UserError
from tests.support.payloads import Payload, write_module


@pytest.fixture
def folder(tuned, tmp_path):
    write_module(shutil.copytree(tuned, tmp_path / "model") / "custom.py", tmp_path / "ran")
    yield tmp_path / "model"
    assert not (tmp_path / "ran").exists()


def update(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def assert_refused(folder):
    with pytest.raises(UserError, match="cannot be loaded"):
        load_model(ModelConfig(name=str(folder)))


def test_a_module_of_its_own_is_refused(folder):
    modules = json.loads((folder / "modules.json").read_text())
    modules[1]["type"] = "custom.Pooling"
    (folder / "modules.json").write_text(json.dumps(modules))
    assert_refused(folder)


def test_it_cannot_trust_its_own_classes(folder):
    update(folder / "config.json", model_type="custom", auto_map={"AutoConfig": "custom.A", "AutoModel": "custom.B"})
    trust = {"trust_remote_code": True}
    update(folder / "sentence_bert_config.json", config_args=trust, model_args=trust, tokenizer_args=trust)
    assert_refused(folder)


@pytest.mark.parametrize("settings", [{}, {"weights_only": False}], ids=["plain", "asking for a full unpickling"])
def test_pickled_weights_are_only_weights(folder, settings):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Payload(folder.parent / "ran")}, folder / "pytorch_model.bin")
    update(folder / "sentence_bert_config.json", model_args=settings)
    assert_refused(folder)


def test_it_cannot_name_a_kernel_to_download(folder):
    update(folder / "config.json", attn_implementation="lab/kernel")
    settings = {"attn_implementation": "lab/kernel", "allow_all_kernels": True}
    update(folder / "sentence_bert_config.json", model_args=settings)
    assert load_model(ModelConfig(name=str(folder)))[0].auto_model.config._attn_implementation == "sdpa"
