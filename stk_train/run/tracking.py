"""metrics.jsonl is the record, and wandb mirrors it. Neither ever gets a record's text."""

import json
import math
import os
from pathlib import Path
from typing import Any, Literal

lazy import wandb

from stk_train.config.schema import Recipe, WandbConfig, flatten
from stk_train.errors import UserError
from stk_train.results import Scores
from stk_train.run.folder import RunFolder

# wandb reports its own errors over the network unless it is told not to, even when it is offline.
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")


def check_wandb(config: WandbConfig) -> None:
    """Refuses an online `config` if wandb cannot log in, since wandb would prompt for a missing key."""
    if _choose_mode(config) == "online":
        remedy = "Run `wandb login`, set WANDB_API_KEY, or use wandb.mode=offline."
        try:
            # Beside a notebook's own run, wandb.login does nothing and returns False.
            logged_in = bool(wandb.run and not wandb.run.offline) or wandb.login(prompt=False)
        except wandb.Error as error:
            raise UserError(f"wandb is online, but its login failed ({error}). {remedy}") from None
        if not logged_in:
            raise UserError(f"wandb is online, but there is no API key. {remedy}")


def name_scores(scores: Scores, prefix: str) -> dict[str, float]:
    """The means and standard deviations in `scores`, by metric names such as "`prefix`/map_silhouette"."""
    spreads = {
        f"{prefix}/{space_name}_{name}": spread
        for space_name, space in (("map", scores.map), ("embeddings", scores.embeddings))
        for name, spread in {"silhouette": space.silhouette, "floor": space.floor, **space.agreement}.items()
    }
    fixed = {"topic_silhouette": scores.topic_silhouette, "word_silhouette": scores.word_silhouette}
    spreads |= {f"{prefix}/{name}": spread for name, spread in fixed.items() if spread}
    means = {name: one.mean for name, one in spreads.items()}
    search = {} if scores.search is None else {f"{prefix}/search": scores.search}
    return means | {f"{name}_std": one.std for name, one in spreads.items()} | search


class Tracker:
    def __init__(self, folder: RunFolder, recipe: Recipe, run_id: str, kept_bytes: int) -> None:
        """Lines past `kept_bytes` are from steps that a resumed run takes again."""
        self.file = (folder / "metrics.jsonl").open("ab")
        self.file.truncate(min(kept_bytes, self.size))
        self.run: Any = None
        # Even a disabled run would take the place of a notebook's own.
        if (mode := _choose_mode(recipe.wandb)) == "disabled":
            return
        try:
            self.run = wandb.init(
                mode=mode,
                project=recipe.wandb.project,
                id=run_id,
                # A notebook may have a wandb run of its own, which must be neither joined nor ended.
                reinit="create_new",
                name=folder.root.name,
                dir=str(folder.root),
                resume="allow",
                config=flatten(recipe.model_dump(mode="json", exclude={"names"})),
                settings=wandb.Settings(
                    silent=mode != "online",
                    console="off",
                    disable_git=True,
                    save_code=False,
                    host="",
                    x_disable_meta=True,
                    x_disable_machine_info=True,
                    x_disable_stats=True,
                    x_save_requirements=False,
                ),
            )
        except wandb.Error as error:
            raise UserError(f"wandb did not start ({error}). Correct that, or use wandb.mode=disabled.") from None
        # wandb drops anything logged for an earlier step of its own, as after a resume.
        self.run.define_metric("*", step_metric="step")

    @property
    def size(self) -> int:
        """The length of metrics.jsonl in bytes."""
        return os.fstat(self.file.fileno()).st_size

    def log(self, step: int, values: dict[str, Any]) -> None:
        """Records the `values` of `step` in metrics.jsonl and in wandb. NaN and infinity become null."""
        # NaN is not JSON.
        row = {name: None if isinstance(one, float) and not math.isfinite(one) else one for name, one in values.items()}
        self.file.write(json.dumps({"step": step, **row}).encode() + b"\n")
        self.file.flush()
        if self.run:
            self.run.log({"step": step, **row})

    def log_picture(self, step: int, name: str, path: Path) -> None:
        """Sends the picture at `path` to wandb, as `name` at `step`."""
        if self.run:
            self.run.log({"step": step, name: wandb.Image(str(path))})

    def summarise(self, values: dict[str, Any]) -> None:
        """Adds `values` to the summary of the wandb run."""
        if self.run:
            self.run.summary.update(values)

    def close(self, failed: bool) -> None:
        """Closes metrics.jsonl and ends the wandb run, which is marked as `failed` or not."""
        self.file.close()
        if self.run:
            self.run.finish(exit_code=int(failed))


def _choose_mode(config: WandbConfig) -> Literal["online", "offline", "disabled"]:
    asked = config.mode or os.environ.get("WANDB_MODE")
    return "online" if asked == "online" else "disabled" if asked == "disabled" else "offline"
