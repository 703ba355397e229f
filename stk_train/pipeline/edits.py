"""The edits of a file are made to a tree, each with a sentence that says what it did."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stk_train.config.edits import Edit, Exclude, Merge, Move, Rename, Split
from stk_train.errors import UserError
from stk_train.topics.editing import TreeEditor

_PREFIXED = re.compile(r"(?i:(row|id) +)?(.*)", re.DOTALL)


class EditMaker:
    def __init__(self, editor: TreeEditor) -> None:
        """Makes its edits in `editor`."""
        self.editor, self.records = editor, editor.records

    def make(self, edit: Edit) -> str:
        """Makes `edit`, and says what it did. One that cannot be made is refused."""
        editor, levels = self.editor, len(self.editor.labels)
        if edit.level is not None and not 1 <= edit.level <= levels:
            raise UserError(f"there is no level {edit.level}. This run has topic_1 to topic_{levels}.")
        depth = editor.tree.main if edit.level is None else edit.level - 1
        at = "" if depth == editor.tree.main else f" at level {depth + 1}"
        match edit:
            case Rename():
                before = self._describe(depth, [edit.topic])
                editor.rename(depth, edit.topic, edit.name)
                return f"Renamed {before}{at} to “{edit.name}”."
            case Merge():
                if len(set(edit.topics)) < len(edit.topics):
                    raise UserError("a topic is named twice. List each once.")
                before = self._describe(depth, edit.topics)
                editor.merge(depth, edit.topics)
                if edit.name:
                    editor.rename(depth, edit.topics[0], edit.name)
                return f"Merged {before}{at} into {self._describe(depth, edit.topics[:1])}."
            case Split():
                before, parts = self._describe(depth, [edit.topic]), editor.split(depth, edit.topic, edit.into)
                return f"Split {before}{at} into {self._describe(depth, parts)}."
            case Move():
                texts, named = self._find_families(edit.records)
                editor.move(depth, texts, edit.to)
                return f"Moved {named} to {self._describe(depth, [edit.to])}{at}."
        assert isinstance(edit, Exclude)
        texts, named = self._find_families(edit.records)
        words = [named] * bool(edit.records) + [f"{self._describe(depth, edit.topics)}{at}"] * bool(edit.topics)
        texts = np.unique(np.concatenate([texts, *(editor.find_members(depth, one) for one in edit.topics)]))
        editor.exclude(texts)
        return f"Excluded {' and '.join(words)}. Records: {self.records.weights[texts].sum():,}."

    def _describe(self, depth: int, topics: Sequence[int]) -> str:
        for topic in topics:
            self.editor.find_members(depth, topic)
        names = (self.editor.topics[depth][topic].name for topic in topics)
        listed = (f"{topic} “{name}”" if name else str(topic) for topic, name in zip(topics, names, strict=True))
        return f"topic{'s' * (len(topics) > 1)} {', '.join(listed)}"

    def _find_families(self, names: Sequence[str]) -> tuple[np.ndarray, str]:
        """A family always has one topic, so its other records go with those that are named."""
        rows = np.unique([row for name in names for row in self._find_rows(name)]).astype(np.intp)
        leaders = self.records.leaders
        texts = np.flatnonzero(np.isin(leaders, leaders[self.records.distinct_of[rows]]))
        others = self.records.weights[texts].sum() - len(rows)
        words = f"record{'s' * (len(names) > 1)} {', '.join(names)}"
        return texts, f"{words} (with {others:,} more of the same family or text)" if others else words

    def _find_rows(self, name: str) -> list[int]:
        match = _PREFIXED.fullmatch(name.strip())
        assert match
        kind, value = (match[1] or "").lower(), match[2]
        by_id = [] if kind == "row" else self._ids.get(value.casefold(), [])
        is_row = kind != "id" and re.fullmatch(r"[1-9][0-9]{0,8}", value) and int(value) <= len(self.records.has_text)
        by_row = [int(value) - 1] if is_row else []
        if by_id and by_row and by_id != by_row:
            raise UserError(f"{value} is one record's id and another's row. Write: id {value}, or: row {value}")
        if not (rows := by_id or by_row):
            raise UserError(f"no record has the id or row {value!r}. Look it up in clusters.csv.")
        if not (rows := [row for row in rows if self.records.has_text[row]]):
            raise UserError(f"record {value} has no text, so it has no topic. Leave it out.")
        return rows

    @cached_property
    def _ids(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.records.fields["id"].to_pylist()):
            if name:
                rows[name.strip().casefold()].append(row)
        return rows
