"""Where words end in Thai, Lao, Burmese and Khmer, which have no spaces, and the marks that belong to a word."""

import re
import unicodedata

from icu4py.breakers import WordBreaker

MARKS = "".join(chr(code) for code in range(0x300, 0x1B00) if unicodedata.category(chr(code)).startswith("M"))
"""Vowel signs and accents, which `\\w` does not match."""

_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")


def space_words(text: str) -> str:
    """`text`, with a space between the words of those scripts, by ICU's dictionaries."""
    return text if text.isascii() else _UNSPACED.sub(lambda run: " ".join(WordBreaker(run[0], "und")), text)
