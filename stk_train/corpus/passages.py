"""Passages that many records share, such as legal paragraphs. They would fill all that an encoder reads."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

_CLAUSE = re.compile(r"[^.,;:!?。，；：！？]+[.,;:!?。，；：！？\s]*")
_NUMBER = re.compile(r"\d+")
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 500, 20_000
_LEAST_SHARE, _LEAST_TEXTS = 0.05, 10
# In UTF-8, so that Chinese counts for its content. A stock phrase is shorter than a passage.
_PASSAGE_BYTES, _CLAUSE_BYTES = 200, 15
# A clause within a passage may hold a name or a date of its own.
_GAP_BYTES = 80
# With less left, the text is a near-copy of others, and what they share is its content.
_REST_BYTES = 80

Clauses = frozenset[int]
"""Hashes, so that a saved model holds none of the text."""


def find_shared_clauses(texts: Sequence[str]) -> Clauses:
    """The clauses that 5% of a sample of `texts` have, whatever their numbers. Empty if they make up no passage."""
    distinct = sorted(set(texts) - {""})
    drawn = np.random.default_rng(0).permutation(len(distinct))[:_SAMPLED_TEXTS]
    sample = [_take_ends(distinct[row]) for row in drawn]
    counts = Counter(key for text in sample for key in {_hash(one) for one in _CLAUSE.findall(text) if _is_prose(one)})
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(sample))
    shared = frozenset(key for key, count in counts.items() if count >= least)
    return shared if sum(bool(remove_passages(text, shared)[1]) for text in sample) >= least else frozenset()


def remove_passages(text: str, shared: Clauses) -> tuple[str, list[str]]:
    """`text` without its passages of `shared` clauses, and those passages."""
    runs: list[list[int]] = []
    for clause in _CLAUSE.finditer(text) if shared else ():
        if _hash(clause[0]) in shared:
            if not runs or len(text[runs[-1][1] : clause.start()].encode()) > _GAP_BYTES:
                runs.append([clause.start(), 0, 0])
            runs[-1][1:] = clause.end(), runs[-1][2] + len(clause[0].encode())
    spans = [(start, end) for start, end, size in runs if size >= _PASSAGE_BYTES]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    rest = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)).strip()
    return (rest, [text[start:end] for start, end in spans]) if len(rest.encode()) >= _REST_BYTES else (text, [])


def _take_ends(text: str) -> str:
    half = _SAMPLED_CHARACTERS // 2
    return text if len(text) <= 2 * half else f"{text[:half]}. {text[-half:]}"


def _is_prose(clause: str) -> bool:
    """An alloy's composition has the same short clauses in many texts, and is their content."""
    return len(_NUMBER.sub("", clause).encode()) >= _CLAUSE_BYTES


def _hash(clause: str) -> int:
    key = _NUMBER.sub("0", clause.strip().lower())
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=7).digest())
