"""New documents join the clusters of their nearest texts in a finished run, or are marked as fitting none."""

from itertools import compress

import numpy as np
import pyarrow as pa

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.corpus.language import classify, find_main_language
from stk_train.errors import UserError
from stk_train.maps.placing import place_all
from stk_train.pipeline.analysis import gather_records
from stk_train.pipeline.newcomers import drop_topic_layer, read_newcomers
from stk_train.records import Records
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.spreadsheet import tabulate_records, write_csv
from stk_train.report.workbook import write_workbook
from stk_train.results import NONE
from stk_train.topics.membership import find_peers
from stk_train.topics.strangers import find_strangers

_MAX_KNOWN_TEXTS = 10_000


def assign(request: Request) -> pa.Table:
    """A row for each record of the data that `request` names, in order, with its topics in the request's run."""
    run, threads = read_finished_run(request.run), request.settings.hardware.count_threads()
    known = run.store.read_vectors(run.records)
    newcomers = read_newcomers(request, run, known.shape[1])
    corpus, records = newcomers.corpus, gather_records(newcomers.corpus)
    vectors, is_readable = newcomers.embed(np.arange(corpus.counts.distinct))
    peers = find_peers(known, vectors, threads)
    assignment = run.tree.assign(peers)
    fits = peers.is_known | (is_readable & ~_find_strangers(run, known, records, vectors, threads))
    clusters = np.concatenate([run.tree.cluster_labels, assignment.labels[run.tree.main]])
    points = place_all(np.concatenate([known, vectors]), clusters, np.arange(len(known)), run.points, threads)
    is_excluded = fits & (assignment.labels[0] == NONE)
    fitting, unfit, excluded = (int(records.weights[one].sum()) for one in (fits & ~is_excluded, ~fits, is_excluded))
    say(f"Assigned: {fitting:,}. Fitting no cluster: {unfit:,}. With no text: {corpus.counts.empty:,}.")
    if excluded:
        say(f"Excluded, like the records nearest to them: {excluded:,}.")
    if unread := int(records.weights[~is_readable & ~fits].sum()):
        say(f"Of those that fit none, the run's model cannot read {unread:,}. Check their language and data.encoding.")
    return tabulate_records(records, run.tree, assignment, points[len(known) :], fits)


def _find_strangers(run: FinishedRun, known: np.ndarray, new: Records, vectors: np.ndarray, threads: int) -> np.ndarray:
    """Words tell more than vectors alone, but only within one language."""
    rows = run.records.families[:: 1 + len(run.records.families) // _MAX_KNOWN_TEXTS]
    known, vectors = drop_topic_layer(run, known[rows]), drop_topic_layer(run, vectors)
    own, texts = run.records.list_texts(rows), new.list_texts(np.arange(len(vectors)))
    language, strangers = find_main_language(own)[0], np.empty(len(vectors), dtype=bool)
    has_words = np.array([bool(text) and classify(text[:500]) == language for text in texts])
    if has_words.any():
        strangers[has_words] = find_strangers(
            known, vectors[has_words], threads, (own, list(compress(texts, has_words)))
        )
    if not has_words.all():
        strangers[~has_words] = find_strangers(known, vectors[~has_words], threads)
    return strangers


def write_assignments(request: Request) -> None:
    """Assigns the documents that `request` names, and writes the table to its `out`."""
    out = request.out
    if not out or out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError("Name the .csv or .xlsx file to write, such as out=assigned.csv.")
    if out.exists():
        raise UserError(f"out={out} exists, and would be lost. Name a new file, or delete that one.")
    (write_csv if out.suffix.lower() == ".csv" else write_workbook)(out, assign(request))
    say(f"Wrote {out}")
