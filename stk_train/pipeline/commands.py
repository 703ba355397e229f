"""What each command does."""

from pathlib import Path

from stk_train.config.schema import Recipe
from stk_train.console import is_main_process, say
from stk_train.corpus.prepare import load_corpus
from stk_train.corpus.sources import would_read
from stk_train.errors import UserError
from stk_train.jsonl import check_jsonl_target, write_jsonl
from stk_train.pipeline.plan import Plan, make_plan
from stk_train.pipeline.publishing import check_before_run, publish_after_run
from stk_train.report.accounting import account_for
from stk_train.report.words import summarise
from stk_train.results import Result
from stk_train.tracking import check_wandb


def run(recipe: Recipe, plan: Plan | None = None) -> Result:
    """Trains, selects, clusters, reports and publishes. With train.max_steps=0 this is `stk evaluate`."""
    if recipe.hub.repo:
        check_before_run(recipe)
    plan = plan or make_plan(recipe)
    result = plan.folder.read_finished(plan.identity)
    if result:
        say("This run is already finished, so there is nothing to compute.")
        plan.folder.discard_progress()
    else:
        check_wandb(recipe.wandb)
        if plan.vectors is None:
            from stk_train.pipeline.tuning import run_model

            result = run_model(plan)
        else:
            from stk_train.pipeline.recorder import run_vectors

            result = run_vectors(plan, plan.vectors)
    say(summarise(result, str(plan.folder.root)))
    if recipe.hub.repo and is_main_process():
        publish_after_run(plan.folder, result, recipe.hub)
    return result


def prepare(recipe: Recipe, out: Path) -> None:
    if recipe.data.path and would_read(recipe.data.path, out):
        harm = "is an input file, which would be lost" if out.exists() else "would be read as input next time"
        raise UserError(f"out={out} {harm}. Choose a place that data.path does not cover.")
    check_jsonl_target(out)
    corpus = load_corpus(recipe.data)
    say(account_for(corpus.counts))
    write_jsonl(out, corpus.merge_columns())
    say(f"Wrote {out}")
