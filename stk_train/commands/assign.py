"""New documents join the clusters of their nearest texts in a finished run, or are marked as fitting none."""

import numpy as np
import pyarrow as pa

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.corpus.cleaning import join_text
from stk_train.corpus.language import classify, find_main_language
from stk_train.corpus.names import TEXT_FIELDS
from stk_train.corpus.prepare import Corpus, load_corpus
from stk_train.corpus.vectors import load_embedded_corpus
from stk_train.errors import UserError
from stk_train.maps.placing import place_all
from stk_train.pipeline.analysis import gather_records
from stk_train.records import Records
from stk_train.report.accounting import account_for
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.spreadsheet import tabulate_records, write_csv
from stk_train.report.workbook import write_workbook
from stk_train.run.folder import RunFolder
from stk_train.topics.lexical import find_strangers
from stk_train.topics.membership import find_isolation_limit, find_peers

_MAX_KNOWN_TEXTS = 20_000


def assign(request: Request) -> pa.Table:
    """A row for each record of the data that `request` names, in order, with its topics in the request's run."""
    run, threads = read_finished_run(request.run), request.settings.hardware.count_threads()
    known = run.store.read_vectors(run.records)
    corpus, vectors, is_readable = _read_and_embed(request, run)
    if not len(vectors):
        raise UserError("Every row of data.embeddings is zero, which marks an empty record. Check the file.")
    if vectors.shape[1] != known.shape[1]:
        raise UserError(
            f"data.embeddings has {vectors.shape[1]} dimensions, and the run has {known.shape[1]}. "
            "Embed the new documents with the model that made the run's vectors."
        )
    records = gather_records(corpus)
    peers = find_peers(known, vectors, threads)
    assignment, is_near = run.tree.assign(peers), peers.isolation <= find_isolation_limit(known, threads)
    fits = peers.is_known | (is_near & is_readable & ~_find_strange_wording(run.records, records))
    clusters = np.concatenate([run.tree.cluster_labels, assignment.labels[run.tree.main]])
    points = place_all(np.concatenate([known, vectors]), clusters, np.arange(len(known)), run.points, threads)
    fitting, unfit = int(records.weights[fits].sum()), int(records.weights[~fits].sum())
    say(f"Assigned: {fitting:,}. Fitting no cluster: {unfit:,}. With no text: {corpus.counts.empty:,}.")
    if unread := int(records.weights[~is_readable & ~fits].sum()):
        say(f"Of those that fit none, the run's model cannot read {unread:,}. Check their language and data.encoding.")
    return tabulate_records(records, run.tree, assignment, points[len(known) :], fits)


def _find_strange_wording(own: Records, new: Records) -> np.ndarray:
    """A tuned model pulls any text towards its topics. Words tell more, but only within one language."""
    known = _join_fields(own, own.first_rows[:: 1 + len(own.first_rows) // _MAX_KNOWN_TEXTS])
    texts, (language, _) = _join_fields(new, new.first_rows), find_main_language(known)
    return find_strangers(known, [text if classify(text[:500]) == language else "" for text in texts])


def _join_fields(records: Records, rows: np.ndarray) -> list[str]:
    return join_text({name: records.list_field(name, rows) for name in TEXT_FIELDS})


def _read_and_embed(request: Request, run: FinishedRun) -> tuple[Corpus, np.ndarray, np.ndarray]:
    """The third result tells whether the model can read each distinct text."""
    recipe, data = RunFolder(request.run).read_recipe(), request.settings.data
    if data.embeddings:
        corpus, vectors = load_embedded_corpus(data.embeddings, data)
        say(account_for(corpus.counts))
        return corpus, vectors, np.ones(len(vectors), dtype=bool)
    if not run.result.model:
        raise UserError(
            "This run was made from vectors, so it has no model. Add the new ones as data.embeddings=F.npy."
        )
    if "data.text" not in request.typed_keys:
        data = data.model_copy(update={"text": recipe.data.text})
    corpus = load_corpus(data, shared=run.records.shared)
    say(account_for(corpus.counts))
    if not corpus.texts:
        raise UserError(
            f"No record in {corpus.counts.file} has any text. Check that data.text names the right columns."
        )

    return corpus, *_embed(request, corpus.texts, recipe.model.max_unknown_share)


def _embed(request: Request, texts: list[str], max_unknown_share: float) -> tuple[np.ndarray, np.ndarray]:
    from stk_train.encoder.coverage import count_unknown
    from stk_train.encoder.embed import embed
    from stk_train.encoder.forward import Encoder
    from stk_train.encoder.saved import load_saved_model
    from stk_train.hardware import start_hardware

    model, hardware = load_saved_model(request.run / "best"), start_hardware(request.settings.hardware)
    encoder = Encoder(model, hardware)
    rows = encoder.tokenize(texts)
    unknown, lengths = count_unknown(encoder.tokenize, rows), np.array([len(row) for row in rows])
    if not (is_readable := unknown <= max_unknown_share * lengths).any():
        raise UserError(
            f"The run's model cannot read these documents: {unknown.sum() / lengths.sum():.0%} of their tokens are "
            "unknown. Give documents in the run's language, or check data.encoding."
        )
    return embed(encoder, rows, hardware), is_readable


def write_assignments(request: Request) -> None:
    """Assigns the documents that `request` names, and writes the table to its `out`."""
    out = request.out
    if not out or out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError("Name the .csv or .xlsx file to write, such as out=assigned.csv.")
    if out.exists():
        raise UserError(f"out={out} exists, and would be lost. Name a new file, or delete that one.")
    (write_csv if out.suffix.lower() == ".csv" else write_workbook)(out, assign(request))
    say(f"Wrote {out}")
