"""A run folder that is made from a finished run: by `recluster`, `edit` or `update`. The first is never changed."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stk_train.atomic import replacing, write_text
from stk_train.config.finished import Request
from stk_train.config.loader import change_saved_recipe
from stk_train.console import say
from stk_train.corpus.breakdowns import check_breakdowns
from stk_train.errors import UserError
from stk_train.naming.renaming import rename_topics
from stk_train.pipeline.finish import MappedCorpus
from stk_train.report.finished_run import FinishedRun
from stk_train.results import FORMAT, Result
from stk_train.run.folder import Identity, RunFolder
from stk_train.run.store import Store
from stk_train.topics.tree import TopicTree

_INHERITED = ("best", "best_trained", "maps", "edits", "metrics.jsonl", "recipe.yaml", "store/untuned.npz")


@dataclass(frozen=True)
class Derived:
    corpus: MappedCorpus
    tree: TopicTree
    result: Result
    changes: list[str]
    """All that has been done to the topics since they were found, a sentence each."""
    points: np.ndarray | None = None
    """The distinct texts' places on the map, if they are settled."""
    edits: str = ""
    """The text of an edits file, to keep in the folder."""


def read_corpus(run: FinishedRun, threads: int) -> MappedCorpus:
    """All that the clusters of the finished `run` were made from."""
    vectors = run.store.read_vectors(run.records)
    return MappedCorpus(run.records, vectors, *run.store.read_maps(), *run.store.read_clusterer(vectors, threads))


def derive_run(
    request: Request, run: FinishedRun, suffix: str, identity: Identity, make: Callable[[], Derived]
) -> RunFolder:
    """Writes what `make` gives to the `request`'s out, or else beside `run` under its name and `suffix`.

    `identity` tells this work from any other on that run. Nothing is written until `make` has succeeded, and nothing
    is made twice. The result is the new folder.
    """
    origin, parent = request.run.resolve(), run.store.folder
    folder = RunFolder(request.out or origin.with_name(f"{origin.name}-{suffix}"))
    if folder.root.resolve().is_relative_to(origin):
        raise UserError(f"out={folder.root} lies in the run, which is never changed. Set out to a new folder.")
    keys = ("report.by", "report.language", *["data.year"] * (request.command == "edit"))
    changes = {
        key: one for key, one in request.settings.defining_settings().items() if key in request.typed_keys & set(keys)
    }
    sources = [path for path in (origin / "result.json", origin / "store/topics.json") if path.is_file()]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    identity = {
        "the run it was made from": digest,
        **identity,
        **changes,
        "the naming model": request.settings.names.model,
    }
    try:
        if folder.read_finished(identity):
            say("This is already done, so there is nothing to do.")
            return folder
    except UserError:
        raise UserError(f"{folder.root} holds other work. Nothing was changed. Set out to a new folder.") from None
    derived = make()
    check_breakdowns(derived.corpus.records.source.column_names, request.settings.report.by)
    # `stk compare` reads from the identity which model and labels the run had.
    with folder.claim(parent.read_identity() | identity, parent.read_language()):
        _inherit(parent, folder)
        if changes:
            write_text(
                folder / "recipe.yaml", change_saved_recipe((parent / "recipe.yaml").read_text("utf-8"), changes)
            )
        if derived.edits:
            write_text(folder / f"edits/{len(list(parent.root.glob('edits/*'))) + 1}.yaml", derived.edits)
        Store(folder).write_changes(derived.changes)
        result = derived.result.model_copy(update={"format": FORMAT})
        tree = rename_topics(derived.tree, derived.corpus.records, request.settings.names)
        derived.corpus.write(folder, result, tree, request.settings.hardware.count_threads(), derived.points)
        folder.finish(result)
    return folder


def _inherit(parent: RunFolder, folder: RunFolder) -> None:
    for source in filter(Path.exists, [*(parent / name for name in _INHERITED), *parent.root.glob("store/step-*.npz")]):
        with replacing(folder.root / source.relative_to(parent.root)) as partial:
            if source.is_dir():
                # A link in someone else's folder must not pull in a file of this machine.
                shutil.copytree(source, partial, symlinks=True, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(source, partial, follow_symlinks=False)
