"""`stk update`: new records join a finished run under the same topics, in a run folder of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.corpus.language import tell_languages_apart
from stk_train.maps.placing import place_all
from stk_train.pipeline.appending import append_records, count_appended, find_unseen, list_keys
from stk_train.pipeline.derived import Derived, derive_run, read_corpus
from stk_train.pipeline.finish import MappedCorpus
from stk_train.pipeline.newcomers import Newcomers, drop_topic_layer, read_newcomers
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.growth import describe_growth
from stk_train.report.summary import summarise_changes
from stk_train.results import NONE
from stk_train.topics.editing import TreeEditor
from stk_train.topics.lexical import compute_lexical_vectors
from stk_train.topics.membership import Peers, find_peers
from stk_train.topics.space import centre_languages
from stk_train.topics.strangers import find_gatherings

_MAX_COMPARED = 20_000


def update(request: Request) -> Path:
    """Adds the records that `request` names, and gives the new folder. The run's own is left as it is."""
    run, threads = read_finished_run(request.run), request.settings.hardware.count_threads()
    corpus = read_corpus(run, threads)
    newcomers = read_newcomers(request, run, corpus.vectors.shape[1])
    read = {key: value for key, value in request.settings.defining_settings().items() if key.startswith("data.")}
    identity = {"the new records": [newcomers.digest, read]}
    folder = derive_run(request, run, "updated", identity, lambda: _add(run, corpus, newcomers, threads))
    say(summarise_changes(read_finished_run(folder.root), since=len(run.store.read_changes())))
    return folder.root


def _add(run: FinishedRun, corpus: MappedCorpus, newcomers: Newcomers, threads: int) -> Derived:
    new, counts, size = newcomers.records, newcomers.counts, len(corpus.vectors)
    is_ready = newcomers.ready is not None and not run.result.model
    known = {key: text for text, key in enumerate(list_keys(run.records, corpus.vectors if is_ready else None))}
    twins = np.array([known.get(key, NONE) for key in list_keys(new, newcomers.ready if is_ready else None)])
    rows = find_unseen(run.records, new, twins)
    skipped = f"Already in the run: {counts.records - counts.empty - len(rows):,}. With no text: {counts.empty:,}."
    changes = [*run.store.read_changes(), f"Added {len(rows):,} records from {counts.file}. {skipped}"]
    if not len(rows):
        return Derived(corpus, run.tree, run.result, changes, run.points)

    records, added = append_records(run.records, new, rows, twins, run.store.folder.read_recipe().data.family)
    labels, corpus = run.tree.assignment.labels, replace(corpus, records=records)
    if len(added):
        newcomers.check_readable(added)
        vectors, is_readable = newcomers.embed(added)
        if unread := np.count_nonzero(~is_readable):
            changes.append(f"Excluded, since the run's model cannot read them: {unread:,}.")
        voted = run.tree.assign(find_peers(corpus.vectors, vectors, threads)).labels
        labels = np.hstack([labels, np.where(is_readable, voted, NONE)])[:, records.leaders]
        peers = find_peers(corpus.vectors[corpus.clusterer.rows], vectors, threads)
        peers = Peers(np.vstack([corpus.peers.distances, peers.distances]), np.vstack([corpus.peers.rows, peers.rows]))
        corpus = replace(corpus, vectors=np.vstack([corpus.vectors, vectors]), peers=peers)
    editor = TreeEditor(run.tree, labels, records, corpus.vectors)
    points = np.vstack([run.points, np.zeros((len(added), 2), dtype=run.points.dtype)])
    if len(added):
        _open_topics(run, editor, size, is_readable)
        points = place_all(corpus.vectors, editor.labels[run.tree.main], np.arange(size), run.points, threads)
    tree = editor.finish(corpus.find_others(threads))
    result = run.result.model_copy(update={"corpus": count_appended(run.result.corpus, counts, records)})
    growth = describe_growth(run.tree, tree, len(rows))
    return Derived(corpus, tree, corpus.describe_changed(result, tree), changes + growth, points)


def _open_topics(run: FinishedRun, editor: TreeEditor, size: int, is_readable: np.ndarray) -> None:
    """The first `size` distinct texts are the run's own. Excluded ones count too, so their subject is never new."""
    records = editor.records
    old, new = np.split(records.families, [records.families.searchsorted(size)])
    new = new[is_readable[new - size]]
    if not len(new):
        return
    rows = np.concatenate([old[:: 1 + len(old) // _MAX_COMPARED], new])
    texts, vectors = records.list_texts(rows), drop_topic_layer(run, editor.vectors[rows])
    # Records in another language would otherwise gather by that alone.
    languages = tell_languages_apart(texts) if any(texts) else None
    lexical = compute_lexical_vectors(texts) if languages is None else None
    vectors = vectors if languages is None else centre_languages(vectors, languages)
    usual = int(np.median([count for count in run.tree.count_families(run.records, run.tree.main) if count]))
    for gathering in find_gatherings(vectors, lexical, rows >= size, usual):
        editor.open_branch(np.flatnonzero(np.isin(records.leaders, rows[gathering])))
