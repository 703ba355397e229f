"""What databases add to a text is taken out, so that records do not cluster by publisher."""

import html
import re
from collections.abc import Mapping, Sequence
from html.entities import html5

from stk_train.corpus.names import TEXT_FIELDS

_PLACEHOLDER = re.compile(
    r"[\W_]*+(?:(?-i:NA|NaN|nan)|n/a|null|none|not available|暂?无(?:摘要|标题|关键词|数据)?|暂缺"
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
_FORMULA = re.compile(r"\$[^$]{1,200}\$")
_LATEX_SIGN = re.compile(r"\\[A-Za-z]{2}|[_^][{\d]")
_MARKER = re.compile(r"\x00|<正>|\(#br\)|_x000[AD]_|\[(?:GRAPHICS|Display omitted|Figure not available[^\[\]]{0,30})\]")
_LEADING_LABEL = re.compile(
    r"(?:(?:Abstract|ABSTRACT|摘 ?要) ?[:：]|[【\[]摘 ?要[】\]]|(?:Abstract|ABSTRACT)\.? (?=(?:The|This|We|In|An?) )) ?"
)

_HEADING_SIGNS = ("NOVELTY", "USE -", "ADVANTAGE", "PROBLEM TO BE SOLVED")
_HEADING = re.compile(
    r"\b(?:NOVELTY|USE(?:/ADVANTAGE)?|ADVANTAGES?|DETAILED DESCRIPTION|DESCRIPTION OF DRAWINGS?(?:\(S\))?"
    r"|(?:BIOLOGICAL )?ACTIVITY|MECHANISM OF ACTION|SPECIFIC [A-Z]+|TECHNOLOGY FOCUS|EXAMPLE|ADMINISTRATION"
    r"|WIDER DISCLOSURE|DEFINITIONS|PROBLEM TO BE SOLVED|SOLUTION)(?: [-–] | ?: ?)"
)

_SIGN, _YEAR = r"(?:[©ⓒⒸ]|\([Cc]\))", r"(?:19|20)\d\d\b(?! (?!by |the )[a-z])"
_COPYRIGHT = rf"(?:Crown )?(?:Copyright|COPYRIGHT|版权|著作权)(?:所有)? ?[:：]? ?(?:{_SIGN}|{_YEAR}|KIPO|JPO)"
# A sign inside a sentence, as in "SimTool© was used" or "(c) 2000 cycles", is text.
_NOTICE = re.compile(
    rf"{_COPYRIGHT}|[©ⓒⒸ] ?{_YEAR}|{_SIGN} ?\d{{4}}[,，] ?(?:JPO|&)|SELECTED DRAWING ?:"
    rf"|(?:^|(?<=[.!?。])|(?<=[.!?。)\]”\"] ))(?:[©ⓒⒸ]|\([Cc]\) ?{_YEAR}"
    r"|\([Cc]\) (?:The Author|Springer|Elsevier)|Published by Elsevier|All [Rr]ights [Rr]eserved"
    r"|This article is protected by copyright|\(Psyc\w+ Database Record)"
)
# Looking for plain strings first is many times faster than the pattern.
_NOTICE_SIGNS = (*"©ⓒⒸ权", "(C)", "(c)", "opyright", "COPYRIGHT", "eserved", "Published by", "DRAWING", "(Psyc")
_LONGEST_NOTICE = 700
_LEADING_NOTICE = re.compile(r".{0,120}?(?:[Rr]eserved\.|(?:B\.V\.|[\w)]{2}\.|Ltd)(?! ?All [Rr]ights|\.)|$) ?")

_KEYWORD_BREAK = re.compile(r"[;；]")


def has_text(cell: str) -> bool:
    """Exports write an empty cell as "-", "N/A" or "[No abstract available]"."""
    return any(map(str.isalnum, cell)) and not (len(cell) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(cell))


def clean(text: str, field: str) -> str:
    """White space becomes single spaces too."""
    text = " ".join(_remove_markup(text).split())
    if field == "keywords":
        return "; ".join(filter(None, map(str.strip, _KEYWORD_BREAK.split(text))))
    return _remove_notice(_remove_headings(text)) if field == "abstract" else text


def join_text(fields: Mapping[str, Sequence[str]]) -> list[str]:
    return [" ".join(filter(None, row)) for row in zip(*(fields[field] for field in TEXT_FIELDS), strict=True)]


def _remove_markup(text: str) -> str:
    if any(sign in text for sign in ("\0", "<正", "(#", "_x", "[")):
        text = _MARKER.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(_read_entity, text)
    if "$" in text:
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
    from stk_train.corpus.formats.latex import read_latex

    return re.sub("[_^]", "", read_latex(match[0]))


def _remove_headings(text: str) -> str:
    if label := _LEADING_LABEL.match(text):
        text = text[label.end() :]
    return _HEADING.sub("", text) if any(sign in text for sign in _HEADING_SIGNS) else text


def _remove_notice(text: str) -> str:
    if not any(sign in text for sign in _NOTICE_SIGNS):
        return text
    if _NOTICE.match(text) and (leading := _LEADING_NOTICE.match(text)):
        text = text[leading.end() :]
    notice = _NOTICE.search(text, max(1, len(text) - _LONGEST_NOTICE))
    return text[: notice.start()].rstrip() if notice else text
