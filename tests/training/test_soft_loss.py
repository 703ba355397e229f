import numpy as np
import pytest
import torch
from scipy.spatial.distance import cosine
from scipy.special import softmax

from stk_train.config.training import TrainConfig
from stk_train.training.losses import soft_info_nce
from stk_train.training.schedule import Schedule


def test_the_soft_loss_follows_its_formula():
    vectors, topics = np.random.default_rng(0).standard_normal((2, 6, 4))

    def chances(points, row):
        return softmax([(1 - cosine(points[row], other)) / 0.2 for other in np.delete(points, row, axis=0)])

    expected = np.mean([-chances(topics, row) @ np.log(chances(vectors, row)) for row in range(6)])
    assert soft_info_nce(torch.tensor(vectors), torch.tensor(topics), 0.2).item() == pytest.approx(expected)


def test_the_rate_rises_and_then_falls():
    schedule = Schedule(TrainConfig(learning_rate=1, warmup=0.2, max_steps=10), 100, seed=0)
    rates = [schedule.learning_rate(step) for step in range(1, 11)]
    assert rates == pytest.approx([0.5, 1, 1, *(np.arange(7, 0, -1) / 8)])
