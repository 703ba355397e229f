"""Bytes become text, and text becomes numbered lines."""

import re
from collections.abc import Iterator

import chardet

from stk_train.errors import UserError

UTF_8 = "utf_8"
# Unicode, and what spreadsheets save on each language's Windows.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949", "cp874", "iso8859-1"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
# Browsers too read ISO-8859-1 as Windows-1252, which has the curly quotes.
_READ_AS = {"ascii": UTF_8, "utf-8-sig": UTF_8, "iso8859-1": "cp1252"}
# Below this nothing fits, as with damaged UTF-8.
_LEAST_CONFIDENCE = 0.005
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
# str.splitlines would also break at U+2028 and form feeds, which occur inside abstracts.
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text of `content`, and the name of its encoding, which is detected unless `encoding` gives it."""
    name = encoding or detect_encoding(content)
    if name is None:
        raise UserError("this is not readable text. Save it as UTF-8, or set data.encoding.")
    try:
        # Windows writes five bytes that Python's table for this code page leaves undefined.
        return content.decode(name, "replace" if name.endswith("1252") else "strict"), name
    except (LookupError, ValueError) as error:
        remedy = "Correct data.encoding, or leave it out." if encoding else "Export it again, or set data.encoding."
        raise UserError(f"{error}. {remedy}") from None


def detect_encoding(content: bytes, among: tuple[str, ...] = _ENCODINGS) -> str | None:
    """Python's name for the encoding, of those in `among`, that fits `content` best, or None if none fits."""
    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=among, compat_names=False, no_match_encoding=None
    )
    if found["encoding"] is None or found["confidence"] < _LEAST_CONFIDENCE:
        return None
    return _READ_AS.get(found["encoding"], found["encoding"]).replace("-", "_")


def sample_beyond_ascii(text: str) -> str:
    """A few words of `text`, from the first one with a character that a wrong encoding would garble."""
    first = _BEYOND_ASCII.search(text)
    if first is None:
        return ""
    before = re.split(r"[^A-Za-z]", text[max(0, first.start() - 15) : first.start()])[-1]
    return " ".join(f"{before}{text[first.start() : first.start() + 20]}".split())


def number_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines of `text` that are not blank, each after its number."""
    return ((number, line[1]) for number, line in enumerate(_LINE.finditer(text), 1) if line[1].strip())
