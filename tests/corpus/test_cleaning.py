import time

import pytest

from stk_train.corpus.cleaning import clean, has_text
from tests.support.exports import RECORDS


@pytest.mark.parametrize(
    "abstract",
    [
        "It works. © 2020 A Press B.V. All rights reserved.",
        "It works. (c) 2006 A Press.",
        "It works. Crown Copyright (C) 2008 Published by A Press.",
        "It works. © The Author(s) 2026. This article may be copied.",
        "It works.COPYRIGHT KIPO 2016",
        "It works.版权所有KIPO 2024",
        "© 2019 A Press B.V. It works.",
        "© 2019 A Press Ltd. All rights reserved. It works.",
        "© 2019 A Press LtdIt works.",
        "It works. Copyright Published by A Press B.V.",
        "It works. [copyright] 2019 A Society.",
        "It works. (C) 2012 A Press. Selection and peer-review under responsibility of A School",
        "It works. [ABSTRACT FROM PUBLISHER] Copyright of Cells is the property of A Press and may not be copied.",
        "It works. (Contains 2 tables and 1 figure.)",
        "It (PsycINFO Database Record (c) 2016 APA, all rights reserved) works.",
        "It works. (English) [ABSTRACT FROM AUTHOR]",
        "It works. (Author/AB)",
        "It works. Reprinted by permission of the publisher.",
        "It works. This is an open access article under the CC BY license.",
        "It works. Â© 2020 Société française de génie des cellules. Tous droits réservés.",
        "(XX9000)\nIt works.",
        "(57)【要約】 【課題】It 【解決手段】works.【選択図】図1",
        "<jats:title>Abstract</jats:title><jats:p>It <jats:italic>works</jats:italic>.</jats:p>",
        "&lt;p&gt;It&nbsp;works.&lt;/p&gt;",
        "Abstract: It<br>works. [GRAPHICS]",
        "<正>It(#br)works.",
        "   NOVELTY - It\n   USE - works.",
        "PROBLEM TO BE SOLVED: It SOLUTION: works. SELECTED DRAWING: Figure 1",
    ],
)
def test_what_a_database_adds_is_removed(abstract):
    assert clean(abstract, "abstract") == "It works."


@pytest.mark.parametrize(
    "abstract",
    [
        "For x<5 and y>3, R&parameters; a List<T> along the <a> axis.",
        "We ran (a) 10, (b) 200 and (c) 2000 cycles. (c) 2000 cycles was best.",
        "SimTool© models Ni©C. Copyright law limits its use.",
        "It costs $5 to $10 a kilogram. Abstract models ignore this.",
        "The novelty - and the use - of it. EXAMPLE: a cell.",
        "Laws differ. Copyright Office rules apply to code. Copyright of a film lasts longer.",
        "(AA6061) plates were welded.",
        "数字图书馆的版权纠纷较多。",
    ],
)
def test_text_that_resembles_it_stays(abstract):
    assert clean(abstract, "abstract") == abstract


@pytest.mark.parametrize(
    "notice", ["© 2020 A Press B.V. All rights reserved.", "Copyright A Journal.", "(C) 2008 The Authors."]
)
@pytest.mark.parametrize("repeats", [1, 50])
def test_the_text_after_a_notice_stays(notice, repeats):
    after = " ".join(["The foam is etched."] * repeats)
    assert clean(f"It works. {notice} {after} {notice}", "abstract") == f"It works. {after}"


def test_a_notice_that_runs_into_the_abstract_takes_none_of_it():
    assert clean("© 2020 The Authors Nickel foam is etched here.", "abstract") == "Nickel foam is etched here."
    after = RECORDS[0]["abstract"]
    assert clean(f"It works. (c) 2020 A Press LLC {after}", "abstract") == f"It works. {after}"


def test_formulas_stay_whole():
    assert clean(r"TiO<sub>2</sub>, CO<inf>2</inf>, H$_2$O and $\beta$-Ni", "title") == "TiO2, CO2, H2O and β-Ni"


@pytest.mark.parametrize(
    "cell", ["-", "[No abstract available]", "N/A", "null", "暂无摘要", "No abstract is available."]
)
def test_a_placeholder_is_no_text(cell):
    assert not has_text(cell)
    assert has_text(f"Na {cell}")


@pytest.mark.parametrize("piece", ["<a b=", "<a b=c ", "&amp", "© ", "$\\", "Copyright ", "(c) ", "</a"])
def test_time_grows_with_length_alone(piece):
    start = time.process_time()
    clean(piece * 20_000, "abstract")
    assert time.process_time() - start < 1
