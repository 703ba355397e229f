"""What each command does."""

import json
from pathlib import Path

from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.corpus.prepare import load_corpus
from stk_train.errors import UserError
from stk_train.pipeline.plan import make_plan
from stk_train.report.words import describe_corpus, summarise
from stk_train.results import Result
from stk_train.runs import replacing
from stk_train.tracking import check_wandb


def run(recipe: Recipe) -> Result:
    """Trains, selects, clusters and reports. With train.max_steps=0 this is `stk evaluate`."""
    plan = make_plan(recipe)
    result = plan.folder.read_finished(plan.identity)
    if result:
        say("This run is already finished, so there is nothing to do.")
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
    return result


def prepare(recipe: Recipe, out: Path) -> None:
    if recipe.data.path and out.resolve() == recipe.data.path.resolve():
        raise UserError("out is the input file, which would be lost. Choose another name.")
    if out.suffix.lower() != ".jsonl":
        raise UserError(f"out={out} must end in .jsonl, the format that is written.")
    corpus = load_corpus(recipe.data)
    say(describe_corpus(corpus.counts))
    with replacing(out) as partial, partial.open("w", encoding="utf-8") as file:
        for record in corpus.merge_columns():
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
    say(f"Wrote {out}")
