"""The run folder: its layout, atomic writes, and whose run it holds."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from stk_train.errors import UserError
from stk_train.results import FORMAT, Result

Identity = dict[str, Any]

_LOCK, _CLAIM = ".lock", "run.json"
_CONTENTS = (
    *("recipe.yaml", "metrics.jsonl", "result.json", "clusters.csv", "embeddings.npy", "report.html"),
    *("map.png", "elbow.png", "maps", "best", "best_trained", "progress", "wandb"),
)
_ANOTHER = "Nothing was changed. Set run.dir to a new folder."


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write a file or folder at. It gets its real name only once it is whole."""
    # One fixed name, so the remains of killed runs do not pile up.
    partial = path.with_name(f".partial-{path.name}")
    _remove(partial)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        for written in filter(Path.is_file, [partial, *partial.rglob("*")]):
            with written.open("ab") as file:
                os.fsync(file.fileno())
        if partial.is_dir():
            _remove(path)
        partial.replace(path)
    except Exception as error:
        # torch and safetensors each report a full disk in their own way.
        if shutil.disk_usage(path.parent).free < 2**20:
            raise UserError(f"The disk is full, so {path} was not written. Free some space and run again.") from error
        raise
    finally:
        _remove(partial)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def default_folder(recipe_name: str, corpus_file: str, identity: Identity) -> Path:
    """The same for every process and every attempt at one run, and for no other run."""
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return Path("checkpoints", f"{recipe_name}-{Path(corpus_file).stem[:40]}-{digest[:8]}").absolute()


@dataclass(frozen=True)
class RunFolder:
    root: Path

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    @property
    def progress(self) -> Path:
        """What only an unfinished run needs."""
        return self.root / "progress"

    @property
    def state(self) -> Path:
        return self.progress / "state.pt"

    def candidate(self, step: int) -> Path:
        return self.progress / f"step-{step}"

    def read_finished(self, identity: Identity) -> Result | None:
        """This run's result, if it has one. A folder in which anything would be overwritten is refused."""
        if (self / _CLAIM).is_file():
            held = self._read_claim()["identity"]
            if changed := [key for key in identity if held.get(key) != identity[key]]:
                details = ", ".join(f"{key} (was {held.get(key)})" if "." in key else key for key in changed)
                raise UserError(f"{self.root} holds a different run. What differs: {details}. {_ANOTHER}")
            finished = self / "result.json"
            return Result.model_validate_json(finished.read_bytes()) if finished.is_file() else None
        if taken := [path for path in (self / name for name in _CONTENTS) if path.exists()]:
            raise UserError(f"{self.root} is not a run, and {taken[0].name} in it would be overwritten. {_ANOTHER}")
        return None

    def claim(self, identity: Identity) -> tuple[FileLock, str]:
        """Takes the folder for this process. Returns the lock to release, and the run's lasting id."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UserError(f"Another process is working in {self.root}. Wait for it, or set run.dir.") from None
        if self.read_finished(identity):
            raise UserError(f"Another process has just finished this run in {self.root}. Look at its files.")
        if not (self / _CLAIM).is_file():
            claim = {"format": FORMAT, "id": uuid.uuid4().hex[:12], "identity": identity}
            write_text(self / _CLAIM, json.dumps(claim, indent=2))
        return lock, self._read_claim()["id"]

    def keep_candidates(self, steps: set[int]) -> None:
        for path in set(self.progress.glob("step-*")) - set(map(self.candidate, steps)):
            _remove(path)

    def export(self, step: int, name: str) -> None:
        # A copy, so that a kill before the result is written leaves the candidate to resume from.
        with replacing(self / name) as partial:
            shutil.copytree(self.candidate(step) / "model", partial)

    def finish(self, result: Result) -> None:
        """result.json is written last, and marks the run as finished."""
        write_text(self / "result.json", result.model_dump_json(indent=2))
        self.discard_progress()

    def discard_progress(self) -> None:
        shutil.rmtree(self.progress, ignore_errors=True)

    def _read_claim(self) -> dict[str, Any]:
        try:
            claim = json.loads((self / _CLAIM).read_bytes())
            return {"id": claim["id"], "identity": claim["identity"]}
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self / _CLAIM} is damaged, or belongs to another program. {_ANOTHER}") from None


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
