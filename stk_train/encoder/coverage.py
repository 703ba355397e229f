"""What a corpus looks like to an encoder's tokenizer."""

from collections.abc import Sequence

import numpy as np

from stk_train.encoder.tokens import Tokenizer
from stk_train.results import Coverage


def measure_coverage(tokenizer: Tokenizer, rows: Sequence[np.ndarray], train_length: int) -> Coverage:
    vocabulary, max_length = tokenizer.model.tokenizer, tokenizer.model.max_seq_length
    lengths, counts = np.array([len(row) for row in rows]), np.bincount(np.concatenate(rows))
    used = np.flatnonzero(counts)
    # A byte-level vocabulary has no unknown token: it breaks a character that it lacks into fragments.
    broken = np.array(["\ufffd" in piece for piece in vocabulary.batch_decode(used[:, None].tolist())], dtype=bool)
    return Coverage(
        max_length=max_length,
        cut_share=np.mean(lengths > tokenizer.find_room()),
        train_length=min(train_length, max_length),
        train_cut_share=np.mean(lengths > tokenizer.find_room(train_length)),
        unknown_share=counts[used[broken | (used == vocabulary.unk_token_id)]].sum() / max(1, counts.sum()),
    )


def find_distinct(rows: Sequence[np.ndarray]) -> list[int]:
    """The first of each set of equal rows."""
    first: dict[bytes, int] = {}
    for position, row in enumerate(rows):
        first.setdefault(row.tobytes(), position)
    return list(first.values())
