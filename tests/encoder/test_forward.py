import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer
from tokenizers.pre_tokenizers import ByteLevel
from transformers import RobertaTokenizer

from stk_train.config.schema import ModelConfig
from stk_train.encoder.coverage import measure_coverage
from stk_train.encoder.embed import embed, tabulate_states
from stk_train.encoder.fast.batching import Packed, Padded, Tiled
from stk_train.encoder.forward import Encoder, group_by_length
from stk_train.encoder.load import load_model
from stk_train.encoder.tokens import Tokenizer
from tests.support.texts import make_texts

PACKED = ["bert", "roberta", "xlm-roberta"]
STOCK = ["distilbert", "mpnet", "modernbert"]
TEXTS = [*make_texts(20), "hydrogen", "steam " * 200]


def load(folder, hardware, dropout=None, batching=None, **settings):
    encoder = Encoder(load_model(ModelConfig(name=str(folder), **settings), dropout), hardware, batching)
    encoder.group_tokens = 100
    return encoder


def encode(encoder, hardware):
    return embed(encoder, encoder.tokenize(TEXTS), hardware)


def gradients(model, vectors):
    (vectors * torch.randn(vectors.shape, generator=torch.Generator().manual_seed(0))).sum().backward()
    return {name: weight.grad for name, weight in model.named_parameters() if weight.grad is not None}


@pytest.mark.parametrize("batching", [Packed, Tiled])
@pytest.mark.parametrize("model_type", PACKED + STOCK)
def test_vectors_and_gradients_equal_the_stock_models(tiny, hardware, model_type, batching):
    encoder = load(tiny(model_type), hardware, dropout=0, batching=batching).train()
    stock = SentenceTransformer(str(tiny(model_type)), device="cpu").eval()
    assert type(encoder.batching) is (batching if model_type in PACKED else Padded)
    ours, theirs = encoder(encoder.tokenize(TEXTS)), stock(stock.preprocess(TEXTS))["sentence_embedding"]
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(gradients(encoder.model, ours), gradients(stock, theirs), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize(("batching", "activation_bytes"), [(Packed, 1e9), (Packed, 0), (Tiled, 1e9)])
def test_bf16_keeps_the_vectors_and_gradients_as_the_weights_move(tiny, hardware, batching, activation_bytes):
    accelerator = SimpleNamespace(
        device=torch.device("cpu"), mixed_precision="bf16", autocast=lambda: torch.autocast("cpu", torch.bfloat16)
    )
    in_half = dataclasses.replace(hardware, accelerator=accelerator, activation_bytes=activation_bytes)
    exact, half = (load(tiny("bert"), one, dropout=0, batching=batching).train() for one in (hardware, in_half))
    optimizer, types = torch.optim.AdamW(half.parameters(), lr=0.01, fused=True), []
    half.model[0].auto_model.encoder.layer[0].register_forward_hook(lambda *seen: types.append(seen[-1].dtype))
    for _ in range(2):
        exact.load_state_dict(half.state_dict())
        with torch.autocast("cpu", torch.bfloat16):
            ours = half(half.tokenize(TEXTS))
        theirs = exact(exact.tokenize(TEXTS))
        assert torch.cosine_similarity(ours, theirs).min() > 0.9999
        pairs = (half, ours), (exact, theirs)
        flat = [torch.cat([one.ravel() for one in gradients(*pair).values()]) for pair in pairs]
        assert torch.cosine_similarity(*flat, dim=0) > 0.999
        optimizer.step()
        half.zero_grad()
        exact.zero_grad()
    assert set(types) == {torch.bfloat16}


@pytest.mark.parametrize("batching", [Packed, Tiled])
@pytest.mark.parametrize("pooling", ["cls", "mean", "max"])
def test_a_sentence_encoder_keeps_its_own_modules_and_prompt(tiny, hardware, tmp_path, pooling, batching):
    modules = [Transformer(str(tiny("bert"))), Pooling(32, pooling, include_prompt=False), Dense(32, 8), Normalize()]
    stock = SentenceTransformer(modules=modules, prompts={"p": "a method for "}, default_prompt_name="p", device="cpu")
    stock.save(str(tmp_path), create_model_card=False)
    encoder = load(tmp_path, hardware, batching=batching)
    assert type(encoder.batching) is batching
    np.testing.assert_allclose(encode(encoder, hardware), stock.encode(TEXTS), atol=1e-5)


def test_pooling_and_length_can_be_set(tiny, hardware):
    encoder = load(tiny("roberta"), hardware, pooling="cls", max_length=500)
    tokens = SentenceTransformer(str(tiny("roberta")), device="cpu").encode(TEXTS, output_value="token_embeddings")
    assert encoder.model.max_seq_length == 64
    np.testing.assert_allclose(encode(encoder, hardware), torch.stack([one[0] for one in tokens]), atol=1e-5)


@pytest.mark.parametrize("model_type", ["bert", "mpnet"])
def test_gradient_caching_gives_the_same_gradient_in_less_memory(tiny, hardware, model_type):
    def run(activation_bytes):
        encoder = load(tiny(model_type), dataclasses.replace(hardware, activation_bytes=activation_bytes), 0.3).train()
        torch.manual_seed(0)
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(lambda one: kept.append(one.nbytes) or one, lambda one: one):
            vectors = encoder(encoder.tokenize(TEXTS))
        return gradients(encoder, vectors), sum(kept)

    (plain, plain_bytes), (partly, partly_bytes), (cached, cached_bytes) = run(1e9), run(1.5e6), run(0)
    torch.testing.assert_close(cached, plain)
    torch.testing.assert_close(partly, plain)
    assert cached_bytes < plain_bytes / 20
    assert cached_bytes < partly_bytes < plain_bytes


@pytest.mark.parametrize("model_type", PACKED + STOCK)
def test_training_only_used_rows_saves_the_same_model(tiny, hardware, tmp_path, model_type):
    def train(folder, compact):
        encoder = load(tiny(model_type), hardware, dropout=0)
        rows = [row[:10] for row in encoder.tokenize(TEXTS[:3])]
        if compact:
            encoder.train_only_tokens(rows)
        optimizer = torch.optim.SGD(encoder.parameters(), lr=0.01)
        gradients(encoder, encoder(rows))
        optimizer.step()
        encoder.save(folder)
        saved = SentenceTransformer(str(folder), device="cpu")
        np.testing.assert_allclose(saved.encode(TEXTS), encode(encoder, hardware), atol=1e-5)
        return saved.state_dict(), sum(weight.numel() for weight in encoder.parameters())

    (whole, whole_size), (compact, compact_size) = train(tmp_path / "a", False), train(tmp_path / "b", True)
    torch.testing.assert_close(compact, whole)
    assert compact_size < whole_size


@pytest.mark.parametrize("batching", [Packed, Tiled, Padded])
@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_stored_states_give_the_whole_models_vectors_and_gradients(tiny, hardware, model_type, batching):
    whole, top = (load(tiny(model_type), hardware, dropout=0, batching=batching) for _ in range(2))
    for encoder in (whole, top):
        encoder.train_only_top(1)
    states, rows = tabulate_states(top, top.tokenize(TEXTS), hardware)
    with top.looking_up(states):
        ours = top(rows)
    theirs = whole(whole.tokenize(TEXTS))
    torch.testing.assert_close(top(top.tokenize(TEXTS)), theirs)
    # The states are stored with 11 significant bits.
    torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=0)
    flat = [torch.cat([one.ravel() for one in gradients(*pair).values()]) for pair in ((top, ours), (whole, theirs))]
    assert (flat[0] - flat[1]).norm() < 1e-3 * flat[1].norm()


def test_groups_shrink_to_fit_a_small_device(tiny, hardware):
    small = dataclasses.replace(hardware, activation_bytes=3e6)
    encoder, kept = Encoder(load_model(ModelConfig(name=str(tiny("bert"))), 0.3), small).train(), []
    encoder.model[0].register_forward_hook(lambda *seen: kept.append(seen[-1]["token_embeddings"].shape[1]))
    encoder(encoder.tokenize(make_texts(128))).sum().backward()
    assert encoder._estimate_bytes(np.full(max(kept) // 64, 64)) <= 3e6 < encoder._estimate_bytes(np.full(128, 14))


def test_groups_are_sized_for_the_texts_and_the_job_not_for_the_models_limit(tiny, hardware):
    small = dataclasses.replace(hardware, activation_bytes=3e6)
    encoder, groups = Encoder(load_model(ModelConfig(name=str(tiny("mpnet")))), small), []
    encoder.model.max_seq_length = 32_768
    encoder.model[0].register_forward_hook(lambda *seen: groups.append(len(seen[-1]["token_embeddings"])))
    rows = encoder.tokenize(["steam " * 8] * 400)
    encoder(rows)
    in_training = groups[0]
    groups.clear()
    embed(encoder, rows, hardware)
    assert groups[0] >= 1.9 * in_training > 100


def test_the_estimate_of_memory_is_close_to_what_is_kept(tiny, hardware):
    encoder, kept = load(tiny("bert"), hardware, dropout=0.3).train(), {}
    weights = {one.untyped_storage().data_ptr() for one in encoder.parameters()}

    def keep(one):
        kept[one.untyped_storage().data_ptr()] = one.untyped_storage()
        return one

    encoder.group_tokens = 2048
    with torch.autograd.graph.saved_tensors_hooks(keep, lambda one: one):
        encoder(encoder.tokenize(["steam " * 200] * 8))
    actual = sum(storage.nbytes() for address, storage in kept.items() if address not in weights)
    assert encoder._estimate_bytes(np.full(8, 64)) == pytest.approx(actual, rel=0.15)


def test_a_byte_level_vocabulary_cannot_read_what_it_breaks_into_fragments(tiny, hardware):
    encoder = load(tiny("roberta"), hardware)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *ByteLevel.alphabet()]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    encoder.model[0].processor = RobertaTokenizer(vocab=vocabulary, merges=[], model_max_length=64)
    tokenize = Tokenizer(encoder.model)
    assert measure_coverage(tokenize, tokenize(["a fuel cell"]), 32).unknown_share == 0
    assert measure_coverage(tokenize, tokenize(["燃料电池"]), 32).unknown_share == 1


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_a_long_text_gets_the_tokens_that_all_of_it_would(tiny, hardware, model_type):
    tokenize = load(tiny(model_type), hardware).tokenize
    # An unknown word is one token, so the start of the second text is too short.
    texts = [" ".join(make_texts(30)), "ʘʘʘʘʘʘʘʘʘʘʘʘʘʘʘʘ steam " * 90, "steam" + " " * 500 + "water", "steam," * 200]
    whole = tokenize.model.tokenizer(texts, truncation=True)["input_ids"]
    assert [row.tolist() for row in tokenize.frame(tokenize(texts))] == whole


def test_the_views_vary_as_much_as_the_stock_models(tiny, hardware):
    ours = load(tiny("bert"), hardware, dropout=0.3).train()
    stock = load_model(ModelConfig(name=str(tiny("bert"))), 0.3).train()
    for model in (ours.model, stock):
        # Attention alone, or the other dropouts would hide it.
        for name, module in model.named_modules():
            if isinstance(module, torch.nn.Dropout) and not name.endswith("self.dropout"):
                module.p = 0
    texts = TEXTS[:1] * 400
    torch.manual_seed(0)
    with torch.no_grad():
        expected = stock(stock.preprocess(texts))["sentence_embedding"].var(dim=0).sum()
        assert ours(ours.tokenize(texts)).var(dim=0).sum() / expected == pytest.approx(1, abs=0.1)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=50))
def test_groups_cover_every_row_within_their_limits(lengths):
    lengths.sort(reverse=True)
    groups = [lengths[group] for group in group_by_length(lengths, max_tokens=100, max_padding=10)]
    assert [length for group in groups for length in group] == lengths
    assert all(sum(group) <= 100 and group[0] * len(group) - sum(group) <= 10 for group in groups)
