"""Bytes become text, and text becomes numbered lines."""

import re
from collections.abc import Iterator
from itertools import islice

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
_LATIN = ("cp1250", "cp1252", "cp1254", "cp1257", "cp437")
# The group is what GBK writes and a Latin code page hardly does. Any other byte beyond ASCII speaks against GBK.
_GBK_OR_NOT = re.compile(
    rb"(?=[\x80-\xff])(?:("
    rb"[\xa1-\xa9][\xa1-\xfe]|\xa8[@-\xa0]|\xa9\\|[\x81-\x84]\d[\x81-\xfe]\d"  # Signs, Greek and accents.
    rb"|(?:[\xb0-\xf7][\xa1-\xfe]){2}|(?<![A-Za-z])[\xb0-\xf7][\xa1-\xfe]"  # Chinese, but not the çã of Portuguese.
    rb")|.)"
)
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
    name = None
    if found["encoding"] and found["confidence"] >= _LEAST_CONFIDENCE:
        name = _READ_AS.get(found["encoding"], found["encoding"]).replace("-", "_")
    return "gb18030" if name in (None, *_LATIN) and _is_english_in_gbk(content) else name


def _is_english_in_gbk(content: bytes) -> bool:
    """Excel on Chinese Windows saves English as GBK. chardet goes by the language, and has no option to prevent it."""
    try:
        content.decode("gb18030")
    except UnicodeError:
        return False
    votes = [bool(match[1]) for match in islice(_GBK_OR_NOT.finditer(content), 1000)]
    return 2 * sum(votes) > len(votes)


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
