import io
import json
import struct
import zipfile

import pytest

from stk_train.corpus import limits
from stk_train.errors import UserError
from tests.support.command import link_folder
from tests.support.corpora import list_fields, load, read, write
from tests.support.exports import CHINESE, ENGLISH, PATSNAP, TEXTS, as_table, as_workbook
from tests.support.texts import make_records, read_csv, read_jsonl

MIXED = {name: TEXTS[name][1] for name in ("lens.csv", "refworks.txt", "wos.txt")}
STRAYS = dict.fromkeys(["~$a.xlsx", ".DS_Store", "Thumbs.db", "README.txt", "检索式.txt", "__MACOSX/a.csv"], "x")


def as_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def exports(tmp_path):
    for name, text in (MIXED | STRAYS).items():
        write(tmp_path / "exports [1]" / name, text)
    return tmp_path / "exports [1]"


def test_a_mixed_folder_is_counted_by_file_and_has_a_source_column(stk, tmp_path, exports):
    output = stk("prepare", f"data.path={exports.name}/", "out=all.jsonl")
    counts = {words[6]: words[:6] for words in map(str.split, output.splitlines()) if words[0].isdecimal()}
    assert counts == {"lens.csv": list("200222"), "refworks.txt": list("200222"), "wos.txt": list("202222")}
    assert all(f"Skipped {name.partition('/')[0]} (" in output for name in STRAYS)
    assert [record["source_file"] for record in read_jsonl(tmp_path / "all.jsonl")] == sorted([*MIXED] * 2)
    assert list_fields(load(tmp_path / "all.jsonl")) == ENGLISH + CHINESE + ENGLISH


def test_every_record_of_a_folder_gets_a_cluster_and_keeps_its_columns(stk, quick, tmp_path):
    rows = [list(record.values()) for record in make_records(30)]
    write(tmp_path / "in/a.csv", as_table([["id", "title", "abstract", "topic"], *rows]))
    write(tmp_path / "in/b.xlsx", as_workbook(one=[["编号", "标题", "摘要", "topic"], *rows[:5]]))
    output = stk("evaluate", *quick, "data.path=in", "cluster.k=3", "cluster.max_k=3")
    assert "30 distinct, 5 duplicate" in output
    clusters = read_csv(tmp_path / "run/clusters.csv")
    assert [(row["source_file"], row["id"], row["编号"]) for row in clusters[29:31]] == [
        ("a.csv", "00029", ""),
        ("b.xlsx", "", "00000"),
    ]
    assert [row["cluster"] for row in clusters[30:]] == [row["cluster"] for row in clusters[:5]] != [""] * 5
    assert [file["records"] for file in json.loads((tmp_path / "run/result.json").read_text())["corpus"]["files"]] == [
        30,
        5,
    ]


def test_a_zip_is_read_like_its_folder(tmp_path, exports):
    corpus = read(tmp_path / "a.ZIP", as_zip(MIXED | STRAYS))
    assert (corpus.texts, len(corpus.counts.skipped)) == (load(exports).texts, len(STRAYS))


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_names_in_a_zip_stay_chinese(tmp_path, encoding):
    name = "储氢专利.txt".encode(encoding)
    stand_in = "x" * (len(name) - 4) + ".txt"
    content = as_zip({"inner.zip": as_zip({stand_in: "A cell"}).replace(stand_in.encode(), name)})
    assert read(tmp_path / "a.zip", content).source[0]["source_file"] == "a.zip/inner.zip/储氢专利.txt"


@pytest.mark.parametrize(("pattern", "numbers"), [("*.txt", "1 2 10"), ("**/*.txt", "1 2 10 3"), ("**", "1 2 10 3")])
def test_a_pattern_takes_each_file_once_in_natural_order(tmp_path, pattern, numbers):
    for name in ("a(10).txt", "a(2).TXT", "a(1).txt", "more/a(3).txt"):
        write(tmp_path / "in [x]" / name, "".join(filter(str.isdecimal, name)))
    corpus = load(tmp_path / "in [x]" / pattern)
    assert (corpus.texts, corpus.counts.records, corpus.counts.file) == (
        numbers.split(),
        len(numbers.split()),
        "in [x]",
    )


def test_a_run_folder_and_a_looping_link_add_no_records(exports):
    for name in ("run.json", "recipe.yaml", "clusters.csv"):
        write(exports / "checkpoints/run" / name, "title\nA cell")
    link_folder(exports / "again", exports)
    assert load(exports).counts.records == 6


def test_one_language_is_chosen_for_all_files(tmp_path):
    write(tmp_path / "a.xlsx", as_workbook(one=PATSNAP))
    write(tmp_path / "b.csv", as_table([row[::-1] for row in PATSNAP]))
    assert list_fields(load(tmp_path)) == CHINESE * 2
    write(tmp_path / "c.ris", TEXTS["scopus.ris"][1])
    assert load(tmp_path).counts.files[0].columns == ("标题(译)(English)", "关键词", "摘要(译)(English)")


def test_data_text_takes_a_field_under_any_name_or_a_column_where_it_exists(exports):
    assert load(exports, text="title").texts == [record[0] for record in ENGLISH + CHINESE]
    assert load(exports, text="T1,TI,Source Title").texts[:2] == ["J", CHINESE[0][0]]
    with pytest.raises(UserError, match=r"(?s)lens.csv: there is no column 'AB'.*Title: 'Nickel foam"):
        load(exports, text="AB")
    with pytest.raises(UserError, match="no column 'claims'"):
        load(exports, text="title,claims")


def test_prepared_titles_are_not_doubled_when_read_again(stk, tmp_path):
    write(tmp_path / "a.csv", "id,title,keywords,year,摘要\n007,A cell,anode,2020-05,不用\n")
    stk("prepare", "data.path=a.csv", "data.text=title,keywords", "out=a.jsonl")
    fields = {
        "title": "A cell",
        "abstract": "",
        "keywords": "anode",
        "text": "A cell anode",
        "year": "2020",
        "id": "007",
    }
    assert read_jsonl(tmp_path / "a.jsonl") == [fields | {"input_year": "2020-05", "摘要": "不用"}]
    assert load(tmp_path / "a.jsonl").texts == ["A cell anode"]


@pytest.mark.parametrize(("path", "status"), [(".", 2), ("**/*.jsonl", 2), ("*", 2), ("*/*.txt", 0)])
def test_prepare_does_not_write_where_it_reads(stk, tmp_path, exports, path, status):
    stk("prepare", f"data.path={path}", "out=all.jsonl", status=status)
    assert (tmp_path / "all.jsonl").exists() == (status == 0)


@pytest.mark.parametrize(
    ("path", "message"),
    [("org/name", "does not exist"), ("*.csv", "no file matches"), (".", "no records. Skipped: a.pdf")],
)
def test_a_path_with_nothing_to_read_is_explained(tmp_path, path, message):
    write(tmp_path / "a.pdf", "%PDF")
    with pytest.raises(UserError, match=message):
        load(tmp_path / path)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_an_archive_that_would_unpack_past_the_limit_is_refused_unread(tmp_path, name):
    content = bytearray(as_zip({"a.txt": "A cell"}))
    struct.pack_into("<I", content, content.index(b"PK\x01\x02") + 24, limits.MAX_BYTES + 1)
    with pytest.raises(UserError, match="over the limit of 2 GB"):
        read(tmp_path / name, bytes(content))


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_RECORDS", "MAX_BYTES"])
def test_the_limits_hold_for_all_files_together(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UserError, match="over the limit"):
        read(tmp_path / "a.zip", as_zip({f"{number}.txt": "a" for number in range(5)}))
