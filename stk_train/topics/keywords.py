"""Each cluster's distinctive terms: those that many of its documents have, and few of the others'."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stk_train.han import HAN
from stk_train.topics.compounds import Composer, is_pair, join_parts
from stk_train.topics.function_words import find_function_words
from stk_train.topics.phrases import PhraseRanker
from stk_train.topics.terms import (
    HAN_CHARACTER,
    Term,
    find_terms,
    fold_word,
    hyphenate,
    is_generic,
    is_japanese,
    join_words,
    split_runs,
    strip_generic,
)
from stk_train.topics.usage import Usage, measure_usage, weigh

_NAME_WORD = re.compile(rf"[{HAN}]|[^\s\-{HAN}]+")
_KEYWORDS, _LISTED_KEYWORDS = 10, 3
_CANDIDATES = 150
_ABSTRACT_WEIGHT = 0.5
_PHRASE_BONUS = 1.6
# A phrase that hardly ever stands alone is a fragment, such as "exchange membrane" or 交换膜.
_MIN_WHOLE_SHARE = 0.12
# A term gives way to a longer one that accounts for this much of it.
_ABSORBED_SHARE = 0.6
# Below this share, lower case is a slip, as in lng. Above it, capitals come from titles.
_LOWER_CASE_SHARE = 0.2


class Wording(NamedTuple):
    """Each has the best first."""

    keywords: tuple[str, ...]
    phrases: tuple[str, ...]


class _Run(NamedTuple):
    """What a stretch of content words holds."""

    terms: list[Term]
    whole: tuple[Term, Term]
    """All of it, with and without a generic last word."""
    spellings: list[tuple[Term, Term]]


class TermIndex:
    """The terms of some documents, found once for all the levels of a tree."""

    def __init__(self, documents: Sequence[tuple[str, str]], vectors: np.ndarray | None = None) -> None:
        """Each of the `documents` is a headline (title and keywords) and an abstract.

        With their `vectors`, a phrase that only a corner of a topic uses ranks lower as its name.
        """
        self.spelled: dict[Term, Term] = {}
        self.whole: Counter[Term] = Counter()
        self.spellings: dict[Term, dict[Term, int]] = defaultdict(dict)
        self.runs: dict[Term, _Run] = {}
        self.function_words = find_function_words([" ".join(document) for document in documents])
        texts = hyphenate([text for document in documents for text in document])
        runs: Counter[Term] = Counter()
        weighed = [self._weigh_terms(headline, abstract, runs) for headline, abstract in batched(texts, 2, strict=True)]
        for words, count in runs.items():
            for term, spelling in self.runs[words].spellings:
                self.spellings[term][spelling] = self.spellings[term].get(spelling, 0) + count
        found = Counter(term for weights in weighed for term in weights)
        self.terms = sorted(term for term in found if _is_real(term, self.whole, found))
        numbers = {term: number for number, term in enumerate(self.terms)}
        kept = [{numbers[term]: one for term, one in own.items() if term in numbers} for own in weighed]
        values = np.fromiter(chain.from_iterable(own.values() for own in kept), float)
        columns, starts = np.fromiter(chain.from_iterable(kept), int), np.cumsum([0, *map(len, kept)])
        self.weights = csr_array((values, columns, starts), (len(kept), len(self.terms)))
        self.bonuses = np.array([_PHRASE_BONUS if len(term) > 1 else 1 for term in self.terms])
        whole = np.array([self.whole[term] / found[term] for term in self.terms])
        self.ranker = PhraseRanker(self.terms, self.weights, whole, vectors)
        has_titles = 2 * sum(map(all, documents)) > len(documents)
        self.composer = Composer(self.terms, self.ranker.is_brief, has_titles)
        self.is_chinese = not is_japanese(texts)

    def find_keywords(
        self, clusters: np.ndarray, sizes: np.ndarray, parents: np.ndarray, named: Container[int] = ()
    ) -> list[Wording]:
        """Each cluster's keywords, and the phrases that could name it.

        `clusters` has each document's cluster. The documents may be a sample: `sizes` counts each cluster's texts in
        full. `parents` has each cluster's parent, since a keyword must tell it from its siblings above all.
        Clusters that are already `named` get no phrases, which saves time.
        """
        terms, stems = (
            measure_usage(one, clusters, sizes, parents) for one in (self.weights, self.ranker.stem_weights)
        )
        wordings = []
        for cluster, (own_terms, own_stems) in enumerate(zip(terms, stems, strict=True)):
            keywords, rows = self._choose(own_terms), np.flatnonzero(clusters == cluster)
            phrases = () if cluster in named else self._list_names(rows, own_terms, own_stems, keywords)
            wordings.append(Wording(keywords, phrases))
        return wordings

    def _list_names(self, rows: np.ndarray, terms: Usage, stems: Usage, keywords: tuple[str, ...]) -> tuple[str, ...]:
        worth = self.ranker.find_worth(terms, stems)
        # In a long text, two words that both occur need have nothing to do with each other.
        words = self.ranker.list_words(rows, terms, worth) if self.ranker.is_brief and not self.function_words else []
        names = list(self.composer.compose(self.ranker.rank(rows, terms, worth), words))
        own = dict.fromkeys(name.parts for name in names if not self.composer.fits_corpus(name))
        phrases = tuple(map(self._write, own))
        widest = terms.documents[terms.weight > terms.outside].max(initial=0) / len(rows)
        # Where the best name does not fit the topic, its first keywords say more.
        if names and keywords and self.composer.is_misleading(names[0], widest):
            first = keywords[:_LISTED_KEYWORDS]
            phrases = (("、" if any(map(HAN_CHARACTER.search, first)) else ", ").join(first), *phrases)
        return phrases

    def _write(self, parts: tuple[tuple[Term, ...], ...]) -> str:
        spelled = [tuple(word for term in part for word in self._spell(term)) for part in parts]
        return join_parts(spelled, self.is_chinese)

    def _spell(self, term: Term) -> Term:
        """The commonest form, with each word in its usual case."""
        if term not in self.spelled:
            forms = self.spellings[term]
            words = zip(term, max(forms, key=forms.__getitem__), strict=True)
            self.spelled[term] = tuple(_choose_case(word, self.spellings[(key,)]) for key, word in words)
        return self.spelled[term]

    def _choose(self, usage: Usage) -> tuple[str, ...]:
        scores = weigh(usage.weight, np.maximum(usage.outside, usage.among_siblings)) * self.bonuses[usage.columns]
        best = np.argsort(-scores, kind="stable")[: min(_CANDIDATES, np.count_nonzero(scores))]
        terms = map(self.terms.__getitem__, usage.columns[best].tolist())
        found = dict(zip(terms, usage.documents[best].tolist(), strict=True))
        return tuple(join_words(self._spell(term)) for term in _choose_varied(found))

    def _weigh_terms(self, headline: str, abstract: str, runs: Counter[Term]) -> dict[Term, float]:
        weights: dict[Term, float] = {}
        alone: set[Term] = set()
        for text, weight in ((abstract, _ABSTRACT_WEIGHT if headline else 1), (headline, 1)):
            own = list(map(tuple, split_runs(text, self.function_words)))
            runs.update(own)
            for run in map(self._read_run, own):
                weights.update(dict.fromkeys(run.terms, weight))
                alone.update(run.whole)
        self.whole.update(alone)
        return weights

    def _read_run(self, words: Term) -> _Run:
        """Most runs of words come again and again, and are taken apart only once."""
        if words not in self.runs:
            folded, core = tuple(map(fold_word, words)), len(words) - is_generic(words[-1])
            spans = list(find_terms(words))
            # A longer term is only ever shown if it has stood alone.
            shown = [
                (folded[start:end], words[start:end]) for start, end in spans if end - start in (1, core, len(words))
            ]
            self.runs[words] = _Run([folded[start:end] for start, end in spans], (folded, folded[:core]), shown)
        return self.runs[words]


def name_cluster(wording: Wording, number: int, taken: Container[str] = (), parent: str = "") -> str:
    """The best phrase of `wording` that has no key of `list_name_keys` among those `taken`. `number` is the cluster's.

    It is never its `parent`'s name. One made only of the parent's words is no narrower, so it comes last; and if the
    best is such a one, the same with a generic word, such as "system", comes first.
    """
    names = [*wording.phrases, *wording.keywords] or [f"Cluster {number}"]
    # Either half of a pair is narrower than the whole.
    if parent and not is_pair(parent):
        above, best = _find_words(parent), names[0]
        is_blocked = _find_words(best) <= above
        names.sort(key=lambda one: (_find_words(one) <= above, is_blocked and strip_generic(one) != best))
    free = (one for one in names if not any(key in taken for key in list_name_keys(one)))
    return next((one for one in free if fold_phrase(one) != fold_phrase(parent)), f"{names[0]} ({number})")


def list_name_keys(name: str) -> set[str]:
    """What `name` shares with those that a reader would take for it, as "alloy materials" does with "alloy"."""
    return {fold_phrase(name), fold_phrase(strip_generic(name))}


@lru_cache(maxsize=4096)
def fold_phrase(phrase: str) -> str:
    """What `phrase` has in common with its words in another order, case or number."""
    return " ".join(sorted(fold_word(word).lower() for word in _NAME_WORD.findall(phrase)))


@lru_cache(maxsize=4096)
def _find_words(phrase: str) -> frozenset[str]:
    return frozenset(fold_phrase(phrase).split())


def _is_real(term: Term, whole: Counter[Term], found: Counter[Term]) -> bool:
    """A phrase often stands alone, or is where one of its words mostly occurs, as "rare earth" is."""
    if len(term) == 1 or whole[term] >= _MIN_WHOLE_SHARE * found[term]:
        return True
    return whole[term] > 1 and any(found[term] >= _ABSORBED_SHARE * found[(word,)] > 0 for word in term)


def _choose_varied(found: dict[Term, int]) -> list[Term]:
    """`found` counts the documents of each term, the best term first."""
    chosen: list[Term] = []
    phrases = [term for term in found if len(term) > 1]
    for term in found:
        longer = (one for one in phrases if found[one] >= _ABSORBED_SHARE * found[term] and _contains(one, term))
        term = max((term, *longer), key=len)
        is_padded = term[:-1] in chosen and is_generic(term[-1])
        if not is_padded and not any(_contains(one, term) for one in chosen):
            chosen.append(term)
        if len(chosen) == _KEYWORDS:
            break
    return chosen


def _contains(outer: Term, inner: Term) -> bool:
    return join_words(inner) in join_words(outer) if HAN_CHARACTER.match(inner[0]) else set(inner) <= set(outer)


def _choose_case(word: str, spellings: dict[Term, int]) -> str:
    forms = Counter({form: count for (form,), count in spellings.items() if form.lower() == word.lower()})
    return word.lower() if forms[word.lower()] >= _LOWER_CASE_SHARE * forms.total() else forms.most_common(1)[0][0]
