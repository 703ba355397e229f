"""ProQuest's text export: documents between lines of underscores, each a title and then "Label: value" paragraphs."""

import re

from stk_train.corpus.cleaning import has_text
from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.records import Record, Table

_RULE = re.compile(r"^\ufeff?_{40,}+[^\S\n]*$", re.MULTILINE)
_SIGN = re.compile(r"Report Information from ProQuest|^ProQuest document (?:ID|link)|proquest\.com\S*/docview/", re.M)
_NUMBERING = re.compile(r"Document \d+ of \d+")
_LABEL = re.compile(r"([A-Z][A-Za-z /()'-]{1,40}):(?:\s|$)")
_PROSE = ("Abstract", "Full text")
# A paragraph of prose may start with "Methods:" or a speaker's name, so only these labels always end it.
_AFTER_PROSE = frozenset(
    {*_PROSE, "Title", "Author", "Links", "Subject", "Identifier / keyword", "Business indexing term", "MeSH"}
    | {"Classification", "Company / organization", "Location", "People", "Advisor", "Copyright", "Credit", "Database"}
    | {"Publication title", "Publication year", "Publication date", "Publication info", "ProQuest document ID"}
)
_SHORT_VALUE = 100
_DATES = ("Publication year", "Publication date", "Degree date")
# As in "(Mar 2019): 1-4", "03 Mar 2020: 4" and "Publishing, 2018. 10812345".
_CITED_YEAR = re.compile(r"(?<![\d-])(?:1[6-9]|20)\d\d(?=[):.])")


def is_proquest(start: str) -> bool:
    """Whether a file that begins with `start` is such an export."""
    return bool(_RULE.search(_unify_line_ends(start)) and _SIGN.search(start))


def read_proquest(text: str) -> Table:
    """A record for each document in `text`."""
    table = Table([], "ProQuest", has_free_columns=False)
    text = _unify_line_ends(text)
    # A newspaper's full text may have rules of its own, which differ in length from the export's.
    length = next((rule[0].count("_") for rule in _RULE.finditer(text)), 0)
    for block in _RULE.split(_RULE.sub(lambda rule: rule[0] if rule[0].count("_") == length else "", text)):
        lines = [(number, line.strip()) for number, line in number_lines(block)]
        if record := lines and _read_document(lines):
            table.records.append(record)
        else:
            table.skipped["lines of the cover, contents and bibliography"] += len(lines)
    return table


def _unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_document(lines: list[tuple[int, str]]) -> Record | None:
    is_numbered = bool(_NUMBERING.fullmatch(lines[0][1]))
    heading, *body = lines[is_numbered:] or [(0, "")]
    parts: dict[str, list[str]] = {}
    field, previous = "", heading[0]
    for number, line in body:
        label = _LABEL.match(line)
        if label and (field not in _PROSE or (number > previous + 1 and _ends_prose(label[1], line))):
            field, line = label[1], line[label.end() :]
            if field.startswith("Abstract ("):
                field = "Alternate abstract" if "Abstract" in parts else "Abstract"
        elif field not in _PROSE and line.startswith(("http", "ProQuest document link")):
            field = "Links"
        parts.setdefault(field or "Notes", []).append(line)
        previous = number
    if not is_numbered and not parts.keys() & {*_PROSE, "Title", "Publication info", "ProQuest document ID"}:
        return None
    record = {"Title": heading[1]} | {label: " ".join(pieces).strip() for label, pieces in parts.items()}
    if "Full text" in record and not has_text(record.get("Abstract", "")):
        # Newspapers have no abstract.
        record["Abstract"] = record["Full text"]
    if not record.keys() & _DATES and (year := _CITED_YEAR.search(record.get("Publication info", ""))):
        record["Publication year"] = year[0]
    return record


def _ends_prose(label: str, line: str) -> bool:
    if label in _AFTER_PROSE or label.startswith(("Abstract (", "Alternate ")):
        return True
    return len(line) < _SHORT_VALUE and not line.endswith((*".?!:", '"', "”"))
