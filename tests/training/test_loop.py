import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

from stk_train.config.loader import load_recipe
from stk_train.config.schema import ModelConfig
from stk_train.config.training import TrainConfig
from stk_train.encoder.forward import Encoder
from stk_train.encoder.load import load_model
from stk_train.encoder.names import searches_well
from stk_train.training.assembly import make_method
from stk_train.training.loop import Trainer
from stk_train.training.losses import info_nce
from stk_train.training.schedule import Schedule
from tests.support.texts import make_texts

TEXTS = make_texts(32)


def make_trainer(folder, hardware, **settings):
    config = TrainConfig(batch_size=16, **settings)
    encoder = Encoder(load_model(ModelConfig(name=str(folder)), config.dropout), hardware)
    return Trainer(
        encoder,
        encoder.tokenize(TEXTS),
        make_method(config, 30),
        Schedule(config, len(TEXTS), seed=0),
        hardware,
    )


def test_the_loss_equals_sentence_transformers(tiny):
    reference = MultipleNegativesRankingLoss(SentenceTransformer(str(tiny("bert")), device="cpu"), scale=20)
    views = torch.randn(2, 16, 8, generator=torch.Generator().manual_seed(0), requires_grad=True)
    ours, theirs = info_nce(*views, temperature=0.05), reference.compute_loss_from_embeddings(list(views), None)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, views), torch.autograd.grad(theirs, views))


def test_steps_follow_a_plain_sentence_transformers_loop(tiny, hardware):
    trainer = make_trainer(tiny("bert"), hardware, dropout=0, epochs=2, learning_rate=1e-3)
    model = SentenceTransformer(str(tiny("bert")), device="cpu").eval()
    loss = MultipleNegativesRankingLoss(model, scale=20)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, weight_decay=0)
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, total_iters=4)
    steps = list(trainer.train())
    assert len(steps) == 4
    for done in steps:
        texts = [TEXTS[row] for row in trainer.schedule.rows(done.step)]
        value = loss([model.preprocess(texts), model.preprocess(texts)], None)
        value.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        assert (done.loss, done.gradient_norm) == pytest.approx((value.item(), norm.item()), rel=2e-3)
        optimizer.step()
        optimizer.zero_grad()
        decay.step()


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "distilbert", "mpnet", "modernbert"])
def test_every_kind_of_encoder_learns_at_the_recipes_dropout(tiny, hardware, model_type):
    trainer = make_trainer(tiny(model_type), hardware, max_steps=40, learning_rate=3e-3)
    assert {module.p for module in trainer.encoder.modules() if isinstance(module, torch.nn.Dropout)} == {0.3}
    losses = [done.loss for done in trainer.train()]
    assert sum(losses[-6:]) < 0.6 * sum(losses[:6])


@given(size=st.integers(2, 200), batch_size=st.integers(2, 70), evaluations=st.integers(1, 9))
def test_an_epoch_repeats_no_text_and_the_last_step_is_scored(size, batch_size, evaluations):
    schedule = Schedule(TrainConfig(batch_size=batch_size, epochs=2, evaluations=evaluations), size, seed=0)
    rows = [row for step in range(schedule.steps_per_epoch) for row in schedule.rows(step + 1)]
    assert len(set(rows)) == len(rows) == size - size % min(size, batch_size)
    assert len(schedule.scored_steps) == min(evaluations, schedule.total_steps)
    assert min(schedule.scored_steps) > 0
    assert max(schedule.scored_steps) == schedule.total_steps


def test_the_rate_rises_and_then_falls():
    schedule = Schedule(TrainConfig(learning_rate=1, warmup=0.2, max_steps=10), 100, seed=0)
    rates = [schedule.learning_rate(step) for step in range(1, 11)]
    assert rates == pytest.approx([0.5, 1, 1, *(np.arange(7, 0, -1) / 8)])
    assert schedule.sum_rates(4) == pytest.approx(sum(rates[:4]))


@pytest.mark.parametrize(
    ("size", "tokens", "steps"), [(5000, 100, 160), (1280, 100, 120), (3, 100, 80), (5000, 8, 1), (3, 8, 1)]
)
def test_only_texts_that_can_be_cut_in_two_earn_steps_and_few_earn_fewer(size, tokens, steps):
    assert Schedule(TrainConfig(max_steps="auto"), size, seed=0, median_tokens=tokens).total_steps == steps


@pytest.mark.parametrize(
    ("model", "language", "own", "scored", "rate"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", "english", {}, {64}, 1.5e-4),
        ("sentence-transformers/all-MiniLM-L6-v2", "multilingual", {}, {80, 160}, 3e-4),
        ("google-bert/bert-base-uncased", "english", {}, {80, 160}, 3e-4),
        ("models/all-MiniLM-L6-v2", "english", {"train.learning_rate": "3e-4"}, {80, 160}, 3e-4),
        ("models/all-MiniLM-L6-v2", "english", {"train.max_steps": "100"}, {50, 100}, 3e-4),
    ],
)
def test_only_a_model_that_searches_well_gets_the_brief_schedule(model, language, own, scored, rate):
    schedule = Schedule(load_recipe("domain", own).train, 3000, seed=0, searches_well=searches_well(model, language))
    assert schedule.scored_steps == scored
    assert max(map(schedule.learning_rate, range(1, max(scored)))) == pytest.approx(rate)
    subjects = np.arange(3000) // 300
    vectors = np.eye(10)[subjects] + 0.01 * np.random.default_rng(0).standard_normal((3000, 10))
    batches = list(map(schedule.among_neighbours(vectors).rows, range(1, schedule.steps_per_epoch + 1)))
    # A batch of random texts has nearly all ten subjects.
    assert (np.mean([len(set(subjects[rows])) for rows in batches]) < 4) == (scored == {64})
    assert len(np.unique(batches)) == np.size(batches)
