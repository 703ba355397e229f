import warnings
from collections import Counter

import openpyxl
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from lxml import etree
from matplotlib import font_manager
from matplotlib.text import Text

from stk_train.report import fonts
from stk_train.report.finished_run import read_finished_run
from stk_train.report.paper import plot_figures
from stk_train.report.summary import summarise
from stk_train.report.verdicts import explain_verdicts, give_answer
from tests.support.analyst import CHINESE_TOPICS, HOSTILE, make_patents
from tests.support.command import read_result
from tests.support.texts import TOPICS, read_csv

pytestmark = pytest.mark.xdist_group("report")


def read_sheet(run, name):
    header, *rows = openpyxl.load_workbook(run / "clusters.xlsx")[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_clusters_are_named_from_their_own_topic(topics_run):
    rows = read_csv(topics_run / "clusters.csv")[:-1]
    for cluster in read_sheet(topics_run, "Summary")[:5]:
        members = [row for row in rows if row["cluster"] == str(cluster["cluster"])]
        topic = Counter(row["topic"] for row in members).most_common(1)[0][0]
        assert set(cluster["cluster_name"].replace(",", "").split()) <= set(TOPICS[topic].split())
        assert {row["cluster_name"] for row in members} == {cluster["cluster_name"]}
        assert (cluster["records"], cluster["stability"] > 0.9) == (len(members), True)
        assert (cluster["trend"] == "rising") == (topic == "electrolysis")
        years = read_sheet(topics_run, "Years")[cluster["cluster"]]
        assert {str(year): count for year, count in list(years.items())[2:] if count} == Counter(
            row["year"] for row in members
        )


def test_every_table_carries_every_level(topics_run):
    rows, topics = read_csv(topics_run / "clusters.csv")[:-1], read_sheet(topics_run, "Topics")
    assert {topic["level"] for topic in topics} == {1, 2}
    assert [(row["cluster"], row["cluster_name"]) for row in rows] == [(r["topic_1"], r["topic_1_name"]) for r in rows]
    for topic in topics:
        column = f"topic_{topic['level']}"
        members = [row for row in rows if row[f"{column}_name"] == topic["name"]]
        assert [row[column] for row in members] == [str(topic["topic"])] * topic["records"]
        assert topic["level"] == 1 or {row["topic_1"] for row in members} == {str(topic["parent"])}


def test_the_summary_the_page_and_the_card_give_one_comparison(stk, topics_run):
    card = stk("publish", f"run.dir={topics_run}", "hub.repo=lab/encoder", "hub.dry_run=true")
    summary = stk("recluster", f"run.dir={topics_run}", "cluster.k=5", "out=same")
    page, comparison = (topics_run / "report.html").read_text(), read_result(topics_run)["comparison"]
    for task, form in (("grouping", ".3f"), ("search", ".1%")):
        interval = f"({comparison[task]['low']:+{form}} to {comparison[task]['high']:+{form}})"
        assert [interval in text for text in (summary, page, card)] == [True] * 3
    assert "What it is fit for" in card


def test_the_workbook_equals_the_csv_and_titles_stay_text(topics_run):
    rows, cells = read_csv(topics_run / "clusters.csv"), read_sheet(topics_run, "Records")
    assert [row["title"] for row in cells[:5]] == HOSTILE
    assert [row["title"] for row in rows[:2]] == [HOSTILE[0], "'=1+1"]
    assert [row["id"] for row in cells] == [record["id"] for record in make_patents()]
    for name in ("cluster", "firmness", "x", "y"):
        assert [row[name] for row in cells] == [float(row[name]) if row[name] else None for row in rows]
    book = openpyxl.load_workbook(topics_run / "clusters.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


def test_figures_are_written_and_names_stay_out_of_the_scores(topics_run):
    for name in ("map", "elbow", "trends", "loss", "criterion"):
        assert (topics_run / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert etree.parse(topics_run / f"figures/{name}.svg").getroot().tag.endswith("svg")
    shared = (topics_run / "result.json").read_text() + (topics_run / "metrics.jsonl").read_text()
    for cluster in read_finished_run(topics_run).tree.clusters:
        assert cluster.name in (topics_run / "figures/map.svg").read_text()
        assert cluster.keywords[0] not in shared


def test_chinese_keywords_are_the_real_terms(map_run):
    found = [set(cluster.keywords) for cluster in read_finished_run(map_run).tree.clusters]
    assert sorted(map(sorted, found)) == sorted(map(sorted, CHINESE_TOPICS))


def install_font(path, characters):
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "han"])
    builder.setupCharacterMap({ord(character): "han" for character in characters})
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in (".notdef", "han")})
    builder.setupHorizontalMetrics(dict.fromkeys((".notdef", "han"), (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Test Han", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.mark.parametrize("covered", [0, 2, 3])
def test_no_figure_has_an_empty_box(map_run, tmp_path, monkeypatch, covered):
    """With no Chinese font, one that lacks some characters, and one that has them all."""
    finished = read_finished_run(map_run)
    names = [cluster.name for cluster in finished.tree.clusters]
    installed = [install_font(tmp_path / "wqy.ttf", "".join(names[:covered]))] if covered else []
    monkeypatch.setattr(fonts, "_CHINESE", ("Test Han",))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: installed)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    figures = plot_figures(finished)
    for figure in (figures["map"], figures["trends"]):
        with warnings.catch_warnings(action="error"):
            figure.draw_without_rendering()
        drawn = " ".join(text.get_text() for text in figure.findobj(Text))
        assert [name in drawn for name in names] == [number < covered for number in range(3)]
        assert ("Cluster 2" in drawn) == (covered < 3)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"structure_found": False}, "do not read the clusters as topics"),
        ({"tuning": "within_spread"}, "chance could explain its win"),
        ({"tuning": "did_not_help", "selected_by": "map_silhouette"}, "select.by=map_silhouette chose it"),
        ({"tuning": "did_not_help", "selected_step": 0}, "The untuned model is used"),
        ({"tuning": "did_not_help", "selected_step": 0, "best_trained_step": None}, "Every trained checkpoint failed"),
        ({"cluster_stability": (0.9, 0.7, 0.4, 0.4, 0.4)}, "borders of the rest"),
    ],
)
def test_bad_news_is_told_plainly(topics_run, changes, words):
    result = read_finished_run(topics_run).result
    assert not any(words in verdict.detail for verdict in explain_verdicts(result))
    (verdict,) = (one for one in explain_verdicts(result.model_copy(update=changes)) if words in one.detail)
    assert verdict.tone in ("unsure", "bad")


@pytest.mark.parametrize(
    ("changes", "tone", "words"),
    [
        ({}, "good", "These 5 topics hold up"),
        ({"structure_found": False}, "bad", "Do not rely"),
        ({"weak_encoder": True}, "unsure", "with care"),
        ({"cluster_stability": (0.9, 0.9, 0.4, 0.4, 0.4)}, "unsure", "2 of these 5 topics hold up, with 40%"),
        ({"cluster_stability": (0.4,) * 5}, "unsure", "one of many"),
    ],
)
def test_the_summary_opens_with_one_answer(topics_run, changes, tone, words):
    result = read_finished_run(topics_run).result.model_copy(update=changes)
    assert words in summarise(result, "run").strip().splitlines()[0]
    assert give_answer(result).tone == tone
