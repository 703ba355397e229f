"""`stk prepare`: what is read from the data, written as a corpus file."""

from pathlib import Path

from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.corpus.prepare import load_corpus
from stk_train.corpus.sources import would_read
from stk_train.errors import UserError
from stk_train.jsonl import check_jsonl_target, write_jsonl
from stk_train.report.accounting import account_for


def prepare(recipe: Recipe, out: Path) -> None:
    """Reads and cleans the data that `recipe` names, and writes its records to the .jsonl file `out`."""
    if recipe.data.path and would_read(recipe.data.path, out):
        harm = "is an input file, which would be lost" if out.exists() else "would be read as input next time"
        raise UserError(f"out={out} {harm}. Choose a place that data.path does not cover.")
    check_jsonl_target(out)
    corpus = load_corpus(recipe.data)
    say(account_for(corpus.counts))
    write_jsonl(out, corpus.merge_columns())
    say(f"Wrote {out}")
