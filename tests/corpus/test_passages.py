"""Shared passages and long documents."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.corpus.long_texts import spread_out
from stk_train.report.accounting import account_for
from tests.support.corpora import load
from tests.support.texts import make_texts, open_with_notice, write_jsonl

CHINESE_NOTICE = (
    "本申请要求于{}年提交的在先申请的优先权，其全部内容通过引用并入本文。以下实施例仅用于说明而不用于限定，"
    "本领域技术人员在不脱离其精神的前提下可以作出各种改动，这些改动均落入所附权利要求的范围。"
)
BODIES = [f"{one}. {other}." for one, other in zip(make_texts(200)[:100], make_texts(200)[100:], strict=True)]


def read(tmp_path, texts):
    return load(write_jsonl(tmp_path / "a.jsonl", [{"text": text} for text in texts]))


@pytest.mark.parametrize(
    "add",
    [open_with_notice, lambda text: text + CHINESE_NOTICE.format(len(text))],
    ids=["English at the start", "Chinese at the end"],
)
def test_a_passage_that_some_records_share_is_left_out_and_shown(tmp_path, add):
    corpus = read(tmp_path, [add(text) if row % 4 == 0 else text for row, text in enumerate(BODIES)])
    assert corpus.texts == BODIES
    shown = account_for(corpus.counts)
    assert "left out of 25." in shown
    assert "Earlier filings" in shown or "本申请要求" in shown
    assert not any(words in corpus.counts.model_dump_json() for words in ("Earlier", "本申请"))


def test_a_stock_phrase_and_the_text_of_near_copies_stay(tmp_path):
    alloy = ", ".join(
        f"{element}: 0.{{0}}% to 1.{{0}}%"
        for element in ["C", "Si", "Mn", "P", "S", "Cr", "Ni", "Mo", "V", "Ti", "Nb", "Al", "Cu", "N"]
    )
    texts = [f"The invention is described below, in detail. {text}" for text in BODIES[:50]]
    texts += [f"{alloy.format(row)}. {text}" for row, text in enumerate(BODIES[50:])]
    texts += [f"{'. '.join(BODIES[:3])} Variant {word}." for word in "abcdefghijklmnopqrst"]
    assert read(tmp_path, texts).texts == texts


def test_the_opening_of_a_long_document_comes_from_all_over_it(tmp_path):
    chapters = [" ".join([f"This sentence stands in chapter {name} of the long text."] * 50) for name in "ABCD"]
    corpus = read(tmp_path, [" ".join(chapters), *BODIES])
    assert all(f"chapter {name}" in corpus.texts[0][:250] for name in "ABCD")
    assert corpus.texts[1:] == BODIES
    assert corpus.prepared["abstract"][0] == " ".join(chapters)


@given(st.text("ab氢。. ", min_size=1), st.integers(0, 9000))
def test_spreading_loses_no_character(letters, length):
    text = "".join(random.Random(0).choices(letters, k=length))
    assert sorted(spread_out(text).replace(" ", "")) == sorted(text.replace(" ", ""))
