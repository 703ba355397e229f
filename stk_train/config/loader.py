"""A recipe file and key=value arguments become one checked Recipe."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from stk_train.config.fetch import KEY_VARIABLE, FetchConfig
from stk_train.config.hub import HubConfig
from stk_train.config.names import check_names
from stk_train.config.schema import Recipe, describe_keys, flatten
from stk_train.config.section import Section
from stk_train.errors import UserError

_PACKAGE = Path(__file__).parent.parent
# A wheel has the recipes inside the package; a checkout has them beside it.
RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"


def list_recipes() -> list[str]:
    """The names of the shipped recipes, in alphabetical order."""
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def parse_arguments(arguments: list[str]) -> dict[str, str]:
    """The value of each key in `arguments`, which have the form key=value or --key=value.

    Values stay strings until their field types them, so any file name works as typed.
    """
    pairs = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals:
            raise UserError(f"Expected key=value, not {argument!r}. Put quotes around a value that has spaces.")
        pairs[key.removeprefix("--")] = value
    return pairs


def load_recipe(name: str | None, overrides: dict[str, str]) -> Recipe:
    """The checked recipe `name`, which is a shipped one or a YAML file, with the command line's `overrides`.

    With no `name`, the overrides apply to the defaults.
    """
    recipe = check_settings(Recipe, (read_recipe_file(name) if name else {}) | _read_nulls(overrides), "recipe")
    check_names(recipe.names)
    return recipe


def load_fetch(arguments: dict[str, str]) -> FetchConfig:
    """The checked settings of `stk fetch`, from the command line's `arguments`."""
    if any("key" in name.lower() for name in arguments):
        raise UserError(f"Put the key in the variable {KEY_VARIABLE}, which keeps it out of logs and process lists.")
    values = _read_nulls(arguments)
    return check_settings(FetchConfig, values | {"query": values.get("query") or ""})


def load_publish(arguments: dict[str, str]) -> tuple[Path, HubConfig]:
    """The run folder and the hub settings of `stk publish`, from the command line's `arguments`."""
    recipe = load_recipe(None, arguments)
    if not recipe.run.dir or not all(key.startswith(("run.dir", "hub.")) for key in arguments):
        raise UserError("stk publish takes run.dir=FOLDER and hub.repo=ORG/NAME, and otherwise only hub.* keys.")
    return recipe.run.dir, recipe.hub


def dump_recipe(recipe: Recipe) -> str:
    """`recipe` as YAML. It leaves out hub.* and names.*, so that running a saved recipe never sends anything."""
    return yaml.safe_dump(recipe.model_dump(mode="json", exclude={"hub", "names"}), sort_keys=False, allow_unicode=True)


def change_saved_recipe(recipe: str, changes: Mapping[str, Any]) -> str:
    """The YAML text of a saved `recipe`, with the `changes`, which have dotted keys."""
    tree = yaml.safe_load(recipe)
    for key, value in changes.items():
        section, _, field = key.partition(".")
        tree.setdefault(section, {})[field] = value
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True)


def _read_nulls(arguments: dict[str, str]) -> dict[str, Any]:
    return {key: None if value == "null" else value for key, value in arguments.items()}


def check_settings[Settings: Section](schema: type[Settings], values: dict[str, Any], *other_keys: str) -> Settings:
    """An instance of `schema` from `values`, which have dotted keys. A value of None stands for the default.

    An unknown key or a bad value is refused. `other_keys` are further keys to suggest for a mistyped one.
    """
    known = describe_keys(schema)
    if unknown := [key for key in values if key not in known]:
        raise UserError(f"Unknown key {unknown[0]!r}. {_suggest_key(unknown[0], [*known, *other_keys])}")
    tree: dict[str, Any] = {}
    for key, value in values.items():
        if value == "":
            default = "" if known[key].endswith("[required]") else f", or write {key}=null for its default"
            raise UserError(f"{key} has no value. Give it one{default}.\n  {key}: {known[key]}")
        if value is not None:
            section, _, field = key.rpartition(".")
            (tree.setdefault(section, {}) if section else tree)[field] = value
    try:
        return schema.model_validate(tree)
    except ValidationError as error:
        key = next(key for key in known if f"{'.'.join(map(str, error.errors()[0]['loc']))}.".startswith(f"{key}."))
        raise UserError(
            f"{key}={values[key]} is not valid. {error.errors()[0]['msg']}.\n  {key}: {known[key]}"
        ) from None


def read_recipe_file(name: str) -> dict[str, Any]:
    """The unchecked settings of the shipped recipe `name`, or of the YAML file at that path."""
    path = RECIPES / f"{name}.yaml" if name in list_recipes() else Path(name).expanduser()
    if not path.is_file():
        raise UserError(f"No recipe {name!r}. Use one of: {', '.join(list_recipes())}; or the path of a YAML file.")
    try:
        tree = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML in UTF-8. Correct it here: {error}") from None
    if not isinstance(tree, dict):
        raise UserError(f"{path} is not a recipe. It must hold keys and values, such as 'seed: 1'.")
    return {"name": path.stem, **flatten(tree)}


def _suggest_key(key: str, known: list[str]) -> str:
    same_field = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    nearest = same_field or get_close_matches(key, known, n=1, cutoff=0)
    return f"Did you mean {' or '.join(nearest)}? --help lists every key."
