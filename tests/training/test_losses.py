"""Each loss, as a recipe's settings assemble it, against its formula written out term by term."""

import math

import numpy as np
import pytest
import torch
from scipy.special import softmax
from scipy.stats import entropy

from stk_train.config.training import TrainConfig
from stk_train.training.assembly import Supplies, make_method

SIZE, TEMPERATURE = 6, 0.3
VECTORS = np.random.default_rng(0).normal(size=(6, SIZE, 5))
ROWS = np.arange(6 * SIZE).reshape(6, SIZE)
UDA = {"pairs": "classmates", "loss": "nt_xent", "augment": "mask", "uda_weight": 0.7}
CLASSES = np.arange(6 * SIZE) % 3


def build(supplies=None, **settings):
    return make_method(TrainConfig(temperature=TEMPERATURE, **settings), 30, supplies)


def measure(method, rows):
    return method.loss(torch.from_numpy(VECTORS[: len(rows)]), rows).item()


def score(one, other):
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other) / TEMPERATURE


def surprise(anchor, positive, negatives):
    hit = math.exp(score(anchor, positive))
    return -math.log(hit / (hit + sum(math.exp(score(anchor, one)) for one in negatives)))


def without(vectors, *positions):
    return list(np.delete(vectors, positions, axis=0))


def simcse(extra=lambda _: []):
    return np.mean([surprise(VECTORS[0, i], VECTORS[1, i], without(VECTORS[1], i) + extra(i)) for i in range(SIZE)])


def nt_xent():
    texts, partners = np.concatenate(VECTORS[:2]), [(i + SIZE) % (2 * SIZE) for i in range(2 * SIZE)]
    return np.mean([surprise(texts[i], texts[j], without(texts, i, j)) for i, j in enumerate(partners)])


def predict(vector, candidates):
    return softmax([score(vector, one) for one in candidates])


def test_nt_xent():
    assert measure(build(loss="nt_xent"), ROWS[:2]) == pytest.approx(nt_xent())


def test_given_pairs_and_hard_negatives():
    method = build(Supplies(pair_rows=ROWS[:3].T), pairs="given", positive="a", negative="b")
    assert measure(method, ROWS[:2]) == pytest.approx(simcse())
    assert measure(method, ROWS[:3]) == pytest.approx(simcse(lambda _: list(VECTORS[2])))


def test_repeated_and_missing_texts_are_not_negatives():
    # Lines 0 and 1 share an anchor, line 2 has no hard negative, and line 2's anchor is line 0's hard negative.
    rows = np.array([[0, 0, 5], [1, 2, 3], [5, 4, 3]])
    anchors, positives, hard = vectors = VECTORS[:3, :3]
    negatives = [[positives[2], *hard[:2]], [positives[2], *hard[:2]], [*positives[:2], hard[1]]]
    method = build(Supplies(pair_rows=rows.T), pairs="given", positive="a", negative="b")
    expected = np.mean(list(map(surprise, anchors, positives, negatives, strict=True)))
    assert method.loss(torch.from_numpy(vectors), rows).item() == pytest.approx(expected)


def test_the_queue_adds_negatives_but_not_the_text_itself():
    method = build(queue_size=SIZE)
    method.queue.vectors, method.queue.rows = torch.from_numpy(VECTORS[2]), ROWS[0][::-1]
    assert measure(method, ROWS[:2]) == pytest.approx(simcse(lambda i: without(VECTORS[2], SIZE - 1 - i)))


def test_r_drop():
    both = [(predict(VECTORS[0, i], VECTORS[1]), predict(VECTORS[1, i], VECTORS[0])) for i in range(SIZE)]
    term = np.mean([(entropy(p, q) + entropy(q, p)) / 2 for p, q in both])
    assert measure(build(r_drop_weight=2), ROWS[:2]) == pytest.approx(simcse() + 2 * term)


def test_uda():
    labelled = np.concatenate(VECTORS[:2])
    labelled /= np.linalg.norm(labelled, axis=1, keepdims=True)
    means = [labelled[CLASSES[: 2 * SIZE] == one].mean(axis=0) for one in range(3)]
    terms = [
        entropy(predict(VECTORS[2, i], means), predict(copy[i], means)) for copy in VECTORS[3:] for i in range(SIZE)
    ]
    method = build(Supplies(classes=CLASSES, mask_token=4), **UDA)
    assert measure(method, ROWS) == pytest.approx(nt_xent() + 0.7 * np.mean(terms))

    vectors = torch.tensor(VECTORS, requires_grad=True)
    method.loss(vectors, ROWS).backward()
    assert vectors.grad.flatten(1).any(dim=1).tolist() == [True, True, False, True, True, True]
