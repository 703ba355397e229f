"""The same records, however they were saved again."""

import json

import pytest

from tests.support.corpora import load, read
from tests.support.exports import RECORDS, as_table, as_workbook

HEADER, ROWS = list(RECORDS[0]), [list(record.values()) for record in RECORDS]
# The rows, and what is skipped.
TABLES = {
    "capitals": ([[name.upper() for name in HEADER], *ROWS], {}),
    "empty rows": ([HEADER, [""] * 5, *ROWS[:2], [""] * 5, ROWS[2]], {"empty rows": 2}),
    "title above": ([["Hits, May"], ["Query:", "hydrogen"], HEADER, *ROWS], {"rows above the header": 2}),
    "total": ([HEADER, *ROWS, ["Total", "", "", "", 6]], {"total rows": 1}),
    "total as a title": ([HEADER, *ROWS, ["", "TOTAL:", "", 6063, 6]], {"total rows": 1}),
    "total after figures": ([HEADER, *ROWS, [3, "", "", "", "Total"]], {"total rows": 1}),
    "total with a remark": ([HEADER, *ROWS, ["Total", "checked", "", "", "6E+00"]], {"total rows": 1}),
    "dashes": ([HEADER, ["", "", "", "-", "-"], *ROWS, ["```"]], {"empty rows": 2}),
    "subtotal": ([HEADER, ROWS[0], ["小计", "", "", "", 1], *ROWS[1:], ["共 3 条"]], {"total rows": 2}),
    "footnote": ([HEADER, *ROWS, ["Source: a database"]], {"notes": 1}),
    "units": ([HEADER, ["", "", "", "(yyyy)", "count"], *ROWS], {"unit or second header rows": 1}),
    "types": ([HEADER, ["string", "text", "text", "int", "int"], *ROWS], {"unit or second header rows": 1}),
    "two languages": ([HEADER, ["编号", "标题", "摘要", "年", "被引"], *ROWS], {"unit or second header rows": 1}),
    "groups above": ([["Record", "", "", "Figures", ""], HEADER, *ROWS], {"rows above the header": 1}),
    "merged down": (
        [["id", "Text", "", "year", "cited"], ["", "title", "abstract", "", ""], *ROWS],
        {"unit or second header rows": 1},
    ),
    "merged across": (
        [["id", "title", "abstract", "Figures", ""], ["", "", "", "year", "cited"], *ROWS],
        {"unit or second header rows": 1},
    ),
}


def list_records(corpus):
    return [{name: row[name] for name in ("id", "title", "abstract", "year")} for row in corpus.prepared]


@pytest.fixture(scope="module")
def clean():
    return [{name: str(record[name]) for name in ("id", "title", "abstract", "year")} for record in RECORDS]


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16"), (None,) * 2])
def test_a_table_or_a_workbook(tmp_path, clean, kind, separator, encoding):
    rows, skipped = TABLES[kind]
    content = as_table(rows, separator).encode(encoding) if separator else as_workbook(hits=rows)
    corpus = read(tmp_path / ("a.csv" if separator else "a.xlsx"), content)
    assert (list_records(corpus), corpus.counts.files[0].skipped) == (clean, skipped)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_json_lines(tmp_path, clean, encoding):
    objects = [*({name.upper(): cell for name, cell in one.items()} for one in RECORDS), {"ID": "Total", "CITED": 6}]
    text = "Hits, May\r\n" + "\r\n\r\n".join(json.dumps(one, ensure_ascii=False) for one in objects)
    corpus = read(tmp_path / "a.jsonl", text.encode(encoding))
    assert list_records(corpus) == clean
    assert corpus.counts.files[0].skipped == {"lines above the first record": 1, "empty lines": 3, "total rows": 1}


def test_a_header_that_spans_two_languages_names_each(tmp_path):
    rows = [["Title", "", "Year"], ["Chinese", "English", ""], ["电解槽", "A cell", 2020], ["燃烧室", "A burner", 2021]]
    assert read(tmp_path / "a.xlsx", as_workbook(hits=rows)).texts == ["电解槽", "燃烧室"]
    assert load(tmp_path / "a.xlsx", text="Title (English)").texts == ["A cell", "A burner"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "title,abstract\nTotal,On an oil firm\nA cell,It works"),
        ("a.csv", "text,class\nTotal,1\nA cell,2"),
        ("a.csv", "text,class\n,a\nA cell,b"),
        ("a.csv", "text\nA cell\nTotal"),
        ("a.csv", "title,year\nNotes: on a cell,\nA cell,2020"),
        ("a.jsonl", '{"text": "A cell", "class": 1}\n{"text": "Total", "class": 2}'),
    ],
)
def test_a_record_that_resembles_a_total_or_units_is_a_record(tmp_path, name, content):
    assert read(tmp_path / name, content).counts.records == 2


def test_a_date_without_a_full_year_is_counted_and_not_replaced_by_the_filing_date(tmp_path):
    dates = ["01/02/21", "Mar-20", "2.02E+03", "", "2.019E+03", "2.0210305E7"]
    corpus = read(
        tmp_path / "a.csv",
        as_table([["title", "publication date", "filing date"], *(["A cell", date, "2017-01-01"] for date in dates)]),
    )
    assert list(corpus.prepared["year"]) == ["", "", "", "2017", "2019", "2021"]
    assert corpus.counts.files[0].skipped == {"dates with no four-digit year": 3}


def test_a_year_in_exponent_form_is_found_under_an_unknown_name(tmp_path):
    corpus = read(tmp_path / "a.csv", "title,when\nA cell,2.019000E+03\nA tank,2.021000E+03")
    assert list(corpus.prepared["year"]) == ["2019", "2021"]
