"""Records become a Corpus: joined, cleaned, and marked as empty, duplicate or distinct."""

import hashlib
import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from datasets import Dataset

from stk_train.config.schema import DataConfig
from stk_train.console import say
from stk_train.corpus.equations import remove_equations
from stk_train.corpus.fields import (
    FIELD_NAMES,
    check_found_fields,
    find_column,
    find_fields,
    fold,
    has_text,
    header_names,
)
from stk_train.corpus.files import read_records
from stk_train.corpus.tables import Record
from stk_train.errors import UserError
from stk_train.results import CorpusCounts

SAMPLE = Path(__file__).parent / "sample" / "sample.jsonl"
EMPTY = -1
MAX_COLUMNS = 1000
# Long texts lose their end, so the keywords go before the abstract.
_JOIN_ORDER = ("title", "keywords", "abstract")


@dataclass(frozen=True)
class Corpus:
    source: Dataset
    """One row per record: the input's own columns, unchanged."""
    prepared: Dataset
    """One row per record: title, abstract, keywords and the joined text."""
    distinct_of: np.ndarray
    """For each record, its position among the distinct texts, or EMPTY."""
    texts: list[str]
    """The distinct texts, in order of first appearance."""
    labels: np.ndarray | None
    """For each record, its label or ""."""
    counts: CorpusCounts
    digest: str

    def label_texts(self, rows: np.ndarray) -> np.ndarray | None:
        """For some distinct texts, the first label that any of their records has."""
        if self.labels is None:
            return None
        labelled = np.flatnonzero((self.labels != "") & (self.distinct_of != EMPTY))
        positions, first = np.unique(self.distinct_of[labelled], return_index=True)
        labels = np.full(self.counts.distinct, "", dtype=object)
        labels[positions] = self.labels[labelled[first]]
        return labels[rows]

    def merge_columns(self) -> Iterator[Record]:
        """Each record's prepared fields, then the columns that did not go into them."""
        for prepared, source in zip(self.prepared, self.source, strict=True):
            others = {name: cell for name, cell in source.items() if name not in self.counts.columns}
            yield prepared | {f"input_{name}" if name in prepared else name: cell for name, cell in others.items()}


def load_corpus(config: DataConfig, need_text: bool = True) -> Corpus:
    path = config.path or SAMPLE
    records, encoding = read_records(path, header_names(config.text, config.label), config.encoding)
    if not records:
        raise UserError(f"{path} has no records. Check data.path.")
    cells = _as_columns(records)
    fields = find_fields(cells, config.text)
    if need_text and not config.text:
        check_found_fields(path, cells, fields)
    text_columns = [column for field in _JOIN_ORDER for column in fields[field]]
    label = find_column(cells, config.label, "data.label") if config.label else None
    if label in text_columns:
        raise UserError(f"data.label: {label!r} is part of the text, so it would steer training. Set data.text.")

    prepared, equations = _prepare(cells, fields, len(records))
    distinct_of, first_rows = number_distinct([_duplicate_key(text) for text in prepared["text"]])
    labels = np.array([fold(cell) for cell in cells[label]], dtype=object) if label else None
    if labels is not None and len(set(labels) - {""}) < 2:
        say(f"Column {label!r} has fewer than two classes, so the clusters are not scored against it.")
        labels = None
    return Corpus(
        source=Dataset.from_dict(cells),
        prepared=Dataset.from_dict(prepared),
        distinct_of=distinct_of,
        texts=[prepared["text"][row] for row in first_rows],
        labels=labels,
        counts=count_records(path, distinct_of, text_columns, equations, encoding),
        digest=_digest(cells),
    )


def number_distinct(keys: Sequence[str | bytes]) -> tuple[np.ndarray, list[int]]:
    """Each key's position among the distinct ones (EMPTY for an empty key), and where each first appears."""
    first_rows: dict[str | bytes, int] = {}
    for row, key in enumerate(keys):
        if key:
            first_rows.setdefault(key, row)
    positions = {key: position for position, key in enumerate(first_rows)}
    return np.array([positions.get(key, EMPTY) for key in keys], dtype=int), list(first_rows.values())


def count_records(
    path: Path, distinct_of: np.ndarray, columns: Sequence[str] = (), equations: int = 0, encoding: str | None = None
) -> CorpusCounts:
    empty, distinct = int((distinct_of == EMPTY).sum()), int(distinct_of.max()) + 1
    return CorpusCounts(
        file=path.name,
        encoding=encoding,
        columns=tuple(columns),
        records=len(distinct_of),
        empty=empty,
        duplicates=len(distinct_of) - empty - distinct,
        distinct=distinct,
        equations=equations,
    )


def _as_columns(records: list[Record]) -> dict[str, list[str]]:
    """Names that differ only in case between records, as in merged files, are one column."""
    columns: dict[str, list[str]] = {}
    first_spelling: dict[str, str] = {}
    column_of: dict[str, str] = {}
    for row, record in enumerate(records):
        for name, cell in record.items():
            if name not in column_of:
                if len(column_of) == MAX_COLUMNS:
                    raise UserError(f"The records have over {MAX_COLUMNS:,} columns. Drop those that are not needed.")
                earlier = first_spelling.setdefault(fold(name), name)
                column_of[name] = name if earlier in record else earlier
                columns.setdefault(column_of[name], [""] * len(records))
            columns[column_of[name]][row] = cell
    return columns


def _prepare(cells: dict[str, list[str]], fields: dict[str, list[str]], size: int) -> tuple[dict[str, list[str]], int]:
    prepared, equations = {}, 0
    for field in FIELD_NAMES:
        rows = zip(*(cells[name] for name in fields[field]), strict=True) if fields[field] else [()] * size
        cleaned = [remove_equations(" ".join(" ".join(row).split())) for row in rows]
        prepared[field] = [text if has_text(text) else "" for text, _ in cleaned]
        equations += sum(count for _, count in cleaned)
    parts = zip(*(prepared[field] for field in _JOIN_ORDER), strict=True)
    return {**prepared, "text": [" ".join(filter(None, row)) for row in parts]}, equations


def _duplicate_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _digest(cells: dict[str, list[str]]) -> str:
    digest = hashlib.sha256()
    for column in cells.items():
        digest.update(json.dumps(column).encode())
    return digest.hexdigest()
