"""Which columns hold the text."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from stk_train.errors import UserError

Cells = Mapping[str, Sequence[str]]

# Each field's usual names, the most telling first.
FIELD_NAMES = {
    "title": ("title", "article title", "document title", "ti", "标题", "题名", "篇名", "题目", "发明名称", "专利名称"),
    "abstract": ("abstract", "abstract note", "ab", "摘要", "text", "文本", "content", "正文", "内容", "summary"),
    "keywords": ("keywords", "keyword", "key words", "author keywords", "关键词", "关键字"),
}
_QUALIFIER = re.compile(r" ?[(（].*[)）]$")
_ABSTRACT_LENGTH = 150


def fold(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def fold_name(name: str) -> str:
    """摘要 (中文) is an abstract too."""
    return _QUALIFIER.sub("", fold(name[:200]))


def has_text(cell: str) -> bool:
    """A lone "-" or "." is how exports write an empty cell."""
    return any(map(str.isalnum, cell))


def header_names(requested: Sequence[str], label: str | None) -> frozenset[str]:
    """Folded column names by which a header row can be recognised."""
    usual = [name for names in FIELD_NAMES.values() for name in names]
    return frozenset(fold_name(name) for name in [*(requested or usual), label] if name)


def find_column(cells: Cells, name: str, key: str) -> str:
    column = name if name in cells else next((column for column in cells if fold(column) == fold(name)), None)
    if column is None:
        raise UserError(f"{key}: there is no column {name!r}. Choose from: {_list_columns(cells)}.")
    return column


def find_fields(cells: Cells, requested: Sequence[str]) -> dict[str, list[str]]:
    """The columns behind title, abstract and keywords. A requested column of another name counts as abstract."""
    if not requested:
        return {field: _find_usual(cells, names) for field, names in FIELD_NAMES.items()}
    fields: dict[str, list[str]] = {field: [] for field in FIELD_NAMES}
    for name in requested:
        field = next((field for field, names in FIELD_NAMES.items() if fold_name(name) in names), "abstract")
        fields[field].append(find_column(cells, name, "data.text"))
    return fields


def check_found_fields(path: Path, cells: Cells, fields: dict[str, list[str]]) -> None:
    if not fields["title"] and not fields["abstract"]:
        raise UserError(f"{path}: no title, abstract or text was found. Set data.text from: {_list_columns(cells)}.")
    if any(fold_name(name) in FIELD_NAMES["abstract"] for name in cells):
        return
    used = fields["title"] + fields["keywords"]
    for name, column in cells.items():
        if name not in used and sum(map(len, column)) > _ABSTRACT_LENGTH * len(column):
            raise UserError(
                f"{path}: no column is an abstract, but {name!r} holds long text. "
                f"Use it with data.text={','.join([*used, name])}, or leave it out with data.text={','.join(used)}."
            )


def _find_usual(cells: Cells, names: Sequence[str]) -> list[str]:
    """The first column of a usual name that is not much emptier than another."""
    filled = {
        column: sum(map(has_text, cells[column])) for name in names for column in cells if fold_name(column) == name
    }
    return [column for column, count in filled.items() if count > max(filled.values()) / 2][:1]


def _list_columns(cells: Cells) -> str:
    return ", ".join(repr(column[:40]) for column in list(cells)[:60])
