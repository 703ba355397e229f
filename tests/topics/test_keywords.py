import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.topics.keywords import TermIndex, Wording, list_name_keys, name_cluster
from stk_train.topics.terms import fold_word, hyphenate
from tests.support.texts import read_csv

EXPORTS = Path(__file__).parents[1] / "corpus/exports"
FILLER = ", ".join(f"filler{letter}" for letter in "abcdefghijklmnopqrst")


def find_wording(clusters, sizes, parents=None, vectors=None):
    index = TermIndex([document for documents in clusters for document in documents], vectors)
    labels = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
    return index.find_keywords(labels, np.array(sizes), np.array(parents or [0] * len(clusters)))


def find_keywords(*arguments, **options):
    return [one.keywords for one in find_wording(*arguments, **options)]


def name_first(titles, other="burner", vectors=None):
    """The name of `titles`, beside as many of `other`. All share a long abstract that tells no topic apart."""
    clusters = [[(title, FILLER) for title in own] for own in (titles, [other] * len(titles))]
    return name_cluster(find_wording(clusters, [len(titles)] * 2, vectors=vectors)[0], 0)


def test_a_keyword_tells_a_topic_from_its_siblings():
    texts = ("alloy, magnesium", "alloy, titanium", "membrane", "compressor", "burner")
    keywords = find_keywords([[(text, "")] * 4 for text in texts], [4] * 5, parents=[0, 0, 1, 1, 1])
    assert keywords[:2] == [("magnesium",), ("titanium",)]


def test_a_name_that_is_taken_gives_way():
    assert name_cluster(Wording(("alloy",), ("Tanks hydride", "tank valve")), 4, {"hydride tank"}) == "tank valve"
    assert name_cluster(Wording(("alloy",), ()), 4, {"alloy"}) == "alloy (4)"
    assert name_cluster(Wording((), ()), 3) == "Cluster 3"


def test_a_generic_word_makes_no_new_name():
    wording = Wording((), ("储氢合金", "合金粉末"))
    assert name_cluster(wording, 0, list_name_keys("储氢合金材料")) == "合金粉末"


def test_a_child_is_narrower_than_its_parent():
    wording = Wording((), ("gas liquefaction", "gas", "cold box", "gas liquefaction system"))
    assert name_cluster(wording, 0, parent="gas liquefaction") == "gas liquefaction system"
    assert name_cluster(Wording((), ("gas", "cold box")), 0, parent="gas liquefaction") == "cold box"
    assert name_cluster(Wording((), ("cold box", "valve")), 0, parent="cold box & pump") == "cold box"


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("epoxy resin", "flame retardant", "epoxy resin & flame retardant"),
        ("liquid nitrogen", "liquid oxygen", "liquid nitrogen & oxygen"),
        ("wind turbine", "steam turbine", "wind & steam turbine"),
        ("环氧树脂", "吸附材料", "环氧树脂与吸附材料"),
        ("氦气液化", "氦气纯化", "氦气液化与纯化"),
    ],
)
def test_a_topic_of_two_subjects_is_named_by_both(first, second, name):
    assert name_first([first] * 7 + [second] * 5 + [f"thing{letter}" for letter in "abcdefgh"]) == name


def test_phrases_of_one_subject_are_not_joined():
    titles = ["epoxy resin"] * 7 + ["flame retardant"] * 5 + [f"thing{letter}" for letter in "abcdefgh"]
    assert name_first(titles, vectors=np.eye(2).repeat(20, axis=0)) == "epoxy resin"


def test_a_phrase_from_a_corner_of_the_topic_gives_way_to_one_from_all_over():
    titles = ["graphene oxide"] * 9 + ["porous carbon"] * 8 + ["thing"]
    vectors = np.zeros((36, 3))
    vectors[:18, 0], vectors[:9, 1], vectors[17, 1] = 1, 2, -18
    assert name_first(titles) == "graphene oxide"
    assert name_first(titles, vectors=vectors) == "porous carbon"


def test_a_name_grows_by_what_its_topic_says_in_other_forms():
    titles = ["carbon dioxide liquefaction"] * 2 + ["liquefying of carbon dioxide"] * 4 + ["carbon dioxide"] * 4
    assert name_first(titles) == "carbon dioxide liquefaction"


def list_things(count):
    return [f"thing{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[:count]]


def test_a_phrase_that_few_titles_have_gives_way_to_its_head():
    resins = [f"{kind} resin" for kind in ("alkyd", "silicone", "phenol", "urea")]
    titles = ["epoxy resin"] * 5 + resins + ["resin"] * 2 + ["flame retardant"] * 4 + list_things(15)
    assert name_first(titles) == "resin & flame retardant"


def test_a_phrase_that_only_abstracts_have_names_no_topic_of_titles():
    abstract = ", ".join(["feed stream", *(f"filler{letter}" for letter in "abcdefghijklmnopqrst")])
    clusters = [[("cold box", abstract)] * 6, [("burner", abstract.removeprefix("feed stream"))] * 6]
    wording = find_wording(clusters, [6, 6])[0]
    assert "feed stream" in wording.keywords
    assert "feed stream" not in wording.phrases


@pytest.mark.parametrize(("other", "name"), [("burner", "metal hydride"), ("metal hydride", "metal hydride pump")])
def test_a_phrase_that_is_mostly_another_topic_s_gets_the_word_that_sets_it_apart(other, name):
    abstract = ", ".join(f"filler{letter}" for letter in "abcdefghijklmnopqrst")
    titles = ["metal hydride"] * 16 + ["metal hydride pump"] * 4, [other] * 20, ["valve"] * 20
    clusters = [[(title, abstract) for title in own] for own in titles]
    assert name_cluster(find_wording(clusters, [20, 60, 2000])[0], 0) == name


def test_one_real_word_gets_a_second():
    assert name_first(["recovery system"] * 16 + ["vapour recovery"] * 4) == "vapour recovery"


def test_two_things_done_with_one_subject_are_both_named():
    titles = ["helium liquefaction"] * 5 + ["liquefying of helium"] * 12 + ["helium purification"] * 4
    assert name_first([*titles, *["helium"] * 9]) == "helium liquefaction & purification"


def test_a_query_s_phrase_is_completed_by_the_word_that_sets_it_apart():
    queries = ["why is my card payment still pending", "a card payment is pending", "pending, my card payment"]
    others = ["my card payment was declined", "the transfer is pending", "exchange rate", "new phone", "age limit"]
    clusters = [[(query, "") for query in own] for own in (queries, *([other] * 3 for other in others))]
    assert name_cluster(find_wording(clusters, [3] * 6)[0], 0) == "pending card payment"


def test_a_pair_that_often_has_a_hyphen_always_gets_one():
    assert hyphenate(["boil-off gas", "Boil-off", "Boil off gas", "turn off"])[2:] == ["Boil-off gas", "turn off"]
    seldom = ["a follow-up", "the follow-up", *["we follow up"] * 11]
    assert hyphenate(seldom) == seldom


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


def test_a_word_of_the_whole_corpus_names_no_topic():
    own = [f"hydrogen, {word}" for word in ("sludge", "bacteria", "glycerol", "algae", "starch") * 8]
    others = ["hydrogen, burner", "valve"] * 20
    wording = find_wording([[(title, FILLER) for title in titles] for titles in (own, others)], [40, 40])[0]
    assert "hydrogen" in wording.keywords
    assert name_cluster(wording, 0) == ", ".join(wording.keywords[:3])
