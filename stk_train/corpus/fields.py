"""Which columns of a table hold each field."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

from stk_train.corpus.cleaning import has_text, join_text
from stk_train.corpus.language import Language, find_main_language
from stk_train.corpus.names import TAGS, TEXT_FIELDS, WORDS, fold, fold_name, is_tagged
from stk_train.corpus.records import Cells, Table
from stk_train.errors import UserError

Fields = dict[str, list[list[str]]]
"""For each field, the parts that are joined. Of a part's columns, a record takes the first that it fills."""

_Key = TypeVar("_Key")
_ABSTRACT_LENGTH = 150
# Long in any export, and never the abstract.
_NOT_PROSE = re.compile(
    "author|inventor|affiliation|address|referenc|cite|citation|fund|link|url|famil|orcid|researcher|mesh|ipc|cpc"
    "|作者|发明人|机构|单位|地址|引|基金|链接|网址|同族|法律状态"
)


class Columns:
    """A table's columns, sorted by the field that each could be."""

    def __init__(self, table: Table) -> None:
        self.table, self.cells, self.tagged = table, table.cells, is_tagged(table.cells)
        folded = {column: fold_name(column) for column in _list_eligible(self.cells)}
        self.candidates = {}
        for field, words in WORDS.items():
            names = dict.fromkeys([*TAGS[field], *words] if self.tagged else words)
            self.candidates[field] = [column for name in names for column in folded if folded[column] == name]
        text_columns = [column for field in TEXT_FIELDS for column in self.candidates[field]]
        self.filled = {column: list(map(has_text, self.cells[column])) for column in text_columns}
        self._languages = {
            column: find_main_language(list(compress(self.cells[column], self.filled[column])))
            for column in self.filled
        }

    def count_languages(self) -> dict[Language, float]:
        """About how many records can be read in each language that the table offers."""
        columns = self._find_full("abstract") or self._find_full("title")
        return {
            language: max(self._share(column, language) * sum(self.filled[column]) for column in columns)
            for language, _ in map(self._languages.__getitem__, columns)
        }

    def find_fields(self, requested: Sequence[str], language: Language | None) -> Fields:
        if language not in (offered := self.count_languages()):
            language = _find_first_near_best(offered)
        fields: Fields = {field: [] for field in TEXT_FIELDS}
        if not requested:
            fields = {field: [self._choose(field, language)] for field in TEXT_FIELDS}
        for name in requested:
            names = {field: [*WORDS[field], *(TAGS[field] if self.tagged else [])] for field in TEXT_FIELDS}
            field = next((field for field in TEXT_FIELDS if fold_name(name) in names[field]), "abstract")
            if column := find_column(self.cells, name):
                fields[field].append([column])
            elif fold(name) == field:
                fields[field].append(self._choose(field, language))
        fields |= {field: [self.candidates[field]] for field in ("year", "id")}
        return {field: list(filter(None, parts)) for field, parts in fields.items()}

    def has_text_column(self, requested: Sequence[str]) -> bool:
        if requested:
            return bool(list_text_columns(self.find_fields(requested, None)))
        return bool(self.candidates["title"] or self.candidates["abstract"])

    def check(self, requested: Sequence[str], fields: Fields) -> None:
        name, used = self.table.name, list_text_columns(fields)
        if not self.has_text_column(requested):
            missing = " or ".join(map(repr, requested)) or "for a title, abstract or text"
            raise UserError(f"{name}: there is no column {missing}. Set data.text from: {list_columns(self.cells)}.")
        if requested or self.tagged or self.candidates["abstract"]:
            return
        for other, cells in self.cells.items():
            is_long = sum(map(len, cells)) > _ABSTRACT_LENGTH * len(cells)
            if is_long and other not in self.filled and not _NOT_PROSE.search(fold(other)):
                raise UserError(
                    f"{name}: no column is an abstract, but {other!r} holds long text. Use it with "
                    f"data.text={','.join([*used, other])}, or leave it out with data.text={','.join(used)}."
                )

    def _choose(self, field: str, language: Language | None) -> list[str]:
        """The best column, then those that stand in for it, as where exports were pasted together."""
        best = _find_first_near_best({column: self._share(column, language) for column in self._find_full(field)})
        chosen = [] if best is None else [best]
        for other in self.candidates[field]:
            if other in chosen or not any(self.filled[other]):
                continue
            overlaps = (any(map(min, self.filled[other], self.filled[column])) for column in chosen)
            if fold(other) in TAGS[field] or not any(overlaps):
                chosen.append(other)
        return chosen

    def _share(self, column: str, language: Language | None) -> float:
        main, share = self._languages[column]
        return share if main == language else 0

    def _find_full(self, field: str) -> list[str]:
        """The field's columns that are not much emptier than another."""
        counts = {column: sum(self.filled[column]) for column in self.candidates[field]}
        return [column for column, count in counts.items() if count > max(counts.values()) / 2]


def _list_eligible(cells: Cells) -> list[str]:
    if {*TEXT_FIELDS, "text"} <= set(cells) and cells["text"] == join_text(cells):
        # `stk prepare` wrote this, so the fields are already chosen.
        return [column for column in cells if column in WORDS]
    # In Web of Science, ID is the tag for Keywords Plus.
    return [column for column in cells if column != "ID" or not {"PT", "UT", "DE"} & set(cells)]


def choose_language(tables: Sequence[Columns]) -> Language | None:
    """One for the whole corpus, or its records would cluster by language."""
    counts: dict[Language, float] = defaultdict(float)
    for columns in tables:
        for language, count in columns.count_languages().items():
            counts[language] += count
    return _find_first_near_best(counts)


def _find_first_near_best(counts: dict[_Key, float]) -> _Key | None:
    return next((key for key, count in counts.items() if count >= 0.9 * max(counts.values())), None)


def find_column(cells: Cells, name: str) -> str | None:
    return name if name in cells else next((column for column in cells if fold(column) == fold(name)), None)


def require_column(cells: Cells, name: str, key: str) -> str:
    if column := find_column(cells, name):
        return column
    raise UserError(f"{key}: there is no column {name!r}. Choose from: {list_columns(cells)}.")


def list_text_columns(fields: Fields) -> list[str]:
    return [column for field in TEXT_FIELDS for part in fields[field] for column in part]


def list_columns(cells: Cells) -> str:
    return ", ".join(repr(column[:40]) for column in list(cells)[:100])
