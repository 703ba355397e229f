"""Trains every method with one encoder and one step budget, and prints their accuracy and NMI as a Markdown table.

python scripts/compare_methods.py DATA_FOLDER [key=value ...] [--records 4000] [--steps 60] [--methods fcl scl]

The folder holds stackoverflow.jsonl and searchsnippets.jsonl, with text and label. Every method is scored on the rows
whose labels FCL does not train on. The keys go to every run. An interrupted comparison resumes.
"""

import argparse
import json
import random
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from stk_train.commands.train import run_recipe
from stk_train.config.loader import load_recipe, parse_arguments
from stk_train.errors import UserError
from stk_train.jsonl import write_jsonl
from stk_train.pipeline.plan import change, locate_run, make_plan
from stk_train.report.tables import Row, format_markdown
from stk_train.results import Result, Scores

SETS = {"StackOverflow": "stackoverflow.jsonl", "SearchSnippets": "searchsnippets.jsonl"}
BASE = (
    "model.name=sentence-transformers/all-MiniLM-L6-v2 model.max_length=64 train.batch_size=64 train.evaluations=2 "
    "cluster.runs=3 cluster.map_size=2000 select.sample_size=2000 wandb.mode=disabled"
)
FEW_LABELS = "data.label=label train.label_share=0.1"
# simcse-supervised is missing because these sets hold no pairs.
METHODS = {
    "untuned": "recipe=hydrogen train.max_steps=0",
    "untuned-topics": "recipe=domain train.max_steps=0",
    "hydrogen": "recipe=hydrogen",
    "s-simcse": "recipe=hydrogen train.min_dropout=0",
    "pser": "recipe=hydrogen train.position_rate=0.15 train.r_drop_weight=1",
    "esimcse": "recipe=esimcse",
    "scl": "recipe=scl",
    "domain": "recipe=domain",
    "fcl": f"recipe=fcl {FEW_LABELS}",
    "fcl-uda": f"recipe=fcl-uda {FEW_LABELS}",
}
LEGEND = """
Each cell is accuracy / NMI in percent, with the true k.
KMeans: on the chosen checkpoint's embeddings of cluster.map_size texts, as the mean of cluster.runs seeds.
last step: the same for the last checkpoint, chosen or not, on select.sample_size texts.
clusters.csv: the recipe's own final clusters, of all texts."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("settings", nargs="*", metavar="key=value")
    parser.add_argument("--records", type=int, help="a random subset of each set; by default, all")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--out", type=Path, default=Path("checkpoints/methods"))
    arguments = parser.parse_intermixed_args()

    rows: dict[str, Row] = {method: {"method": method} for method in arguments.methods}
    with redirect_stdout(sys.stderr):
        for title in arguments.sets:
            subset = arguments.out / f"{title}.jsonl"
            shared = [*BASE.split(), f"train.max_steps={arguments.steps}", f"data.path={subset}", *arguments.settings]
            classes = write_subset(arguments.data / SETS[title], subset, arguments.records, shared)
            for method in arguments.methods:
                keys = [f"cluster.k={classes}", "data.label=unused_label", *shared, *METHODS[method].split()]
                cells = tabulate(run(keys, arguments.out))
                rows[method] = {**rows[method], **{f"{title}: {name}": cell for name, cell in cells.items()}}
                print(format_markdown([rows[method]]), flush=True)
    print(format_markdown(list(rows.values())), LEGEND, sep="\n")


def write_subset(source: Path, subset: Path, size: int | None, keys: list[str]) -> int:
    """Adds the column unused_label, which is blank where FCL trains on the label. Returns the number of classes."""
    records = [json.loads(line) for line in source.read_bytes().splitlines()]
    records = random.Random(0).sample(records, min(size or len(records), len(records)))
    write_jsonl(subset, records)
    plan = make_plan(load_recipe("fcl", parse_arguments([*keys, *FEW_LABELS.split()])))
    for record, is_used in zip(records, np.isin(plan.corpus.distinct_of, plan.known), strict=True):
        record["unused_label"] = "" if is_used else record["label"]
    write_jsonl(subset, records)
    return len({record["label"] for record in records})


def run(keys: list[str], out: Path) -> Result:
    values = parse_arguments(keys)
    recipe = load_recipe(values.pop("recipe"), values)
    return run_recipe(change(recipe, "run", dir=(out / locate_run(recipe).name).absolute()))


def tabulate(result: Result) -> Row:
    last = result.checkpoints[-1]
    return {
        "step": result.selected_step,
        "KMeans": describe_kmeans(result.final),
        "last step": describe_kmeans(last.scores) if last.scores else "failed",
        "clusters.csv": describe(result.agreement),
    }


def describe_kmeans(scores: Scores) -> str:
    return describe({name: spread.mean for name, spread in scores.embeddings.agreement.items()})


def describe(agreement: dict[str, float]) -> str:
    return f"{100 * agreement['accuracy']:.1f} / {100 * agreement['nmi']:.1f}"


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
