"""`stk train` and `stk evaluate`."""

from stk_train.commands.publish import check_before_run, publish_after_run
from stk_train.config.schema import Recipe
from stk_train.console import is_main_process, say
from stk_train.pipeline.plan import Plan, make_plan
from stk_train.report.summary import summarise
from stk_train.results import Result
from stk_train.run.tracking import check_wandb
lazy from stk_train.pipeline.finish import finish_run, finish_with_vectors
lazy from stk_train.pipeline.tuning import run_model


def run_recipe(recipe: Recipe, plan: Plan | None = None) -> Result:
    """Trains, selects, clusters, reports and publishes as `recipe` says, and gives the result.

    With train.max_steps=0 this is `stk evaluate`. `plan` spares reading the corpus again, if it has been made.
    """
    if recipe.hub.repo:
        check_before_run(recipe)
    plan = plan or make_plan(recipe)
    result = plan.folder.read_finished(plan.identity)
    if result:
        say("This run is already finished, so there is nothing to compute.")
        plan.folder.discard_progress()
        if recipe.names.model:
            say(f"To name its topics: stk edit run.dir={plan.folder.root} names.model=MODEL names.url=ADDRESS")
    else:
        check_wandb(recipe.wandb)
        result = run_model(plan, finish_run) if plan.vectors is None else finish_with_vectors(plan, plan.vectors)
    say(summarise(result, str(plan.folder.root)))
    if recipe.hub.repo and is_main_process():
        publish_after_run(plan.folder, result, recipe.hub)
    return result
