"""How an input's column keeps its place beside a column of ours that has the same name."""

from collections.abc import Container
from itertools import count


def find_free_name(name: str, taken: Container[str]) -> str:
    """`name`, with "input_" put before it as often as it takes to be none of the `taken` names."""
    return next(free for repeats in count() if (free := "input_" * repeats + name) not in taken)
