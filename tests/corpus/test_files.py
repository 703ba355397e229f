import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stk_train.config.schema import DataConfig
from stk_train.corpus.formats.text import decode
from stk_train.corpus.limits import MAX_BYTES
from stk_train.corpus.prepare import load_corpus
from stk_train.errors import UserError
from tests.support.corpora import read
from tests.support.exports import as_table
from tests.support.texts import read_jsonl

CHINESE = [
    ["编号", "标题", "摘要"],
    ["00123", "一种电解水制氢装置", '本装置包括电解槽, 电源; 以及"气液"分离器。\n其结构紧凑。'],
    ["00124", "镁基储氢合金及其制备方法", "将镁粉与镍粉混合球磨，得到吸放氢速度快的合金。"],
]
ENGLISH = [
    ["id", "title", "abstract"],
    ["00123", "Café-waste gasifier", "Runs at 850 °C; the “syngas” is cooled, then washed."],
    ["00124", "Thin membrane", "A 20 µm film, which is cast from solution."],
]


def expected(rows):
    return [" ".join(f"{title} {abstract}".split()) for _, title, abstract in rows[1:]]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    ("rows", "encoding"),
    [(CHINESE, "utf-8"), (CHINESE, "utf-8-sig"), (CHINESE, "gbk"), (CHINESE, "utf-16"), (ENGLISH, "cp1252")],
)
def test_separators_and_encodings_give_the_same_corpus(tmp_path, rows, encoding, separator):
    corpus = read(tmp_path / "a.CSV", as_table(rows, separator, "\r\n").encode(encoding))
    assert corpus.texts == expected(rows)
    assert list(corpus.source[rows[0][0]]) == ["00123", "00124"]


@pytest.mark.parametrize(
    "rows",
    [
        [["Search results, March"], [], *ENGLISH],
        [ENGLISH[0], ["", "", ""], ENGLISH[1], [], ENGLISH[2], []],
        [[" ID", "TITLE ", "Abstract"], *ENGLISH[1:]],
        [ENGLISH[0], *([*row, ""] for row in ENGLISH[1:])],
        [*ENGLISH[:2], ENGLISH[0], ENGLISH[2]],
    ],
    ids=["title above", "empty rows", "letter case", "trailing separator", "repeated header"],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_untidy_tables_give_the_same_corpus(tmp_path, rows, name):
    corpus = read(tmp_path / name, as_table(rows, "\t" if name == "a.txt" else ";"))
    assert (corpus.texts, corpus.counts.records) == (expected(ENGLISH), 2)


@given(
    st.lists(st.text('ab ,;\t"\n氢é', min_size=1).map("x{}".format), min_size=1, max_size=5), st.sampled_from(",;\t")
)
def test_any_cell_survives_a_table(tmp_path_factory, cells, separator):
    rows = [["title", "note"], *(["a title", cell] for cell in cells)]
    corpus = read(tmp_path_factory.getbasetemp() / "any.csv", as_table(rows, separator), encoding="utf-8")
    assert list(corpus.source["note"]) == cells


def test_a_cell_that_looks_like_a_name_is_no_header(tmp_path):
    rows = [["text", "section", "kind"], ["one", "Claims", "a"], ["two", "Abstract", "Title"], ["three", "Claims", "a"]]
    assert read(tmp_path / "a.csv", as_table(rows)).texts == ["one", "two", "three"]


def test_quotes_in_unquoted_tabs_are_text(tmp_path):
    corpus = read(tmp_path / "a.tsv", 'id\ttitle\n1\t"Green" gas\n2\t"Open\n3\ta 12"\n4\t"a ""b"""\n')
    assert corpus.texts == ['"Green" gas', '"Open', 'a 12"', 'a "b"']


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_whole_patent_fits_in_a_cell(tmp_path, name):
    assert read(tmp_path / name, "text\n" + "steam, " * 40_000).texts[-1] == ("steam, " * 40_000).strip()


def test_a_sentence_that_names_columns_is_still_a_sentence(tmp_path):
    lines = ["The first record", "We index title, abstract, keywords, and claims", "The last record"]
    assert read(tmp_path / "a.txt", "\n".join(lines)).texts == lines


@pytest.mark.parametrize(
    ("encoding", "given"),
    [("gbk", None), ("gbk", "gbk"), ("utf-8-sig", "utf-8-sig"), ("big5", "big5")],
)
def test_english_records_with_one_chinese_sign(tmp_path, encoding, given):
    lines = [f"Reformer number {number} burns methane" for number in range(300)]
    lines[100] = "It runs at 800℃"
    assert read(tmp_path / "a.txt", "\n".join(lines).encode(encoding), encoding=given).texts == lines


@pytest.mark.parametrize(
    ("phrase", "encoding"),
    [
        *((phrase, "gbk") for phrase in ("it’s", "5–9 bar", "Ni‐based", "γ ≤ 3 °C", "Café", "by 张三", "H2氢气", "无")),
        ("5 µm thick", "gb18030"),
        *((phrase, "cp1252") for phrase in ("it’s", "at 80 °C", "Café waste", "Conceição", "Größe", "by ©Elsevier")),
    ],
)
@pytest.mark.parametrize("before", [3, 8000], ids=["early", "late"])
def test_english_in_gbk_is_told_from_windows_1252(phrase, encoding, before):
    lines = [*(f"Reformer number {number} burns methane" for number in range(before)), f"A cell, {phrase} and more"]
    assert decode("\r\n".join(lines).encode(encoding), None)[0].splitlines() == lines


def test_a_detected_encoding_is_shown_with_words_to_check_it_by(stk, tmp_path):
    (tmp_path / "a.csv").write_bytes("title\nUn réservoir à hydrogène, en acier".encode("cp1252"))
    output = stk("prepare", "data.path=a.csv", "out=a.jsonl")
    assert "cp1252, as in 'réservoir à hydrogène" in output
    assert "If quoted words look garbled, save that file as UTF-8, or set data.encoding" in output


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("标题 (中文),标题 (英文),摘要（译）\n电解槽,Cell,结构紧凑", ("标题 (中文)", "摘要（译）")),
        ("abstract,text\n-,A cell", ("text",)),
        ("abstract,text\nOne,A cell\nTwo,A stack\n,A burner", ("abstract",)),
    ],
)
def test_the_text_columns_are_found(tmp_path, content, columns):
    assert read(tmp_path / "a.csv", content).counts.columns == columns


def test_utf8_with_many_accents_is_not_taken_for_gbk(tmp_path):
    assert read(tmp_path / "a.csv", "title\nMoë Vômä-Taçbôgô").texts == ["Moë Vômä-Taçbôgô"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_byte_order_mark(tmp_path, encoding):
    assert read(tmp_path / "a.csv", "title,abstract\nA cell,It works".encode(encoding)).texts == ["A cell It works"]


def test_plain_text_has_one_record_a_line(tmp_path):
    corpus = read(tmp_path / "a.txt", 'Steam, methane; and "heat\r\n\r\nA title\u2028goes on\rlast')
    assert corpus.texts == ['Steam, methane; and "heat', "A title goes on", "last"]


def test_json_values_become_the_text_that_was_typed(tmp_path):
    lines = [
        '{"title": "Cell \\ud83d", "keywords": ["anode", "PEM"], "abstract": null, "id": 1.50}',
        "",
        '{"Title": "Stack", "abstract": NaN, "id": "007"}',
    ]
    corpus = read(tmp_path / "a.jsonl", "\ufeff" + "\r\n".join(lines))
    assert corpus.texts == ["Cell ? anode; PEM", "Stack"]
    assert list(corpus.source["id"]) == ["1.50", "007"]


@pytest.mark.parametrize("name", ["data/氢能.xlsx", "savedrecs(1).txt", "a,b.txt"])
def test_file_names_work_as_typed(stk, tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        workbook.active.append(["Notes"])
        workbook.active.append(["not a record"])
        sheet = workbook.create_sheet()
        for row in CHINESE:
            sheet.append(row)
        workbook.save(path)
    else:
        path.write_text("\n".join(expected(CHINESE)), encoding="utf-8")
    stk("prepare", f"data.path={name}", "out=out.jsonl")
    assert [record["text"] for record in read_jsonl(tmp_path / "out.jsonl")] == expected(CHINESE)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not JSON"),
        ("a.jsonl", json.dumps([{"text": "a"}]), "line 1 is not an object"),
        ("a.csv", "title,abstract\na,b\nc,d,e\n", "line 3 has 3 fields"),
        ("a.csv", 'title,abstract\na,"b\nc,d\n', "line 2 has a stray or unclosed"),
        ("a.csv", "name;claims\n1;2\n", "Its columns are 'name', 'claims'"),
        ("a.csv", "name;n\nTank;1\n", "Set data.text from:\n  name: 'Tank'$"),
        ("a.csv", "title,abstract\n", "has no records"),
        ("a.txt", "", "has no records"),
        ("a.txt", "【题名】甲\n【作者】乙\n【关 键 词】丙\n", "Export it again"),
        ("a.xlsx", "not a workbook", "not a readable workbook"),
        ("a.pdf", "%PDF", ".pdf files are not read"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(tmp_path / name, content)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UserError, match="over the limit"):
        load_corpus(DataConfig(path=tmp_path / "a.csv"))
