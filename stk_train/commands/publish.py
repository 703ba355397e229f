"""A finished run's model goes to the Hub. Only the run folder is read, and no model is loaded."""

import shlex
from pathlib import Path

from stk_train.config.hub import HubConfig
from stk_train.config.schema import Recipe
from stk_train.console import say
from stk_train.errors import UserError
from stk_train.hub.base_model import describe_base
from stk_train.hub.card import RunFacts, write_card
from stk_train.hub.files import Files, collect_files
from stk_train.hub.repository import Repository
from stk_train.report.summary import tabulate_comparison, tabulate_scores
from stk_train.results import Result
from stk_train.run.folder import RunFolder

_NO_MODEL = "A run on data.embeddings has no model to publish. Run one with model.name."
_NOT_TRAINED = "This run trains nothing. hub.checkpoint=best publishes the untuned model."


def check_before_run(recipe: Recipe) -> None:
    """Refuses a `recipe` whose model could not be published, before any time is spent on training it."""
    repository = Repository(recipe.hub)
    if recipe.data.embeddings:
        raise UserError(_NO_MODEL)
    if recipe.train.max_steps == 0 and recipe.hub.checkpoint != "best":
        raise UserError(_NOT_TRAINED)
    if not recipe.hub.dry_run:
        repository.check()


def publish_after_run(folder: RunFolder, result: Result, config: HubConfig) -> None:
    """Publishes the run in `folder` as `config` says, or prints why its `result` has no model to publish.

    That step 0 won is a result, not a mistake, so the run still succeeds.
    """
    if objection := _find_objection(result, config):
        say(f"Not published. {objection}")
    else:
        publish(folder, config)


def publish(folder: RunFolder, config: HubConfig) -> None:
    """Uploads the model of the finished run in `folder`, with a card, as `config` says. A dry run only prints."""
    repository, result = Repository(config), folder.read_result()
    if result.model is None:
        raise UserError(_NO_MODEL)
    if objection := _find_objection(result, config):
        raise UserError(f"Not published. {objection}")
    lost = config.checkpoint == "best_trained" and result.selected_step == 0
    step = (result.best_trained_step or 0) if lost else result.selected_step
    model = collect_files(folder / ("best_trained" if lost else "best"))
    base = describe_base(result.model, config.license)
    if not base.inherited and not config.license:
        say("The base model's licence was not found, so the card says unknown. hub.license sets it.")
    tables = tabulate_comparison(result), tabulate_scores(result)
    facts = RunFacts(
        folder.read_recipe(), folder.read_retired_settings(), result, folder.read_language(), step, *tables
    )
    card = write_card(repository.name, facts, base, model)
    files = model.files | {"README.md": card.encode()}
    if config.dry_run:
        say(f"{card}\nDry run. These files, with the card above, would go to {repository.name}:\n{_list(files)}")
    else:
        say(f"Uploading to {repository.name}:\n{_list(files)}")
        repository.upload(files, f"Upload step {step} with stk_train", _compose_retry(folder, config))


def _find_objection(result: Result, config: HubConfig) -> str | None:
    if result.selected_step or config.checkpoint == "best":
        return None
    if result.tuning == "not_trained":
        return _NOT_TRAINED
    if not result.best_trained_step:
        return "Every trained checkpoint failed. hub.checkpoint=best publishes the untuned model."
    if config.checkpoint == "best_trained":
        return None
    return (
        f"Training did not beat the untuned model (step 0). hub.checkpoint=best_trained publishes step "
        f"{result.best_trained_step} all the same, and hub.checkpoint=best the untuned model."
    )


def _list(files: Files) -> str:
    sizes = {name: one.stat().st_size if isinstance(one, Path) else len(one) for name, one in sorted(files.items())}
    return "\n".join(f"{size:>15,} bytes  {name}" for name, size in sizes.items())


def _compose_retry(folder: RunFolder, config: HubConfig) -> str:
    settings = [f"hub.{key}={value}" for key, value in config.model_dump(exclude_defaults=True).items()]
    return shlex.join(["stk", "publish", f"run.dir={folder.root}", *settings])
