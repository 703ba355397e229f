"""New documents join the clusters of their nearest texts in a finished run, or are marked as fitting none."""

import numpy as np
import pyarrow as pa

from stk_train.config.finished import Request
from stk_train.config.loader import load_recipe
from stk_train.console import say
from stk_train.corpus.cleaning import join_text
from stk_train.corpus.language import classify, find_main_language
from stk_train.corpus.names import TEXT_FIELDS
from stk_train.corpus.prepare import Corpus, load_corpus
from stk_train.corpus.vectors import load_embedded_corpus
from stk_train.errors import UserError
from stk_train.maps.placing import place_all
from stk_train.pipeline.finish import gather_records
from stk_train.report.accounting import account_for
from stk_train.report.finished_run import read_finished_run
from stk_train.report.spreadsheet import tabulate_records, write_csv
from stk_train.report.workbook import write_workbook
from stk_train.results import NONE
from stk_train.run.store import Places, Records
from stk_train.topics.lexical import find_strangers
from stk_train.topics.membership import find_distance_limit, find_peers, measure_firmness

_MAX_KNOWN_TEXTS = 20_000


def assign(request: Request) -> pa.Table:
    """A row for each new record, in order."""
    run, threads = read_finished_run(request.run), request.settings.hardware.count_threads()
    known = run.store.read_vectors(run.records)
    corpus, vectors = _read_and_embed(request, has_model=bool(run.result.model))
    if not len(vectors):
        raise UserError("Every row of data.embeddings is zero, which marks an empty record. Check the file.")
    if vectors.shape[1] != known.shape[1]:
        raise UserError(
            f"data.embeddings has {vectors.shape[1]} dimensions, and the run has {known.shape[1]}. "
            "Embed the new documents with the model that made the run's vectors."
        )
    records = gather_records(corpus)
    places, fits = _place(vectors, known, run.places, _find_strange_wording(run.records, records), threads)
    fitting, unfit = int(records.weights[fits].sum()), int(records.weights[~fits].sum())
    say(f"Assigned: {fitting:,}. Fitting no cluster: {unfit:,}. With no text: {corpus.counts.empty:,}.")
    return tabulate_records(records, places, run.summaries, fits)


def _place(
    vectors: np.ndarray, known: np.ndarray, own: Places, strange: np.ndarray, threads: int
) -> tuple[Places, np.ndarray]:
    """By the rule that places the run's own texts where the map has no room for them."""
    clusters, size = np.concatenate([own.clusters, np.full(len(vectors), NONE)]), len(known)
    points, clusters = place_all(np.concatenate([known, vectors]), clusters, np.arange(size), own.points, threads)
    distances, peers, is_known = find_peers(known, vectors, threads)
    firmness = measure_firmness(clusters[size:], own.clusters[peers], np.bincount(own.clusters))
    fits = is_known | ((distances.mean(axis=1) <= find_distance_limit(known, threads)) & ~strange)
    return Places(points[size:], clusters[size:], firmness), fits


def _find_strange_wording(own: Records, new: Records) -> np.ndarray:
    """A tuned model pulls any text towards its topics. Words tell more, but only within one language."""
    known = _join_fields(own, own.first_rows[:: 1 + len(own.first_rows) // _MAX_KNOWN_TEXTS])
    texts, (language, _) = _join_fields(new, new.first_rows), find_main_language(known)
    return find_strangers(known, [text if classify(text[:500]) == language else "" for text in texts])


def _join_fields(records: Records, rows: np.ndarray) -> list[str]:
    return join_text({name: records.list_field(name, rows) for name in TEXT_FIELDS})


def _read_and_embed(request: Request, has_model: bool) -> tuple[Corpus, np.ndarray]:
    recipe, data = load_recipe(str(request.run / "recipe.yaml"), {}), request.settings.data
    if data.embeddings:
        corpus, vectors = load_embedded_corpus(data.embeddings, data)
        say(account_for(corpus.counts))
        return corpus, vectors
    if not has_model:
        raise UserError(
            "This run was made from vectors, so it has no model. Add the new ones as data.embeddings=F.npy."
        )
    corpus = load_corpus(data if "data.text" in request.given else data.model_copy(update={"text": recipe.data.text}))
    say(account_for(corpus.counts))
    if not corpus.texts:
        raise UserError(
            f"No record in {corpus.counts.file} has any text. Check that data.text names the right columns."
        )

    from stk_train.pipeline.saved_model import embed_texts

    return corpus, embed_texts(request.run, corpus.texts, request.settings.hardware, recipe.model.max_unknown_share)


def write_assignments(request: Request) -> None:
    """Assigns the documents that `request` names, and writes the table to its `out`."""
    out = request.out
    if not out or out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError("Name the .csv or .xlsx file to write, such as out=assigned.csv.")
    if out.exists():
        raise UserError(f"out={out} exists, and would be lost. Name a new file, or delete that one.")
    (write_csv if out.suffix.lower() == ".csv" else write_workbook)(out, assign(request))
    say(f"Wrote {out}")
