"""Names that say more than a topic's best phrase: a longer phrase, two phrases, or a phrase and a word."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stk_train.topics.phrases import Phrase, Word, count_words, is_clause
from stk_train.topics.terms import HAN_CHARACTER, Term, find_stems, is_generic, join_words

_NAMES, _COMPOUNDS = 10, 3
# What a longer phrase must have: this much of the shorter one's cover and score, and of the topic.
_KEPT_COVER, _KEPT_SCORE, _LEAST_COVER, _LEAST_USE = 0.45, 0.1, 0.25, 0.03
# A phrase that covers less gets a second one. In brief texts, that would mostly be a synonym.
_ENOUGH_COVER, _ENOUGH_BRIEF_COVER = 0.4, 0.08
_LEAST_GAIN, _GAIN_SHARE, _MOST_OVERLAP, _SECOND_SCORE = 0.08, 0.35, 0.6, 0.15
# Two phrases whose documents lie closer than this cosine name one subject.
_SAME_SUBJECT = 0.7
# One word says so little of long texts that it must hold for half of them.
_BARE_COVER, _NARROW_COVER, _FAR_MORE = 0.5, 0.08, 3
_PAIR_WORDS, _COMPLETED_WORDS = 5, 2
_WORD_COVER, _WORD_WORTH, _NOUN_BONUS, _FORM_POWER = 0.35, 0.4, 1.5, 0.15
_ACTION_NOUN, _PARTICIPLE = re.compile("...(?:[ts]ion|ment|[ae]nce|ity|ery)$"), re.compile("..(?:ed|ing)$")
_CHINESE_AND, _AND = "与", " & "


class Name(NamedTuple):
    """A name before it is spelled. Each part is a sequence of terms."""

    parts: tuple[tuple[Term, ...], ...]
    """One, or two to be joined by "and"."""
    cover: float
    """The share of the topic's documents that it covers at all."""


class Composer:
    """Makes names from the ranked phrases of any topic of a corpus."""

    def __init__(self, terms: Sequence[Term], is_brief: bool) -> None:
        """`terms` are all of the corpus's. `is_brief` tells whether its texts are as short as queries."""
        self.is_brief = is_brief
        self.enough = _ENOUGH_BRIEF_COVER if is_brief else _ENOUGH_COVER
        self.heads = Counter(term[-1] for term in terms if len(term) > 1)
        self.modifiers = Counter(word for term in terms for word in term[:-1])

    def compose(self, phrases: Sequence[Phrase], words: Sequence[Word]) -> Iterator[Name]:
        """A topic's names, best first, from its ranked `phrases` and the `words` that may complete one."""
        for place, phrase in enumerate(phrases[:_NAMES]):
            longer = next((one for one in phrases if _extends(one, phrase)), phrase)
            if place < _COMPOUNDS:
                if phrase.cover < self.enough and (second := _find_second(longer, phrases)):
                    cover = np.mean(longer.covered + second.covered > 0)
                    yield Name(((longer.term,), (second.term,)), float(cover))
                elif completed := self._complete(longer, words):
                    yield Name((completed,), longer.share)
            yield from (Name(((one.term,),), one.share) for one in (longer, phrase))

    def is_too_narrow(self, name: Name, widest: float) -> bool:
        """Whether `name` would mislead, in a topic whose commonest telling term is in the share `widest` of it."""
        is_bare = not self.is_brief and sum(count_words(term) for part in name.parts for term in part) == 1
        return name.cover < (_BARE_COVER if is_bare else min(_NARROW_COVER, widest / _FAR_MORE))

    def _complete(self, phrase: Phrase, words: Sequence[Word]) -> tuple[Term, ...]:
        """People ask "why is my payment pending", so the "pending payment" that names them is seldom written."""
        if count_words(phrase.term) > _COMPLETED_WORDS or not phrase.term[-1].isascii():
            return ()
        least = _WORD_WORTH * sum(word.worth for word in words if word.key in phrase.term)
        scores = {
            word.key: word.worth * together * word.use**_FORM_POWER * (_NOUN_BONUS if _is_action(word.key) else 1)
            for word in words
            if word.worth >= least
            and self._can_join(word.key, phrase)
            and (together := word.has_stems[phrase.covered > 0].mean()) >= _WORD_COVER
        }
        if not scores:
            return ()
        key = max(scores, key=scores.__getitem__)
        is_head = _is_action(key) or (self.heads[key] > self.modifiers[key] and not _PARTICIPLE.search(key))
        return (phrase.term, (key,)) if is_head else ((key,), phrase.term)

    def _can_join(self, word: str, phrase: Phrase) -> bool:
        """A word that is in no phrase of the corpus may be a verb."""
        if not word.isascii() or find_stems((word,)) & phrase.stems:
            return False
        is_in_phrases = word in self.heads or word in self.modifiers
        return _is_action(word) or bool(_PARTICIPLE.search(word)) or (is_in_phrases and len(phrase.term) == 1)


def join_parts(parts: Sequence[Term], is_chinese: bool) -> str:
    """The one or two spelled `parts` of a name as text, with a word that they share said once.

    Japanese has Chinese characters but not 与 for "and", so `is_chinese` tells which they are.
    """
    if len(parts) == 1:
        return join_words(parts[0])
    first, second = parts
    is_han = bool(HAN_CHARACTER.search(first[-1] + second[0]))
    if len(first) > 1 and len(second) > 1 and first[-1] == second[-1] and len(first[-1]) > 1:
        first = first[:-1]
    elif len(first) == len(second) == 2 and first[0] == second[0] and not is_han:
        second = second[1:]
    return (_CHINESE_AND if is_han and is_chinese else _AND).join(map(join_words, (first, second)))


def is_pair(name: str) -> bool:
    """Whether `name` joins two phrases."""
    return _AND in name or _CHINESE_AND in name


def _is_action(word: str) -> bool:
    return bool(_ACTION_NOUN.search(word))


def _extends(longer: Phrase, phrase: Phrase) -> bool:
    """As "carbon dioxide liquefaction" does "carbon dioxide", where that is what much of the topic is about."""
    return (
        longer.stems > phrase.stems
        and len(longer.term) > len(phrase.term) - is_generic(phrase.term[-1])
        and longer.full_cover >= max(_KEPT_COVER * phrase.full_cover, _LEAST_COVER)
        and longer.score >= _KEPT_SCORE * phrase.score
        and longer.use >= _LEAST_USE
        and (is_clause(phrase.term) or not is_clause(longer.term))
    )


def _find_second(first: Phrase, phrases: Sequence[Phrase]) -> Phrase | None:
    """The phrase on another subject that best covers the documents that `first` leaves out."""
    cover, best, most = first.cover, None, 0.0
    for one in filter(lambda one: _can_pair(first, one), phrases):
        gain = (one.covered - first.covered).clip(min=0).mean()
        is_new = gain >= max(_LEAST_GAIN, _GAIN_SHARE * cover) and one.cover - gain <= _MOST_OVERLAP * cover
        if is_new and (worth := gain * one.score**0.5) > most:
            best, most = one, worth
    return best


def _can_pair(first: Phrase, second: Phrase) -> bool:
    return (
        second.is_own
        and second.score >= _SECOND_SCORE * first.score
        and count_words(first.term) + count_words(second.term) <= _PAIR_WORDS
        and not (first.stems <= second.stems or second.stems <= first.stems)
        and (first.direction is None or second.direction is None or first.direction @ second.direction < _SAME_SUBJECT)
    )
