"""A finished run is clustered again with another k, into a run folder of its own."""

import hashlib
import shutil
from pathlib import Path

from stk_train.atomic import replacing
from stk_train.config.finished import Request
from stk_train.config.loader import load_recipe
from stk_train.console import say
from stk_train.errors import UserError
from stk_train.pipeline.finish import deliver, summarise_division
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.summary import summarise
from stk_train.results import Result
from stk_train.run.folder import RunFolder
from stk_train.scoring.protocol import Protocol
from stk_train.topics.clusterers import Geometry, divide, rescore

_INHERITED = ("best", "best_trained", "maps", "store", "metrics.jsonl", "recipe.yaml")


def recluster(request: Request) -> Path:
    """Returns the new folder. The run's own is left as it is."""
    run, asked = read_finished_run(request.run), request.settings.cluster.k
    k = run.result.curve.k if asked == "auto" else asked
    geometry = Geometry.from_arrays(run.store.read_arrays("geometry"))
    if k > (limit := len(geometry.mapped) // 2):
        raise UserError(f"cluster.k={k} is too many for a map of {len(geometry.mapped):,} texts. Use {limit} or fewer.")
    origin = request.run.resolve()
    folder = RunFolder(request.out or origin.with_name(f"{origin.name}-k{k}"))
    digest = hashlib.sha256((origin / "result.json").read_bytes()).hexdigest()
    identity = {"the run it was made from": digest, "cluster.k": k}
    try:
        result = folder.read_finished(identity)
    except UserError:
        raise UserError(f"{folder.root} holds other work. Nothing was changed. Set out to a new folder.") from None
    if any(folder.root.resolve().is_relative_to(origin / name) for name in _INHERITED):
        raise UserError(f"out={folder.root} lies in a part of the run that is copied. Set out to a new folder.")
    if result:
        say("These clusters are already made, so there is nothing to do.")
    else:
        with folder.claim(identity, run.store.folder.read_language()):
            result = _cluster_into(folder, run, geometry, k, request.settings.hardware.count_threads())
    say(summarise(result, str(folder.root)))
    return folder.root


def _cluster_into(folder: RunFolder, run: FinishedRun, geometry: Geometry, k: int, threads: int) -> Result:
    recipe = load_recipe(str(run.store.folder / "recipe.yaml"), {})
    # The maps that are stored settle the number of seeds, whatever has been done to the recipe since.
    protocol = Protocol(recipe.cluster.model_copy(update={"runs": len(geometry.layouts) // 2}), recipe.seed, threads)
    records, vectors = run.records, run.store.read_vectors(run.records)
    division = divide(vectors, geometry, k, protocol, records.weights)
    scores = run.result.final if k == run.result.k else rescore(vectors, geometry, k, protocol, records.labels)
    changes = {"silhouette": scores.map.silhouette.mean, "noise_silhouette": scores.map.floor.mean, "final": scores}
    result = run.result.model_copy(
        update={"k": k, "reclustered": True, **changes, **summarise_division(division, records)}
    )
    for source in filter(Path.exists, (run.store.folder / name for name in _INHERITED)):
        with replacing(folder / source.name) as partial:
            if source.is_dir():
                # A link in someone else's folder must not pull in a file of this machine.
                shutil.copytree(source, partial, symlinks=True, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, partial, follow_symlinks=False)
    deliver(folder, result, records, vectors, geometry, division)
    folder.finish(result)
    return result
