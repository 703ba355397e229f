"""A long document is read by pieces from all over it, since an encoder reads only so many tokens."""

import re

# In UTF-8: about 900 English words or 2,000 Chinese characters, which no abstract has.
_LONG_BYTES = 6000
_PIECE = re.compile(r".{40,120}?(?:[.!?] |[。！？])|.{1,120}(?: |$)|.{1,120}", re.DOTALL)
_SPREAD_BITS = 5


def spread_out(text: str) -> str:
    """`text`, or if it is long, the same with 32 of its pieces moved to the front.

    They come from its start, its middle, its quarters, its eighths and so on, so any opening covers it evenly.
    """
    if len(text.encode()) <= _LONG_BYTES:
        return text
    pieces, count = _PIECE.findall(text), 2**_SPREAD_BITS
    spread = (int(f"{turn:0{_SPREAD_BITS}b}"[::-1], 2) * len(pieces) // count for turn in range(count))
    return " ".join(pieces[place].strip() for place in dict.fromkeys([*spread, *range(len(pieces))]))
