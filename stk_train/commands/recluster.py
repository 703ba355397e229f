"""A finished run is clustered again with another k, into a run folder of its own."""

import hashlib
import shutil
from pathlib import Path

from stk_train.atomic import replacing
from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.errors import UserError
from stk_train.pipeline.cut_check import check_cut
from stk_train.pipeline.finish import MappedCorpus
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.summary import summarise
from stk_train.results import FORMAT, Result
from stk_train.run.folder import RunFolder
from stk_train.scoring.protocol import Protocol
from stk_train.topics.tree import fit_tree

_INHERITED = ("best", "best_trained", "maps", "metrics.jsonl", "recipe.yaml", "store/untuned.npz")


def recluster(request: Request) -> Path:
    """Makes the clusters that `request` asks for, and gives the new folder. The run's own is left as it is."""
    run, asked = read_finished_run(request.run), request.settings.cluster.k
    k, mapped = run.result.curve.k if asked == "auto" else asked, run.store.read_maps()[0]
    if k > (limit := len(mapped) // 2):
        raise UserError(f"cluster.k={k} is too many for a map of {len(mapped):,} texts. Use {limit} or fewer.")
    origin = request.run.resolve()
    folder = RunFolder(request.out or origin.with_name(f"{origin.name}-k{k}"))
    digest = hashlib.sha256((origin / "result.json").read_bytes()).hexdigest()
    identity = {"the run it was made from": digest, "cluster.k": k}
    try:
        result = folder.read_finished(identity)
    except UserError:
        raise UserError(f"{folder.root} holds other work. Nothing was changed. Set out to a new folder.") from None
    if any(folder.root.resolve().is_relative_to(origin / name) for name in (*_INHERITED, "store")):
        raise UserError(f"out={folder.root} lies in a part of the run that is copied. Set out to a new folder.")
    if result:
        say("These clusters are already made, so there is nothing to do.")
    else:
        # `stk compare` reads from the identity which model and labels the run had.
        with folder.claim(run.store.folder.read_identity() | identity, run.store.folder.read_language()):
            result = _cluster_into(folder, run, k, request.settings.hardware.count_threads())
    say(summarise(result, str(folder.root)))
    return folder.root


def _cluster_into(folder: RunFolder, run: FinishedRun, k: int, threads: int) -> Result:
    store, records, recipe = run.store, run.records, run.store.folder.read_recipe()
    vectors, (rows, maps) = store.read_vectors(records), store.read_maps()
    corpus = MappedCorpus(records, vectors, rows, maps, *store.read_clusterer(vectors, threads))
    tree, scores = fit_tree(vectors, records, corpus.clusterer, corpus.peers, k, recipe.seed, threads), run.result.final
    protocol = Protocol(recipe.cluster, recipe.seed, threads)
    if k != scores.k:
        labels = None if records.labels is None else records.labels[rows]
        scores = protocol.rescore(vectors[rows], k, labels, maps)
    changes = {"format": FORMAT, "reclustered": True, **corpus.describe_clusters(tree, scores)}
    result = check_cut(run.result.model_copy(update=changes), store, protocol)
    sources = [
        *(store.folder / name for name in _INHERITED),
        *store.root.glob("step-*.npz"),
    ]
    for source in filter(Path.exists, sources):
        with replacing(folder.root / source.relative_to(store.folder.root)) as partial:
            if source.is_dir():
                # A link in someone else's folder must not pull in a file of this machine.
                shutil.copytree(source, partial, symlinks=True, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, partial, follow_symlinks=False)
    corpus.write(folder, result, tree, threads)
    folder.finish(result)
    return result
