"""Layers that need no gradient run in 8-bit integers, and give the stock model's vectors all the same."""

import dataclasses

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sklearn.metrics.pairwise import paired_cosine_distances

from stk_train.config.schema import HardwareConfig, ModelConfig
from stk_train.encoder.embed import embed
from stk_train.encoder.fast import rows
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.hardware import start_hardware
from tests.support.texts import make_texts

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="not an x86 CPU")
TEXTS = [*make_texts(60), "hydrogen", "steam " * 200]


def load_lively(folder):
    """Fresh layers barely change their input, and would hide any error."""
    model = load_model(ModelConfig(name=str(folder)), dropout=0)
    torch.manual_seed(0)
    for weight in model[0].auto_model.encoder.parameters():
        weight.data += 0.15 * torch.randn_like(weight)
    return model


def quantised(model, hardware, **changes):
    return Encoder(model, dataclasses.replace(hardware, int8=True, **changes))


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_vectors_follow_the_stock_model_as_its_weights_move(tiny, hardware, model_type):
    encoder, stock = quantised(load_lively(tiny(model_type)), hardware), load_lively(tiny(model_type))
    for _ in range(2):
        distances = paired_cosine_distances(embed(encoder, encoder.tokenize(TEXTS), hardware), stock.encode(TEXTS))
        assert 1e-6 < distances.mean() < distances.max() < 1e-3
        for model in (encoder.model, stock):
            model[0].auto_model.encoder.layer[1].output.dense.weight.data *= -1


def test_a_vector_depends_on_neither_its_neighbours_nor_the_threads(tiny, hardware):
    encoder = quantised(load_lively(tiny("bert")), hardware)
    texts = encoder.tokenize(TEXTS)
    alone = np.vstack([embed(encoder, [text], hardware) for text in texts])
    torch.set_num_threads(3)
    try:
        together = embed(encoder, texts, hardware)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(1)
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_a_huge_activation_does_not_drown_the_others(tiny, hardware):
    models = [load_lively(tiny("bert")) for _ in range(2)]
    for model in models:
        layer = model[0].auto_model.encoder.layer[1]
        layer.intermediate.dense.bias.data[7] = 3000
        layer.output.dense.weight.data[:, 7] *= 0.002
    encoder = quantised(models[0], hardware)
    assert encoder.path.quantiser
    ours = embed(encoder, encoder.tokenize(TEXTS), hardware)
    assert paired_cosine_distances(ours, models[1].encode(TEXTS)).max() < 1e-3


@pytest.mark.parametrize("activation_bytes", [1e9, 0])
def test_top_layers_train_on_frozen_ones_in_int8(tiny, hardware, activation_bytes):
    gradients = []
    for is_int8 in (False, True):
        own = dataclasses.replace(hardware, int8=is_int8, activation_bytes=activation_bytes)
        encoder = Encoder(load_lively(tiny("bert")), own, trains=True).train()
        encoder.train_only_top(1)
        vectors = encoder(encoder.tokenize(TEXTS))
        vectors.backward(torch.randn(vectors.shape, generator=torch.Generator().manual_seed(0)))
        gradients.append(torch.cat([one.grad.ravel() for one in encoder.parameters() if one.grad is not None]))
    assert not torch.equal(*gradients)
    assert torch.cosine_similarity(*gradients, dim=0) > 0.999


def test_a_model_that_rounding_would_spoil_keeps_its_precision(tiny, hardware, monkeypatch):
    monkeypatch.setattr(rows, "WEIGHTS", (1, 2, 140))
    encoder = quantised(load_lively(tiny("bert")), hardware)
    ours = embed(encoder, encoder.tokenize(TEXTS), hardware)
    np.testing.assert_allclose(ours, load_lively(tiny("bert")).encode(TEXTS), atol=1e-4)


def test_it_is_the_default_and_a_named_precision_turns_it_off(stk, quick, hardware, tmp_path):
    assert not hardware.int8
    assert not start_hardware(HardwareConfig(fast=False, threads=1)).int8
    arguments = [*quick, "recipe=domain", "train.max_steps=4", "train.layers=1", "hardware.precision=auto"]
    assert "int8" in stk("train", *arguments, "hardware.threads=2")
    saved = SentenceTransformer(str(tmp_path / "run/best"), device="cpu")
    assert {one.dtype for one in saved.parameters()} == {torch.float32}
    distances = paired_cosine_distances(saved.encode(make_texts(121)), np.load(tmp_path / "run/embeddings.npy"))
    assert distances.max() < 1e-3
