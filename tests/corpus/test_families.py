import random

import numpy as np
import pandas as pd
import pytest

from stk_train import TopicModel
from stk_train.config.schema import DataConfig
from stk_train.corpus.families import join_families
from stk_train.corpus.near_copies import pair_near_copies
from stk_train.corpus.prepare import load_corpus
from stk_train.errors import UserError
from tests.support.command import read_result
from tests.support.texts import make_records, write_jsonl

WORDS = ["".join(random.Random(number).choices("abcdefghij", k=6)) for number in range(2000)]


def make_noise_families(count, length=14):
    """Each member has one word of its family's text changed."""
    chance, texts, families = random.Random(0), [], []
    for family in range(count):
        words = chance.choices(WORDS, k=length)
        for place in chance.sample(range(length), chance.randint(2, 5)):
            texts.append(" ".join([*words[:place], chance.choice(WORDS), *words[place + 1 :]]))
            families.append(family)
    return texts, np.array(families)


def join(tmp_path, records, column=None):
    corpus = load_corpus(DataConfig(path=write_jsonl(tmp_path / "records.jsonl", records)))
    joined = join_families(corpus, column, None)[0]
    return joined.counts, pd.factorize(joined.family_of[joined.distinct_of])[0].tolist()


@pytest.mark.parametrize("length", [14, 150])
def test_near_copies_are_joined(tmp_path, length):
    texts, families = make_noise_families(100, length)
    assert join(tmp_path, [{"text": text} for text in texts])[1] == families.tolist()


def test_short_titles_and_fillings_of_one_template_stay_apart():
    template = "This work gives a method and a device by which {} is turned into {} at a low cost and a high yield"
    texts = [template.format(*WORDS[start : start + 2]) for start in range(0, 200, 2)]
    assert not len(pair_near_copies([*texts, "how do I activate my card", "how do I cancel my card"]))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Simple Family ID", ["71", "71", "71", "72", "-", "-", "6.1E+07", "6.1E+07"]),
        ("简单同族", ["CN1A; US1B", "EP1A | US1B", "EP1A", "CN2A", "", "", "N/A", "N/A"]),
    ],
)
def test_a_family_column_is_found_by_name(tmp_path, name, cells):
    records = [{"text": f"{word} valve", name: cell} for word, cell in zip(WORDS, cells, strict=False)]
    counts, families = join(tmp_path, records)
    assert families == [0, 0, 0, 1, 2, 3, 4, 5]
    assert (counts.families, counts.family_columns) == (6, (name,))
    assert join(tmp_path, records, "off")[0].families == 8


def test_another_column_joins_only_when_it_is_named(tmp_path):
    records = [{"text": f"{word} blossom", "family": "Rosaceae"} for word in WORDS[:4]]
    assert join(tmp_path, records)[0].families == 4
    assert join(tmp_path, records, "Family")[0].families == 1
    with pytest.raises(UserError, match=r"data\.family: there is no column"):
        join(tmp_path, records, "genus")


def test_noise_in_families_has_no_structure():
    texts, families = make_noise_families(120)
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(120, 32))[families] + chance.normal(0, 0.05, (len(texts), 32))
    with pytest.warns(UserWarning, match="No structure"):
        model = TopicModel(30).fit(texts, embeddings=vectors)
    assert pd.Series(model.labels_).groupby(families).nunique().max() == 1


def test_a_family_counts_once_and_the_order_of_the_rows_changes_nothing(stk, quick, tmp_path):
    records = [{**one, "family id": f"F{row if row > 20 else 0}"} for row, one in enumerate(make_records(121))]
    tables = []
    for name, rows in (("given", records), ("turned", records[::-1])):
        path = write_jsonl(tmp_path / f"{name}.jsonl", rows)
        settings = ["recipe=domain", f"data.path={path}", f"run.dir={name}", "train.max_steps=4", "train.layers=1"]
        assert "121 records count as 101 families, by family id" in stk("train", *quick, *settings)
        tables.append(pd.read_csv(tmp_path / name / "clusters.csv").drop(columns=["row", "family_number"]))
    pd.testing.assert_frame_equal(tables[0], tables[1][::-1].reset_index(drop=True))
    assert tables[0]["topic_2"][:21].nunique() == 1
    result = read_result(tmp_path / "given")
    assert (result["final"]["texts"], sum(result["cluster_sizes"])) == (101, 121)
