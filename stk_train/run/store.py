"""store/ in a run folder: what the report, reclustering and assign read. Parquet, JSON and plain arrays; no pickle."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pydantic import TypeAdapter

from stk_train.atomic import replacing, write_text
from stk_train.errors import UserError
from stk_train.results import NONE, Value
from stk_train.run.folder import RunFolder


class ClusterSummary(Value):
    """This is users' text, so it is no part of a Result."""

    number: int
    name: str
    keywords: tuple[str, ...]
    size: int
    stability: float
    typical: tuple[int, ...]
    """Positions among the records."""


_SUMMARIES = TypeAdapter(tuple[ClusterSummary, ...])


@dataclass(frozen=True)
class Records:
    source: pa.Table
    """The input's own columns; none where only vectors were given."""
    fields: pa.Table
    """Title, abstract, keywords, year and id, as cleaned; readable_title and readable_abstract."""
    distinct_of: np.ndarray
    labels: np.ndarray | None
    """For each distinct text, the label that it is scored against, or ""."""

    @cached_property
    def has_text(self) -> np.ndarray:
        return self.distinct_of != NONE

    @cached_property
    def weights(self) -> np.ndarray:
        """How many records each distinct text has."""
        return np.bincount(self.distinct_of[self.has_text])

    @cached_property
    def first_rows(self) -> np.ndarray:
        """Each distinct text's first record."""
        positions, rows = np.unique(self.distinct_of, return_index=True)
        return rows[positions != NONE]

    def list_field(self, name: str, rows: np.ndarray | Sequence[int]) -> list[str]:
        return self.fields[name].take(np.asarray(rows, dtype=int)).to_pylist()

    def spread(self, values: np.ndarray, missing: float) -> np.ndarray:
        """Gives each record what its distinct text got."""
        spread = np.full((len(self.distinct_of), *values.shape[1:]), missing, dtype=values.dtype)
        spread[self.has_text] = values[self.distinct_of[self.has_text]]
        return spread


@dataclass(frozen=True)
class Places:
    """Of every distinct text."""

    points: np.ndarray
    clusters: np.ndarray
    firmness: np.ndarray


@dataclass(frozen=True)
class Store:
    folder: RunFolder

    @property
    def root(self) -> Path:
        return self.folder / "store"

    def read_losses(self) -> dict[int, float]:
        with _reading(self.folder / "metrics.jsonl") as path:
            rows = map(json.loads, path.read_bytes().splitlines())
            return {row["step"]: row["train/loss"] for row in rows if row.get("train/loss") is not None}

    def write_records(self, records: Records, vectors: np.ndarray) -> None:
        for name, table in (("source", records.source), ("fields", records.fields)):
            with replacing(self.root / f"{name}.parquet") as partial:
                parquet.write_table(table, partial, compression="zstd")
        # Only which labels are equal matters, and an array of strings is as wide as the longest.
        labels = np.array([]) if records.labels is None else records.labels
        codes = np.where(labels == "", NONE, np.unique(labels, return_inverse=True)[1])
        self.write_arrays("records", {"distinct_of": records.distinct_of, "labels": codes})
        with replacing(self.folder / "embeddings.npy") as partial:
            np.save(partial, records.spread(vectors, 0))

    def read_records(self) -> Records:
        tables = []
        for name in ("source", "fields"):
            with _reading(self.root / f"{name}.parquet") as path, parquet.ParquetFile(path) as file:
                tables.append(file.read())
        arrays = self.read_arrays("records")
        labels = np.where(arrays["labels"] == NONE, "", arrays["labels"].astype(str))
        return Records(tables[0], tables[1], arrays["distinct_of"], labels if len(labels) else None)

    def read_vectors(self, records: Records) -> np.ndarray:
        """One for each distinct text."""
        with _reading(self.folder / "embeddings.npy") as path:
            vectors = np.lib.format.open_memmap(path, mode="r")
            if len(vectors) != len(records.distinct_of):
                raise ValueError("it has another run's number of rows")
            return np.asarray(vectors[records.first_rows])

    def write_clusters(self, places: Places, summaries: tuple[ClusterSummary, ...]) -> None:
        self.write_arrays("places", vars(places))
        write_text(self.root / "clusters.json", _SUMMARIES.dump_json(summaries, indent=2).decode())

    def read_clusters(self) -> tuple[Places, tuple[ClusterSummary, ...]]:
        with _reading(self.root / "clusters.json") as path:
            return Places(**self.read_arrays("places")), _SUMMARIES.validate_json(path.read_bytes())

    def write_step_map(self, step: int, rows: np.ndarray, points: np.ndarray) -> None:
        self.write_arrays(f"step-{step}", {"rows": rows, "points": points})

    def read_step_map(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The scored sample's positions among the distinct texts, and its map at a checkpoint."""
        arrays = self.read_arrays(f"step-{step}")
        return arrays["rows"], arrays["points"]

    def write_arrays(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        with replacing(self.root / f"{name}.npz") as partial:
            np.savez(partial, allow_pickle=False, **arrays)

    def read_arrays(self, name: str) -> dict[str, np.ndarray]:
        with _reading(self.root / f"{name}.npz") as path, path.open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (FileNotFoundError, ValueError, KeyError, TypeError, EOFError, BadZipFile, pa.ArrowException) as error:
        reason = "missing" if isinstance(error, FileNotFoundError) else f"damaged ({str(error).splitlines()[0]})"
        raise UserError(f"{path} is {reason}. Copy the whole run folder again, or repeat the run.") from None
