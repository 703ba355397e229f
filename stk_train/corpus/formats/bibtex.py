"""BibTeX entries, with LaTeX turned into plain text."""

import logging
import re
from collections.abc import Iterator

import bibtexparser
from bibtexparser.model import Entry, ParsingFailedBlock, String

from stk_train.corpus.formats.latex import read_latex
from stk_train.corpus.records import Record
from stk_train.errors import UserError

_NO_KEY = re.compile(r"(@(?!string)\w{1,20} ?\{)(?=\s*+[\w-]+\s*=)", re.IGNORECASE)
# The parser takes "@{" or "@SiO2 (" at the start of a wrapped line for a new entry. Empty braces before it hide that.
_WRAPPED_AT = re.compile(
    r"^[ \t]*+(?=@)(?!@(?:comment|preamble)\b|@[a-z]++\s*+[{(](?:[^\n{}=,]*+,)?\s*+(?:[\w.:-]++\s*+=|[})]))",
    re.IGNORECASE | re.MULTILINE,
)
_SIGN = re.compile(r'(?<!\\)[{}"#]')
_BRACE = re.compile(r"[{}]")
_VERBATIM = ("url", "doi", "file")

# A failure is reported once, as a UserError.
logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)


def read_bibtex(text: str) -> list[Record]:
    """A record for each entry of `text`, with the abbreviations of @string written out."""
    records, abbreviations = [], dict[str, str]()
    source = _NO_KEY.sub(r"\1,", _WRAPPED_AT.sub(r"\g<0>{}", text))
    for parsed in bibtexparser.parse_string(source, parse_stack=[]).blocks:
        # A repeated key or field counts as a failure, though the entry is whole.
        block = parsed.ignore_error_block if isinstance(parsed, ParsingFailedBlock) else parsed
        if block is None:
            line = (parsed.start_line or 0) + 1
            raise UserError(f"the entry at line {line} lacks a brace or a comma. Correct it, or export it again.")
        if isinstance(block, String):
            abbreviations[block.key.lower()] = value = _resolve(block.value, abbreviations)
            # Abbreviations of abbreviations can double in length with each line.
            if len(value) > len(text):
                raise UserError(f"@string {block.key} is longer than the whole file. Correct it.")
        elif isinstance(block, Entry):
            records.append(_read_entry(block, abbreviations))
    return records


def _read_entry(entry: Entry, abbreviations: dict[str, str]) -> Record:
    record = {"entry type": entry.entry_type, "citation key": entry.key}
    for field in entry.fields:
        name, value = field.key.lower(), _resolve(field.value, abbreviations)
        if "\\" in value and name not in _VERBATIM:
            value = read_latex(value)
        value = " ".join(_BRACE.sub("", value).split())
        record[name] = f"{record[name]}; {value}" if name in record else value
    return record


def _resolve(value: str, abbreviations: dict[str, str]) -> str:
    """A value is pieces joined by #, each in braces, in quotes, or a bare number or abbreviation."""
    pieces = (piece.strip() for piece in _split_at_joins(value))
    return "".join(
        piece[1:-1] if piece[:1] + piece[-1:] in ("{}", '""') else abbreviations.get(piece.lower(), piece)
        for piece in pieces
    )


def _split_at_joins(value: str) -> Iterator[str]:
    start, depth, is_quoted = 0, 0, False
    for sign in _SIGN.finditer(value) if "#" in value else ():
        depth += {"{": 1, "}": -1}.get(sign[0], 0)
        is_quoted ^= sign[0] == '"' and not depth
        if sign[0] == "#" and not depth and not is_quoted:
            yield value[start : sign.start()]
            start = sign.end()
    yield value[start:]
