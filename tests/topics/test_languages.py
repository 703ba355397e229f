"""Corpora in several languages, and scripts that have no spaces."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from stk_train.config.schema import TopicsConfig
from stk_train.config.training import TrainConfig
from stk_train.corpus.language import tell_languages_apart
from stk_train.scoring.noise import shuffle_words
from stk_train.topics.lexical import compute_lexical_vectors
from stk_train.topics.partition import Partitioner
from stk_train.topics.space import build_topic_space
from stk_train.topics.terms import split_runs
from stk_train.training.schedule import Schedule
from tests.support.texts import make_texts

SENTENCES = {
    "en": "The tank keeps the gas under pressure, and a valve lets it out slowly.",
    "de": "Der Behälter hält das Gas unter Druck, und ein Ventil lässt es langsam heraus.",
    "zh": "该储罐在压力下保存气体，并通过阀门缓慢地将其排出。",
}


@pytest.mark.parametrize(("main", "other"), [("en", "de"), ("zh", "en")])
def test_a_language_of_five_percent_is_found_and_a_stray_text_is_not(main, other):
    languages = [main] * 190 + [other] * 10
    assert tell_languages_apart([SENTENCES[one] for one in languages]).tolist() == languages
    assert tell_languages_apart([SENTENCES[one] for one in languages[:191]]) is None


@pytest.mark.parametrize("foreign", [25, 250])
def test_topics_span_languages_that_share_no_word_and_lie_far_apart(foreign):
    generator, topics, is_foreign = np.random.default_rng(0), np.arange(500) % 5, np.arange(500) < foreign
    centres, shift = generator.standard_normal((5, 48)), 4 * generator.standard_normal(48)
    vectors = centres[topics] + generator.standard_normal((500, 48)) + np.outer(is_foreign - 0.5, shift)
    texts = [text[::-1] if flag else text for text, flag in zip(make_texts(500), is_foreign, strict=True)]

    def score(languages):
        lexical = compute_lexical_vectors(texts)
        space = build_topic_space(vectors.astype(np.float32), lexical, TopicsConfig(), 1, languages=languages)
        return adjusted_rand_score(topics, Partitioner.from_space(space, 0, 1).partition(5))

    assert score(is_foreign) == 1
    assert foreign < 250 or score(None) < 0.7


def test_a_batch_keeps_to_one_language_and_an_epoch_repeats_no_text():
    languages = np.array(["en", "zh"])[np.arange(200) % 2]
    schedule = Schedule(TrainConfig(batch_size=16), 200, seed=0, groups=languages)
    batches = [schedule.rows(step) for step in range(1, 13)]
    assert sum(len(set(languages[rows])) > 1 for rows in batches) <= 1
    assert len(np.unique(batches)) == 12 * 16


def test_thai_is_cut_into_whole_words():
    words = ["เครื่องยนต์", "ไฟฟ้า", "ข้าวโพด"]
    assert list(split_runs("".join(words))) == [words]
    shuffled = shuffle_words(["".join(words)] * 10, seed=0)
    assert {word for text in shuffled for word in text.split()} == set(words)
    assert len(set(shuffled)) > 1
