"""The arguments of the commands that start from a finished run."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from stk_train.config.loader import load_recipe
from stk_train.config.schema import Recipe
from stk_train.errors import UserError

_DATA: tuple[str, ...] = (
    "data.path",
    "data.dataset",
    "data.subset",
    "data.split",
    "data.text",
    "data.encoding",
    "data.embeddings",
)
_DATA += ("data.year", "data.id", "data.record")
_EMBEDDING = ("hardware.threads", "hardware.precision", "hardware.device", "hardware.fast")
_WRITING = ("report.by", "report.language", "names.model", "names.url", "names.timeout")
FINISHED_COMMANDS = {
    "recluster": ("run.dir", "cluster.k", "cluster.categories", *_WRITING, "out", "hardware.threads"),
    "edit": ("run.dir", "edits", *_WRITING, "data.year", "out", "hardware.threads"),
    "update": ("run.dir", *_DATA, *_WRITING, "out", *_EMBEDDING),
    "assign": ("run.dir", *_DATA, "out", *_EMBEDDING),
    "report": ("run.dir",),
}


@dataclass(frozen=True)
class Request:
    command: str
    run: Path
    settings: Recipe
    """What was given, and defaults for the rest. The run's own recipe is in its folder."""
    typed_keys: frozenset[str]
    out: Path | None
    edits: Path | None


def load_request(command: str, values: dict[str, str]) -> Request:
    """The checked arguments of `command`, from the command line's `values`.

    A key that the command does not take is refused. It would be ignored, since the run has settled it.
    """
    known = FINISHED_COMMANDS[command]
    if unknown := [key for key in values if key not in known]:
        nearest = "".join(f" Did you mean {key}?" for key in get_close_matches(unknown[0], known, n=1))
        raise UserError(f"`stk {command}` has no key {unknown[0]!r}.{nearest} It takes: {', '.join(known)}.")
    settings = load_recipe(None, {key: value for key, value in values.items() if key not in ("out", "edits")})
    if not settings.run.dir:
        raise UserError("Name the finished run, such as run.dir=checkpoints/my-run.")
    if command == "recluster" and ("cluster.k" in values) == bool(settings.cluster.categories):
        raise UserError("Name the number of clusters, such as cluster.k=8, or else cluster.categories=FILE.")
    if command == "edit" and not (values.get("edits") or values.keys() & {*_WRITING, "data.year"}):
        raise UserError("Name the file of edits, such as edits=edits.yaml.")
    if command in ("assign", "update") and not (settings.data.is_given or settings.data.embeddings):
        raise UserError("Name the new documents, such as data.path=new.csv.")
    out, edits = (Path(values[key]).expanduser().absolute() if values.get(key) else None for key in ("out", "edits"))
    return Request(command, settings.run.dir, settings, frozenset(values), out, edits)
