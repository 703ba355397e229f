"""What the encoder sees of a text. Dropout makes two views differ further."""

from collections.abc import Sequence

import numpy as np

from stk_train.training.method import Cut, View

_LEAD_SHARE = 0.5
_SPAN_TOKENS = (8, 24)
_MIN_REST_TOKENS = 10
LEAST_PARTED_TOKENS = 2 * _MIN_REST_TOKENS
"""A text that is this long can be cut into two parts with no token in common."""


def view_start(length: int) -> View:
    """A view that shows a text's first `length` tokens."""
    return lambda tokens, _: tokens[:length]


def cut_into_parts(leads: Sequence[int]) -> Cut:
    """Cuts a text into a query and the rest. `leads` has the tokens in each text's title or first sentence, or 0."""

    def cut(row: int, tokens: np.ndarray, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if 0 < leads[row] < len(tokens) and generator.random() < _LEAD_SHARE:
            start, end = 0, leads[row]
        else:
            length = min(int(generator.integers(*_SPAN_TOKENS, endpoint=True)), (len(tokens) + 1) // 2)
            start = int(generator.integers(len(tokens) - length, endpoint=True))
            end = start + length
        rest = np.concatenate([tokens[:start], tokens[end:]])
        # The two halves of a title have little in common, and forcing them together wrecks the encoder.
        return tokens[start:end], rest if len(rest) >= _MIN_REST_TOKENS else tokens

    return cut


def add_masking(view: View, rate: float, mask_token: int) -> View:
    """`view`, with `mask_token` in place of the share `rate` of its tokens: at least one, but never all."""

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        tokens = view(tokens, generator).copy()
        count = min(max(1, round(rate * len(tokens))), len(tokens) - 1)
        tokens[generator.permutation(len(tokens))[:count]] = mask_token
        return tokens

    return draw


def add_repetition(view: View, rate: float) -> View:
    """`view`, with a random number of its tokens doubled: up to the share `rate`, or up to two if that is more.

    A text's length then does not give its partner away.
    """

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        tokens = view(tokens, generator)
        count = generator.integers(max(2, int(rate * len(tokens))), endpoint=True)
        return tokens.repeat(1 + (generator.permutation(len(tokens)) < count))

    return draw


def add_position_swaps(view: View, rate: float) -> View:
    """`view`, with the share `rate` of its tokens, and at least two, trading places.

    Attention knows order only through positions, so moving the tokens is the same as perturbing their positions.
    """

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        tokens = view(tokens, generator).copy()
        chosen = generator.permutation(len(tokens))[: max(2, round(rate * len(tokens)))]
        tokens[chosen] = tokens[np.roll(chosen, 1)]
        return tokens

    return draw
