"""The settings of `stk compare` and `stk sweep`."""

import math
import os
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from stk_train.config.loader import check_settings, load_recipe
from stk_train.config.schema import Recipe
from stk_train.config.section import AbsolutePath, Section
from stk_train.config.training import Names, split_names
from stk_train.errors import UserError

Reduction = Literal["tsne", "umap", "none"]

MAX_RUNS = 1000
# One value of these can hold a comma.
_COMMA_KEYS = {"data.path", "data.embeddings", "data.text", "train.paraphrases", "translate.languages"}
_COMMA_KEYS |= {"translate.prompt", "translate.cache", "report.by", "cluster.categories"}


class CompareConfig(Section):
    models: Names = Field((), description="models, checkpoints or run folders to rank, such as A,B,C")
    reductions: Annotated[tuple[Reduction, ...], BeforeValidator(split_names)] = Field(
        ("tsne", "umap", "none"), min_length=1, description="any of tsne, umap and none"
    )
    min_cluster_size: int = Field(10, ge=2, description="HDBSCAN's smallest cluster")
    out: AbsolutePath | None = Field(None, description="the folder to write; none: checkpoints/compare-CORPUS-HASH")


@dataclass(frozen=True)
class CompareRequest:
    recipe: Recipe
    config: CompareConfig
    trains: bool
    """The recipe is first run, or resumed."""
    run: Path | None
    """A finished run whose models are compared. Its own recipe then takes the place of `recipe`."""
    overrides: dict[str, str] = field(default_factory=dict)
    """What the command line changes in that run's recipe."""


@dataclass(frozen=True)
class Sweep:
    fixed: dict[str, str]
    trials: list[tuple[dict[str, str], Recipe]]
    """The swept values of each run, and its recipe."""
    out: Path | None


def load_comparison(values: dict[str, str]) -> CompareRequest:
    """The checked settings of `stk compare`, from the command line's `values`."""
    own = {key: value for key, value in values.items() if key in CompareConfig.model_fields}
    overrides = {key: value for key, value in values.items() if key not in own and key != "recipe"}
    config, name = check_settings(CompareConfig, own), values.get("recipe")
    recipe = _check_local(load_recipe(name, overrides), "compare")
    if recipe.data.embeddings:
        raise UserError("stk compare embeds the texts itself. Give data.path and models; `stk evaluate` takes vectors.")
    if name or not (run := recipe.run.dir):
        return CompareRequest(recipe, config, trains=bool(name), run=None)
    if not (run / "result.json").is_file():
        raise UserError(f"{run} holds no finished run. Finish it first, or add recipe=NAME to train there.")
    if "model.name" in overrides:
        raise UserError("A run brings its own model. Add others with models=A,B.")
    return CompareRequest(recipe, config, trains=False, run=run, overrides=overrides)


def load_sweep(values: dict[str, str]) -> Sweep:
    """The settings of `stk sweep`, with a recipe for each combination of the lists in the command line's `values`.

    Every recipe is checked before the first one runs.
    """
    folders = [values[key] for key in ("out", "run.dir") if values.get(key, "") not in ("", "null")]
    lists = {key: _split(key, value) for key, value in values.items() if key not in ("out", "run.dir")}
    swept = {key: options for key, options in lists.items() if len(options) > 1}
    fixed = {key: options[0] for key, options in lists.items() if key not in swept}
    if "recipe" not in lists or not swept:
        raise UserError("Name a recipe and the values to try, such as recipe=hydrogen train.dropout=0.1,0.3.")
    if (count := math.prod(map(len, swept.values()))) > MAX_RUNS:
        raise UserError(f"These lists make {count:,} runs, and the limit is {MAX_RUNS:,}. Shorten them.")
    trials = []
    for chosen in (dict(zip(swept, one, strict=True)) for one in product(*swept.values())):
        overrides = fixed | chosen
        trials.append((chosen, _check_local(load_recipe(overrides.pop("recipe"), overrides), "sweep")))
    if len({recipe.select.by for _, recipe in trials}) > 1:
        raise UserError("Runs with different criteria cannot be ranked together. Give select.by one value.")
    return Sweep(fixed, trials, Path(folders[0]).expanduser().absolute() if folders else None)


def _split(key: str, value: str) -> list[str]:
    if "|" in value or key in _COMMA_KEYS:
        return list(dict.fromkeys(value.split("|")))
    return list(dict.fromkeys(split_names(value))) if "," in value.strip("[], ") else [value]


def _check_local(recipe: Recipe, command: str) -> Recipe:
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise UserError(f"stk {command} runs in one process. Start it without a launcher.")
    if recipe.hub.repo:
        raise UserError(f"stk {command} uploads nothing. Set hub.repo=null, and publish the run that you choose.")
    return recipe
