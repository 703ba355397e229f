"""Batches, views, the queue and the sampled dropout rate."""

import copy
from itertools import groupby

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from stk_train.config.training import TrainConfig
from stk_train.corpus.stop_words import remove_stop_words
from stk_train.results import NONE
from stk_train.training.assembly import Supplies, make_method
from stk_train.training.pairs import pair_with_classmates
from tests.training.test_loop import make_trainer

MASK = 0
# Text t holds 100 t + 1, 100 t + 2 and so on. Texts 4 to 15 are three paraphrases of each of the first four.
TEXTS = [100 * text + np.arange(1, 21) for text in range(16)]
SUPPLIES = {"paraphrases": np.arange(4, 16).reshape(3, 4).T, "mask_token": MASK, "classes": np.array([0, 0, 1, 1])}


def show(seed=0, **settings):
    config, generator = TrainConfig(**settings), np.random.default_rng(seed)
    supplies = Supplies(**SUPPLIES | ({} if config.needs_paraphrases else {"paraphrases": None}))
    method = make_method(config, 30, supplies)
    return method.show(TEXTS, method.batch(np.arange(4), generator), generator)


@given(sizes=st.lists(st.integers(1, 9), min_size=2, max_size=6), extra=st.integers(0, 12), seed=st.integers(0, 9))
def test_classmates_cover_the_classes_evenly(sizes, extra, seed):
    generator = np.random.default_rng(seed)
    classes = generator.permutation(np.r_[np.arange(len(sizes)).repeat(sizes), [NONE] * 5])
    rows = pair_with_classmates(classes)(np.arange(len(sizes) + extra), generator)
    assert (classes[rows[0]] == classes[rows[1]]).all()
    counts = np.bincount(classes[rows[0]], minlength=len(sizes))
    assert counts.sum() == len(sizes) + extra
    assert counts.min() >= max(1, counts.max() - 1)
    assert len(np.unique(rows)) == np.minimum(sizes, 2 * counts).sum()
    assert (rows[0] != rows[1])[np.array(sizes)[classes[rows[0]]] > 1].all()


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        ({"augment": "mask"}, "mm"),
        ({"augment": "paraphrase"}, "pp"),
        ({"augment": "both"}, "pm"),
        ({"augment": "paraphrase", "pairs": "classmates", "uda_weight": 1}, "---ppp"),
        ({"augment": "mask", "pairs": "classmates", "uda_weight": 1}, "---mmm"),
    ],
)
def test_each_side_gets_its_kind_of_view(settings, kinds):
    views = np.array(show(**settings))
    sources = views.max(axis=2) // 100
    assert (views == MASK).sum(axis=2).tolist() == [[3 * (kind == "m")] * 4 for kind in kinds]
    assert (sources >= 4).tolist() == [[kind == "p"] * 4 for kind in kinds]
    assert (sources[-2:] % 4 == np.arange(4)).all()
    assert all(len(set(column)) == kinds.count("p") for column in sources[[kind == "p" for kind in kinds]].T)
    assert all(MASK not in text for text in TEXTS)


def test_repetition_doubles_up_to_its_share_of_one_view():
    added = set()
    for seed in range(30):
        for plain, repeated in zip(*show(seed, repeat_rate=0.32), strict=True):
            assert [token for token, _ in groupby(repeated)] == plain.tolist()
            added.add(len(repeated) - len(plain))
    assert added == set(range(7))


def test_swapped_tokens_equal_perturbed_positions(tiny):
    (plain, *_), (swapped, *_) = show(position_rate=0.25)
    assert (plain != swapped).sum() == 5
    model, positions = AutoModel.from_pretrained(tiny("bert")), torch.tensor(swapped.argsort())[None]
    moved = model(torch.tensor(swapped)[None]).last_hidden_state.mean(dim=1)
    perturbed = model(torch.tensor(plain)[None], position_ids=positions, attention_mask=torch.ones(1, 20))
    torch.testing.assert_close(moved, perturbed.last_hidden_state.mean(dim=1))


def test_the_queue_holds_the_latest_texts_as_the_averaged_encoder_saw_them(tiny, hardware):
    trainer = make_trainer(tiny("bert"), hardware, queue_size=40, momentum=0.8, max_steps=4, learning_rate=1e-2)
    average, expected = copy.deepcopy(trainer.encoder).eval().requires_grad_(False), []
    for done in trainer.train():
        for slow, fast in zip(average.parameters(), trainer.encoder.parameters(), strict=True):
            slow.copy_(0.8 * slow + 0.2 * fast.detach())
        expected.append(average([trainer.texts[row][:30] for row in trainer.schedule.rows(done.step)]))
    torch.testing.assert_close(trainer.method.queue.vectors, torch.cat(expected)[-40:], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("model_type", ["bert", "modernbert"])
def test_each_step_draws_one_dropout_rate(tiny, hardware, model_type):
    trainer, rates = make_trainer(tiny(model_type), hardware, min_dropout=0.1, max_steps=8), []
    for _ in trainer.train():
        found = {vars(one).get(name) for one in trainer.encoder.modules() for name in ("p", "attention_dropout")}
        (rate,) = found - {None}
        rates.append(rate)
    assert len(set(rates)) == 8
    assert 0.1 <= min(rates) < 0.2 < max(rates) <= 0.3


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The thin film of a system for NO in an on-site plant", "thin film system NO on-site plant"),
        ("所述电解槽的阳极和阴极是为了目的", "电解槽阳极阴极为了目的"),
        ("一种用于PEM的催化剂 and its use", "用于PEM催化剂 use"),
        ("to be or not to be", "to be or not to be"),
    ],
)
def test_stop_words_go_and_terms_stay(text, kept):
    assert remove_stop_words(text) == kept
