"""What the encoder sees of a text. Dropout makes two views differ further."""

import numpy as np

from stk_train.training.method import View


def view_start(length: int) -> View:
    return lambda tokens, _: tokens[:length]


def view_scattered(length: int) -> View:
    """Tokens from all over the text, in their order."""

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        return tokens[np.sort(generator.permutation(len(tokens))[:length])]

    return draw


def add_masking(view: View, rate: float, mask_token: int) -> View:
    """Hides at least one token, and never all."""

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        tokens = view(tokens, generator).copy()
        count = min(max(1, round(rate * len(tokens))), len(tokens) - 1)
        tokens[generator.permutation(len(tokens))[:count]] = mask_token
        return tokens

    return draw


def add_repetition(view: View, rate: float) -> View:
    """Doubles some tokens in place, so that a text's length does not give its partner away."""

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        tokens = view(tokens, generator)
        count = generator.integers(max(2, int(rate * len(tokens))), endpoint=True)
        return tokens.repeat(1 + (generator.permutation(len(tokens)) < count))

    return draw


def add_position_swaps(view: View, rate: float) -> View:
    """Attention knows order only through positions, so moving the tokens is the same as perturbing their positions."""

    def draw(tokens: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        tokens = view(tokens, generator).copy()
        chosen = generator.permutation(len(tokens))[: max(2, round(rate * len(tokens)))]
        tokens[chosen] = tokens[np.roll(chosen, 1)]
        return tokens

    return draw
