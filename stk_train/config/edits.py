"""An edits file: a YAML list of an analyst's decisions. Each keeps its line, for the message if it cannot be made."""

from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from stk_train.config.section import Section
from stk_train.errors import UserError

_Name = Annotated[str, BeforeValidator(lambda name: " ".join(name.split()) if isinstance(name, str) else name)]
_AsList = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Edit(Section):
    level: int | None = None
    """From 1, as in topic_1. None is the level of `cluster`."""


class Merge(Edit):
    topics: list[int] = Field(min_length=2)
    name: _Name | None = Field(None, min_length=1)


class Rename(Edit):
    topic: int
    name: _Name = Field(min_length=1)


class Split(Edit):
    topic: int
    into: int = Field(ge=2)


class Move(Edit):
    records: Annotated[list[str], _AsList] = Field(min_length=1)
    to: int


class Exclude(Edit):
    topics: Annotated[tuple[int, ...], _AsList] = ()
    records: Annotated[tuple[str, ...], _AsList] = ()

    @model_validator(mode="after")
    def _name_something(self) -> Exclude:
        if not (self.topics or self.records):
            raise ValueError("it names no topics and no records")
        return self


_KINDS: dict[str, tuple[type[Edit], str]] = {
    "merge": (Merge, "{topics: [1, 3], name: NAME}"),
    "rename": (Rename, "{topic: 9, name: NAME}"),
    "split": (Split, "{topic: 5, into: 3}"),
    "move": (Move, "{records: [ID, ROW], to: 9}"),
    "exclude": (Exclude, "{topics: [14, 19]}"),
}


def parse_edits(text: str, file: str) -> list[tuple[int, Edit]]:
    """Each edit in the YAML `text`, after its line. A mistake is refused, with that line of `file`."""
    try:
        # This loader leaves every value as it was typed, so 00123 stays an id and "No" a name.
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it has a control character"
        raise UserError(f"{file}{where}: this is not valid YAML ({problem}). Put quotes around a name.") from None
    if not isinstance(root, yaml.SequenceNode) or not root.value:
        raise UserError(f"{file} must be a list of edits, one on each line, such as: - merge: {_KINDS['merge'][1]}")
    edits = []
    for node in root.value:
        try:
            edits.append((node.start_mark.line + 1, _read_edit(node)))
        except UserError as error:
            raise UserError(f"{file}, line {node.start_mark.line + 1}: {error}") from None
    return edits


def _read_edit(node: yaml.Node) -> Edit:
    entries = _read_mapping(node)
    beside = {"level": entries.pop("level")} if "level" in entries else {}
    if len(entries) != 1 or (kind := next(iter(entries)).lower()) not in _KINDS:
        raise UserError(f"an edit is one of {', '.join(_KINDS)}, such as: - rename: {_KINDS['rename'][1]}")
    schema, example = _KINDS[kind]
    values = {key: _read_value(one) for key, one in (_read_mapping(*entries.values()) | beside).items()}
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        first = max(error.errors(), key=lambda one: one["type"] == "extra_forbidden")
        key, remedy = first["loc"][0] if first["loc"] else kind, f"Write it as: - {kind}: {example}"
        if first["type"] == "extra_forbidden":
            raise UserError(f"{kind} has no key {key!r}. Put quotes around a name with a comma. {remedy}") from None
        raise UserError(f"{key} is not valid ({first['msg']}). {remedy}") from None


def _read_mapping(node: yaml.Node) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    entries = {key.value if isinstance(key, yaml.ScalarNode) else "": value for key, value in pairs}
    if len(entries) < len(pairs):
        raise UserError("a key is given twice. Start each edit with a dash.")
    return entries


def _read_value(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [one.value if isinstance(one, yaml.ScalarNode) else None for one in node.value]
    if not isinstance(node, yaml.ScalarNode):
        return {}
    return None if node.value in ("null", "~") and not node.style else node.value
