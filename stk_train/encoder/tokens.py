"""Texts become rows of token numbers, once. Training then crops and masks the numbers."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from sentence_transformers import SentenceTransformer

_BLOCK = 4096
# No token is this long, and a book in one cell would take seconds to tokenize.
_MOST_CHARACTERS_PER_TOKEN = 50
# A start of this length nearly always fills the model, and is half of an abstract.
_USUAL_CHARACTERS_PER_TOKEN = 6
_PLAIN_LISTS = {
    "common": {"return_tensors": None},
    "text": {"padding": False, "return_attention_mask": False, "return_token_type_ids": False},
}


class Tokenizer:
    """A row holds a text's own tokens. The frame, which is the special tokens and any prompt, is added last."""

    def __init__(self, model: SentenceTransformer) -> None:
        self.model = model
        self.prompt: str | None = model.prompts.get(model.default_prompt_name) or None
        # An empty text is all frame, but does not show where the text goes.
        empty, one, other = self._encode(["", "the", "of of"], None)
        self.head = _find_common_start(empty, one, other)
        self.tail = _find_common_start(*(row[len(self.head) :][::-1] for row in (empty, one, other)))[::-1]

    def __call__(self, texts: Sequence[str]) -> list[np.ndarray]:
        """A text that the model cuts keeps one token too many, by which it can be counted."""
        limit, rows = self.model.max_seq_length + 1, []
        for start in range(0, len(texts), _BLOCK):
            block = [text[: _MOST_CHARACTERS_PER_TOKEN * limit] for text in texts[start : start + _BLOCK]]
            for ids in self._encode_starts(block, limit):
                rows.append(np.array(ids[len(self.head) : len(ids) - len(self.tail)], dtype=np.int32))
        return rows

    def find_room(self, max_length: int | None = None) -> int:
        """How many of a text's own tokens fit beside the frame, within `max_length` and the model's own limit."""
        limit = min(max_length or self.model.max_seq_length, self.model.max_seq_length)
        return max(1, limit - len(self.head) - len(self.tail))

    def frame(self, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Each of `rows`, cut to fit the model, with the special tokens and any prompt around it."""
        room = self.find_room()
        return [np.concatenate([self.head, row[:room], self.tail]) for row in rows]

    def _encode_starts(self, texts: list[str], limit: int) -> list[list[int]]:
        """The same as `_encode`, which would tokenize all of a text and only then cut it."""
        ends = (text.find(" ", _USUAL_CHARACTERS_PER_TOKEN * limit) for text in texts)
        starts = [text if end < 0 else text[:end] for text, end in zip(texts, ends, strict=True)]
        encoded = self._encode(starts, limit)
        if again := [row for row, ids in enumerate(encoded) if len(ids) < limit and starts[row] != texts[row]]:
            for row, ids in zip(again, self._encode([texts[row] for row in again], limit), strict=True):
                encoded[row] = ids
        return encoded

    def _encode(self, texts: list[str], limit: int | None) -> list[list[int]]:
        features = self.model.preprocess(texts, prompt=self.prompt, max_length=limit, processing_kwargs=_PLAIN_LISTS)
        return features["input_ids"]


def _find_common_start(*rows: list[int]) -> np.ndarray:
    columns = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*rows, strict=False))
    return np.array([tokens[0] for tokens in columns], dtype=np.int64)
