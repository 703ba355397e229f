"""What the comparisons on the labelled sets share: the sets, the options, resumable jobs, and the table."""

import argparse
import json
import multiprocessing
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from stk_train.config.loader import load_recipe, parse_arguments
from stk_train.pipeline.plan import Plan, make_plan
from stk_train.report.tables import format_markdown

GROUPS = {
    "the seven": ("patents_zh", "patents_en", "csl", "agnews", "searchsnippets", "stackoverflow", "biomedical"),
    "the four": ("banking77", "tweet", "clinc150", "wos"),
}
LABELLED = tuple(name for group in GROUPS.values() for name in group)

Figures = dict[str, float]


@dataclass(frozen=True)
class Job:
    name: str
    """The set."""
    change: str
    """Settings that differ from the recipe's, with spaces between them."""
    seed: int
    options: argparse.Namespace

    @property
    def folder(self) -> Path:
        """Where the job's run goes."""
        return (
            self.options.out / f"{self.name}-{self.change.replace(' ', ',').replace('/', '_') or 'recipe'}-{self.seed}"
        )

    def find_file(self, name: str | None = None) -> Path:
        """The file of the job's set, or of the set `name`."""
        return next(self.options.data.rglob(f"{name or self.name}.jsonl"))

    def make_plan(self, path: Path | None = None) -> Plan:
        """The job's run, on its set or on the file at `path`. The labels only score it."""
        settings = {
            "data.path": str(path or self.find_file()),
            "data.label": "label" if self.name in LABELLED else "null",
            "seed": str(self.seed),
            "run.dir": str(self.folder),
            "wandb.mode": "disabled",
        }
        changes = parse_arguments([*self.options.settings, *self.change.split()])
        return make_plan(load_recipe("domain", settings | changes))


def make_parser(description: str | None, sets: Sequence[str], out: str) -> argparse.ArgumentParser:
    """The options of a comparison with this `description`, on `sets`, whose runs go to the folder `out`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds the sets as JSON Lines, at any depth")
    parser.add_argument("settings", nargs="*", help="key=value, for every run")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; set hardware.threads to match")
    parser.add_argument("--also", nargs="+", default=[], help="changed settings to measure too, with one seed")
    parser.add_argument("--out", type=Path, default=Path(out))
    return parser


def compare(score: Callable[[Job], Figures], changes: Sequence[str], options: argparse.Namespace) -> None:
    """Prints what `score` gives for each of the `changes` on each set and seed in `options`. It resumes."""
    options.out.mkdir(parents=True, exist_ok=True)
    runs = [(change, seed) for seed in range(options.seeds) for change in changes]
    runs += [(change, 0) for change in options.also]
    jobs = [Job(name, change, seed, options) for change, seed in runs for name in options.sets]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["stk_train.pipeline.tuning"])
    with ProcessPoolExecutor(options.jobs, context) as pool:
        _print_table(jobs, list(pool.map(partial(_measure, score), jobs)))


def _measure(score: Callable[[Job], Figures], job: Job) -> Figures:
    saved = job.folder.with_name(f"{job.folder.name}.json")
    if not saved.is_file():
        threads = load_recipe(None, parse_arguments(job.options.settings)).hardware.count_threads()
        with saved.with_suffix(".log").open("w", 1, "utf-8") as log, redirect_stdout(log), threadpool_limits(threads):
            saved.write_text(json.dumps(score(job)))
    return json.loads(saved.read_text())


def _print_table(jobs: list[Job], measured: list[Figures]) -> None:
    rows: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for job, figures in zip(jobs, measured, strict=True):
        for figure, value in figures.items():
            rows[job.change or "recipe", figure][job.name].append(value)
    table = []
    for (change, figure), values in rows.items():
        means = {name: np.mean(seeds) for name, seeds in values.items()}
        complete = {title: names for title, names in GROUPS.items() if set(names) <= set(means)}
        means |= {title: np.mean([means[name] for name in names]) for title, names in complete.items()}
        table.append({"run": change, "figure": figure} | {name: f"{mean:.1f}" for name, mean in means.items()})
    print(format_markdown(table))
