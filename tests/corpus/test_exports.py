import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from stk_train.errors import UserError
from tests.support.corpora import list_fields, read
from tests.support.exports import CHINESE, ENGLISH, PATSNAP, TEXTS, WORKBOOKS, as_table, as_workbook

NAMES = ("title", "keywords", "abstract", "year")


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gb18030", "\r")]
)
def test_each_kind_of_text_export_gives_its_records(tmp_path, name, encoding, ending):
    records, text = TEXTS[name]
    assert list_fields(read(tmp_path / name, f"\n{text}\n".replace("\n", ending).encode(encoding))) == records


@pytest.mark.parametrize("name", WORKBOOKS)
def test_each_kind_of_workbook_gives_its_records(tmp_path, name):
    records, rows = WORKBOOKS[name]
    content = as_workbook(blank=[], records=[["Exported in May"], [], *rows], pivot=[["关键词", "次数"], ["阳极", 3]])
    corpus = read(tmp_path / name, content)
    assert list_fields(corpus) == records
    assert corpus.counts.skipped == (f"{name} [pivot] (no text column)",)


def test_sheets_may_name_their_columns_differently(tmp_path):
    corpus = read(tmp_path / "a.xlsx", as_workbook(one=PATSNAP, two=WORKBOOKS["savedrecs.xls"][1]))
    assert [(file.file, file.records) for file in corpus.counts.files] == [("a.xlsx [one]", 2), ("a.xlsx [two]", 2)]
    assert list_fields(corpus)[2:] == ENGLISH


def test_google_patents_has_titles_only(tmp_path):
    link = "https://example.org/" + "a" * 200
    rows = [
        ["search URL:", link],
        ["id", "title", "publication date", "result link"],
        ["XX-1-A", "A cell ", "2019-06-26", link],
    ]
    corpus = read(tmp_path / "gp.csv", as_table(rows))
    assert (list_fields(corpus), corpus.counts.titles_only) == ([("A cell", "", "", "2019")], 1)
    assert corpus.prepared[0]["id"] == "XX-1-A"


def test_the_cells_after_scopus_extra_funding_texts_keep_their_columns(tmp_path):
    source = read(tmp_path / "a.csv", TEXTS["scopus.csv"][1]).source[0]
    assert (source["Funding Text 1"], source["Source"]) == ("a b", "Scopus")


def test_keywords_plus_is_no_id_and_kilowatts_are_no_keywords(tmp_path):
    assert list(read(tmp_path / "a.txt", TEXTS["wos_tab.txt"][1]).prepared["id"]) == ["", ""]
    assert read(tmp_path / "a.csv", "title,kW,N2\nA stack,50,pure").texts == ["A stack"]


def test_cnki_starts_a_new_header_for_each_type_of_document(tmp_path):
    rows = [
        "库|Title-题名|Summary-摘要",
        "期刊|甲题|甲摘",
        "库|Author-作者|Title-专利名称|Summary-摘要",
        "专利|某|乙题|乙摘",
    ]
    page = "".join(f"<tr><td>{row.replace('|', '</td><td>')}</td></tr>" for row in rows)
    assert read(tmp_path / "a.xls", f"<table>{page}</table>").texts == ["甲题 甲摘", "乙题 乙摘"]


@pytest.mark.parametrize(("name", "other"), [("scopus.ris", "embase.ris"), ("wos.txt", "wos.txt"), ("cnki.xls",) * 2])
def test_exports_that_were_joined_end_to_end_lose_nothing(tmp_path, name, other):
    corpus = read(tmp_path / name, f"\ufeff{TEXTS[name][1]}\n\ufeff{TEXTS[other][1]}")
    assert list_fields(corpus) == TEXTS[name][0] * 2


@pytest.mark.parametrize(
    "shape",
    [
        lambda records: {"title": "My search", "results": records},
        lambda records: {name: [record[name] for record in records] for name in NAMES},
        lambda records: {name: {row: record[name] for row, record in enumerate(records)} for name in NAMES},
        lambda records: dict(enumerate(records)),
    ],
    ids=["wrapped", "lists", "by column", "by key"],
)
def test_json_in_its_usual_shapes(tmp_path, shape):
    records = [dict(zip(NAMES, record, strict=True)) for record in CHINESE]
    assert list_fields(read(tmp_path / "a.json", json.dumps(shape(records), indent=1))) == CHINESE


def test_parquet_values_become_text(tmp_path):
    table = pa.table(
        {"id": ["007", None], "title": ["Cell", "Stack"], "keywords": [["a", "b"], None], "year": [2020.0, None]}
    )
    parquet.write_table(table, tmp_path / "made")
    corpus = read(tmp_path / "a.parquet", (tmp_path / "made").read_bytes())
    assert list_fields(corpus) == [("Cell", "a; b", "", "2020"), ("Stack", "", "", "")]
    assert list(corpus.source["id"]) == ["007", ""]


def test_latex_in_bibtex_becomes_text(tmp_path):
    entry = r"@article{a, title={Z{\"u}rich R\&D: 5% of {CO2} at {\textless}2 bar}, abstract={\href{a}}}"
    assert read(tmp_path / "a.bib", entry).prepared[0]["title"] == "Zürich R&D: 5% of CO2 at <2 bar"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", TEXTS["converted.ciw"][1].removesuffix("ER\n\n"), "record at line 12 does not end with ER"),
        ("a.ris", "Please log in", "no record with a title"),
        ("a.bib", "@article{a, title={A}}\n@article{b, title={B\n", "entry at line 2"),
        ("a.xls", TEXTS["cnki.xls"][1][:-60], "cut short in row 3"),
        ("a.xls", "<html><body>Please log in</body></html>", "holds no table"),
        ("a.eln", TEXTS["estudy.eln"][1][:-20], "line 1 is not XML"),
        ("a.xlsx", as_workbook(one=PATSNAP)[:-200], "not a readable workbook"),
        ("a.json", '[{"text": "a"},\n{"text": ', "line 2 is not JSON"),
        ("a.json", '[{"text": "a"}, null]', "item 2 is not an object"),
        ("a.parquet", "PAR1", "not a readable Parquet"),
        ("a.zip", "PK", "cannot be unpacked"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_a_broken_export_in_a_folder_is_named_with_its_place(tmp_path, name, content, message):
    read(tmp_path / "good.ris", TEXTS["scopus.ris"][1])
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        read(tmp_path / name, content, whole_folder=True)


def test_a_translation_is_taken_over_an_original_in_many_languages(tmp_path):
    rows = ["标题,标题(译)", "A thin cell,薄电池", "陶瓷燃烧室,陶瓷燃烧室", "泡沫镍阳极,泡沫镍阳极"]
    assert read(tmp_path / "a.csv", "\n".join(rows)).counts.columns == ("标题(译)",)


@pytest.mark.parametrize(
    "cell", ["2021年7月", "31/07/2021", "20210731", "44408", "2,021", "２０２１", "XX2019-A 2 Jan 2021"]
)
def test_a_year_is_found_in_any_date(tmp_path, cell):
    assert read(tmp_path / "a.csv", f"title;date\nA cell;{cell}").prepared[0]["year"] == "2021"
