"""The store of a format 1 run folder, read as today's. Nothing in the folder is changed."""

from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from stk_train.maps.seeded import SeededMaps
from stk_train.run.arrays import read_arrays, reading
from stk_train.topics.clusterers import MapClusterer, StoredClusterer, TreeClusterer
from stk_train.topics.membership import Peers, find_peers
from stk_train.topics.naming import Topic
from stk_train.topics.space import TopicSpace
from stk_train.topics.tree import Assignment, TopicTree

_EMBEDDING_FEATURES = 200


def is_in(store: Path) -> bool:
    """Whether the folder `store` has this format."""
    return (store / "geometry.npz").is_file() and not (store / "topics.json").is_file()


def read_tree(store: Path) -> TopicTree:
    """The clusters in `store`, as a tree of one level."""
    with reading(store / "clusters.json") as path:
        clusters = TypeAdapter(tuple[Topic, ...]).validate_json(path.read_bytes())
    with reading(store / "places.npz") as path:
        places = read_arrays(path)
        return TopicTree((clusters,), 0, Assignment(places["clusters"][None], places["firmness"]))


def read_maps(store: Path) -> tuple[np.ndarray, SeededMaps]:
    """The distinct texts that t-SNE laid out, and the maps in `store`, where real and noise alternate."""
    with reading(store / "geometry.npz") as path:
        arrays = read_arrays(path)
        return arrays["mapped"], SeededMaps(arrays["layouts"][::2], arrays["layouts"][1::2], arrays["shown"])


def read_clusterer(store: Path, vectors: np.ndarray, threads: int) -> tuple[StoredClusterer, Peers]:
    """The clusterer in `store`, and the peers of the distinct texts' `vectors` among its rows."""
    clusterer: StoredClusterer = MapClusterer(*read_maps(store))
    with reading(store / "geometry.npz") as path:
        if "topics_points" in (arrays := read_arrays(path)):
            points, neighbours, features = (arrays[f"topics_{name}"] for name in ("points", "neighbours", "features"))
            space = TopicSpace(points, neighbours, features, min(_EMBEDDING_FEATURES, vectors.shape[1]))
            clusterer = TreeClusterer(arrays["linked"], space, arrays.get("classes"))
    return clusterer, find_peers(vectors[clusterer.rows], vectors, threads)
