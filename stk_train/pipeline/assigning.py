"""New documents join the clusters of their nearest texts in a finished run, a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from stk_train.console import hiding_progress, progress, say
from stk_train.corpus.counting import duplicate_key
from stk_train.corpus.language import classify, find_main_language
from stk_train.maps.placing import place_among
from stk_train.pipeline.appending import list_keys
from stk_train.pipeline.newcomers import Newcomers, drop_topic_layer
from stk_train.pipeline.saved_blocks import Places, SavedBlocks
from stk_train.report.finished_run import FinishedRun
from stk_train.report.spreadsheet import tabulate_records
from stk_train.results import NONE
from stk_train.topics.membership import find_peers
from stk_train.topics.strangers import StrangerTest
from stk_train.topics.tree import Assignment

_BLOCK = 16_384
_MAX_KNOWN_TEXTS = 10_000


def embed_blocks(
    newcomers: Newcomers, known: np.ndarray, done: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each block of the distinct texts of `newcomers`: their positions, vectors, and whether each can be read.

    `known` has the vectors of their run. Launched processes share the embedding, so each must go through all blocks
    but the first few, which the main process has `done`.
    """
    size = newcomers.counts.distinct
    newcomers.check_readable(np.arange(size))
    keys = list_keys(newcomers.run.records, None) if newcomers.ready is None else []
    own, done = {key: row for row, key in enumerate(keys)}, newcomers.follow_main(done)
    with progress("Assigning", size, "text", min(done * _BLOCK, size)) as bar:
        for rows in _cut_blocks(size)[done:]:
            # Another precision would give one of the run's own texts a slightly different vector, and it must not move.
            twins = np.array([own.get(duplicate_key(text), NONE) for text in newcomers.records.list_texts(rows)])
            vectors, is_readable, is_new = known[twins], np.ones(len(rows), dtype=bool), twins == NONE
            if is_new.any():
                with hiding_progress():
                    vectors[is_new], is_readable[is_new] = newcomers.embed(rows[is_new])
            yield rows, vectors, is_readable
            bar.update(len(rows))


def assign_blocks(newcomers: Newcomers, known: np.ndarray, folder: Path | None = None) -> Iterator[pa.Table]:
    """The table with a row for each record of `newcomers`, in parts. `known` has the vectors of their run.

    No vector outlives its block. Each text's few results do, since a later record may repeat it. They are also
    saved in any `folder`, and those that are already there are not worked out again.
    """
    records, size, tree = newcomers.records, newcomers.counts.distinct, newcomers.run.tree
    labels, firmness = np.empty((len(tree.levels), size), dtype=int), np.empty(size)
    points, fits, is_unread = np.empty((size, 2), np.float32), np.empty(size, bool), np.empty(size, bool)
    # Texts are numbered as they first appear, so the records before a text's first have only earlier texts.
    starts = np.concatenate([[0], records.first_rows[1:], [len(records.distinct_of)]])
    for rows, own in zip(_cut_blocks(size), _place_blocks(newcomers, known, folder), strict=True):
        labels[:, rows], firmness[rows], points[rows] = own.labels, own.firmness, own.points
        fits[rows], is_unread[rows] = own.fits, own.is_unread
        span = slice(starts[rows[0]], starts[rows[-1] + 1])
        part = replace(
            records, source=records.source[span], fields=records.fields[span], distinct_of=records.distinct_of[span]
        )
        yield tabulate_records(part, tree, Assignment(labels, firmness), points, fits, first_row=span.start + 1)
    is_excluded = fits & (labels[0] == NONE)
    fitting, unfit, excluded, unread = (
        int(records.weights[one].sum()) for one in (fits & ~is_excluded, ~fits, is_excluded, is_unread)
    )
    say(f"Assigned: {fitting:,}. Fitting no cluster: {unfit:,}. With no text: {newcomers.counts.empty:,}.")
    if excluded:
        say(f"Excluded, like the records nearest to them: {excluded:,}.")
    if unread:
        say(f"Of those that fit none, the run's model cannot read {unread:,}. Check their language and data.encoding.")


def _cut_blocks(size: int) -> list[np.ndarray]:
    return np.split(np.arange(size), range(_BLOCK, size, _BLOCK))


def _place_blocks(newcomers: Newcomers, known: np.ndarray, folder: Path | None) -> Iterator[Places]:
    run, threads = newcomers.run, newcomers.request.settings.hardware.count_threads()
    tree, strangers = run.tree, _Strangers(run, known, threads)
    saved = SavedBlocks(folder, newcomers, known) if folder and newcomers.counts.distinct >= _BLOCK else None
    if earlier := saved.read() if saved else []:
        say(f"Resuming after {len(earlier) * _BLOCK:,} texts.")
    yield from earlier
    for number, (rows, vectors, is_readable) in enumerate(embed_blocks(newcomers, known, len(earlier)), len(earlier)):
        with hiding_progress():
            peers = find_peers(known, vectors, threads)
            fits = peers.is_known | (is_readable & ~strangers.find(vectors, newcomers.records.list_texts(rows)))
        placed = tree.assign(peers)
        points = place_among(peers.distances, peers.rows, placed.labels[tree.main], tree.cluster_labels, run.points)
        places = Places(placed.labels, placed.firmness, points, fits, ~is_readable & ~fits)
        # Only a full block is saved, so a small job that fails leaves nothing behind.
        if saved and len(rows) == _BLOCK:
            saved.write(number, places)
        yield places


class _Strangers:
    """Words tell more than vectors alone, but only within one language. Each test is fitted when first needed."""

    def __init__(self, run: FinishedRun, known: np.ndarray, threads: int) -> None:
        rows = run.records.families[:: 1 + len(run.records.families) // _MAX_KNOWN_TEXTS]
        known, texts = drop_topic_layer(run, known[rows]), run.records.list_texts(rows)
        self._size, self._language = known.shape[1], find_main_language(texts)[0]
        self._with_words = cache(partial(StrangerTest, known, threads, texts))
        self._without_words = cache(partial(StrangerTest, known, threads))

    def find(self, vectors: np.ndarray, texts: Sequence[str]) -> np.ndarray:
        has_words = np.array([bool(text) and classify(text[:500]) == self._language for text in texts])
        strangers = np.empty(len(vectors), dtype=bool)
        for rows, fit in ((has_words, self._with_words), (~has_words, self._without_words)):
            if rows.any():
                strangers[rows] = fit().find(vectors[rows, : self._size], list(compress(texts, rows)))
        return strangers
