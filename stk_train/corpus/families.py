"""Patent families and near-copies. One text stands for each, so that an invention counts once."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stk_train.corpus.counting import duplicate_key
from stk_train.corpus.fields import require_column
from stk_train.corpus.names import FAMILY_WORDS, fold_name
from stk_train.corpus.near_copies import pair_near_copies
from stk_train.corpus.prepare import Corpus
from stk_train.results import NONE

_TEMPLATE_TEXTS, _TEMPLATE_SHARE = 10, 0.02
_SEPARATOR = re.compile(r"[;|；\n]|, ")
# What stands for no family, and a number that a spreadsheet has rounded.
_NO_FAMILY = re.compile(r"\W*|0|-1|n/?a|#n/a|nan|none|null|unknown|无|[\d.,]+e\+\d+")


def join_families(corpus: Corpus, column: str | None, vectors: np.ndarray | None) -> tuple[Corpus, np.ndarray | None]:
    """`corpus` with its families, and any ready `vectors` of its distinct texts, both in a new order.

    The texts that stand for the families come first. The order follows from their content, so that of the input's
    rows changes nothing. `column` is data.family. Records that have no family there are joined by their text.
    """
    size = corpus.counts.distinct
    contents = [duplicate_key(text).encode() for text in corpus.texts] or [b""] * size
    keys = [
        (hashlib.blake2b(content, digest_size=8).digest(), b"" if vectors is None else vectors[row, :8].tobytes())
        for row, content in enumerate(contents)
    ]
    order = np.array(sorted(range(size), key=keys.__getitem__), dtype=np.intp)
    names, positions = find_family_columns(corpus.source.column_names, column), np.append(order.argsort(), NONE)
    listed = pair_by_columns(corpus.source.data.table, names, corpus.distinct_of)
    texts = [corpus.texts[row] for row in order] if corpus.texts and column != "off" else []
    families = group_texts(texts, positions[corpus.distinct_of[listed]], size)[positions[:-1]]

    # The longest text stands for its family, since another may be only a title.
    by_length = order[np.argsort([-len(contents[row]) for row in order], kind="stable")]
    leaders = by_length[np.unique(families[by_length], return_index=True)[1]]
    order = order[np.argsort(~np.isin(order, leaders), kind="stable")]
    positions = np.append(order.argsort(), NONE)
    counts = {"families": len(leaders), "family_columns": tuple(names)}
    if names:
        counts["listed_families"] = len(set(_connect(listed, corpus.counts.records)[corpus.distinct_of != NONE]))
    joined = replace(
        corpus,
        distinct_of=positions[corpus.distinct_of],
        texts=[corpus.texts[row] for row in order] if corpus.texts else [],
        family_of=positions[leaders[families[order]]],
        counts=corpus.counts.model_copy(update=counts),
    )
    return joined, None if vectors is None else vectors[order]


def group_texts(texts: Sequence[str], listed: np.ndarray, size: int) -> np.ndarray:
    """A family's number for each of `size` distinct texts, from the pairs of them that a column has `listed`.

    One that is in no such pair joins its near-copies among the `texts`, unless those are left out.
    """
    if texts and (loose := ~np.isin(np.arange(size), listed)).any():
        copies = pair_near_copies(texts)
        if not _are_templates(np.bincount(_connect(copies, size))):
            listed = np.concatenate([listed, copies[loose[copies].any(axis=1)]])
    return _connect(listed, size)


def _are_templates(sizes: np.ndarray) -> bool:
    """Where most texts are in a few huge groups of near-copies, as in a log, those groups are the topics."""
    return bool(sizes[sizes >= max(_TEMPLATE_TEXTS, _TEMPLATE_SHARE * sizes.sum())].sum() > sizes.sum() / 2)


def _connect(pairs: np.ndarray, size: int) -> np.ndarray:
    return connected_components(coo_array((np.ones(len(pairs)), pairs.T), shape=(size, size)), directed=False)[1]


def find_family_columns(names: Sequence[str], column: str | None) -> list[str]:
    """Those of a table's column `names` that give a family, the narrowest kind first. `column` is data.family."""
    if column:
        return [] if column == "off" else [require_column(names, column, "data.family")]
    found = [name for name in names if fold_name(name) in FAMILY_WORDS]
    return sorted(found, key=lambda name: FAMILY_WORDS.index(fold_name(name)))


def pair_by_columns(source: pa.Table, names: Sequence[str], distinct_of: np.ndarray) -> np.ndarray:
    """Pairs of the records in `source` that are of one family, by the first of the columns `names` that each fills.

    A cell is a family's id, or a list of its members. A record whose entry in `distinct_of` is NONE joins none.
    """
    first: dict[tuple[str, str], int] = {}
    pairs = []
    for row, cells in enumerate(zip(*(source[name].to_pylist() for name in names), strict=True)):
        for name, cell in zip(names, cells, strict=True):
            members = (one.strip().casefold() for one in _SEPARATOR.split(cell))
            if distinct_of[row] != NONE and (known := [one for one in members if not _NO_FAMILY.fullmatch(one)]):
                pairs += [(first.setdefault((name, one), row), row) for one in known]
                break
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)
