"""What each topic is about: its name, its keywords and its most typical records."""

from collections.abc import Sequence

import numpy as np

from stk_train.records import Records
from stk_train.results import Value
from stk_train.topics.keywords import TermIndex, name_cluster
from stk_train.topics.membership import rank_typical
from stk_train.topics.partition import find_parents

_TYPICAL = 5
# Keywords settle long before a large corpus is read to the end.
_SAMPLED_TEXTS, _MIN_SAMPLE, _MAX_SAMPLE = 10_000, 20, 800
_SAMPLED_CHARACTERS = 600


class Topic(Value):
    """It holds users' text, so it is no part of a Result."""

    number: int
    parent: int | None = None
    """The number of the topic above it, in the next broader level."""
    name: str
    keywords: tuple[str, ...]
    size: int
    """In records."""
    stability: float
    typical: tuple[int, ...]
    """Positions among the records."""


def describe_topics(
    vectors: np.ndarray, records: Records, labels: np.ndarray, stability: Sequence[np.ndarray]
) -> tuple[tuple[Topic, ...], ...]:
    """The topics of each level. No two of a level have one name, and a family counts once in it.

    `labels` has the shape (levels, texts), for the distinct texts of `records` and their `vectors`. `stability` has
    an entry for each topic of each level.
    """
    once = records.families
    ranked = [rank_typical(vectors[once], level[once]) for level in labels]
    limit = int(np.clip(_SAMPLED_TEXTS // len(ranked[-1]), _MIN_SAMPLE, _MAX_SAMPLE))
    sample = np.concatenate([one[np.linspace(0, len(one) - 1, min(limit, len(one))).astype(int)] for one in ranked[-1]])
    index, levels = TermIndex(_read_documents(records, records.first_rows[sample])), []
    for depth, level in enumerate(labels):
        parents = find_parents(level, labels[depth - 1] if depth else np.zeros_like(level))
        sizes, topics = np.bincount(level, records.weights), dict[str, Topic]()
        for number, keywords in enumerate(index.find_keywords(level[sample], np.bincount(level[once]), parents)):
            name = name_cluster(keywords, number, taken=topics)
            topics[name] = Topic(
                number=number,
                parent=parents[number] if depth else None,
                name=name,
                keywords=keywords,
                size=sizes[number],
                stability=stability[depth][number],
                typical=_choose_typical(records, records.first_rows[ranked[depth][number]]),
            )
        levels.append(tuple(topics.values()))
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
