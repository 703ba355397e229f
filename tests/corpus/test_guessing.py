import json
import shlex

import pytest

from stk_train.errors import UserError
from tests.support.corpora import load, read, write
from tests.support.exports import RECORDS, as_table, as_workbook

TITLES, ABSTRACTS = ([record[field] for record in RECORDS] for field in ("title", "abstract"))
AUTHORS = ["Author, A; Author, B", "Author, C; Author, D", "Author, E"]


def as_rows(header, *columns):
    return [header.split("|"), *zip(*columns, strict=True)]


@pytest.mark.parametrize("header", ["Lfd|Aktenzeichen|Bezeichnung|Wer|Kurzfassung|Datum|Zahl", "a|b|c|d|e|f|g"])
@pytest.mark.parametrize(("separator", "above"), [(",", []), (";", [["Search of May, all hits"], []]), ("\t", [])])
def test_fields_are_told_from_their_values(tmp_path, header, separator, above):
    ids, dates = ["XX9000001A1", "XX9000002A1", "XX9000003A1"], ["01.02.2019", "01.02.2021", "01.02.2023"]
    rows = as_rows(header, "123", ids, TITLES, AUTHORS, ABSTRACTS, dates, ["40001", "40002", "40003"])
    corpus = read(tmp_path / "a.csv", as_table([*above, *rows], separator))
    fields = [corpus.prepared[field][:] for field in ("title", "abstract", "year", "id")]
    assert fields == [TITLES, ABSTRACTS, ["2019", "2021", "2023"], ids]
    assert set(corpus.counts.files[0].guessed) == {"title", "abstract", "year", "id"}


def test_a_guess_is_printed_and_can_be_corrected(stk, tmp_path):
    rows = as_rows("Name|Body|Filed|Granted|Ref", TITLES, ABSTRACTS, ["2001"] * 3, ["2005"] * 3, "xyz")
    write(tmp_path / "a.csv", as_table(rows))
    output = stk("prepare", "data.path=a.csv", "out=a.jsonl")
    assert "title: Name (guessed); abstract: Body (guessed); year: Filed (guessed)" in output
    corpus = load(tmp_path / "a.csv", text="Name,Body", year="granted", id="Ref")
    assert [corpus.prepared[0][field] for field in ("title", "year", "id")] == [TITLES[0], "2005", "x"]
    assert corpus.counts.files[0].guessed == ()
    with pytest.raises(UserError, match=r"data\.year: there is no column 'When'"):
        load(tmp_path / "a.csv", year="When")


def test_a_tie_lists_samples_and_advice_that_can_be_pasted(stk, tmp_path):
    places = [json.dumps({"journal": abstract}) for abstract in ABSTRACTS]
    rows = as_rows("title|place|Claim, first [EN]|Use", TITLES, places, ABSTRACTS, ABSTRACTS[::-1])
    write(tmp_path / "a.csv", as_table(rows))
    message = stk("prepare", "data.path=a.csv", "out=a.jsonl", status=2)
    assert f"Claim first EN: '{ABSTRACTS[0][:30]}" in message
    assert f"Use: '{ABSTRACTS[2][:30]}" in message
    assert "place" not in message
    stk("prepare", "data.path=a.csv", "out=a.jsonl", *shlex.split(message.rpartition("as in ")[2]))
    assert load(tmp_path / "a.jsonl").prepared["abstract"][:] == ABSTRACTS


@pytest.mark.parametrize(
    ("header", "other", "settings"),
    [
        ("text|paraphrase", TITLES, {}),
        ("text|display_name", TITLES, {}),
        ("text|Journal title", TITLES, {}),
        ("sentence|kind", TITLES, {"label": "kind"}),
        ("text|keywords", ['[{"id": 1, "name": "a"}]'] * 3, {}),
    ],
)
def test_what_is_not_content_stays_out_of_the_text(tmp_path, header, other, settings):
    assert read(tmp_path / "a.csv", as_table(as_rows(header, ABSTRACTS, other)), **settings).texts == ABSTRACTS


@pytest.mark.parametrize(
    "header", ["Title|Abstract - DWPI Novelty|Abstract (English)", "display_name|authorships.author.name|abstract"]
)
def test_the_whole_abstract_and_its_title_are_taken(tmp_path, header):
    corpus = read(tmp_path / "a.csv", as_table(as_rows(header, TITLES, ABSTRACTS[::-1], ABSTRACTS)))
    assert (corpus.prepared["title"][:], corpus.prepared["abstract"][:]) == (TITLES, ABSTRACTS)


@pytest.mark.parametrize(("name", "cell"), [("When", "2,021"), ("When", "2021.0"), ("Date", "44200.5")])
def test_a_year_that_a_spreadsheet_formatted_as_a_number(tmp_path, name, cell):
    rows = as_rows(f"title|{name}", TITLES, [cell] * 3)
    assert read(tmp_path / "a.csv", as_table(rows)).prepared["year"][:] == ["2021"] * 3


def test_the_day_of_an_export_and_a_count_are_no_year(tmp_path):
    rows = as_rows("title|Last updated|Views", TITLES, ["2024-01-05"] * 3, ["2019", "40", "7"])
    assert read(tmp_path / "a.csv", as_table(rows)).prepared["year"][:] == [""] * 3
    assert read(tmp_path / "a.txt", "PT J\nTI A cell\nDA 2024-01-05\nER\n").prepared[0]["year"] == ""


def test_a_table_with_no_header_does_not_lose_its_first_record(tmp_path):
    with pytest.raises(UserError, match="first row looks like a record"):
        read(tmp_path / "a.csv", as_table(zip(TITLES, ABSTRACTS, strict=True)))


def test_a_sheet_of_notes_is_not_guessed_into_records(tmp_path):
    content = as_workbook(hits=as_rows("title|abstract", TITLES, ABSTRACTS), steps=as_rows("Step", TITLES[:2]))
    assert read(tmp_path / "a.xlsx", content).counts.skipped == ("a.xlsx [steps] (no text column of a known name)",)
