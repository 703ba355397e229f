"""A text's lead, which is its title or else its first sentence, and the rest of it."""

import re

import numpy as np

from stk_train.corpus.prepare import Corpus
from stk_train.han import HAN

# A shorter opening is often an abbreviation, and a shorter remainder is no body to search for.
_FIRST_SENTENCE = re.compile(r"(?:.{30,400}?[.?!](?=\s)|.{8,150}?[。？！])(?=.{40})", re.DOTALL)
_WORD_END = re.compile(rf"(?<=\S)(?=\s)|(?<=[{HAN}])(?=.)")
_HALVED_CHARACTERS = 600


def list_leads(corpus: Corpus, rows: np.ndarray) -> list[str]:
    """For the distinct texts in `rows`, the title or first sentence that each begins with, or an empty string."""
    positions, first_records = np.unique(corpus.distinct_of, return_index=True)
    titles = corpus.prepared.data.table["title"].take(first_records[positions.searchsorted(rows)]).to_pylist()
    return [_find_lead(corpus.texts[row], title) for row, title in zip(rows.tolist(), titles, strict=True)]


def split_texts(corpus: Corpus, rows: np.ndarray) -> list[tuple[str, str]]:
    """A query and the rest for the distinct texts in `rows`. A text with no lead is cut in half.

    Of several texts with one query only the first is kept, since the query could not tell them apart.
    """
    pairs: dict[str, tuple[str, str]] = {}
    for row, lead in zip(rows.tolist(), list_leads(corpus, rows), strict=True):
        text = corpus.texts[row]
        end = len(lead) or _find_middle(text[:_HALVED_CHARACTERS])
        if (query := text[:end].strip()) and (rest := text[end:].strip()):
            pairs.setdefault(query.casefold(), (query, rest))
    return list(pairs.values())


def _find_lead(text: str, title: str) -> str:
    if title and title != text and text.startswith(title):
        return title
    return sentence[0] if (sentence := _FIRST_SENTENCE.match(text)) else ""


def _find_middle(text: str) -> int:
    """Between two words if there are any, since a script with no spaces must be cut too."""
    middle = len(text) // 2
    return min((one.start() for one in _WORD_END.finditer(text)), key=lambda end: abs(end - middle), default=middle)
