"""Plain text, which is a list with a record on each line or else one document, and Markdown."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

lazy from markdown_it import MarkdownIt

from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.records import Record, Table, as_text

LINES, DOCUMENT, MARKDOWN = "text with a record on each line", "text document", "Markdown document"

_SENTENCE_END = re.compile(r"[.!?][\"”)]?(?:\s|$)|[。！？]")
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---\s*\n", re.DOTALL)
_FRONT_FIELD = re.compile(r"^(\w+): *+[\"'\[]?(.+?)[\"'\]]?\r?$", re.MULTILINE)
_SHORT_LIST, _LONG_LIST = 10, 50
_PARAGRAPH = 200


def read_lines(text: str) -> Table:
    """A record for each line of `text`."""
    lines = list(number_lines(text))
    table = Table([{"text": line.strip()} for _, line in lines], LINES)
    table.skipped["empty lines"] += lines[-1][0] - len(lines)
    return table


def join_lines(table: Table) -> Table:
    """The `table` of a file's lines, as one document."""
    return replace(table, records=[{"text": "\n".join(table.cells["text"])}], format=DOCUMENT, skipped=Counter())


def are_documents(tables: Sequence[Table], beside: int) -> bool:
    """Whether the files whose lines are `tables`, `beside` that many Markdown files, are one document each."""
    votes = [_is_document(table) for table in tables if len(table.records) > 1]
    return len(tables) + beside > 1 and (not votes or 2 * sum(votes) > len(votes))


def _is_document(table: Table) -> bool:
    """A short text in sentences is one. A long one must be wrapped, or have a title or headings."""
    lines = table.cells["text"][:1000]
    has_end = [bool(_SENTENCE_END.search(line)) for line in lines]
    if sum(has_end) < len(lines) / 10:
        return False
    is_titled = not has_end[0] and sum(has_end) > 0.8 * len(lines)
    is_spaced = table.skipped["empty lines"] > len(table.records) / 2
    has_layout = is_spaced or (not has_end[0] and sum(has_end) > len(lines) / 2)
    if len(lines) < (_LONG_LIST if has_layout else _SHORT_LIST) or (is_titled and is_spaced):
        return True
    runs_on = sum(line[0].islower() for line in lines) / len(lines)
    headings = sum(not end and len(line) < _PARAGRAPH / 2 for line, end in zip(lines, has_end, strict=True))
    paragraphs = sum(len(line) > _PARAGRAPH for line in lines)
    has_gaps = table.skipped["empty lines"] > len(table.records) / 50
    return (0.25 < runs_on < 0.97 and has_gaps) or 0.5 < runs_on < 0.97 or min(headings, paragraphs) > len(lines) / 10


def read_markdown(text: str) -> Table:
    """One record: the front matter of `text`, its first heading as the title, and its words without markup."""
    record: Record = {}
    if front := _FRONT_MATTER.match(text[:5000]):
        record, text = dict(_FRONT_FIELD.findall(front[1])), text[front.end() :]
    tokens = MarkdownIt().enable("table").parse(text)
    blocks = [
        "".join(" " if "break" in part.type else part.content for part in token.children if part.type != "html_inline")
        for token in tokens
        if token.children
    ]
    if blocks and tokens[0].type == "heading_open" and "title" not in record:
        record["title"] = blocks.pop(0)
    return Table([record | {"text": as_text("\n".join(blocks))}], MARKDOWN)
