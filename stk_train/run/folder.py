"""The run folder: its files, and whose run it holds."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stk_train.atomic import locking, remove, replacing, write_text
from stk_train.config.loader import load_recipe, read_recipe_file
from stk_train.config.schema import Recipe
from stk_train.errors import UserError
from stk_train.results import FORMAT, Result, Value
from stk_train.run.migration import find_retired, upgrade_result

Identity = dict[str, Any]

_CLAIM = "run.json"
_CONTENTS = (
    *("recipe.yaml", "metrics.jsonl", "result.json", "clusters.csv", "embeddings.npy", "report.html"),
    *("map.png", "elbow.png", "maps", "best", "best_trained", "progress", "wandb"),
    *("clusters.xlsx", "figures", "store", "edits"),
)
_ANOTHER = "Nothing was changed. Set run.dir to a new folder."
_DEFAULTS = Recipe().defining_settings()


class _Claim(Value):
    format: int
    id: str
    identity: Identity
    language: str = "unknown"


def default_folder(recipe_name: str, corpus_file: str, identity: Identity) -> Path:
    """The folder under checkpoints/ that is named after `recipe_name`, `corpus_file` and a hash of `identity`.

    It is the same for every process and every attempt at one run, and for no other run.
    """
    # A key that a later release adds must not rename the folder. A new format must, since defaults change with it.
    chosen = {key: value for key, value in identity.items() if value != _DEFAULTS.get(key)}
    digest = hashlib.sha256(json.dumps([FORMAT, chosen], sort_keys=True).encode()).hexdigest()
    return Path("checkpoints", f"{recipe_name}-{Path(corpus_file).stem[:40]}-{digest[:8]}").absolute()


@dataclass(frozen=True)
class RunFolder:
    root: Path

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    @property
    def progress(self) -> Path:
        """The folder of what only an unfinished run needs."""
        return self.root / "progress"

    @property
    def state(self) -> Path:
        """The file that an unfinished run resumes from."""
        return self.progress / "state.pt"

    def candidate(self, step: int) -> Path:
        """The folder that keeps the checkpoint `step` while it can still be exported."""
        return self.progress / f"step-{step}"

    def read_result(self) -> Result:
        """The run's result, in today's format. A folder with no finished run is refused."""
        path = self / "result.json"
        if not (self / _CLAIM).is_file():
            raise UserError(f"{self.root} is not a run folder. Set run.dir to the folder that a run printed.")
        self._read_claim()
        if not path.is_file():
            raise UserError(f"The run in {self.root} has not finished. Run its command again, which resumes it.")
        try:
            return Result.model_validate(upgrade_result(json.loads(path.read_bytes())))
        except ValueError, LookupError, TypeError:
            raise UserError(f"{path} is damaged. Restore it, or run again with a new run.dir.") from None

    def read_recipe(self, overrides: dict[str, str] | None = None) -> Recipe:
        """The run's recipe, with the `overrides` of a command line. A retired setting has its default."""
        defaults = dict.fromkeys(self.read_retired_settings(), "null")
        return load_recipe(str(self / "recipe.yaml"), defaults | (overrides or {}))

    def read_retired_settings(self) -> dict[str, Any]:
        """The settings that the run was trained with, and that today's recipes cannot have."""
        return find_retired(read_recipe_file(str(self / "recipe.yaml")))

    def read_identity(self) -> Identity:
        """The settings, model and corpus that make this run the run that it is."""
        return self._read_claim().identity

    def read_language(self) -> str:
        """The language of the run's corpus."""
        return self._read_claim().language

    def read_finished(self, identity: Identity) -> Result | None:
        """The result of the run with this `identity`, or None if it has not finished here.

        A folder in which any other work would be overwritten is refused.
        """
        if (self / _CLAIM).is_file():
            if (changes := self._find_changes(identity)) and self._holds_work():
                raise UserError(f"{self.root} holds a different run. What differs: {', '.join(changes)}. {_ANOTHER}")
            return self.read_result() if (self / "result.json").is_file() else None
        if taken := [path for path in (self / name for name in _CONTENTS) if path.exists()]:
            raise UserError(f"{self.root} is not a run, and {taken[0].name} in it would be overwritten. {_ANOTHER}")
        return None

    @contextmanager
    def claim(self, identity: Identity, language: str) -> Iterator[str]:
        """Locks the folder for the run with this `identity` and corpus `language`, and yields the run's id."""
        with locking(self.root, "run.dir"):
            if self.read_finished(identity):
                raise UserError(f"Another process has just finished this run in {self.root}. Look at its files.")
            if not (self / _CLAIM).is_file() or self._find_changes(identity):
                # These can only be the remains of an attempt that failed before it saved anything.
                for name in _CONTENTS:
                    remove(self / name)
                claim = _Claim(format=FORMAT, id=uuid.uuid4().hex[:12], identity=identity, language=language)
                write_text(self / _CLAIM, claim.model_dump_json(indent=2))
            elif (claim := self._read_claim()).format < FORMAT:
                write_text(self / _CLAIM, claim.model_copy(update={"format": FORMAT}).model_dump_json(indent=2))
            yield self._read_claim().id

    def check_shared(self, run_id: str) -> None:
        """Refuses to go on unless this process sees the folder that the main one has claimed under `run_id`."""
        # A listing makes a network file system forget that it found nothing here a moment ago.
        for folder in filter(Path.is_dir, (self.root.parent, self.root)):
            list(folder.iterdir())
        if not (self / _CLAIM).is_file() or self._read_claim().id != run_id:
            raise UserError(
                f"{self.root} is not the folder that the first machine writes to. "
                "Set run.dir to a folder that every machine shares."
            )

    def keep_candidates(self, steps: set[int]) -> None:
        """Deletes the kept checkpoints, except those of `steps`."""
        for path in set(self.progress.glob("step-*")) - set(map(self.candidate, steps)):
            remove(path)

    def export(self, step: int, name: str) -> None:
        """Copies the model of the checkpoint `step` to the run's subfolder `name`, such as "best"."""
        # A copy, so that a kill before the result is written leaves the candidate to resume from.
        with replacing(self / name) as partial:
            shutil.copytree(self.candidate(step) / "model", partial)

    def finish(self, result: Result) -> None:
        """Writes `result` to result.json, which marks the run as finished, and deletes progress/. Call it last."""
        write_text(self / "result.json", result.model_dump_json(indent=2))
        self.discard_progress()

    def discard_progress(self) -> None:
        """Deletes progress/, which only an unfinished run needs."""
        shutil.rmtree(self.progress, ignore_errors=True)

    def _find_changes(self, identity: Identity) -> list[str]:
        # A key that the folder lacks is newer than the run, which therefore behaved as its default does.
        held = _DEFAULTS | self._read_claim().identity
        changed = [key for key in identity if held.get(key) != identity[key]]
        return [f"{key} (was {held.get(key)})" if "." in key else key for key in changed]

    def _holds_work(self) -> bool:
        saved = [self.state, self / "result.json", self / "clusters.csv"]
        # A run that does not train copies its model to best/ before it scores anything.
        if self._read_claim().identity.get("train.max_steps") != 0:
            saved.append(self / "best")
        return any(path.exists() for path in saved)

    def _read_claim(self) -> _Claim:
        try:
            claim = _Claim.model_validate_json((self / _CLAIM).read_bytes())
        except ValidationError:
            raise UserError(f"{self / _CLAIM} is damaged, or belongs to another program. {_ANOTHER}") from None
        if claim.format > FORMAT:
            raise UserError(f"{self.root} has format {claim.format}, from a later release. Upgrade stk-train.")
        return claim
