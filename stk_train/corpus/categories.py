"""The user's own categories: a table with a name, and optionally a description and a parent, in any format."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from stk_train.corpus.formats.recognise import read_file
from stk_train.corpus.names import fold, fold_name
from stk_train.corpus.records import Table
from stk_train.corpus.sources import naming
from stk_train.errors import UserError

_COLUMNS = {
    "name": ("name", "category", "名称", "类别", "分类"),
    "description": ("description", "描述", "说明"),
    "parent": ("parent", "上级", "父类"),
}
_MAX_BYTES, _MAX_CATEGORIES = 10_000_000, 500


@dataclass(frozen=True)
class Category:
    name: str
    description: str
    parent: str
    """The name of its branch, or "" if it has none."""

    @property
    def wording(self) -> str:
        """What the encoder reads."""
        return ": ".join(filter(None, (self.name.replace("_", " "), self.description)))


def read_categories(path: Path) -> list[Category]:
    """The categories in the table at `path`. A row that is another's parent is a branch, and no category itself."""
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise UserError(f"cluster.categories: {path} is no file of up to {_MAX_BYTES // 10**6} MB. Check its name.")
    with naming(str(path)):
        names = frozenset(name for names in _COLUMNS.values() for name in names)
        tables = read_file(path.read_bytes(), path.suffix.lower(), names, None)
        rows = next(filter(None, map(_read_rows, tables)), None)
        if not rows:
            raise UserError("cluster.categories needs a column headed 'name', and may have 'description' and 'parent'.")
        return _check(rows)


def digest_categories(categories: list[Category]) -> str | None:
    """What identifies the `categories`, wherever their file lies. None if there are none."""
    return hashlib.sha256(repr(categories).encode()).hexdigest() if categories else None


def _read_rows(table: Table) -> list[Category]:
    cells = {fold_name(name): column for name, column in table.cells.items()}
    blank = [""] * len(table.records)
    columns = (next((cells[name] for name in names if name in cells), blank) for names in _COLUMNS.values())
    rows = (Category(*(" ".join(cell.split()) for cell in row)) for row in zip(*columns, strict=True))
    return [one for one in rows if one.name]


def _check(rows: list[Category]) -> list[Category]:
    branches = {fold(one.parent): one.parent for one in reversed(rows) if fold(one.parent) not in ("", fold(one.name))}
    categories: dict[str, Category] = {}
    for one in rows:
        if fold(one.name) in categories:
            raise UserError(f"the category {one.name!r} is listed twice. Give each its own name.")
        if fold(one.name) not in branches:
            categories[fold(one.name)] = Category(one.name, one.description, branches.get(fold(one.parent), ""))
        elif fold(one.parent) not in ("", fold(one.name)):
            raise UserError(f"{one.name!r} has a parent and is one. Categories may have two levels, so drop one.")
    if not 2 <= len(categories) <= _MAX_CATEGORIES:
        raise UserError(f"it has {len(categories):,} categories. Give 2 to {_MAX_CATEGORIES:,}.")
    return list(categories.values())
