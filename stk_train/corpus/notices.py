"""Copyright and database notices leave an abstract, wherever they stand. The sentences around them stay."""

import re

# Notices whose end is plain to see.
_ENCLOSED = re.compile(
    r"\(Psyc\w+ Database Record(?:[^()]|\([Cc]\)){0,100}\)(?: Abstract \([A-Z][a-z]+\))?"
    r"|\((?:Journal abstract|As Provided|Author(?:/[A-Z]{2,3}|s?' abstract))\)"
    r"|(?:\([A-Z][a-z]+\) )?\[(?:ABSTRACT FROM \w+|PUBLICATION ABSTRACT|Copyright [^\[\]]{1,80}"
    r"|The dissertation citations contained here[^\[\]]{0,500})\]"
    r"|(?:; )?Copyright of .{1,300}? is the property of .{1,900}?\(Copyright applies to all Abstracts\.?\)"
    r"|\((?:ABSTRACT TRUNCATED|Abstract shortened by|Contains \d+ (?:ref|tab|fig|note|foot|end))[^()]{0,80}\)"
)
_SQUARE_OPENINGS = ("[ABS", "[PUB", "[Cop", "[The")
_ROUND_OPENING = re.compile(r"\((?:Psyc|ABS|Abs|As P|Author|Co[np]|Journal)")

_SIGN, _YEAR = r"(?:[©ⓒⒸ]|\([Cc]\))", r"(?:19|20)\d\d\b(?! (?!by |the )[a-z])"
_COPYRIGHT = rf"(?:Crown )?(?:Copyright|COPYRIGHT|版权|著作权)(?:所有)? ?[:：]? ?(?:{_SIGN}|{_YEAR}|KIPO|JPO)"
# A sign inside a sentence, as in "SimTool© was used" or "(c) 2000 cycles", is text.
_START = re.compile(
    rf"{_COPYRIGHT}|Â?[©ⓒⒸ] ?{_YEAR}|{_SIGN} ?\d{{4}}[,，] ?(?:JPO|&)|SELECTED DRAWING ?:|\[copyright\]"
    rf"|(?:\([Cc]\) |(?<=\. )){_YEAR},? (?:Elsevier (?:B\.|Ltd|Inc|Sci)|The Authors?\b)"
    rf"|(?:^|(?<=[.!?。])|(?<=[.!?。)\]”\"] ))(?:[©ⓒⒸ]|\([Cc]\) ?{_YEAR}"
    r"|\([Cc]\) (?:The Author|Springer|Elsevier)|Published (?:by Elsevier|(?:19|20)\d\d\. This article)"
    r"|(?:Copyright:? )?This is an [Oo]pen[- ][Aa]ccess article|Reprinted (?:by|with) permission|copyright \d{4} [A-Z]"
    r"|(?:Copyright\. )?All [Rr]ights [Rr]eserved|This article is protected by copyright|\(Psyc\w+ Database Record"
    r"|Copyright of .{1,300}? is the property of|(?P<unsure>Copyright:? (?=[A-Z]|the Author|by )))"
)
# Every start has one of these, soon after it begins. Looking for them first is many times faster than the pattern.
_START_SIGNS = (
    *("©", "ⓒ", "Ⓒ", "权", "(C)", "(c)", "opyright", "COPYRIGHT", "eserved", "Published ", "DRAWING", "(Psyc"),
    *("Elsevier", "The Author", "ccess article", "Reprinted"),
)
_BEFORE_SIGN = 40

_LONGEST_SENTENCE, _LONGEST_NAME = 500, 90
_SENTENCE_END = re.compile(r"[.!?][)\]”\"]?(?: |$|(?=[A-Z][a-z]))|。|Ltd ?(?=[A-Z][a-z ])|$")
# Scopus puts a notice before the abstract, often with no full stop: "© 2020 The Authors Nickel foam is ...".
_UPPER, _LOWER = "A-ZÀ-ÖØ-ÞА-Я", "a-zß-öø-ÿа-яё"
_RUN_ON = re.compile(
    rf"(?:(?<=[{_LOWER}\d)]) ?|(?<=[A-Z]) )(?=[{_UPPER}][{_LOWER}]*+(?: [{_LOWER}][{_LOWER},-]*+){{3}})"
)
_LEGAL = re.compile(
    r"rights? reserved|copyright|©|licen[cs]e|creative commons|open[- ]access|on behalf of|permission|public domain"
    r"|published (?:by|with|under|in)|may (?:not )?be (?:copied|abridged|reproduced)|re-?use\b.{0,20}permitted"
    r"|(?:personal|individual|commercial) (?:re-?)?use|all other uses|no warranty|original (?:published|work)"
    r"|hosting by|under (?:the )?responsibility|(?:distribution|reproduction) (?:or|and) |^all rights|terms of use"
    r"|government (?:work|employee)|users may|permits (?:unrestricted|use)"
    r"|droits réservés|derechos reservados|direitos reservados|rechte vorbehalten|版权|保留所有权利|出版|许可",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_JOINING_WORDS = frozenset({"of", "and", "the", "for", "by", "de", "der", "et", "al", "part", "und", "in", "on"})


def remove_notices(text: str) -> str:
    """`text`, whose white space is single spaces, without its notices."""
    if ("[" in text and any(map(text.__contains__, _SQUARE_OPENINGS))) or ("(" in text and _ROUND_OPENING.search(text)):
        text = " ".join(_ENCLOSED.sub(" ", text).split())
    signs = [text.find(sign) for sign in _START_SIGNS if sign in text]
    if not signs:
        return text
    kept, kept_from, position = [], 0, max(0, min(signs) - _BEFORE_SIGN)
    while start := _START.search(text, position):
        end = _find_end(text, start)
        if end is None:
            position = start.end() if start["unsure"] else start.start() + _LONGEST_SENTENCE
        else:
            kept.append(text[kept_from : start.start()])
            kept_from = position = end
    return " ".join(filter(None, map(str.strip, [*kept, text[kept_from:]])))


def _find_end(text: str, start: re.Match[str]) -> int | None:
    """A notice goes on until a sentence is prose that says nothing about rights. None if this is no notice."""
    end = _find_sentence_end(text, start.end())
    rest = text[start.end() : end or start.end() + _LONGEST_SENTENCE]
    if start["unsure"] and (end is None or (_is_prose(rest) and not re.search("©|Published by", rest))):
        return None
    abstract = None if _LEGAL.search(rest) else _RUN_ON.search(rest)
    # Further on in a text, a few words in lower case are more likely a society's name.
    if abstract and (start.start() == 0 or len(rest) - abstract.end() > _LONGEST_NAME):
        return start.end() + abstract.end()
    while end and end < len(text) and (further := _find_sentence_end(text, end)):
        sentence = text[end:further]
        is_whole = not sentence[0].islower() and (" " in sentence.strip() or not sentence.isascii())
        if is_whole and _is_prose(sentence) and not _LEGAL.search(sentence):
            break
        end = further
    return end


def _find_sentence_end(text: str, start: int) -> int | None:
    end = _SENTENCE_END.search(text, start, start + _LONGEST_SENTENCE)
    return end.end() if end and end.end() < start + _LONGEST_SENTENCE else None


def _is_prose(sentence: str) -> bool:
    """Names of publishers and journals start with capitals. Scripts that have no capitals go by their length."""
    words = [word for word in _WORD.findall(sentence) if word not in _JOINING_WORDS]
    caseless = sum(len(word) for word in words if word.lower() == word.upper())
    is_shouted = sentence.isupper() and len(words) > 10
    lower = sum(word.islower() for word in words)
    return caseless > 15 or is_shouted or (lower > 0 and 3 * lower >= len(words) and "://" not in sentence)
