"""The words and phrases of a text that could name a topic, in Chinese and in languages with spaces."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache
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
_PARTICLE = re.compile(r"-(?:up|down|in|out|on|off|over|back|through)\b(?!-)")
_LAST_PAIR = re.compile(r"\b([a-z]{2,})-([a-z]+)\Z")
_HYPHENATED_SHARE, _LONGEST_WORD = 0.2, 20
_AFFIX, _STEM_LETTERS = re.compile("^re(?=.{7})|(?<=...)(?:ing|ed|e|y)$"), 5
_PROBES = 500
_MAX_WORDS, _MAX_HAN_WORDS, _MAX_HAN = 4, 5, 10
# scikit-learn counts these as stop words, but they make terms such as "thin film" and "fire safety".
_TECHNICAL = {"thin", "thick", "fire", "interest", "bill", "mill", "system", "name", "call", "amount"}


def _read_words(name: str) -> set[str]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return {word for line in lines if not line.startswith("#") for word in line.split()}


# Alone these say nothing, but they are a part of the next word in "high entropy alloy" and 高熵合金.
_DEGREES = {"high", "low", "高", "低"}
_STOP_WORDS = (ENGLISH_STOP_WORDS - _TECHNICAL) | _read_words("boilerplate.txt")
_GENERIC = _read_words("generic.txt")


def hyphenate(texts: Sequence[str]) -> list[str]:
    """`texts` with a hyphen in each pair such as "boil off" that they often write with one.

    Apart, the function word would end the term, and the two spellings would not count as one.
    """
    lowered = [text.lower() for text in texts]
    lower = "\n".join(lowered)
    # Finding the hyphen first is much quicker than trying the start of every word.
    around = (lower[max(0, one.start() - _LONGEST_WORD) : one.end()] for one in _PARTICLE.finditer(lower))
    hyphenated = Counter(pair.groups() for pair in map(_LAST_PAIR.search, around) if pair)
    pairs = [
        " ".join(pair)
        for pair, count in hyphenated.items()
        if count > 1 and count >= _HYPHENATED_SHARE * lower.count(" ".join(pair))
    ]
    if not pairs:
        return list(texts)
    anywhere = re.compile("|".join(pairs))
    whole = re.compile(rf"(?i)\b(?:{anywhere.pattern})\b")
    return [
        whole.sub(lambda pair: pair[0].replace(" ", "-"), text) if anywhere.search(folded) else text
        for text, folded in zip(texts, lowered, strict=True)
    ]


def split_runs(text: str, function_words: Container[str] = ()) -> Iterator[list[str]]:
    """The stretches of content words in `text`, between punctuation, function words and boilerplate.

    `function_words` are those of further languages, in lower case.
    """
    run: list[str] = []
    before = ""
    # The segmenter would join the start of this phrase to the term before it.
    for word in _find_words(unicodedata.normalize("NFKC", space_words(text)).replace("技术领域", ",")):
        lower = word.lower()
        if word and lower not in function_words and lower not in _DEGREES:
            run.append(join_words((before, word)) if before else word)
        elif run:
            yield run
            run = []
        before = word if lower in _DEGREES else ""
    if run:
        yield run


def find_terms(run: Sequence[str]) -> Iterator[tuple[int, int]]:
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
    return fold_word(word) in _fold_generic()


def strip_generic(phrase: str) -> str:
    """`phrase` without its last word, if that is generic and not the only one."""
    rest, _, last = phrase.rpartition(" ")
    if HAN_CHARACTER.match(phrase[-1:]):
        rest, last = phrase[:-2], phrase[-2:]
    return rest if rest and is_generic(last) else phrase


@cache
def fold_word(word: str) -> str:
    """The key that `word` shares with its plural or singular. It is never shown."""
    # Co is not CO.
    return word if len(word) <= 2 else _PLURAL.sub("", re.sub(r"(?<=..)ies$", "y", word.lower()))


@lru_cache(maxsize=2**16)
def find_stems(term: Term) -> frozenset[str]:
    """What the folded `term` shares with its variants, such as "liquefying gas" and "gas liquefaction".

    A stem is the start of a word, or one Chinese character, so that 氢液化 is most of 氢气液化. Generic words
    have none.
    """
    return frozenset().union(*map(_find_word_stems, term))


def is_japanese(texts: Sequence[str]) -> bool:
    """Whether most of those `texts` that have Chinese characters have kana too."""
    with_han = list(filter(HAN_CHARACTER.search, texts[:: 1 + len(texts) // _PROBES]))
    return 2 * sum(bool(_KANA.search(text)) for text in with_han) > len(with_han)


def join_words(words: Term) -> str:
    """`words` as one phrase: with spaces between them, unless their script has none."""
    return ("" if any(map(_UNSPACED.match, words)) else " ").join(words)


@cache
def _fold_generic() -> frozenset[str]:
    return frozenset(map(fold_word, _GENERIC))


@cache
def _find_word_stems(word: str) -> tuple[str, ...]:
    if is_generic(word):
        return ()
    if HAN_CHARACTER.match(word):
        return tuple(word)
    return tuple(_AFFIX.sub("", part)[:_STEM_LETTERS] for part in word.split("-"))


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
