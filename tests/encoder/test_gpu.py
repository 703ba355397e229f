"""These need a CUDA device, and are skipped without one."""

import dataclasses
from functools import partial
from types import SimpleNamespace

import pytest
import torch

from stk_train.config.schema import ModelConfig
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from tests.support.command import read_result
from tests.support.texts import make_texts

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
TEXTS = make_texts(40)


def load(folder, hardware, dropout, precision):
    accelerator = SimpleNamespace(
        device=torch.device("cuda"),
        mixed_precision=precision,
        autocast=partial(torch.autocast, "cuda", torch.bfloat16, precision == "bf16"),
    )
    model = load_model(ModelConfig(name=str(folder)), dropout)
    model[0].auto_model.pooler.requires_grad_(False)
    encoder = Encoder(model, dataclasses.replace(hardware, accelerator=accelerator, cuda_graphs=True)).train()
    encoder.start_replaying()
    return encoder


@pytest.mark.parametrize(("precision", "similarity"), [("no", 0.99999), ("bf16", 0.999)])
@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_replayed_steps_follow_the_stock_model(tiny, hardware, model_type, precision, similarity):
    ours = load(tiny(model_type), hardware, 0, precision)
    stock = load_model(ModelConfig(name=str(tiny(model_type)))).cuda().eval()
    optimizer = torch.optim.SGD(ours.parameters(), lr=1e-3)
    # The shapes take turns, and the weights move between the replays of each.
    for texts in [TEXTS[:8], TEXTS, TEXTS[:8][::-1], TEXTS[::-1]]:
        stock.load_state_dict(ours.model.state_dict())
        features = {name: one.cuda() if torch.is_tensor(one) else one for name, one in stock.preprocess(texts).items()}
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "bf16"):
            vectors = ours(ours.tokenize(texts))
        expected, direction = stock(features)["sentence_embedding"], torch.randn_like(vectors)
        assert torch.cosine_similarity(vectors, expected).min() > similarity
        flat = []
        for model, output in ((ours, vectors), (stock, expected)):
            model.zero_grad()
            output.backward(direction)
            flat.append(torch.cat([one.grad.ravel() for one in model.parameters() if one.grad is not None]))
        assert torch.cosine_similarity(*flat, dim=0) > similarity
        optimizer.step()
    assert len(ours.replayer.recordings) == 2


def test_replayed_dropout_follows_the_seed(tiny, hardware):
    encoder = load(tiny("bert"), hardware, 0.3, "no")

    def view(seed):
        torch.manual_seed(seed)
        return encoder(encoder.tokenize(TEXTS[:1] * 2)).detach()

    first, second, again = view(0), view(1), view(0)
    assert not torch.allclose(first[0], first[1])
    assert not torch.allclose(first, second)
    torch.testing.assert_close(first, again)


@pytest.mark.parametrize("graphs", ["false", "true"])
@pytest.mark.parametrize(("model_type", "recipe"), [("bert", "hydrogen"), ("mpnet", "hydrogen"), ("bert", "domain")])
def test_a_run_on_the_gpu(stk, quick, tiny, tmp_path, model_type, recipe, graphs):
    arguments = [*quick, f"recipe={recipe}", f"model.name={tiny(model_type)}", "hardware.precision=auto"]
    arguments.append(f"hardware.cuda_graphs={graphs}")
    arguments += ["train.max_steps=6", "train.layers=1"] if recipe == "domain" else []
    assert "(cuda, " in stk("train", *arguments, environment={"ACCELERATE_USE_CPU": "false"})
    assert read_result(tmp_path / "run")["structure_found"]
