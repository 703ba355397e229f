"""What a corpus looks like to an encoder's tokenizer."""

from collections.abc import Sequence

import numpy as np

from stk_train.encoder.tokens import Tokenizer
from stk_train.results import Coverage


def measure_coverage(tokenizer: Tokenizer, rows: Sequence[np.ndarray], train_length: int) -> Coverage:
    """How many of the tokenized `rows` are cut, at the model's length and at `train_length`, and how much is unread."""
    max_length, lengths = tokenizer.model.max_seq_length, np.array([len(row) for row in rows])
    return Coverage(
        max_length=max_length,
        cut_share=np.mean(lengths > tokenizer.find_room()),
        train_length=min(train_length, max_length),
        train_cut_share=np.mean(lengths > tokenizer.find_room(train_length)),
        unknown_share=count_unknown(tokenizer, rows).sum() / max(1, lengths.sum()),
    )


def count_unknown(tokenizer: Tokenizer, rows: Sequence[np.ndarray]) -> np.ndarray:
    """For each of the tokenized `rows`, how many of its tokens the `tokenizer`'s model cannot read."""
    vocabulary, tokens = tokenizer.model.tokenizer, np.concatenate(rows)
    used = np.flatnonzero(np.bincount(tokens))
    # A byte-level vocabulary has no unknown token: it breaks a character that it lacks into fragments.
    broken = np.array(["\ufffd" in piece for piece in vocabulary.batch_decode(used[:, None].tolist())], dtype=bool)
    positions = np.flatnonzero(np.isin(tokens, used[broken | (used == vocabulary.unk_token_id)]))
    return np.bincount(np.cumsum([len(row) for row in rows]).searchsorted(positions, "right"), minlength=len(rows))


def find_distinct(rows: Sequence[np.ndarray]) -> list[int]:
    """The position of the first of each set of equal `rows`."""
    first: dict[bytes, int] = {}
    for position, row in enumerate(rows):
        first.setdefault(row.tobytes(), position)
    return list(first.values())
