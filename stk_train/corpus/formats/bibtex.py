"""BibTeX entries, with LaTeX turned into plain text."""

import logging
import re

import bibtexparser
from bibtexparser.model import Entry, ParsingFailedBlock

from stk_train.corpus.formats.latex import read_latex
from stk_train.corpus.records import Record
from stk_train.errors import UserError

_NO_KEY = re.compile(r"(@(?!string)\w{1,20} ?\{)(?=\s*+[\w-]+\s*=)", re.IGNORECASE)
_BRACE = re.compile(r"[{}]")
_VERBATIM = ("url", "doi", "file")

# A failure is reported once, as a UserError.
logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)


def read_bibtex(text: str) -> list[Record]:
    records = []
    for block in bibtexparser.parse_string(_NO_KEY.sub(r"\1,", text), parse_stack=[]).blocks:
        # A repeated key or field counts as a failure, though the entry is whole.
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        if entry is None:
            line = (block.start_line or 0) + 1
            raise UserError(f"the entry at line {line} lacks a brace or a comma. Correct it, or export it again.")
        if isinstance(entry, Entry):
            records.append(_read_entry(entry))
    return records


def _read_entry(entry: Entry) -> Record:
    record = {"entry type": entry.entry_type, "citation key": entry.key}
    for field in entry.fields:
        name, value = field.key.lower(), field.value.strip()
        if value[:1] + value[-1:] in ("{}", '""'):
            value = value[1:-1]
        if "\\" in value and name not in _VERBATIM:
            value = read_latex(value)
        value = " ".join(_BRACE.sub("", value).split())
        record[name] = f"{record[name]}; {value}" if name in record else value
    return record
