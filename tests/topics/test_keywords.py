import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.topics.keywords import TermIndex, name_cluster
from stk_train.topics.terms import fold_word


def find_keywords(clusters, sizes, parents=None):
    index = TermIndex(document for documents in clusters for document in documents)
    labels = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
    return index.find_keywords(labels, np.array(sizes), np.array(parents or [0] * len(clusters)))


def test_a_keyword_tells_a_topic_from_its_siblings():
    texts = ("alloy, magnesium", "alloy, titanium", "membrane", "compressor", "burner")
    keywords = find_keywords([[(text, "")] * 4 for text in texts], [4] * 5, parents=[0, 0, 1, 1, 1])
    assert keywords[:2] == [("magnesium",), ("titanium",)]


def test_a_name_that_is_taken_grows():
    assert name_cluster(["alloy", "tank", "valve", "pump"], 4, {"alloy, tank, valve"}) == "alloy, tank, valve, pump"
    assert name_cluster(["alloy"], 4, {"alloy"}) == "alloy (4)"


def test_derwent_headings_and_patent_phrases_are_no_keywords():
    derwent = "NOVELTY - The {0} comprises said {1}. USE - Useful for {1}. ADVANTAGE - The present invention is simple."
    one = [("METHOD FOR PREPARING FUEL CELL", derwent.format("fuel cell", "PEM"))] * 5
    other = [
        ("Rare earth magnet", "A rare earth alloy is sintered."),
        ("Magnets", "With rare earth, it is sintered."),
    ] * 3
    first, second = find_keywords([one, other], [5, 6])
    assert first == ("fuel cell", "PEM")
    assert "rare earth" in second
    assert not {"rare", "earth"} & set(second)


def test_a_word_that_every_cluster_has_names_none():
    clusters = [[(f"hydrogen, {word}", "")] * 4 for word in ("alloy", "membrane")]
    assert find_keywords(clusters, [4, 4]) == [("alloy",), ("membrane",)]


def test_a_name_repeats_no_word():
    assert (
        name_cluster(["natural gas", "liquefied natural gas", "cold box", "LNG", "pipe"], 0)
        == "natural gas, cold box, LNG"
    )
    assert name_cluster(["储氢合金", "贮氢合金", "熔炼"], 0) == "储氢合金、熔炼"
    assert name_cluster(["Qt", "QT", "widget"], 0) == "Qt, widget"
    assert name_cluster([], 3) == "Cluster 3"


@pytest.mark.parametrize("pair", ["alloy Alloys", "battery batteries", "gas gases", "box boxes", "plate plates"])
def test_a_plural_is_its_singular(pair):
    assert len(set(map(fold_word, pair.split()))) == 1


@pytest.mark.parametrize("pair", ["rat rate", "Co CO", "plan planes"])
def test_different_words_stay_apart(pair):
    assert len(set(map(fold_word, pair.split()))) == 2


_PIECES = st.sampled_from(
    ["储氢", "材料", "的", "氢", "system ", "fuel ", "Cells ", "of ", "=", "$x$", "<b>", "H2 ", "，"]
)
_TEXTS = st.lists(_PIECES | st.text(max_size=3), max_size=8).map("".join)


@given(st.lists(st.lists(st.tuples(_TEXTS, _TEXTS), min_size=1, max_size=3), min_size=1, max_size=3))
def test_any_text_gives_keywords_that_are_words(clusters):
    for keywords in find_keywords([documents * 2 for documents in clusters], [6] * len(clusters)):
        assert all(keyword[0].isalnum() and not set(keyword) & set("<>$=") for keyword in keywords)
