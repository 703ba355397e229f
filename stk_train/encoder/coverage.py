"""What a corpus looks like to an encoder's tokenizer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stk_train.encoder.forward import Encoder
from stk_train.results import Coverage

_BLOCK = 1000
# No token is this long, and a book in one cell would take seconds to tokenize.
_CHARACTERS_PER_TOKEN = 50


@dataclass(frozen=True)
class Survey:
    coverage: Coverage
    train_rows: list[int]
    """The texts that still differ once they are cut for training."""
    train_tokens: set[int]


def survey_tokens(encoder: Encoder, texts: Sequence[str], train_length: int) -> Survey:
    tokenizer, max_length = encoder.model.tokenizer, encoder.model.max_seq_length
    train_length = min(train_length, max_length)
    reserved = tokenizer.num_special_tokens_to_add()
    tokens: Counter[int] = Counter()
    train_tokens = set(tokenizer("")["input_ids"])
    first_rows: dict[int, int] = {}
    cut = cut_in_training = 0
    for start in range(0, len(texts), _BLOCK):
        block = [encoder.prompt + text[: _CHARACTERS_PER_TOKEN * max_length] for text in texts[start : start + _BLOCK]]
        encoded = tokenizer(block, add_special_tokens=False, truncation=True, max_length=max_length + 1)
        for row, ids in enumerate(encoded["input_ids"], start):
            tokens.update(ids)
            cut += len(ids) + reserved > max_length
            cut_in_training += len(ids) + reserved > train_length
            trained = tuple(ids[: train_length - reserved])
            train_tokens.update(trained)
            first_rows.setdefault(hash(trained), row)
    # A byte-level vocabulary has no unknown token: it breaks a character that it lacks into fragments.
    unknown = sum(
        count
        for token, count in tokens.items()
        if token == tokenizer.unk_token_id or "\ufffd" in tokenizer.decode([token])
    )
    coverage = Coverage(
        max_length=max_length,
        cut_share=cut / len(texts),
        train_length=train_length,
        train_cut_share=cut_in_training / len(texts),
        unknown_share=unknown / max(1, tokens.total()),
    )
    return Survey(coverage, list(first_rows.values()), train_tokens)
