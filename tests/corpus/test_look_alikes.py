"""exports/ holds a small file in the shape of each vendor's export. Their text is model-written."""

from pathlib import Path

import pytest

from stk_train.errors import UserError
from tests.support.corpora import load, read, write

EXPORTS = Path(__file__).parent / "exports"
NICKEL = "Nickel catalyst for steam reforming"
# Records, those with an abstract and those with a year, then the first title and id.
EXPECTED = {
    "arxiv_snapshot.json": (3, 3, 3, NICKEL, "1904.90000"),
    "cssci.txt": (3, 0, 3, "氢能产业政策的区域差异", ""),
    "derwent_dwpi_title.xlsx": (3, 0, 3, NICKEL, "XX9000A"),
    "ebsco.csv": (3, 3, 3, f"{NICKEL}.", "10.0000/x0"),
    "ebsco.ris": (3, 3, 3, f"{NICKEL}.", "10.0000/x0"),
    "endnote.xml": (3, 3, 3, NICKEL, "10.0000/x0"),
    "espacenet_resaved.csv": (3, 3, 3, NICKEL, "EP9000000A1"),
    "grouped_header.xlsx": (4, 0, 3, NICKEL, "XX9000A1"),
    "japanese_shift_jis.csv": (3, 3, 3, "水素貯蔵タンク及びその製造方法", ""),
    "jplatpat.csv": (3, 3, 3, "水素貯蔵タンク及びその製造方法", "特開2019-900000"),
    "kipris.csv": (3, 3, 3, "수소 저장 탱크 및 그 제조 방법", "1020199000000"),
    "korean_cp949.csv": (3, 3, 3, "수소 저장 탱크 및 그 제조 방법", ""),
    "names_german.csv": (24, 24, 0, "", ""),
    "names_japanese.csv": (24, 0, 0, "合金を用いた水素タンク", ""),
    "openalex_api.json": (3, 3, 3, NICKEL, "https://openalex.org/W9000"),
    "openalex_web.csv": (3, 2, 3, NICKEL, "https://openalex.org/W9000"),
    "orbit.xlsx": (3, 3, 3, NICKEL, "900"),
    "ovid_eric.ris": (3, 3, 3, NICKEL, "EJ9000"),
    "ovid_notices.ris": (3, 3, 3, NICKEL, "10.0000/x0"),
    "ovid_stray_tag.ris": (3, 3, 3, NICKEL, "10.0000/x0"),
    "patentscope.xlsx": (3, 0, 3, NICKEL, "XX9000"),
    "patentsview_granted.tsv": (3, 3, 3, NICKEL, "19000000"),
    "patentsview_pregrant.csv": (3, 3, 3, NICKEL, "20190900000"),
    "proquest.txt": (3, 3, 3, NICKEL, "9000"),
    "pubmed.xml": (3, 2, 3, f"{NICKEL}.", "9000"),
    "refworks.tsv": (3, 2, 3, NICKEL, "10.0000/x0"),
    "russian_cp1251.csv": (3, 3, 3, "Никелевый катализатор для конверсии метана", ""),
    "scopus_japanese.csv": (3, 3, 3, NICKEL, "10.0000/x0"),
    "scopus_russian.csv": (3, 3, 3, NICKEL, "10.0000/x0"),
    "semantic_scholar.json": (3, 3, 3, NICKEL, "1".zfill(40)),
    "springer.csv": (3, 0, 3, NICKEL, "10.0000/x0"),
    "total_row.csv": (3, 3, 3, NICKEL, "P0"),
    "txt_folder": (3, 3, 0, "", ""),
    "zoorec_copyright.txt": (3, 3, 3, NICKEL, "ZOOREC:ZOOR9000"),
    "zotero.csv": (3, 3, 3, NICKEL, "10.0000/x0"),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_vendors_records_are_read(name):
    corpus = load(EXPORTS / name)
    counts = [sum(getattr(file, key) for file in corpus.counts.files) for key in ("with_abstract", "with_year")]
    first = corpus.prepared[0]
    assert (corpus.counts.records, *counts, first["title"], first["id"]) == EXPECTED[name]
    assert not any(file.guessed for file in corpus.counts.files)


@pytest.mark.parametrize(
    "name", ["ebsco.csv", "ebsco.ris", "zoorec_copyright.txt", "orbit.xlsx", "openalex_api.json", "proquest.txt"]
)
def test_only_the_abstract_is_left(name):
    assert load(EXPORTS / name).prepared["abstract"][:] == load(EXPORTS / "zotero.csv").prepared["abstract"][:]


def test_a_notice_between_two_abstracts_goes_alone():
    plain, noticed = (load(EXPORTS / name).prepared["abstract"][:] for name in ("zotero.csv", "ovid_notices.ris"))
    assert noticed[:2] == plain[:2]
    assert noticed[2].startswith(f"{plain[2]} Una membrana fina")


@pytest.mark.parametrize("name", ["arxiv_snapshot.json", "patentsview_pregrant.csv", "pubmed.xml", "ebsco.csv"])
def test_the_year_is_that_of_publication(name):
    assert load(EXPORTS / name).prepared["year"][:] == ["2019", "2021", "2023"]


@pytest.mark.parametrize(
    ("name", "keywords"),
    [("zotero.csv", "nickel; coking"), ("proquest.txt", "nickel; coking"), ("cssci.txt", "氢能; 政策; 评估")],
)
def test_keywords_are_found(name, keywords):
    assert load(EXPORTS / name).prepared[0]["keywords"] == keywords


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_byte_that_windows_1252_lacks_costs_only_itself(encoding):
    assert load(EXPORTS / "espacenet_resaved.csv", encoding=encoding).source[0]["Applicants"] == "SOCIÉTÉ EXEMPLE [FR]"


def test_damaged_utf8_is_not_read_as_another_encoding(tmp_path):
    content = (EXPORTS / "cssci.txt").read_bytes()
    with pytest.raises(UserError, match="not readable text"):
        read(tmp_path / "a.txt", content[:500] + b"\xff" + content[500:])


def test_prepare_accounts_for_every_file_sheet_and_row(stk, tmp_path):
    for name in ("grouped_header.xlsx", "korean_cp949.csv", "ovid_stray_tag.ris", "pubmed.xml", "total_row.csv"):
        write(tmp_path / "in" / name, (EXPORTS / name).read_bytes())
    write(tmp_path / "in/settings.xml", "<settings/>")
    write(tmp_path / "in/about.md", "# How these were found")
    output = " ".join(stk("prepare", "data.path=in", "out=all.jsonl").split())
    for line in (
        "read empty duplicate title abstract year file",
        "3 0 0 3 3 3 korean_cp949.csv (table, cp949, as in '수소 저장 탱크",
        "3 0 0 3 2 3 pubmed.xml (PubMed XML, utf-8) title: Title; keywords: Keywords; abstract: Abstract; year:",
        "skipped: empty rows (1), rows above the header (3)",
        "skipped: lines outside any record (5), tags outside any record (1)",
        "skipped: total rows (1)",
        "Skipped grouped_header.xlsx [Summary] (a list of contents)",
        "Skipped settings.xml (not a kind of XML that is read)",
        "Skipped about.md (notes beside exports)",
    ):
        assert line in output


def test_the_users_words_are_not_saved_with_the_counts():
    assert "수소" not in load(EXPORTS / "korean_cp949.csv").counts.model_dump_json()
