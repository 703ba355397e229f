from collections import Counter

import numpy as np
import pytest

from stk_train.config.schema import DataConfig
from stk_train.corpus.language import detect_language
from stk_train.corpus.prepare import load_corpus
from stk_train.errors import UserError
from stk_train.results import NONE
from tests.support.texts import write_jsonl

RECORDS = [
    {"title": "Reformer", "abstract": "It runs CH4 + H2O → CO + 3H2 over Ni.", "keywords": "steam", "class": ""},
    {"title": "-", "abstract": " ", "class": "a"},
    {"title": "REFORMER", "abstract": "It runs  over Ni.", "keywords": "steam", "class": "B"},
    {"title": "Cell", "class": "a"},
]


@pytest.fixture
def path(tmp_path):
    return write_jsonl(tmp_path / "a.jsonl", RECORDS)


def test_records_are_joined_cleaned_and_counted(path):
    corpus = load_corpus(DataConfig(path=path, label="Class"))
    assert corpus.texts == ["Reformer steam It runs over Ni.", "Cell"]
    assert corpus.distinct_of.tolist() == [0, NONE, 0, 1]
    counts = corpus.counts
    assert (counts.records, counts.empty, counts.duplicates, counts.distinct, counts.equations) == (4, 1, 1, 2, 1)
    assert corpus.label_texts(np.arange(2)).tolist() == ["b", "a"]


def test_data_text_chooses_the_columns(path):
    assert load_corpus(DataConfig(path=path, text="title")).texts == ["Reformer", "Cell"]


def test_a_single_class_scores_nothing(tmp_path, capsys):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": text, "class": "a"} for text in ("cell", "stack")])
    assert load_corpus(DataConfig(path=path, label="class")).labels is None
    assert "fewer than two classes" in capsys.readouterr().out


def test_a_label_may_not_be_part_of_the_text(path):
    with pytest.raises(UserError, match="would steer training"):
        load_corpus(DataConfig(path=path, label="keywords"))


def test_records_with_ever_new_keys_are_refused(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "a cell", f"key {index}": 1} for index in range(2000)])
    with pytest.raises(UserError, match="over 1,000 columns"):
        load_corpus(DataConfig(path=path))


def test_prepare_never_replaces_its_input(stk, path):
    before = path.read_bytes()
    assert "would be lost" in stk("prepare", f"data.path={path}", "out=a.jsonl", status=2)
    assert path.read_bytes() == before


def test_the_sample_is_large_varied_and_balanced():
    corpus = load_corpus(DataConfig(label="route"))
    assert corpus.counts.distinct == corpus.counts.records >= 500
    assert sorted(Counter(corpus.labels).values()) == [104] * 5
    openings = Counter(tuple(abstract.split()[:4]) for abstract in corpus.prepared["abstract"])
    assert max(openings.values()) <= 3
    assert not any("→" in text for text in corpus.texts)


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["一种基于 TiO2 和 PEM 的制氢装置"], "chinese"),
        (["An α-phase alloy that stores 5 µg of hydrogen"], "english"),
        (["一种制氢装置", "A hydrogen generator"], "multilingual"),
        (["水素を製造する装置"], "multilingual"),
        (["Eine Anlage zur Erzeugung und Speicherung"], "multilingual"),
    ],
)
def test_language(texts, language):
    assert detect_language(texts) == language
