"""Which reader a file gets. Its content decides, because databases put many formats under .txt and .xls."""

import re
from dataclasses import replace

from stk_train.corpus.formats.delimited import is_delimited, read_delimited
from stk_train.corpus.formats.json_records import read_json, read_json_lines
from stk_train.corpus.formats.tagged import find_dialect, looks_tagged, read_tagged
from stk_train.corpus.formats.text import decode, number_lines
from stk_train.corpus.records import Table
from stk_train.errors import UserError

_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")
_TAGGED = (".ris", ".nbib", ".ciw", ".isi", ".enw", ".net", ".eln", ".es6")
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".bib", ".bibtex", *_WORKBOOKS, *_TAGGED)
# In a folder, these are more often saved pages and notes than exports.
SUFFIXES_ON_REQUEST = ("", ".html", ".htm", ".xml")

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|head|meta|style|body|table|dataset)\b", re.IGNORECASE)
_BIBTEX = re.compile(r"^\s{0,9}@[A-Za-z]+ ?\{[^\n]{0,200}\s+[\w-]+\s*=", re.MULTILINE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_PROBE = 2**16


def read_file(content: bytes, suffix: str, names: frozenset[str], encoding: str | None) -> list[Table]:
    """`names` are the folded names by which a header row is recognised."""
    if suffix == ".parquet":
        from stk_train.corpus.formats.arrow import read_parquet

        return [Table(read_parquet(content), "Parquet")]
    if content.startswith(_WORKBOOK_STARTS):
        from stk_train.corpus.formats.workbook import read_workbook

        return read_workbook(content, names)
    text, encoding = decode(content, encoding)
    return [replace(table, encoding=encoding) for table in _read_text(text.lstrip("\ufeff"), suffix, names)]


def _read_text(text: str, suffix: str, names: frozenset[str]) -> list[Table]:
    start = text[:_PROBE]
    if not text.strip():
        return [Table([], "empty")]
    if suffix in (".jsonl", ".ndjson"):
        return [Table(read_json_lines(text), "JSONL")]
    if suffix == ".json" or (suffix in (".txt", "") and _JSON.match(start)):
        return [Table(read_json(text), "JSON")]
    if _MARKUP.match(start) or suffix in (".html", ".htm", ".xml"):
        from stk_train.corpus.formats.markup import read_markup

        return read_markup(text, names)
    if suffix in (".bib", ".bibtex") or (suffix in (".txt", "") and _BIBTEX.search(start[:2000])):
        from stk_train.corpus.formats.bibtex import read_bibtex

        return [Table(read_bibtex(text), "BibTeX")]
    if dialect := find_dialect(text):
        return [Table(list(read_tagged(text, dialect)), dialect.name)]
    if suffix in (".csv", ".tsv") or is_delimited(start, names):
        return [Table(read_delimited(text, names), "table")]
    if suffix in _WORKBOOKS:
        raise UserError("this is not a readable workbook. Open it in Excel and save it as .xlsx.")
    if suffix in _TAGGED or looks_tagged(start):
        raise UserError("no record with a title or an abstract is recognised. Export it again, as RIS, CSV or Excel.")
    return [Table([{"text": line.strip()} for _, line in number_lines(text)], "plain text")]
