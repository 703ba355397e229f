"""Patent families and near-copies. One text stands for each, so that an invention counts once."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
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
    names = _find_columns(corpus, column)
    listed = _pair_by_columns(corpus, names)
    pairs = corpus.distinct_of[listed]
    if corpus.texts and column != "off" and (loose := ~np.isin(order, pairs)).any():
        copies = pair_near_copies([corpus.texts[row] for row in order])
        if not _are_templates(np.bincount(_connect(copies, size))):
            pairs = np.concatenate([pairs, order[copies[loose[copies].any(axis=1)]]])
    families = _connect(pairs, size)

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


def _are_templates(sizes: np.ndarray) -> bool:
    """Where most texts are in a few huge groups of near-copies, as in a log, those groups are the topics."""
    return bool(sizes[sizes >= max(_TEMPLATE_TEXTS, _TEMPLATE_SHARE * sizes.sum())].sum() > sizes.sum() / 2)


def _connect(pairs: np.ndarray, size: int) -> np.ndarray:
    return connected_components(coo_array((np.ones(len(pairs)), pairs.T), shape=(size, size)), directed=False)[1]


def _find_columns(corpus: Corpus, column: str | None) -> list[str]:
    """Exports that were merged may each have their own column, but a record follows only the first that it fills."""
    names = corpus.source.column_names
    if column:
        return [] if column == "off" else [require_column({name: [] for name in names}, column, "data.family")]
    found = [name for name in names if fold_name(name) in FAMILY_WORDS]
    return sorted(found, key=lambda name: FAMILY_WORDS.index(fold_name(name)))


def _pair_by_columns(corpus: Corpus, names: Sequence[str]) -> np.ndarray:
    """Pairs of records. A cell is a family's id, or a list of its members, which may differ between them."""
    first: dict[tuple[str, str], int] = {}
    pairs = []
    for row, cells in enumerate(zip(*(corpus.source[name][:] for name in names), strict=True)):
        for name, cell in zip(names, cells, strict=True):
            members = (one.strip().casefold() for one in _SEPARATOR.split(cell))
            if corpus.distinct_of[row] != NONE and (known := [one for one in members if not _NO_FAMILY.fullmatch(one)]):
                pairs += [(first.setdefault((name, one), row), row) for one in known]
                break
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)
