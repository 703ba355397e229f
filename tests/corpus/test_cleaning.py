import time

import pytest

from stk_train.corpus.cleaning import clean, has_text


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
        "数字图书馆的版权纠纷较多。",
    ],
)
def test_text_that_resembles_it_stays(abstract):
    assert clean(abstract, "abstract") == abstract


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
