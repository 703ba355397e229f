"""`stk sweep`: one ordinary run for each combination of values, ranked by the selection criterion."""

import gc
import os
from pathlib import Path

from stk_train.commands.train import run_recipe
from stk_train.config.experiments import Sweep
from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.errors import UserError
from stk_train.pipeline.plan import change, locate_run
from stk_train.report.tables import Row, format_markdown, write_rows
from stk_train.results import Criterion, Result, Scores
from stk_train.run.folder import default_folder
from stk_train.run.outputs import claim_output
from stk_train.run.tracking import check_wandb

# These change what the criterion is measured on, and not only the checkpoint that is measured.
_YARDSTICK = ("data.", "cluster.", "select.", "topics.", "model.", "recipe", "seed")


def sweep(settings: Sweep) -> None:
    """Runs each trial in `settings`, and prints and writes their ranking. A failed run is an error only at the end."""
    trials, first = settings.trials, settings.trials[0][1]
    check_wandb(first.wandb)
    names = [locate_run(change(recipe, "run", dir=None)).name for _, recipe in trials]
    if len(set(names)) < len(names):
        raise UserError("Two combinations are the same run. Sweep only values that change the result.")
    # Without the swept values, so that a longer list finds the runs of a shorter one.
    fixed = {key: one for key, one in settings.fixed.items() if not key.startswith(("run.", "hardware.", "wandb."))}
    identity = {"fixed": fixed, "swept": sorted(trials[0][0])}
    out = settings.out or default_folder("sweep", first.name, identity)
    with claim_output(out, identity):
        os.environ.setdefault("WANDB_RUN_GROUP", out.name)
        finished, failed = [], []
        for number, ((chosen, recipe), name) in enumerate(zip(trials, names, strict=True), 1):
            say(f"\nRun {number} of {len(trials)}: {' '.join(f'{key}={value}' for key, value in chosen.items())}")
            if isinstance(outcome := _attempt(recipe, out / name), Result):
                finished.append((chosen, outcome, name))
            else:
                failed.append({**chosen, "folder": name, "failure": outcome})
        # A run that does not train holds nothing back, so it has only the paper's score.
        by = first.select.by if all(recipe.train.max_steps != 0 for _, recipe in trials) else "map_silhouette"
        finished.sort(key=lambda trial: -_find_winner(trial[1]).get_criterion(by).mean)
        table: list[Row] = [
            {"rank": rank, **chosen, **_tabulate(result, by), "folder": name}
            for rank, (chosen, result, name) in enumerate(finished, 1)
        ]
        write_rows(out / "sweep.csv", [*table, *failed])
    if finished:
        say(f"\n{format_markdown(table)}\n")
        if changed := [key for key in trials[0][0] if key.startswith(_YARDSTICK)]:
            say(f"The criterion's own scale changes with {', '.join(changed)}, so read the ranks with care.")
        say(f"The best run is in {out / finished[0][2]}, and the table in {out / 'sweep.csv'}")
    if failed:
        raise UserError(f"{len(failed)} of {len(trials)} runs failed. The first: {failed[0]['failure']}")


def _attempt(recipe: Recipe, folder: Path) -> Result | str:
    """One bad value must not cost the runs that come after it."""
    try:
        return run_recipe(change(recipe, "run", dir=folder))
    except UserError as error:
        say(f"This run failed: {error}")
        return str(error)
    finally:
        gc.collect()


def _find_winner(result: Result) -> Scores:
    return next(one.scores for one in result.checkpoints if one.scores and one.step == result.selected_step)


def _tabulate(result: Result, criterion: Criterion) -> Row:
    scores = _find_winner(result)
    floor = {"floor": scores.map.floor} if criterion == "map_silhouette" else {}
    search = {} if scores.search is None else {"search": f"{scores.search:.3f}"}
    agreement = {name: f"{result.agreement[name]:.3f}" for name in ("accuracy", "nmi") if result.agreement}
    verdict: Row = {"step": result.selected_step, "k": scores.k, "tuning": result.tuning}
    return {criterion: scores.get_criterion(criterion), **floor, **search, **verdict, **agreement}
