"""What could name a topic: whole noun phrases that it uses, made of words that cover it and set it apart."""

import re
from collections.abc import Mapping
from heapq import nlargest
from math import log
from typing import NamedTuple

from stk_train.topics.terms import HAN_CHARACTER, Term, is_generic

_PHRASES = 12
_NARROW_SHARE, _FAR_MORE = 0.08, 3
_USE_POWER, _WHOLE_POWER = 0.45, 0.35
_LEAST_WHOLE = 0.04
# By the number of words: one says too little, and four are a title.
_LENGTH_WEIGHTS = (0.22, 1, 1.05, 0.85, 0.7)
# A participle or an adverb ends a clause, and no noun phrase.
_NO_NOUN = re.compile(r"..(?:[^e]ed|(?<!pp)(?<!mb)(?<!mi)(?<!ma)ly|ical|ous|[ai]ble(?<!able))$")


class Usage(NamedTuple):
    """Of one term in one topic. Each is a share of documents."""

    weight: float
    """Of the topic's, where one that has it only in its abstract counts half."""
    share: float
    outside: float
    """The same weight among the topic's siblings, or in the rest of the corpus."""
    whole: float
    """Of all that have it, those in which it stands between function words or punctuation."""


def rank_phrases(usage: Mapping[Term, Usage]) -> list[Term]:
    """The best names among the terms of a topic, by their `usage` in it, the best first."""

    def weigh(term: Term) -> float:
        one = usage.get(term)
        return one.weight * max(log(one.weight / (one.outside + 0.002)), 0) if one else 0

    def score(term: Term) -> float:
        own, words = usage[term], sorted((weigh((word,)) for word in set(term)), reverse=True)
        # A phrase speaks for every document that has its words, but a further word adds less and less.
        meaning = weigh(term) + sum(weight / rank for rank, weight in enumerate(words, 1))
        length = _count_words(term)
        # A symbol such as Mn is no name for a topic.
        meaning *= 0.1 if len("".join(term)) < 3 and term[0].isascii() else 1
        return meaning * own.weight**_USE_POWER * own.whole**_WHOLE_POWER * _LENGTH_WEIGHTS[min(length, 5) - 1]

    fit = (
        term
        for term, own in usage.items()
        if own.whole >= _LEAST_WHOLE
        and own.weight > own.outside
        and len(set(term)) == len(term)
        and not _NO_NOUN.search(term[-1])
    )
    return nlargest(_PHRASES, fit, key=score)


def is_too_narrow(phrase: Term, usage: Mapping[Term, Usage]) -> bool:
    """Whether so few of a topic's documents have `phrase`, by the terms' `usage`, that it would mislead as a name."""
    widest = max(one.share for one in usage.values() if one.weight > one.outside)
    return usage[phrase].share < min(_NARROW_SHARE, widest / _FAR_MORE)


def _count_words(term: Term) -> int:
    """Two Chinese characters make about a word, however the segmenter has joined them."""
    if HAN_CHARACTER.match(term[0]):
        return max(1, (sum(min(len(word), 5) for word in term) + 1) // 2 - (len(term) == 1 and len(term[0]) < 4))
    return len(term) - (len(term) > 2 and is_generic(term[-1]))
