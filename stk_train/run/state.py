"""What an unfinished run saves, and the checks that it passes before a run resumes from it."""

import hashlib
import json
import pickle
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stk_train.atomic import replacing
from stk_train.checksums import find_damage, seal
from stk_train.config.schema import Recipe
from stk_train.errors import UserError
from stk_train.results import FORMAT
from stk_train.run.folder import RunFolder
from stk_train.run.history import History

_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, pickle.UnpicklingError),
    *(OSError, RuntimeError, EOFError, LookupError, TypeError, ValueError),
)


class SavedState:
    def __init__(self, folder: RunFolder, recipe: Recipe, texts: Sequence[str]) -> None:
        """For the run of `recipe` in `folder`, on these distinct `texts`."""
        self.folder, self.recipe = folder, recipe
        # The run's identity covers the files. Another release may prepare other texts from them.
        digest = hashlib.sha256()
        for text in texts:
            digest.update(json.dumps(text).encode())
        self.texts = digest.hexdigest()

    def write(self, history: History, trainer: dict[str, Any]) -> None:
        """Saves the `history` and the `trainer`'s state, and deletes the checkpoints that can no longer win."""
        state = {"format": FORMAT, "texts": self.texts, "history": history.model_dump_json(), "trainer": trainer}
        with replacing(self.folder.state) as path, path.open("wb") as file:
            torch.save(state, file)
        # Only now has the saved history stopped referring to the earlier leader.
        self.folder.keep_candidates(self.find_leaders(history))

    def read(self) -> tuple[History, dict[str, Any]]:
        """The history and the trainer's state. Both are empty if nothing was saved."""
        if not self.folder.state.is_file():
            return History(), {}
        try:
            # torch.load skips the checksums that torch.save writes.
            with zipfile.ZipFile(self.folder.state) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
            state = torch.load(self.folder.state, map_location="cpu", weights_only=True)
            if state["format"] != FORMAT:
                raise ValueError
            texts, history, trainer = state["texts"], History.model_validate_json(state["history"]), state["trainer"]
        except _SIGNS_OF_DAMAGE:
            raise self._refuse(f"{self.folder.state} is damaged, or was not written by this release") from None
        if texts != self.texts:
            raise self._refuse("The files are the same, but this release prepares other texts than the saved run had")
        for step in sorted(self.find_leaders(history)):
            for part in ("model", "sample"):
                if damaged := find_damage(self.folder.candidate(step) / part):
                    raise self._refuse(f"{damaged} is damaged or missing")
        return history, trainer

    def find_leaders(self, history: History) -> set[int]:
        """The steps in `history` that can still be exported."""
        return {0, history.select(self.recipe).best_trained or 0}

    def write_candidate(self, step: int, save_model: Callable[[Path], None], sample: np.ndarray) -> None:
        """Keeps the checkpoint `step`, which `save_model` writes to a folder, and the `sample` of its vectors."""
        with replacing(self.folder.candidate(step)) as folder:
            save_model(folder / "model")
            (folder / "sample").mkdir()
            np.save(folder / "sample/vectors.npy", sample)
            seal(folder / "sample")

    def read_sample(self, step: int) -> np.ndarray:
        """The vectors that were kept with the checkpoint `step`."""
        return np.load(self.folder.candidate(step) / "sample/vectors.npy")

    def _refuse(self, cause: str) -> UserError:
        return UserError(f"{cause}. Delete {self.folder.state} to train again from step 0, or set another run.dir.")
