"""The report's own words, in English or in Chinese. chinese.yaml has a translation of each English sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from string.templatelib import Template

import yaml

_language = ContextVar("language", default="en")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """A context in which `tr` gives the `language` "en" or "zh"."""
    with _language.set(language):
        yield


def get_catalogue() -> dict[str, str]:
    """The translations into the language that is being spoken, by their English. Empty for English."""
    return _read_chinese() if _language.get() == "zh" else {}


def tr(words: Template | str, *values: object) -> str:
    """`words` in the language that is being spoken: a template string, or a string with {} for each of the `values`."""
    if isinstance(words, Template):
        values = tuple(format(one.value, one.format_spec) for one in words.interpolations)
        words = "{}".join(words.strings)
    translated = get_catalogue().get(words, words)
    return translated.format(*values) if values else translated


@cache
def _read_chinese() -> dict[str, str]:
    return yaml.load(files(__package__).joinpath("chinese.yaml").read_bytes(), yaml.BaseLoader)
