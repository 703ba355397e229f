"""One reader for every tagged format."""

import re
from collections.abc import Iterator

from stk_train.corpus.formats.dialects import DIALECTS, Dialect
from stk_train.corpus.formats.tables import HEADER_WITHIN
from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.language import classify
from stk_train.corpus.names import TAGS, fold_name
from stk_train.corpus.records import Record
from stk_train.errors import UserError

_TEXT_TAGS = {*TAGS["title"], *TAGS["abstract"], "title", "abstract", "summary"}


def find_dialect(start: str) -> Dialect | None:
    """The one by which a file's start is records. A sentence or two that begin like a tag are not enough."""
    for dialect in DIALECTS:
        tags = [tag for _, tag, value in _split_lines(start, dialect) if tag or not value[0].isspace()]
        opens_early = any(tag and (_opens(tag, dialect) or tag == dialect.closes) for tag in tags[:HEADER_WITHIN])
        found = [tag for tag in tags if tag]
        if opens_early and 4 * len(found) > len(tags) and _TEXT_TAGS & set(map(fold_name, set(found))):
            return dialect
    return None


def read_tagged(text: str, dialect: Dialect) -> Iterator[Record]:
    """A repeated tag, such as one line for each keyword, becomes one cell."""
    parts: dict[str, list[str]] = {}
    opener, field, first_line = None, "", 0
    for number, tag, value in _split_lines(text, dialect):
        if tag and not opener and _opens(tag, dialect):
            opener = tag
        if tag and tag in (opener, dialect.closes) and parts:
            yield _join(parts)
            parts = {}
        if tag and tag != dialect.closes and (parts or tag not in dialect.outside):
            first_line = first_line if parts else number
            field = f"{tag} (translated)" if tag in parts and _is_translation(tag, value, parts[tag]) else tag
            parts.setdefault(field, [])
        elif tag or not parts:
            continue
        if value := value.strip():
            separator = "; " if tag or field in dialect.lists else " "
            parts[field] += [separator, value] if parts[field] else [value]
    if parts and dialect.closes:
        raise UserError(
            f"the record at line {first_line} does not end with {dialect.closes}, so the file is cut short. "
            "Export it again, or delete that record."
        )
    if parts:
        yield _join(parts)


def _split_lines(text: str, dialect: Dialect) -> Iterator[tuple[int, str | None, str]]:
    """Each line's number, its tag if it has one, and the rest."""
    # Files that were joined keep a byte-order mark at each seam.
    pattern = re.compile(f"\ufeff?{dialect.line}")
    for number, line in number_lines(text):
        if match := pattern.match(line):
            yield number, match[1] if dialect.spelled_out else match[1].upper(), line[match.end() :]
        else:
            yield number, None, line


def _is_translation(tag: str, value: str, earlier: list[str]) -> bool:
    """A title or abstract tag is repeated either to go on, or to give the text in a second language."""
    languages = (classify(text[:100]) for text in (value, *earlier[:1]) if text.strip())
    return tag.lower() in _TEXT_TAGS and len(set(languages)) > 1


def _opens(tag: str, dialect: Dialect) -> bool:
    return (fold_name(tag) if dialect.spelled_out else tag) in dialect.opens


def _join(parts: dict[str, list[str]]) -> Record:
    return {tag: "".join(pieces) for tag, pieces in parts.items()}
