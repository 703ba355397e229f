"""What each topic is about: its name, its keywords and its most typical records."""

from collections.abc import Container, Sequence

import numpy as np

from stk_train.records import Records
from stk_train.results import NONE, Value
from stk_train.topics.keywords import TermIndex, list_name_keys, name_cluster
from stk_train.topics.membership import rank_typical
from stk_train.topics.partition import find_parents

_TYPICAL = 5
# Keywords settle long before a large corpus is read to the end.
_SAMPLED_TEXTS, _MIN_SAMPLE, _MAX_SAMPLE = 10_000, 20, 800
_SAMPLED_CHARACTERS = 600


class Topic(Value):
    """It holds users' text, so it is no part of a Result."""

    number: int
    """Its id within its level, which no edit or update changes or gives to another."""
    parent: int | None = None
    """The number of the topic above it, in the next broader level."""
    name: str = ""
    is_named_by_user: bool = False
    summary: str = ""
    """One sentence, if a language model was asked for it."""
    keywords: tuple[str, ...] = ()
    size: int = 0
    """In records. A topic with none is retired, and only keeps its id from being used again."""
    stability: float | None = None
    """None for a topic that a user's decision made, or an update."""
    typical: tuple[int, ...] = ()
    """Positions among the records."""


def describe_topics(
    vectors: np.ndarray,
    records: Records,
    labels: np.ndarray,
    drafts: Sequence[Sequence[Topic]],
    doubted: Container[tuple[int, int]] = (),
) -> tuple[tuple[Topic, ...], ...]:
    """The `drafts` of each level's topics, with their parents, sizes, keywords and most typical records.

    `labels` has the shape (levels, texts), for the distinct texts of `records` and their `vectors`. A family counts
    once, and a text with the label NONE not at all. A draft with no name gets one that is unique in its level.
    So does one whose level and number are `doubted`, if a keyword in its name is a keyword no longer.
    """
    once = records.families[labels[0, records.families] != NONE]
    numbers, dense = zip(*(np.unique(level[once], return_inverse=True) for level in labels), strict=True)
    ranked = [rank_typical(vectors[once], level) for level in dense]
    limit = int(np.clip(_SAMPLED_TEXTS // len(ranked[-1]), _MIN_SAMPLE, _MAX_SAMPLE))
    sample = np.concatenate([one[np.linspace(0, len(one) - 1, min(limit, len(one))).astype(int)] for one in ranked[-1]])
    first_rows = records.first_rows[once]
    index = TermIndex(_read_documents(records, first_rows[sample]), vectors[once[sample]])
    levels: list[tuple[Topic, ...]] = []
    for depth, level in enumerate(dense):
        parents = find_parents(level, labels[depth - 1, once] if depth else np.zeros_like(level))
        sizes = np.bincount(labels[depth] + 1, records.weights)[1:]
        topics = [Topic(number=one.number, name=one.name) for one in drafts[depth]]
        taken = {key for number in numbers[depth] for key in list_name_keys(drafts[depth][number].name)}
        named = {
            place
            for place, number in enumerate(numbers[depth].tolist())
            if drafts[depth][number].name and (depth, number) not in doubted
        }
        for place, wording in enumerate(index.find_keywords(level[sample], np.bincount(level), parents, named)):
            draft = drafts[depth][numbers[depth][place]]
            # A topic is narrower than its parent, unless it is the only child.
            has_siblings = depth and np.count_nonzero(parents == parents[place]) > 1
            above = levels[-1][parents[place]].name if has_siblings else ""
            lost = set(draft.keywords) - set(wording.keywords) if (depth, draft.number) in doubted else set()
            name = "" if any(keyword in draft.name for keyword in lost) else draft.name
            name = name or name_cluster(wording, draft.number, taken - list_name_keys(draft.name), above)
            taken |= list_name_keys(name)
            described = {
                "parent": int(parents[place]) if depth else None,
                "name": name,
                "keywords": wording.keywords,
                "size": int(sizes[draft.number]),
                "typical": _choose_typical(records, first_rows[ranked[depth][place]]),
            }
            topics[draft.number] = draft.model_copy(update=described)
        levels.append(tuple(topics))
    return tuple(levels)


def _read_documents(records: Records, rows: np.ndarray) -> list[tuple[str, str]]:
    fields = zip(*(records.list_field(name, rows) for name in ("title", "keywords", "abstract")), strict=True)
    return [(_cut(";".join(filter(None, (title, keywords)))), _cut(abstract)) for title, keywords, abstract in fields]


def _cut(text: str) -> str:
    """Not within a word."""
    if len(text) <= _SAMPLED_CHARACTERS:
        return text
    start = text[:_SAMPLED_CHARACTERS]
    return start[: max(map(start.rfind, " ，。；"))]


def _choose_typical(records: Records, rows: np.ndarray) -> tuple[int, ...]:
    """The members of a patent family share a title, and one of them is enough."""
    rows, first = rows[: 20 * _TYPICAL], dict[str | int, int]()
    for row, title in zip(rows.tolist(), records.list_field("title", rows), strict=True):
        first.setdefault(title.casefold() or row, row)
    return tuple(first.values())[:_TYPICAL]
