"""The model card. It holds numbers and this package's own words, and nothing that a user named or wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, get_args

from huggingface_hub import ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from stk_train.config.loader import list_recipes
from stk_train.config.schema import Recipe
from stk_train.config.section import Section
from stk_train.hub.base_model import BaseModel
from stk_train.hub.files import ModelFiles
from stk_train.results import Result

TAG = "stk-train"

_LANGUAGES = {"chinese": "zh", "english": "en", "multilingual": "multilingual"}


@dataclass(frozen=True)
class RunFacts:
    recipe: Recipe
    retired: dict[str, Any]
    """The settings of an older run that a recipe can no longer have."""
    result: Result
    language: str
    step: int
    """Of the model that is published."""
    comparison: list[list[str]]
    scores: list[list[str]]
    """Each of the two tables has a header row, then a row for each score."""


def write_card(repo: str, facts: RunFacts, base: BaseModel, model: ModelFiles) -> str:
    """The text of the README.md for `repo`, from the run's `facts`, its `base` and the `model`'s files."""
    metadata = ModelCardData(
        base_model=base.name,
        language=_LANGUAGES.get(facts.language),
        library_name="sentence-transformers",
        pipeline_tag="sentence-similarity",
        tags=["sentence-transformers", "feature-extraction", "transformers", TAG],
        **base.licence,
    )
    templates = Environment(
        loader=PackageLoader("stk_train.hub", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    settings, defining = dict(_list_settings(facts.recipe)) | facts.retired, facts.recipe.defining_settings()
    return templates.get_template("card.md").render(
        **vars(facts),
        metadata=metadata.to_yaml(),
        repo=repo,
        base=base,
        model=model,
        recipe_name=facts.recipe.name if facts.recipe.name in list_recipes() else None,
        settings={key: value for key, value in settings.items() if key in defining},
        version=version("stk-train"),
    )


def _list_settings(section: Section, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Numbers and fixed choices. Free text can be a path or a column's name."""
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from _list_settings(value, f"{prefix}{name}.")
        elif isinstance(value, int | float) or value in _list_choices(field.annotation):
            yield prefix + name, value


def _list_choices(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [choice for part in get_args(annotation) for choice in _list_choices(part)]
