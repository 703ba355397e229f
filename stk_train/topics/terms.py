"""The words and phrases of a text that could name a topic, in Chinese and in languages with spaces."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache
from importlib.resources import files

from icu4py.breakers import WordBreaker
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
lazy import rjieba

from stk_train.han import HAN
from stk_train.word_breaks import MARKS, space_words

Term = tuple[str, ...]

HAN_CHARACTER = re.compile(rf"[{HAN}]")
_UNSPACED = re.compile(rf"[{HAN}ァ-ー\u0e00-\u0eff]")
_KANA, _HIRAGANA = re.compile("[ぁ-ゖァ-ヺ]"), re.compile("[ぁ-ゖ]")
# Korean writes a particle onto its noun, and these endings mark a verb.
_KOREAN_PARTICLE = re.compile("(?<=[가-힣]{2})(?:을|를|은|는|의|에서|에|으로)$")
_KOREAN_VERB = re.compile("(?:하는|되는|하여|하고|한|된|한다|된다|이다|있다)$")
_WORD = rf"[^\W_{HAN}]++(?:[{MARKS}][^\W_{HAN}]*+)*+"
_PIECE = re.compile(rf"([{HAN}]+)|({_WORD}(?:[-'’]{_WORD})*)|\S")
_HAS_LETTERS = re.compile(r"(?!\d+[a-z]{0,3}\Z|[a-z]\d{0,2}\Z|[ivx]{1,4}\Z)(?=.*[^\W\d]).{2,30}\Z")
_PLURAL = re.compile(r"(?:(?<=ss|ch|sh|.x)|(?<=gas))es$|(?<=..[^siu])s$")
# jieba's tags for particles, prepositions, conjunctions, pronouns, adverbs, numbers, measures and positions.
_FUNCTION_TAGS = tuple("upcrdmqfyeo")
_MAX_WORDS, _MAX_HAN_WORDS, _MAX_HAN = 4, 5, 10
# scikit-learn counts these as stop words, but they make terms such as "thin film" and "fire safety".
_TECHNICAL = {"thin", "thick", "fire", "interest", "bill", "mill", "system"}


def _read_words(name: str) -> set[str]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return {word for line in lines if not line.startswith("#") for word in line.split()}


# Alone these say nothing, but they are a part of the next word in "high entropy alloy" and 高熵合金.
_DEGREES = {"high", "low", "高", "低"}
_STOP_WORDS = (ENGLISH_STOP_WORDS - _TECHNICAL) | _read_words("boilerplate.txt")
_GENERIC = _read_words("generic.txt")


def split_runs(text: str, function_words: Container[str] = ()) -> Iterator[list[str]]:
    """The stretches of content words in `text`, between punctuation, function words and boilerplate.

    `function_words` are those of further languages, in lower case.
    """
    run: list[str] = []
    before = ""
    # The segmenter would join the start of this phrase to the term before it.
    for word in _find_words(unicodedata.normalize("NFKC", space_words(text)).replace("技术领域", ",")):
        if word and word.lower() not in function_words and word.lower() not in _DEGREES:
            run.append(join_words((before, word)) if before else word)
        elif run:
            yield run
            run = []
        before = word if word.lower() in _DEGREES else ""
    if run:
        yield run


def find_terms(run: list[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each word or short phrase that could be a keyword, in a `run` of content words."""
    for start, first in enumerate(run):
        if is_generic(first):
            continue
        is_han, length = bool(HAN_CHARACTER.match(first)), 0
        for end, word in enumerate(run[start : start + (_MAX_HAN_WORDS if is_han else _MAX_WORDS)], start + 1):
            length += len(word)
            if is_han and length > _MAX_HAN:
                break
            if length > 1:
                yield start, end


@cache
def is_generic(word: str) -> bool:
    """Whether `word` is listed in generic.txt, as too general to start a keyword."""
    return fold_word(word) in map(fold_word, _GENERIC)


@cache
def fold_word(word: str) -> str:
    """The key that `word` shares with its plural or singular. It is never shown."""
    # Co is not CO.
    return word if len(word) <= 2 else _PLURAL.sub("", re.sub(r"(?<=..)ies$", "y", word.lower()))


def join_words(words: Term) -> str:
    """`words` as one phrase: with spaces between them, unless their script has none."""
    return ("" if any(map(_UNSPACED.match, words)) else " ").join(words)


def _find_words(text: str) -> Iterator[str]:
    """An empty string marks a break."""
    if _KANA.search(text):
        # Japanese writes its particles and endings in hiragana.
        for word in WordBreaker(text, "ja"):
            is_term = _is_content_word(word) or (HAN_CHARACTER.match(word) and word not in _STOP_WORDS)
            yield from [] if word.isspace() else [word if is_term and not _HIRAGANA.search(word) else ""]
        return
    for chinese, other in _PIECE.findall(text):
        if chinese:
            for word, tag in rjieba.tag(chinese):
                yield "" if word in _STOP_WORDS or _is_function_word(word, tag) else word
        elif other > "\uabff" and (_KOREAN_VERB.search(other) or _KOREAN_PARTICLE.search(other)):
            yield from ("" if _KOREAN_VERB.search(other) else _KOREAN_PARTICLE.sub("", other), "")
        else:
            yield other if _is_content_word(other) else ""


def _is_function_word(word: str, tag: str) -> bool:
    # The dictionary has terms such as 二氧化碳 among its numbers.
    return tag.startswith(_FUNCTION_TAGS) and (len(word) < 3 or tag[0] in "cpr")


@cache
def _is_content_word(word: str) -> bool:
    lower = word.lower()
    is_formula = word[:1].isupper() and word[1:].isdigit() and word[0] in "HON"
    is_contraction = re.search(r"['’](?:t|m|re|ve|ll|d)$", lower)
    stem = re.sub(r"['’]?s$", "", lower)
    return is_formula or bool(_HAS_LETTERS.match(lower) and not is_contraction and not {lower, stem} & _STOP_WORDS)
