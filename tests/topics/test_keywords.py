import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.topics.keywords import TermIndex, Wording, name_cluster
from stk_train.topics.terms import fold_word
from tests.support.texts import read_csv

EXPORTS = Path(__file__).parents[1] / "corpus/exports"


def find_wording(clusters, sizes, parents=None):
    index = TermIndex([document for documents in clusters for document in documents])
    labels = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
    return index.find_keywords(labels, np.array(sizes), np.array(parents or [0] * len(clusters)))


def find_keywords(*arguments, **options):
    return [one.keywords for one in find_wording(*arguments, **options)]


def test_a_keyword_tells_a_topic_from_its_siblings():
    texts = ("alloy, magnesium", "alloy, titanium", "membrane", "compressor", "burner")
    keywords = find_keywords([[(text, "")] * 4 for text in texts], [4] * 5, parents=[0, 0, 1, 1, 1])
    assert keywords[:2] == [("magnesium",), ("titanium",)]


def test_a_name_that_is_taken_gives_way():
    assert name_cluster(Wording(("alloy",), ("Tanks hydride", "tank valve")), 4, {"hydride tank"}) == "tank valve"
    assert name_cluster(Wording(("alloy",), ()), 4, {"alloy"}) == "alloy (4)"
    assert name_cluster(Wording((), ()), 3) == "Cluster 3"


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


@pytest.mark.parametrize(
    ("titles", "other", "name"),
    [
        (
            [
                "A metal hydride tank with fins",
                "Metal hydride tank that is cooled",
                "Valve for a metal hydride tank",
                "Hydride bed",
            ],
            "Alkaline cell",
            "metal hydride tank",
        ),
        (["一种碱性电解槽", "碱性电解槽的隔膜", "用于碱性电解槽的极板", "一种电解槽"], "储氢合金", "碱性电解槽"),
    ],
)
def test_a_name_is_the_phrase_that_covers_the_topic(titles, other, name):
    wording = find_wording([[(title, "") for title in titles], [(other, "")] * 4], [4, 4])
    assert name_cluster(wording[0], 0).lower() == name


@pytest.mark.parametrize(
    ("language", "function_words"),
    [("german", r"\b(es|wird|dass|sich|aus|auch|bei|nicht|ein\w*)\b"), ("japanese", "[ぁ-ん]")],
)
def test_no_name_has_the_function_words_of_another_language(language, function_words):
    texts = [text for row in read_csv(EXPORTS / f"names_{language}.csv") for text in row.values()]
    for wording in find_wording([[("", text) for text in half] for half in (texts[:12], texts[12:])], [12, 12]):
        assert wording.keywords
        assert not re.search(function_words, " ".join([*wording.keywords, *wording.phrases]).lower())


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
