"""Which reader a file gets. Its content decides, because databases put many formats under .txt and .xls."""

import re
from dataclasses import replace

from stk_train.corpus.formats.delimited import is_delimited, read_delimited
from stk_train.corpus.formats.documents import read_lines, read_markdown
from stk_train.corpus.formats.json_records import read_json, read_json_lines
from stk_train.corpus.formats.proquest import is_proquest, read_proquest
from stk_train.corpus.formats.tagged import find_dialect, looks_tagged, read_tagged
from stk_train.corpus.formats.text import decode, sample_beyond_ascii
from stk_train.corpus.records import Table
from stk_train.errors import UserError
lazy from stk_train.corpus.formats.arrow import read_parquet
lazy from stk_train.corpus.formats.bibtex import read_bibtex
lazy from stk_train.corpus.formats.markup import read_markup
lazy from stk_train.corpus.formats.workbook import read_workbook
lazy from stk_train.corpus.formats.xml_records import SCHEMAS, find_schema, read_xml

_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")
_TAGGED = (".ris", ".nbib", ".ciw", ".isi", ".enw", ".net", ".eln", ".es6")
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".ndjson", ".parquet", ".xml", ".bib", ".bibtex"),
    *_WORKBOOKS,
    *_TAGGED,
)
# In a folder, these are more often saved pages and notes than exports.
SUFFIXES_ON_REQUEST = ("", ".html", ".htm")

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(r"\s*<(?:\??xml|!doctype|html|head|meta|style|body|table|dataset|pubmed\w+)\b", re.IGNORECASE)
_BIBTEX = re.compile(r"^\s{0,9}@[A-Za-z]+ ?\{[^\n]{0,200}\s+[\w-]+\s*=", re.MULTILINE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_PROBE = 2**16


class UnknownXmlError(UserError):
    """In a folder, such a file is skipped like one with an unknown suffix."""


def read_file(content: bytes, suffix: str, names: frozenset[str], encoding: str | None) -> list[Table]:
    """The tables in a file with this `content` and lower-case `suffix`.

    `names` are the folded names by which a header row is recognised. The `encoding` is detected if it is None.
    """
    if suffix == ".parquet":
        return [Table(read_parquet(content), "Parquet")]
    if content.startswith(_WORKBOOK_STARTS):
        return read_workbook(content, names)
    text, encoding = decode(content, encoding)
    sample = "" if encoding.lower().startswith("utf") else sample_beyond_ascii(text)
    try:
        tables = _read_text(text.lstrip("\ufeff"), suffix, names)
    except RecursionError:
        raise UserError("its values are nested too deeply. Export it again.") from None
    return [replace(table, encoding=encoding, encoding_sample=sample) for table in tables]


def _read_text(text: str, suffix: str, names: frozenset[str]) -> list[Table]:
    start = text[:_PROBE]
    if not text.strip():
        return [Table([], "empty")]
    if suffix == ".md":
        return [read_markdown(text)]
    if suffix in (".jsonl", ".ndjson"):
        return [read_json_lines(text)]
    if suffix == ".json" or (suffix in (".txt", "") and _JSON.match(start)):
        return [read_json(text)]
    if _MARKUP.match(start) or suffix in (".html", ".htm", ".xml"):
        return _read_xml_or_html(text, suffix, names)
    if suffix in (".txt", "") and is_proquest(start):
        return [read_proquest(text)]
    if suffix in (".bib", ".bibtex") or (suffix in (".txt", "") and _BIBTEX.search(start[:2000])):
        return [Table(read_bibtex(text), "BibTeX", has_free_columns=False)]
    if dialect := find_dialect(text):
        return [read_tagged(text, dialect)]
    if suffix in (".csv", ".tsv") or is_delimited(start, names):
        return [read_delimited(text, names)]
    if suffix in _WORKBOOKS:
        raise UserError("this is not a readable workbook. Open it in Excel and save it as .xlsx.")
    if suffix in _TAGGED or looks_tagged(start):
        raise UserError("no record with a title or an abstract is recognised. Export it again, as RIS, CSV or Excel.")
    return [read_lines(text)]


def _read_xml_or_html(text: str, suffix: str, names: frozenset[str]) -> list[Table]:
    if schema := find_schema(text):
        return [read_xml(text, schema)]
    if suffix == ".xml" and not re.match(r"\s*(?:<[?!][^<>]*>\s*)*+<(?:html|table)\b", text, re.IGNORECASE):
        known = ", ".join(schema.name for schema in SCHEMAS)
        raise UnknownXmlError(f"this XML is none of: {known}. Export the records as RIS, CSV or Excel.")
    return read_markup(text, names)
