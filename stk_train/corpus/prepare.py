"""Tables become a Corpus: merged, cleaned, and marked as empty, duplicate or distinct."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from datasets import Dataset

from stk_train.columns import find_free_name
from stk_train.config.schema import DataConfig
from stk_train.console import say
from stk_train.corpus.advice import explain_missing
from stk_train.corpus.cleaning import join_text
from stk_train.corpus.counting import count_files, count_records, duplicate_key, number_distinct
from stk_train.corpus.extract import extract_fields
from stk_train.corpus.fields import Fields, choose_language, find_column, list_text_columns, require_column
from stk_train.corpus.formats.arrow import BATCH_ROWS
from stk_train.corpus.long_texts import spread_out
from stk_train.corpus.names import TEXT_FIELDS, fold
from stk_train.corpus.passages import Clauses, find_shared_clauses, remove_passages
from stk_train.corpus.readable import list_readable
from stk_train.corpus.reading import Reading, read_input
from stk_train.corpus.records import Cells, Record, Table, as_columns
from stk_train.errors import UserError
from stk_train.results import NONE, CorpusCounts

SOURCE_COLUMN = "source_file"
_SHOWN_PASSAGES, _SHOWN_CHARACTERS = 3, 60


@dataclass(frozen=True)
class Corpus:
    source: Dataset
    """One row per record: the input's own columns, unchanged, after SOURCE_COLUMN unless the input is one file."""
    prepared: Dataset
    """One row per record: title, abstract, keywords, the joined text, year and id. All are strings, "" if unknown."""
    distinct_of: np.ndarray
    """For each record, its position among the distinct texts, or NONE."""
    texts: list[str]
    """The distinct texts, in order of first appearance until their families are joined."""
    labels: np.ndarray | None
    """For each record, its label or ""."""
    counts: CorpusCounts
    digest: str
    absorbed: frozenset[str] = frozenset()
    """The source columns that `prepared` stands for."""
    readable: Cells | None = None
    """Each record's title and abstract, as the report shows them."""
    shared: Clauses = frozenset()
    """The clauses of the passages that were left out."""
    family_of: np.ndarray | None = None
    """For each distinct text, the one that stands for its family, once those are joined."""

    def label_texts(self, rows: np.ndarray) -> np.ndarray | None:
        """For each distinct text in `rows`, a label that its family has, or "". None with no labels."""
        if self.labels is None:
            return None
        family_of = np.arange(self.counts.distinct) if self.family_of is None else self.family_of
        labelled = np.flatnonzero((self.labels != "") & (self.distinct_of != NONE))
        # The text that stands for the family decides if it can, and the order of the rows does not.
        labelled = labelled[np.lexsort((self.labels[labelled], self.distinct_of[labelled]))]
        positions, first = np.unique(family_of[self.distinct_of[labelled]], return_index=True)
        labels = np.full(self.counts.distinct, "", dtype=object)
        labels[positions] = self.labels[labelled[first]]
        return labels[family_of[rows]]

    def merge_columns(self) -> Iterator[Record]:
        """Each record's prepared fields, then the columns that did not go into them."""
        others = [name for name in self.source.column_names if name not in self.absorbed]
        names = list(self.prepared.column_names)
        for name in others:
            names.append(find_free_name(name, names))
        for prepared, source in zip(self.prepared.iter(BATCH_ROWS), self.source.iter(BATCH_ROWS), strict=True):
            for row in zip(*prepared.values(), *(source[name] for name in others), strict=True):
                yield dict(zip(names, row, strict=True))


def load_corpus(
    config: DataConfig, need_text: bool = True, shared: Clauses | None = None, language: str = ""
) -> Corpus:
    """The corpus that the data settings in `config` name: read, cleaned and counted.

    With `need_text`, a table whose text columns are missing or unclear is refused. New records for a finished run
    lose its `shared` passages, in place of their own, and are read in its `language` if they offer several.
    """
    reading = read_input(config)
    tables = [columns.table for columns in reading.tables]
    cells = _merge_tables(reading, tables)
    offered = (one for columns in reading.tables for one in columns.count_languages() if one == language)
    chosen = next(offered, None) or choose_language(reading.tables)
    fields = [columns.find_fields(chosen) for columns in reading.tables]
    _check_named_columns(config, cells, fields)
    for columns, found in zip(reading.tables, fields, strict=True):
        if need_text and columns.table.records:
            columns.check(found)
    used = [list_text_columns(found) for found in fields]
    text_columns = list(dict.fromkeys(column for columns in used for column in columns))
    labels = _read_labels(cells, config.label, text_columns) if config.label else None

    prepared, equations = extract_fields(tables, fields)
    readable = list_readable(tables, fields, prepared)
    shared = find_shared_clauses(prepared["abstract"]) if shared is None else shared
    passages = _leave_out_passages(prepared, shared) if shared else {}
    distinct_of, first_rows = number_distinct([duplicate_key(text) for text in prepared["text"]])
    spread = list(map(spread_out, prepared["abstract"]))
    if long_texts := sum(new is not old for new, old in zip(spread, prepared["abstract"], strict=True)):
        prepared["text"] = join_text(prepared | {"abstract": spread})
    files = count_files(reading.tables, fields, distinct_of, prepared)
    details = {
        "encoding": tables[0].encoding if reading.is_one_file else None,
        "columns": tuple(text_columns),
        "equations": equations,
        "long_texts": long_texts,
        **passages,
        "titles_only": sum(file.titles_only for file in files),
        "distinct_abstracts": len(set(prepared["abstract"]) - {""}),
        "files": files,
        "skipped": tuple(reading.skipped),
    }
    return Corpus(
        source=_as_dataset(cells),
        prepared=_as_dataset(prepared),
        distinct_of=distinct_of,
        texts=[prepared["text"][row] for row in first_rows],
        labels=labels,
        counts=count_records(reading.name, distinct_of).model_copy(update=details),
        digest=_digest(cells),
        absorbed=_find_absorbed(cells, prepared, tables, used),
        readable=readable,
        shared=shared,
    )


def _leave_out_passages(prepared: Cells, shared: Clauses) -> dict[str, object]:
    """Changes `prepared`, and gives what CorpusCounts says of that."""
    cut = [remove_passages(abstract, shared) for abstract in prepared["abstract"]]
    prepared["abstract"] = [rest for rest, _ in cut]
    prepared["text"] = join_text(prepared)
    openings = Counter(passage[:_SHOWN_CHARACTERS] for _, passages in cut for passage in passages)
    return {
        "with_shared_passages": sum(bool(passages) for _, passages in cut),
        "passage_samples": tuple(opening for opening, _ in openings.most_common(_SHOWN_PASSAGES)),
    }


def _check_named_columns(config: DataConfig, cells: Cells, fields: Sequence[Fields]) -> None:
    for name in config.text:
        is_field = fold(name) in TEXT_FIELDS and any(found[fold(name)] for found in fields)
        if not is_field and not find_column(cells, name):
            raise UserError(f"data.text: {explain_missing(cells, repr(name))}")
    for key, column in (("data.year", config.year), ("data.id", config.id)):
        if column:
            require_column(cells, column, key)


def _merge_tables(reading: Reading, tables: Sequence[Table]) -> Cells:
    cells = tables[0].cells if len(tables) == 1 else as_columns([one for table in tables for one in table.records])
    if reading.is_one_file:
        return cells
    merged = {SOURCE_COLUMN: [table.name for table in tables for _ in table.records]}
    for name, column in cells.items():
        merged[find_free_name(name, merged)] = column
    return merged


def _read_labels(cells: Cells, name: str, text_columns: Sequence[str]) -> np.ndarray | None:
    label = require_column(cells, name, "data.label")
    if fold(label) in map(fold, text_columns):
        raise UserError(f"data.label: {label!r} is part of the text, so it would steer training. Set data.text.")
    labels = np.array([fold(cell) for cell in cells[label]], dtype=object)
    if len(set(labels) - {""}) < 2:
        say(f"Column {label!r} has fewer than two classes, so the clusters are not scored against it.")
        return None
    return labels


def _find_absorbed(cells: Cells, prepared: Cells, tables: Sequence[Table], used: Sequence[list[str]]) -> frozenset[str]:
    """Columns that are text in every file that has them, and those that equal the field of their name."""
    text = {column for columns in used for column in columns}
    left = {name for table, columns in zip(tables, used, strict=True) for name in table.cells if name not in columns}
    return frozenset(text - left) | {name for name in prepared if cells.get(name) == prepared[name]}


def _as_dataset(cells: Cells) -> Dataset:
    # Arrow ends a name at a NUL.
    table = pa.table({name.replace("\0", "\\0"): column for name, column in cells.items()})
    # Without a fingerprint, `datasets` copies and hashes the whole table.
    return Dataset(table, fingerprint=uuid.uuid4().hex)


def _digest(cells: Cells) -> str:
    digest = hashlib.sha256()
    for column in cells.items():
        digest.update(json.dumps(column).encode())
    return digest.hexdigest()
