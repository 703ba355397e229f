"""Bytes become text, and text becomes numbered lines."""

import re
from collections.abc import Iterator

from charset_normalizer import from_bytes

from stk_train.errors import UserError

_ENCODINGS = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252")
# str.splitlines would also break at U+2028 and form feeds, which occur inside abstracts.
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


def decode(content: bytes, encoding: str | None, among: tuple[str, ...] = _ENCODINGS) -> tuple[str, str]:
    if encoding:
        try:
            return content.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise UserError(f"{error}. Correct data.encoding, or leave it out.") from None
    # Guessing by language would read English records that were saved as GBK as cp1252.
    matches = from_bytes(
        content,
        cp_isolation=list(among),
        chunk_size=2**14,
        threshold=1,
        language_threshold=2,
        preemptive_behaviour=False,
    )
    # Other encodings are almost never valid UTF-8 by chance, but its accents can rate better as GBK.
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None:
        raise UserError("this is not readable text. Save it as UTF-8, or set data.encoding.")
    return str(match), match.encoding


def number_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    return ((number, line[1]) for number, line in enumerate(_LINE.finditer(text), 1) if line[1].strip())
