"""What databases add to a text is taken out, so that records do not cluster by publisher."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from html.entities import html5

from stk_train.corpus.names import TEXT_FIELDS
from stk_train.corpus.notices import remove_notices
lazy from stk_train.corpus.formats.latex import read_latex

_PLACEHOLDER = re.compile(
    r"[\W_]*+(?:(?-i:NA|NaN|nan)|n/a|null|none|no(?:t|ne) available|暂?无(?:摘要|标题|关键词|数据)?|暂缺"
    r"|(?:내용 ?)?없음"
    r"|no (?:abstract|title|summary)(?: is)?(?: available| provided| captured| found)?(?: for this \w+)?"
    r"|(?:abstract|title) (?:is )?(?:not available|unavailable|missing))[\W_]*+",
    re.IGNORECASE,
)
_LONGEST_PLACEHOLDER = 60

# html.unescape alone would also read the "&para" of "R&parameters".
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,10};)")
_TAG = re.compile(r"""</?([A-Za-z][\w:.-]{0,30})(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+))*+\s*/?>""")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w:.-]{0,30})\s*>")
_INLINE_TAG = re.compile(r"(?:\w+:)?(?:su[bp](?:script)?|inf|[abiu]|em|strong|italic|bold|scp?|span|font)|mml:.*")
_FORMULA = re.compile(r"\$\$[^$]{1,200}\$\$|\$[^$]{1,200}\$|\\\(.{1,200}?\\\)")
_LATEX_SIGN = re.compile(r"\\[A-Za-z]{2}|[_^][{\d]")
_MARKER = re.compile(r"\x00|<正>|\(#br\)|_x000[AD]_|\[(?:GRAPHICS|Display omitted|Figure not available[^\[\]]{0,30})\]")
_LEADING_LABEL = re.compile(
    r"(?:(?:Abstract|ABSTRACT|摘 ?要) ?[:：]|[【\[]摘 ?要[】\]]|(?:Abstract|ABSTRACT)\.? (?=(?:The|This|We|In|An?) )) ?"
)

_HEADING_SIGNS = ("NOVELTY", "USE -", "ADVANTAGE", "PROBLEM TO BE SOLVED", "【")
_HEADING = re.compile(
    r"\b(?:NOVELTY|USE(?:/ADVANTAGE)?|ADVANTAGES?|DETAILED DESCRIPTION|DESCRIPTION OF DRAWINGS?(?:\(S\))?"
    r"|(?:BIOLOGICAL )?ACTIVITY|MECHANISM OF ACTION|SPECIFIC [A-Z]+|TECHNOLOGY FOCUS|EXAMPLE|ADMINISTRATION"
    r"|WIDER DISCLOSURE|DEFINITIONS|PROBLEM TO BE SOLVED|SOLUTION)(?: [-–] | ?: ?)"
    r"|(?:\(57\) ?)?【(?:要約|課題|解決手段|目的|構成|効果)】 ?(?:[(（]修正有[)）] ?)?| ?【選択図】.{0,12}$"
)

# Orbit starts a title or abstract with the number of the publication that it is from. An alloy's number is shorter.
_SOURCE_NUMBER = re.compile(r"\([A-Z]{2}(?:[\w/-]{3,20}\) *[\r\n]|[A-Z]?\d[\d/-]{5,20}(?:[A-Z]\d?)?\))")
_MACHINE_TRANSLATED = re.compile(r"\s*Questel Machine translated Abstract", re.IGNORECASE)
# PATENTSCOPE puts every language of a title or abstract in one cell.
_LANGUAGE_MARK = re.compile(r"\((EN|FR|DE|ES|PT|RU|ZH|JA|KO|AR)\)\s")
_OVID_REMARK = re.compile(
    r"(?<=[.?!]) \[(?:References|Review|\d+ refs|Chinese|French|German|Italian|Japanese|Korean|Polish|Portuguese"
    r"|Russian|Spanish)\]\.?(?: \[\w[\w ]{1,15}\]\.?){0,3}$"
)
_KEYWORD_BREAK = re.compile(r"[;；]")


def has_text(cell: str) -> bool:
    """Whether `cell` has letters or digits, and is no placeholder.

    Exports write an empty cell as "-", "N/A" or "[No abstract available]".
    """
    return any(map(str.isalnum, cell)) and not (len(cell) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(cell))


def clean(text: str, field: str) -> str:
    """`text` without what a database adds to that `field`, and with single spaces for all white space."""
    if number := text.startswith("(") and _SOURCE_NUMBER.match(text):
        text = _MACHINE_TRANSLATED.sub("", text[number.end() :])
    if _LANGUAGE_MARK.match(text):
        text = _keep_one_language(text)
    # macOS and PDFs write an accent as a character of its own, which would cut its word in two.
    text = unicodedata.normalize("NFC", " ".join(_remove_markup(text).split()))
    if field == "keywords":
        return "; ".join(filter(None, map(str.strip, _KEYWORD_BREAK.split(text))))
    if field == "abstract":
        return remove_notices(_remove_headings(text))
    return _OVID_REMARK.sub("", text) if text.endswith(("]", "].")) else text


def join_text(fields: Mapping[str, Sequence[str]]) -> list[str]:
    """Each record's title, keywords and abstract as one text, from the columns of those names in `fields`."""
    return [" ".join(filter(None, row)) for row in zip(*(fields[field] for field in TEXT_FIELDS), strict=True)]


def _keep_one_language(text: str) -> str:
    """English, which nearly every record has, or else the first."""
    _, *parts = _LANGUAGE_MARK.split(text)
    languages, texts = parts[::2], parts[1::2]
    language = "EN" if "EN" in languages else languages[0]
    return " ".join(one for mark, one in zip(languages, texts, strict=True) if mark == language)


def _remove_markup(text: str) -> str:
    if "[" in text or "\0" in text or "_x" in text or "(#" in text or "<正" in text:
        text = _MARKER.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(_read_entity, text)
    if "$" in text or "\\(" in text:
        text = _FORMULA.sub(_read_formula, text)
    if "<" not in text:
        return text
    # A tag that is never closed, as in "List<T>" or "the <a> axis", is text.
    markup = {"br", *map(str.lower, _CLOSING_TAG.findall(text))}

    def replace(match: re.Match[str]) -> str:
        name = match[1].lower()
        if name not in markup and not name.startswith(("mml:", "jats:")) and (name, match.start()) != ("p", 0):
            return match[0]
        return "" if _INLINE_TAG.fullmatch(name) else " "

    return _TAG.sub(replace, re.sub(r">Abstract</", "></", text))


def _read_entity(match: re.Match[str]) -> str:
    return html.unescape(f"&{match[1]}") if match[1].startswith("#") or match[1] in html5 else match[0]


def _read_formula(match: re.Match[str]) -> str:
    """Two prices in a sentence are no formula."""
    if not _LATEX_SIGN.search(match[0]):
        return match[0]
    return re.sub("[_^]", "", read_latex(match[0]))


def _remove_headings(text: str) -> str:
    if label := _LEADING_LABEL.match(text):
        text = text[label.end() :]
    return _HEADING.sub("", text) if any(map(text.__contains__, _HEADING_SIGNS)) else text
