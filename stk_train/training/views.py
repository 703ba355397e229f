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
