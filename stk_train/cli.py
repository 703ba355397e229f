"""The command line. It imports nothing slow until the arguments are known to be right."""

import io
import logging
import sys
from pathlib import Path

from stk_train.config.experiments import CompareConfig, load_comparison, load_sweep
from stk_train.config.fetch import KEY_VARIABLE, FetchConfig
from stk_train.config.finished import load_request
from stk_train.config.loader import list_recipes, load_fetch, load_publish, load_recipe, parse_arguments
from stk_train.config.schema import Recipe, describe_keys
from stk_train.config.section import Section
from stk_train.errors import UserError
from stk_train.nodes import watching_processes
from stk_train.process import ending_promptly, own_process
lazy from stk_train.commands.assign import write_assignments
lazy from stk_train.commands.compare import compare
lazy from stk_train.commands.edit import edit
lazy from stk_train.commands.prepare import prepare
lazy from stk_train.commands.publish import publish
lazy from stk_train.commands.recluster import recluster
lazy from stk_train.commands.report import redraw_report
lazy from stk_train.commands.sweep import sweep
lazy from stk_train.commands.train import run_recipe
lazy from stk_train.commands.update import update
lazy from stk_train.fetch.download import fetch_corpus
lazy from stk_train.run.folder import RunFolder

_COMMANDS = {
    "train": "recipe=NAME [data.path=PATH] ...            train, select, cluster and report",
    "evaluate": "model.name=MODEL data.path=PATH ...      score and cluster with no training",
    "compare": "run.dir=RUN, or models=A,B data.path=PATH the paper's table and maps; ranks models",
    "sweep": "recipe=NAME KEY=A,B,C ...                   a run for each combination, ranked",
    "recluster": "run.dir=FOLDER cluster.k=K [out=NEW]    cluster a finished run again, into a new folder",
    "edit": "run.dir=FOLDER edits=F.yaml [out=NEW]        merge, rename, split, move and exclude topics",
    "update": "run.dir=FOLDER data.path=PATH [out=NEW]    add new records under the same topics",
    "assign": "run.dir=FOLDER data.path=PATH out=F.csv    place new documents in a finished run's clusters",
    "report": "run.dir=FOLDER                             draw a finished run's page and figures again",
    "prepare": "data.path=PATH out=FILE.jsonl             write what was read, with no model",
    "publish": "run.dir=FOLDER hub.repo=ORG/NAME ...      upload a finished run's model",
    "fetch": "query=WORDS [out=FILE.jsonl] ...            build a corpus from OpenAlex",
}


def main(arguments: list[str] | None = None) -> None:
    """Runs the command in `arguments`, by default the command line's. A user's mistake exits with status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column name in Chinese must not end a run whose log is in another encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # On a full disk, each line that wandb fails to log would print a traceback.
    logging.raiseExceptions = False
    own_process()
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or {"-h", "--help"} & set(arguments):
        print(_compose_help())
        return
    try:
        with watching_processes():
            _run_command(arguments[0], parse_arguments(arguments[1:]))
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"Error: {error}. Check the path, its permissions and the free space, then try again.", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the last save.", file=sys.stderr)
        sys.exit(130)


@ending_promptly()
def stk_main() -> None:
    """Runs the command line as `main` does, in a process that has nothing else to do. It serves `stk`."""
    main()


@ending_promptly()
def train_main() -> None:
    """Runs the command line as `main` does, with `train` as the command if it names none.

    It serves train.py and `python -m stk_train`.
    """
    arguments = sys.argv[1:]
    main(arguments if arguments and arguments[0] in _COMMANDS else ["train", *arguments])


def _run_command(command: str, values: dict[str, str]) -> None:
    if command not in _COMMANDS:
        raise UserError(f"Unknown command {command!r}. Use one of: {', '.join(_COMMANDS)}.")
    match command:
        case "fetch":
            config = load_fetch(values)
            fetch_corpus(config)
        case "publish":
            folder, hub = load_publish(values)
            publish(RunFolder(folder), hub)
        case "compare":
            comparison = load_comparison(values)
            compare(comparison)
        case "sweep":
            trials = load_sweep(values)
            sweep(trials)
        case "recluster":
            request = load_request(command, values)
            recluster(request)
        case "edit":
            request = load_request(command, values)
            edit(request)
        case "update":
            request = load_request(command, values)
            update(request)
        case "assign":
            request = load_request(command, values)
            write_assignments(request)
        case "report":
            request = load_request(command, values)
            redraw_report(request)
        case _:
            _run_recipe(command, values)


def _run_recipe(command: str, values: dict[str, str]) -> None:
    name = values.pop("recipe", None)
    out = values.pop("out", "") if command == "prepare" else ""
    if command == "evaluate":
        values["train.max_steps"] = "0"
    recipe = load_recipe(name, values)
    if command == "train" and not name:
        raise UserError(f"Name a recipe: recipe={' or recipe='.join(list_recipes())}, or the path of a YAML file.")
    if command == "prepare" and not out:
        raise UserError("Name the file to write, such as out=corpus.jsonl.")

    if command == "prepare":
        prepare(recipe, Path(out).expanduser())
    else:
        run_recipe(recipe)


def _compose_help() -> str:
    return "\n".join(
        [
            "Tune a sentence encoder without labels, and keep the checkpoint that clusters best.\n",
            *(f"  stk {command} {usage}" for command, usage in _COMMANDS.items()),
            "\n`accelerate launch train.py key=value ...` is `stk train` under accelerate's launcher.",
            f"Recipes: {', '.join(list_recipes())}, or a YAML file. Keys on the command line override it.\n",
            "Keys, with the defaults that hold where a recipe is silent:",
            *_list_keys(Recipe),
            "\nFurther keys of `stk compare`; `stk sweep` takes out too:",
            *_list_keys(CompareConfig),
            f"\nKeys of `stk fetch`, which reads an optional API key from {KEY_VARIABLE}:",
            *_list_keys(FetchConfig),
        ]
    )


def _list_keys(section: type[Section]) -> list[str]:
    return [f"  {key:<25}{description}" for key, description in describe_keys(section).items()]
