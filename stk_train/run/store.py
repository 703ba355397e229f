"""store/ in a run folder: what the report, reclustering and assign read. Parquet, JSON and plain arrays; no pickle."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pydantic import TypeAdapter

from stk_train.atomic import replacing, write_text
from stk_train.maps.seeded import SeededMaps
from stk_train.records import Records
from stk_train.results import NONE, Value
from stk_train.run import format_1
from stk_train.run.arrays import read_arrays, reading, write_arrays
from stk_train.run.folder import RunFolder
from stk_train.topics.clusterers import MapClusterer, StoredClusterer, TreeClusterer
from stk_train.topics.membership import Peers
from stk_train.topics.naming import Topic
from stk_train.topics.space import TopicSpace
from stk_train.topics.tree import Assignment, TopicTree


class _Topics(Value):
    main: int
    levels: tuple[tuple[Topic, ...], ...]


@dataclass(frozen=True)
class Store:
    folder: RunFolder

    @property
    def root(self) -> Path:
        """The folder store/ of the run."""
        return self.folder / "store"

    def read_losses(self) -> dict[int, float]:
        """The training loss by step."""
        with reading(self.folder / "metrics.jsonl") as path:
            rows = map(json.loads, path.read_bytes().splitlines())
            return {row["step"]: row["train/loss"] for row in rows if row.get("train/loss") is not None}

    def write_texts(self, records: Records) -> None:
        """Writes the input's columns and the cleaned fields of `records`."""
        for name, table in (("source", records.source), ("fields", records.fields)):
            with replacing(self.root / f"{name}.parquet") as partial:
                parquet.write_table(table, partial, compression="zstd")

    def write_topic_model(self, tree: TopicTree, records: Records, vectors: np.ndarray) -> None:
        """Writes all that places a new text: the `tree`, and the `vectors` of the distinct texts of `records`."""
        write_text(self.root / "topics.json", _Topics(main=tree.main, levels=tree.levels).model_dump_json(indent=2))
        write_arrays(self.root / "topics.npz", vars(tree.assignment))
        # Only which labels are equal matters, and an array of strings is as wide as the longest.
        labels = np.array([]) if records.labels is None else records.labels
        codes = np.where(labels == "", NONE, np.unique(labels, return_inverse=True)[1])
        shared = np.array(sorted(records.shared), dtype=np.int64)
        arrays = {"distinct_of": records.distinct_of, "family_of": records.family_of, "labels": codes, "shared": shared}
        write_arrays(self.root / "records.npz", arrays)
        with replacing(self.folder / "embeddings.npy") as partial:
            np.save(partial, records.spread(vectors, 0))

    def read_records(self, with_texts: bool = True) -> Records:
        """The records. Their tables are empty unless `with_texts`."""
        tables = [self._read_table(name) if with_texts else pa.table({}) for name in ("source", "fields")]
        with reading(self.root / "records.npz") as path:
            arrays = read_arrays(path)
            labels = np.where(arrays["labels"] == NONE, "", arrays["labels"].astype(str))
            shared = frozenset(map(int, arrays.get("shared", ())))
            return Records(
                tables[0],
                tables[1],
                arrays["distinct_of"],
                labels if len(labels) else None,
                shared,
                arrays.get("family_of"),
            )

    def read_vectors(self, records: Records) -> np.ndarray:
        """A vector for each distinct text of `records`."""
        with reading(self.folder / "embeddings.npy") as path:
            vectors = np.lib.format.open_memmap(path, mode="r")
            if len(vectors) != len(records.distinct_of):
                raise ValueError("it has another run's number of rows")
            return np.asarray(vectors[records.first_rows])

    def read_tree(self) -> TopicTree:
        """The topics, and those of each distinct text."""
        if format_1.is_in(self.root):
            return format_1.read_tree(self.root)
        with reading(self.root / "topics.json") as path:
            topics = _Topics.model_validate_json(path.read_bytes())
        with reading(self.root / "topics.npz") as path:
            return TopicTree(topics.levels, topics.main, Assignment(**read_arrays(path)))

    def write_map(self, points: np.ndarray, rows: np.ndarray, maps: SeededMaps) -> None:
        """Writes the `points` of all distinct texts, and the `maps` that t-SNE made of those in `rows`."""
        write_arrays(self.root / "places.npz", {"points": points})
        write_arrays(self.root / "maps.npz", {"rows": rows, **vars(maps)})

    def read_points(self) -> np.ndarray:
        """Each distinct text's place on the map."""
        with reading(self.root / "places.npz") as path:
            return read_arrays(path)["points"]

    def read_maps(self) -> tuple[np.ndarray, SeededMaps]:
        """The distinct texts that t-SNE laid out, and its maps of them."""
        if format_1.is_in(self.root):
            return format_1.read_maps(self.root)
        with reading(self.root / "maps.npz") as path:
            arrays = read_arrays(path)
            return arrays.pop("rows"), SeededMaps(**arrays)

    def write_clusterer(self, clusterer: StoredClusterer, peers: Peers) -> None:
        """Writes what another k needs beside the maps: the `clusterer`, and every text's `peers` among its rows."""
        write_arrays(self.root / "peers.npz", vars(peers))
        if isinstance(clusterer, TreeClusterer):
            arrays = {"rows": clusterer.rows, "classes": clusterer.classes, **vars(clusterer.space)}
            write_arrays(self.root / "space.npz", arrays)

    def read_clusterer(self, vectors: np.ndarray, threads: int) -> tuple[StoredClusterer, Peers]:
        """What `write_clusterer` wrote. An older folder lacks some of it, which is worked out from its `vectors`."""
        if format_1.is_in(self.root):
            return format_1.read_clusterer(self.root, vectors, threads)
        with reading(self.root / "peers.npz") as path:
            peers = Peers(**read_arrays(path))
        if self.folder.read_recipe().cluster.space == "map":
            return MapClusterer(*self.read_maps()), peers
        with reading(self.root / "space.npz") as path:
            arrays = read_arrays(path)
            rows, classes = arrays.pop("rows"), arrays.pop("classes", None)
            return TreeClusterer(rows, TopicSpace(**arrays), classes), peers

    def write_changes(self, changes: Sequence[str]) -> None:
        """Writes the `changes` that edits and updates have made to the topics, a sentence each."""
        write_text(self.root / "changes.json", json.dumps(changes, ensure_ascii=False, indent=2))

    def read_changes(self) -> list[str]:
        """What `write_changes` wrote, if anything."""
        if not (self.root / "changes.json").is_file():
            return []
        with reading(self.root / "changes.json") as path:
            return TypeAdapter(list[str]).validate_json(path.read_bytes())

    def write_untuned_sample(self, vectors: np.ndarray, shuffled: np.ndarray | None) -> None:
        """Writes the untuned `vectors` of the scored sample, and those of its `shuffled` words if there are any."""
        write_arrays(self.root / "untuned.npz", {"vectors": vectors, "shuffled": shuffled})

    def read_untuned_sample(self) -> tuple[np.ndarray, np.ndarray | None] | None:
        """What `write_untuned_sample` wrote, or None for a format 1 run, which kept no such vectors."""
        if not (self.root / "untuned.npz").is_file():
            return None
        with reading(self.root / "untuned.npz") as path:
            arrays = read_arrays(path)
            return arrays["vectors"], arrays.get("shuffled")

    def write_step_map(self, step: int, rows: np.ndarray, points: np.ndarray) -> None:
        """Writes the `points` of the scored sample, whose distinct texts are `rows`, at the checkpoint `step`."""
        write_arrays(self.root / f"step-{step}.npz", {"rows": rows, "points": points})

    def read_step_map(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The scored sample's positions among the distinct texts, and its map at the checkpoint `step`."""
        with reading(self.root / f"step-{step}.npz") as path:
            arrays = read_arrays(path)
            return arrays["rows"], arrays["points"]

    def _read_table(self, name: str) -> pa.Table:
        with reading(self.root / f"{name}.parquet") as path, parquet.ParquetFile(path) as file:
            return file.read()
