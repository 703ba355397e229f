"""Which columns hold the text."""

from collections.abc import Iterable, Sequence

from stk_train.errors import UserError

# Each field's usual names, the most telling first.
FIELD_NAMES = {
    "title": ("title", "article title", "document title", "ti", "标题", "题名", "篇名", "题目", "发明名称", "专利名称"),
    "abstract": ("abstract", "ab", "摘要", "summary", "text", "文本", "content", "正文", "内容", "sentence"),
    "keywords": ("keywords", "keyword", "key words", "author keywords", "关键词", "关键字"),
}


def fold(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def header_names(requested: Sequence[str], label: str | None) -> frozenset[str]:
    """Folded column names by which a header row can be recognised."""
    usual = [name for names in FIELD_NAMES.values() for name in names]
    return frozenset(fold(name) for name in [*(requested or usual), label] if name)


def find_column(columns: Sequence[str], name: str, key: str) -> str:
    column = name if name in columns else _first_present(columns, [fold(name)])
    if column is None:
        raise UserError(f"{key}: there is no column {name!r}. Choose from: {list_columns(columns)}.")
    return column


def find_fields(columns: Sequence[str], requested: Sequence[str]) -> dict[str, list[str]]:
    """The columns behind title, abstract and keywords. A requested column of another name counts as abstract."""
    fields: dict[str, list[str]] = {field: [] for field in FIELD_NAMES}
    for name in requested:
        field = next((field for field, names in FIELD_NAMES.items() if fold(name) in names), "abstract")
        fields[field].append(find_column(columns, name, "data.text"))
    if not requested:
        for field, names in FIELD_NAMES.items():
            if (column := _first_present(columns, names)) is not None:
                fields[field].append(column)
    return fields


def list_columns(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:60])


def _first_present(columns: Sequence[str], names: Iterable[str]) -> str | None:
    return next((column for name in names for column in columns if fold(column) == name), None)
