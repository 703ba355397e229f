"""One reader for every tagged format."""

import re
from collections.abc import Iterator
from itertools import islice

from stk_train.corpus.formats.dialects import DIALECTS, Dialect
from stk_train.corpus.formats.headers import HEADER_WITHIN
from stk_train.corpus.formats.text import number_lines
from stk_train.corpus.language import classify
from stk_train.corpus.names import TAGS, fold_name
from stk_train.corpus.records import Record, Skipped, Table
from stk_train.errors import UserError
from stk_train.han import HAN

_Parts = dict[str, list[str]]
_TEXT_TAGS = {*TAGS["title"], *TAGS["abstract"], "title", "abstract", "summary", "来源篇名"}
# In lines. A paper can have thousands of authors above its title.
_LONGEST_RECORD = 20_000
_ANY_TAG = re.compile(
    rf"(?:TI|T1|AB|AU|A1|PY|ER|RT|PT|PMID)\b|%[0ATX] |\{{[\w ]+\}}:|[A-Za-z]+-[{HAN}]+:|(?:title|author|year)\s*="
    r"|【(?:来源)?(?:篇名|题名|作者|摘要|关\s*键\s*词)】"
)


def find_dialect(text: str) -> Dialect | None:
    """The tagged format in which `text` starts with records, or None.

    A sentence or two that begin like a tag are not enough.
    """
    for dialect in DIALECTS:
        lines = islice(_split_lines(text, dialect), _LONGEST_RECORD)
        unindented = (tag for _, tag, value in lines if tag or not value[0].isspace())
        tags = list(islice(unindented, HEADER_WITHIN))
        edges = [place for place, tag in enumerate(tags) if tag and (_opens(tag, dialect) or tag == dialect.closes)]
        if not edges:
            continue
        tags += unindented
        found = list(filter(None, tags))
        first = tags[edges[0] :][:3]
        starts_with_tags = all(first) and len(set(first)) > 1
        if (starts_with_tags or 4 * len(found) > len(tags)) and _TEXT_TAGS & set(map(fold_name, set(found))):
            return dialect
    return None


def looks_tagged(text: str) -> bool:
    """Whether the lines of `text` are fields in some unknown dialect, which must not be taken for one record each."""
    lines = islice(number_lines(text), 300)
    return len({match[0] for _, line in lines if (match := _ANY_TAG.match(line.strip()))}) >= 3


def read_tagged(text: str, dialect: Dialect) -> Table:
    """The records of `text`, which is in `dialect`. A repeated tag, such as one for each keyword, is one cell."""
    table = Table([], dialect.name, has_free_columns=False)
    for first_line, parts, is_closed in _group_lines(text, dialect, table.skipped):
        if not any(_opens(tag, dialect) or fold_name(tag) in _TEXT_TAGS for tag in parts):
            table.skipped["tags outside any record"] += len(parts)
        elif is_closed:
            table.records.append(_join(parts, dialect))
        else:
            raise UserError(
                f"the record at line {first_line} does not end with {dialect.closes}, so the file is cut short. "
                "Export it again, or delete that record."
            )
    return table


def _group_lines(text: str, dialect: Dialect, skipped: Skipped) -> Iterator[tuple[int, _Parts, bool]]:
    """For each run of tags: its first line, the pieces under each tag, and whether it ends as it should."""
    parts: _Parts = {}
    opener, field, first_line = None, "", 0
    for number, tag, value in _split_lines(text, dialect):
        if tag and not opener and _opens(tag, dialect):
            opener = tag
        is_rule = dialect.rule and not tag and value.startswith(dialect.rule)
        if parts and (is_rule or (tag and tag in (opener, dialect.closes))):
            yield first_line, parts, True
            parts = {}
        if tag and tag != dialect.closes and (parts or tag not in dialect.outside):
            first_line = first_line if parts else number
            field = f"{tag} (translated)" if tag in parts and _is_translation(tag, value, parts[tag]) else tag
            parts.setdefault(field, [])
        elif tag or is_rule:
            continue
        elif not parts:
            skipped["lines outside any record"] += 1
            continue
        if value := value.strip():
            separator = "; " if tag or field in dialect.lists else " "
            parts[field] += [separator, value] if parts[field] else [value]
    if parts:
        yield first_line, parts, not dialect.closes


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


def _join(parts: _Parts, dialect: Dialect) -> Record:
    record = {tag: "".join(pieces) for tag, pieces in parts.items()}
    if dialect.slashed:
        record |= {tag: cell.replace("/", "; ") for tag, cell in record.items() if fold_name(tag) in dialect.slashed}
    return record
