"""One file becomes records whose values are the strings that were typed."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from stk_train.corpus.tables import HEADER_WITHIN, Record, find_separator, name_cells, rate_header, split_rows
from stk_train.errors import UserError

MAX_FILE_BYTES = 2 * 1024**3
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
_TAGGED_LINE = re.compile(
    r"(?:TI|T1|AB|AU|A1|PY|ER|RT|PT|PMID)\b|%[0ATX] |\{[\w ]+\}:|[A-Za-z]+-[\u4e00-\u9fff]+:"
    r"|\s*(?:title|author|year)\s*="
)


def read_records(path: Path, names: frozenset[str], encoding: str | None) -> tuple[list[Record], str | None]:
    """The records and the file's encoding. `names` are the folded names by which a header row is recognised."""
    if not path.is_file():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"data.path: {path} {problem}. Give the path of one file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GB. Drop the columns that are not needed.")
    suffix = path.suffix.lower()
    try:
        if suffix in (".xlsx", ".xls"):
            return list(_read_workbook(path, names)), None
        if suffix not in _TEXT_READERS:
            raise UserError(f"{suffix} files are not read. Save it as .jsonl, .csv, .tsv, .xlsx or .txt.")
        text, encoding = _decode(path.read_bytes(), encoding)
        return list(_TEXT_READERS[suffix](text.removeprefix("\ufeff"), names)), encoding
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding:
        try:
            return content.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise UserError(f"{error}. Correct data.encoding, or leave it out.") from None
    # Guessing by language would read English records that were saved as GBK as cp1252.
    match = from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        chunk_size=2**14,
        threshold=1,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UserError("this is not readable text. Save it as UTF-8, or set data.encoding.")
    return str(match), match.encoding


def _number_lines(text: str) -> Iterator[tuple[int, str]]:
    # str.splitlines would also break at U+2028 and form feeds, which occur inside abstracts.
    return ((number, line) for number, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip())


def _read_json_lines(text: str, names: frozenset[str]) -> Iterator[Record]:
    for number, line in _number_lines(text):
        try:
            value = json.loads(line, parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
        except json.JSONDecodeError as error:
            raise UserError(f"line {number} is not JSON ({error.msg}). Write one whole object on each line.") from None
        if not isinstance(value, dict):
            raise UserError(f'line {number} is not an object. Write each line as {{"text": "..."}}.')
        yield {name: _as_text(cell) for name, cell in value.items()}


def _read_table(text: str, names: frozenset[str]) -> Iterator[Record]:
    return name_cells(split_rows(text, find_separator(text, names)), names)


def _read_plain_text(text: str, names: frozenset[str]) -> Iterator[Record]:
    """One record a line, unless the file is a table saved under .txt."""
    first = [line.strip() for _, line in islice(_number_lines(text), 300)]
    separator = find_separator(text, names)
    # A sentence can list a title and an abstract too, so any separator but a tab needs two names on the first line.
    candidates, names_needed = (first[:HEADER_WITHIN], 1) if separator == "\t" else (first[:1], 2)
    ratings = [rate_header(line.split(separator), names) for line in candidates]
    has_header = any(known >= names_needed and width > 1 for known, width in ratings)
    if has_header or all("\t" in line for line in first):
        return _read_table(text, names)
    if len({match[0] for line in first if (match := _TAGGED_LINE.match(line))}) >= 3:
        raise UserError("this is a tagged database export, which is not read. Export it as Excel or CSV.")
    return ({"text": line.strip()} for _, line in _number_lines(text))


def _read_workbook(path: Path, names: frozenset[str]) -> Iterator[Record]:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}
    except CalamineError as error:
        raise UserError(f"this is not a readable workbook ({error}). Open it in Excel and save it as .xlsx.") from None
    tables = [
        list(name_cells(enumerate(([_as_text(cell) for cell in row] for row in rows), 1), names))
        for rows in sheets.values()
    ]
    # Sheets of notes and pivot tables hold no records.
    with_text = [table for table in tables if table and rate_header(list(table[0]), names)[0]]
    return (record for table in with_text or tables for record in table)


def _as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case str():
            # JSON can escape half of an emoji, which no file or tokenizer accepts.
            return value.encode(errors="replace").decode()
        case list():
            return "; ".join(filter(None, map(_as_text, value)))
        case dict():
            return _as_text(json.dumps(value, ensure_ascii=False))
        case float() if value.is_integer():
            return str(int(value))
    return str(value)


_TEXT_READERS = {
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".csv": _read_table,
    ".tsv": _read_table,
    ".txt": _read_plain_text,
    "": _read_plain_text,
}
