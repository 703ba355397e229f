"""Names that say more than a topic's best phrase: a longer or broader phrase, two phrases, or a phrase and a word."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from stk_train.topics.phrases import Phrase, Word, count_words, is_clause, is_padded, weigh_length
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
# A word that weighs this much in the other topics too names the whole corpus, as "hydrogen" does.
_EVERYWHERE = 0.25
# A reader checks a name against titles. A phrase that fewer of them have gives way to a name this much broader.
_FEW_TITLES, _BROADER = 0.18, 1.3
# A phrase under the first share of the best one's titles, and the second of the topic's, is left out.
_RARE_USE, _RARE_COVER = 0.15, 0.1
# The share of titles that must have a phrase for it to be part of a broader name, or all of one.
_LEAST_TITLES, _ALONE_TITLES = 0.05, 0.08
_BROAD_PHRASES, _BROAD_SCORE_POWER, _ALONE_SCORE, _HEAD_SHARE = 8, 0.25, 0.4, 0.3
# The topic's share of all the uses of a phrase.
_LEAST_HELD, _OWN_SHARE = 0.2, 1 / 3
_SHARP_COVER, _LEAST_DOCUMENTS, _TWIN_USE = 0.2, 4, 0.4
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
    title_cover: float
    """The share of its headlines that have it: midway between as written and in any form."""
    outside: float
    """The mean weight of its first part in the documents of all other topics."""


class Composer:
    """Makes names from the ranked phrases of any topic of a corpus."""

    def __init__(self, terms: Sequence[Term], is_brief: bool, has_titles: bool) -> None:
        """`terms` are all of the corpus's.

        `is_brief` tells whether its texts are as short as queries, and `has_titles` whether most have both a headline
        and an abstract.
        """
        self.is_brief, self.has_titles = is_brief, has_titles and not is_brief
        self.enough = _ENOUGH_BRIEF_COVER if is_brief else _ENOUGH_COVER
        self.heads = Counter(term[-1] for term in terms if len(term) > 1)
        self.modifiers = Counter(word for term in terms for word in term[:-1])

    def compose(self, phrases: Sequence[Phrase], words: Sequence[Word]) -> Iterator[Name]:
        """A topic's names, best first, from its ranked `phrases` and the `words` that may complete one."""
        # What hardly any title says is a detail, or the wording of claims.
        usable = [one for one in phrases if not self.has_titles or _is_in_titles(one, phrases[0])]
        broad = self._list_broad(usable) if self.has_titles else []
        for place, phrase in enumerate(usable[:_NAMES]):
            longer = next((one for one in phrases if _extends(one, phrase)), phrase)
            names = [_join(longer), _join(phrase)]
            if place < _COMPOUNDS:
                if phrase.cover < self.enough and (second := _find_second(longer, usable)):
                    names.insert(0, _join(longer, second))
                elif completed := self._complete(longer, words):
                    names.insert(0, names[0]._replace(parts=(completed,)))
            if self.has_titles and not place and longer is phrase and phrase.cover >= self.enough:
                yield from islice(_sharpen(phrase, usable), 1)
            is_narrow = longer.title_use < _FEW_TITLES and phrase.title_cover < _ENOUGH_COVER
            for name in names:
                if is_narrow:
                    yield from (one for one in broad if _is_broader(one, name))
                yield name

    def _list_broad(self, phrases: Sequence[Phrase]) -> list[Name]:
        """The names that are true of most titles, best first. In a pair, one word can say enough."""
        scores = {one.term: one.score / weigh_length(one.term) for one in phrases if self._is_subject(one)}
        fit = sorted((one for one in phrases if one.term in scores), key=lambda one: -scores[one.term])[:_BROAD_PHRASES]
        pairs = {
            _join(first, second): (scores[first.term] * scores[second.term]) ** _BROAD_SCORE_POWER
            for first, second in combinations(fit, 2)
            if _are_halves(first, second)
        }
        alone = [
            _join(one)._replace(title_cover=one.title_cover)
            for one in fit
            if one.title_cover >= _ENOUGH_COVER
            and one.title_use >= _ALONE_TITLES
            and one.score >= _ALONE_SCORE * phrases[0].score
            and count_words(one.term) > 1
            and not any(_says_more(other, one) for other in phrases)
        ]
        return [*alone, *sorted(pairs, key=lambda name: -name.title_cover * pairs[name])[:_COMPOUNDS]]

    def _is_subject(self, phrase: Phrase) -> bool:
        """A word that mostly stands before others, as "porous" does, is none."""
        word = phrase.term[0]
        return (
            phrase.is_own
            and phrase.title_use >= _LEAST_TITLES
            and phrase.held >= _LEAST_HELD
            and not is_clause(phrase.term)
            and (len(phrase.term) > 1 or self.heads[word] >= _HEAD_SHARE * self.modifiers[word])
        )

    def is_misleading(self, name: Name, widest: float) -> bool:
        """Whether `name` would mislead, in a topic whose commonest telling term is in the share `widest` of it."""
        least = _BARE_COVER if self._is_bare(name) else min(_NARROW_COVER, widest / _FAR_MORE)
        return name.cover < least or self.fits_corpus(name)

    def fits_corpus(self, name: Name) -> bool:
        """Whether `name` is one word, which the other topics use much too."""
        return self._is_bare(name) and name.outside > _EVERYWHERE

    def _is_bare(self, name: Name) -> bool:
        return not self.is_brief and sum(count_words(term) for part in name.parts for term in part) == 1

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
    elif len(first) == len(second) == 2 and first[0] == second[0]:
        second = second[1:]
    return (_CHINESE_AND if is_han and is_chinese else _AND).join(map(join_words, (first, second)))


def is_pair(name: str) -> bool:
    """Whether `name` joins two phrases."""
    return _AND in name or _CHINESE_AND in name


def _is_action(word: str) -> bool:
    return bool(_ACTION_NOUN.search(word))


def _join(*parts: Phrase) -> Name:
    covered = np.maximum(parts[0].covered, parts[-1].covered)
    share, in_titles = (np.count_nonzero(one) / len(one) for one in (covered, covered == 1))
    # Stems alone flatter a phrase, since they also match where its words stand apart.
    as_written = min(in_titles, sum(one.title_use for one in parts))
    return Name(tuple((one.term,) for one in parts), share, (in_titles + as_written) / 2, parts[0].outside)


def _is_in_titles(phrase: Phrase, best: Phrase) -> bool:
    """Beside the topic's `best` phrase, unless that is one word, which titles have far more often than any phrase."""
    return _is_slight(best.term) or phrase.title_use >= _RARE_USE * best.title_use or phrase.title_cover >= _RARE_COVER


def _is_broader(broad: Name, name: Name) -> bool:
    """It must also keep a word of `name`, or the commonest words of a mixed topic would replace its subject."""
    stems = frozenset().union(*(find_stems(term) for (term,) in name.parts))
    return broad.title_cover >= max(_BROADER * name.title_cover, _FEW_TITLES) and any(
        len(stems & (own := find_stems(term))) >= min(len(own), 2 if HAN_CHARACTER.match(term[-1]) else 1)
        for (term,) in broad.parts
    )


def _is_slight(term: Term) -> bool:
    """One real word, unless it has three Chinese characters or more, which make a term."""
    return is_padded(term) or (len(term) == 1 and (len(term[0]) < 3 or not HAN_CHARACTER.match(term[0])))


def _measure_gain(first: Phrase, second: Phrase) -> float:
    """The share of the topic's headlines that `second` covers and `first` does not."""
    return np.count_nonzero((second.covered == 1) & (first.covered < 1)) / len(first.covered)


def _are_halves(first: Phrase, second: Phrase) -> bool:
    """Each has titles that the other lacks, and they share no word unless it can be said once."""
    slight = [one.term for one in (first, second) if _is_slight(one.term)]
    return (
        _fit_together(first, second)
        and len(slight) < 2
        # Beside another subject, "recovery" does not say of what.
        and not any(_is_action(term[0]) for term in slight)
        and set(first.term) & set(second.term) <= {first.term[-1]} & {second.term[-1]}
        and min(_measure_gain(first, second), _measure_gain(second, first)) >= _LEAST_GAIN
    )


def _says_more(longer: Phrase, phrase: Phrase) -> bool:
    """As "metal hydride heat pump" does than "metal hydride", if a fair share of the titles say so."""
    return (
        longer.stems > phrase.stems
        and longer.title_cover >= max(_SHARP_COVER, _LEAST_DOCUMENTS / len(longer.covered))
        and longer.title_use >= _LEAST_TITLES
        and not is_clause(longer.term)
    )


def _sharpen(phrase: Phrase, phrases: Sequence[Phrase]) -> Iterator[Name]:
    """Names that say more than `phrase`, although it covers its topic."""
    is_vague = phrase.held < _OWN_SHARE or is_padded(phrase.term)
    own = [one for one in phrases if one.held >= _OWN_SHARE and one.title_use >= _LEAST_TITLES]
    subjects = {one.term for one in own if len(one.term) == 1}
    for one in own:
        if is_vague and _says_more(one, phrase):
            yield _join(one)
        # Two things that are done with the topic's own subject, as in "helium liquefaction & purification".
        elif (
            len(one.term) == len(phrase.term) == 2
            and one.term[:1] in subjects
            and find_stems(phrase.term[:1]) <= one.stems
            and phrase.title_use < min(_FEW_TITLES, one.title_use / _TWIN_USE)
            and _fit_together(phrase, one)
            and _measure_gain(phrase, one) >= _LEAST_GAIN
        ):
            yield _join(phrase, one)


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


def _fit_together(first: Phrase, second: Phrase) -> bool:
    is_nested = first.stems <= second.stems or second.stems <= first.stems
    return not is_nested and count_words(first.term) + count_words(second.term) <= _PAIR_WORDS


def _can_pair(first: Phrase, second: Phrase) -> bool:
    return (
        second.is_own
        and second.score >= _SECOND_SCORE * first.score
        and _fit_together(first, second)
        and (first.direction is None or second.direction is None or first.direction @ second.direction < _SAME_SUBJECT)
    )
