"""Which columns of a table hold each field."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import compress

from stk_train.config.schema import DataConfig
from stk_train.corpus.advice import as_typable, explain_missing, explain_tie, list_columns
from stk_train.corpus.cleaning import has_text, join_text
from stk_train.corpus.guessing import guess_columns, holds_json, is_sentence, is_short
from stk_train.corpus.language import Language, find_main_language
from stk_train.corpus.names import (
    STAND_INS,
    TAGS,
    TEXT_FIELDS,
    WORDS,
    fold,
    fold_name,
    is_excerpt,
    is_tagged,
    list_false_friends,
)
from stk_train.corpus.records import Cells, Table
from stk_train.errors import UserError

Fields = dict[str, list[list[str]]]
"""For each field, the parts that are joined. Of a part's columns, a record takes the first that it fills."""


class Columns:
    """A table's columns, sorted by the field that each could be, under the data settings in `config`."""

    def __init__(self, table: Table, config: DataConfig) -> None:
        self.table, self.cells, self.tagged = table, table.cells, is_tagged(table.cells)
        self._requested = config.text
        self.candidates = self._find_by_name()
        for field, name in (("year", config.year), ("id", config.id)):
            if name and (column := find_column(self.cells, name)):
                self.candidates[field] = [column]
        self.guessed = self._guess(config.label)
        """For each field that no column is named for, the columns that fit it best."""
        self.candidates |= {field: columns[:1] for field, columns in self.guessed.items()}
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

    def find_fields(self, language: Language | None) -> Fields:
        """The columns of each field, in the corpus's `language` if the table has it."""
        if language not in (offered := self.count_languages()):
            language = _find_first_near_best(offered)
        fields: Fields = {field: [] for field in TEXT_FIELDS}
        if not self._requested:
            fields = {field: [self._choose(field, language)] for field in TEXT_FIELDS}
        for name in self._requested:
            if column := find_column(self.cells, name):
                fields[self._place_requested(name, column)].append([column])
            elif fold(name) in TEXT_FIELDS:
                fields[fold(name)].append(self._choose(fold(name), language))
        fields |= {field: [self.candidates[field]] for field in ("year", "id")}
        return {field: list(filter(None, parts)) for field, parts in fields.items()}

    def list_main_columns(self) -> list[str]:
        """The columns that data.text names, or else those that could be the title or the abstract."""
        if self._requested:
            return list_text_columns(self.find_fields(None))
        return [*self.candidates["title"], *self.candidates["abstract"]]

    def list_guessed(self, fields: Fields) -> list[str]:
        """Those of the `fields` whose column was told by its values, and not named by the user."""
        named = {find_column(self.cells, name) for name in self._requested}
        return [
            field for field, found in self.guessed.items() if [found[:1]] == fields[field] and found[0] not in named
        ]

    def check(self, fields: Fields) -> None:
        """Refuses a table that has no text, or whose `fields` rest on a guess that could as well be another."""
        if not self.list_main_columns():
            missing = " or ".join(map(repr, self._requested)) or "for a title, abstract or text"
            raise UserError(f"{self.table.name}: {explain_missing(self.cells, missing)}")
        for field in filter(TEXT_FIELDS.__contains__, self.list_guessed(fields)):
            rivals = self.guessed[field]
            if any(map(is_sentence, rivals)):
                raise UserError(
                    f"{self.table.name}: the first row looks like a record ({rivals[0][:60]!r}). "
                    "Add a header row above it, such as: title,abstract"
                )
            if len(rivals) > 1:
                raise UserError(
                    f"{self.table.name}: {explain_tie(self.cells, field, rivals, list_text_columns(fields))}"
                )

    def _list_names(self, field: str) -> list[str]:
        return [*TAGS[field], *WORDS[field]] if self.tagged else WORDS[field]

    def _find_by_name(self) -> dict[str, list[str]]:
        false_friends, named = list_false_friends(self.cells), defaultdict(list)
        for column in sorted(_list_eligible(self.cells), key=is_excerpt):
            named[fold_name(column)].append(column)
        candidates = {}
        for field in WORDS:
            names = [name for name in dict.fromkeys(self._list_names(field)) if name in named]
            columns = [column for name in names if name not in false_friends for column in named[name]]
            candidates[field] = [column for column in columns if not holds_json(self.cells, column)]
        return candidates

    def _guess(self, label: str | None) -> dict[str, list[str]]:
        if self.tagged or not self.table.has_free_columns:
            return {}
        taken = {column for columns in self.candidates.values() for column in columns}
        taken |= {find_column(self.cells, label) or ""} if label else set()
        missing = [field for field, columns in self.candidates.items() if not columns]
        guesses = guess_columns(self.cells, missing, [column for column in self.cells if column not in taken])
        return {field: columns for field, columns in guesses.items() if columns}

    def _place_requested(self, name: str, column: str) -> str:
        """The field of a column in data.text. One of unknown name is the title if it is short and comes first."""
        if known := [field for field in TEXT_FIELDS if fold_name(column) in self._list_names(field)]:
            return known[0]
        others = [other for other in self._requested if other != name]
        has_title = any(fold_name(other) in self._list_names("title") for other in others)
        leads = name == self._requested[0] and not has_title
        is_title = column in self.guessed.get("title", ()) or (others and is_short(self.cells, column))
        return "title" if leads and is_title else "abstract"

    def _choose(self, field: str, language: Language | None) -> list[str]:
        """The best column, then those that stand in for it, as where exports were pasted together."""
        best = _find_first_near_best({column: self._share(column, language) for column in self._find_full(field)})
        chosen = [] if best is None else [best]
        for other in self.candidates[field]:
            if other in chosen or not any(self.filled[other]):
                continue
            overlaps = (any(map(min, self.filled[other], self.filled[column], strict=True)) for column in chosen)
            if fold(other) in TAGS[field] or not any(overlaps):
                chosen.append(other)
        return chosen

    def _share(self, column: str, language: Language | None) -> float:
        main, share = self._languages[column]
        return share if main == language else 0

    def _find_full(self, field: str) -> list[str]:
        """The field's columns that are not much emptier than another."""
        own = [column for column in self.candidates[field] if fold(column) not in STAND_INS]
        counts = {column: sum(self.filled[column]) for column in own}
        return [column for column, count in counts.items() if count > max(counts.values()) / 2]


def _list_eligible(cells: Cells) -> list[str]:
    if {*TEXT_FIELDS, "text"} <= set(cells) and cells["text"] == join_text(cells):
        # `stk prepare` wrote this, so the fields are already chosen.
        return [column for column in cells if column in WORDS]
    return list(cells)


def choose_language(tables: Sequence[Columns]) -> Language | None:
    """The language in which about the most records of `tables` can be read, or None if they have no text.

    The whole corpus gets one, or its records would cluster by language.
    """
    counts: dict[Language, float] = defaultdict(float)
    for columns in tables:
        for language, count in columns.count_languages().items():
            counts[language] += count
    return _find_first_near_best(counts)


def _find_first_near_best[Key](counts: dict[Key, float]) -> Key | None:
    return next((key for key, count in counts.items() if count >= 0.9 * max(counts.values())), None)


def find_column(columns: Collection[str], name: str) -> str | None:
    """The one of `columns` that a user means by `name`, or None."""
    if name in columns:
        return name
    return next((column for column in columns if fold(as_typable(column)) == fold(as_typable(name))), None)


def require_column(columns: Collection[str], name: str, key: str) -> str:
    """The one of `columns` that a user means by `name`. If there is none, the error names the setting `key`."""
    if column := find_column(columns, name):
        return column
    raise UserError(f"{key}: there is no column {name!r}. Choose from: {list_columns(columns)}.")


def list_text_columns(fields: Fields) -> list[str]:
    """The columns in `fields` that hold the title, the keywords and the abstract, in that order."""
    return [column for field in TEXT_FIELDS for part in fields[field] for column in part]
