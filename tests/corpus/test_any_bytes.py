"""Whatever a file holds, it ends in records that add up, or in a refusal that names it."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stk_train.errors import UserError
from stk_train.report.accounting import account_for
from tests.support.corpora import read
from tests.support.exports import TEXTS

EXPORTS = Path(__file__).parent / "exports"
NAMES = ["cssci.txt", "ebsco.csv", "ovid_stray_tag.ris", "proquest.txt", "refworks.tsv", "pubmed.xml", "endnote.xml"]
FILES = {name: (EXPORTS / name).read_bytes() for name in [*NAMES, "openalex_api.json", "orbit.xlsx"]}
FILES |= {name: TEXTS[name][1].encode() for name in ("scopus.bib", "cnki.xls")}
SIGNS = st.sampled_from([*(bytes([byte]) for byte in b'\0\xff\r\n\t,;"{}[]<>@#\\'), b"Total", b"title", "©".encode()])
PIECES = st.lists(SIGNS | st.binary(max_size=4), max_size=6).map(b"".join)
KEYS = st.sampled_from(["title", "abstract", "abstract_inverted_index", "results", "data", "lang", "text", "\ud83d"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text("a 1©", max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def check(path, content):
    try:
        counts = read(path, content).counts
    except UserError as error:
        assert path.name in str(error)
    else:
        assert counts.records == counts.distinct + counts.duplicates + counts.empty > 0
        assert path.name in account_for(counts)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=30)
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from([0, 1, 30, 9999]), PIECES), max_size=3))
def test_a_damaged_export(tmp_path_factory, name, edits):
    content = FILES[name]
    for place, lost, piece in edits:
        start = len(content) * place // 1000
        content = content[:start] + piece + content[start + lost :]
    check(tmp_path_factory.getbasetemp() / name, content)


@given(content=st.binary() | PIECES, suffix=st.sampled_from(["csv", "txt", "md", "jsonl", "xml", "bib", "xls", "html"]))
def test_any_bytes(tmp_path_factory, content, suffix):
    check(tmp_path_factory.getbasetemp() / f"any.{suffix}", content)


@given(value=VALUES)
def test_any_json(tmp_path_factory, value):
    check(tmp_path_factory.getbasetemp() / "any.json", json.dumps(value))
