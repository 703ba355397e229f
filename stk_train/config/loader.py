"""A recipe file and key=value arguments become one checked Recipe."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from stk_train.config.schema import Recipe, describe_keys, flatten
from stk_train.errors import UserError

_PACKAGE = Path(__file__).parent.parent
# A wheel has the recipes inside the package; a checkout has them beside it.
RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"


def list_recipes() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def parse_arguments(arguments: list[str]) -> dict[str, str]:
    """Values stay strings until their field types them, so any file name works as typed."""
    pairs = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals:
            raise UserError(f"Expected key=value, not {argument!r}. Put quotes around a value that has spaces.")
        pairs[key.removeprefix("--")] = value
    return pairs


def load_recipe(name: str | None, overrides: dict[str, str]) -> Recipe:
    values = _read_recipe_file(name) if name else {}
    values.update({key: None if value == "null" else value for key, value in overrides.items()})
    known = describe_keys()
    tree: dict[str, Any] = {}
    for key, value in values.items():
        if key not in known:
            raise UserError(f"Unknown key {key!r}. {_suggest_key(key, [*known, 'recipe'])}")
        if value == "":
            raise UserError(f"{key} has no value. Give it one, or write {key}=null for its default.")
        if value is not None:
            section, _, field = key.rpartition(".")
            (tree.setdefault(section, {}) if section else tree)[field] = value
    try:
        return Recipe.model_validate(tree)
    except ValidationError as error:
        key = next(key for key in known if f"{'.'.join(map(str, error.errors()[0]['loc']))}.".startswith(f"{key}."))
        raise UserError(
            f"{key}={values[key]} is not valid. {error.errors()[0]['msg']}.\n  {key}: {known[key]}"
        ) from None


def dump_recipe(recipe: Recipe) -> str:
    return yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def _read_recipe_file(name: str) -> dict[str, Any]:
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
