"""Each cluster's distinctive terms: those that many of its documents have, and few of the others'."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from stk_train.han import HAN
from stk_train.topics.function_words import find_function_words
from stk_train.topics.partition import list_members
from stk_train.topics.phrases import Usage, is_too_narrow, rank_phrases
from stk_train.topics.terms import HAN_CHARACTER, Term, find_terms, fold_word, is_generic, join_words, split_runs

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


class TermIndex:
    """The terms of some documents, found once for all the levels of a tree."""

    def __init__(self, documents: Sequence[tuple[str, str]]) -> None:
        """A document is its headline (title and keywords) and its abstract."""
        self.whole: Counter[Term] = Counter()
        self.spellings: dict[Term, Counter[Term]] = defaultdict(Counter)
        self.function_words = find_function_words([" ".join(document) for document in documents])
        weighed = [self._weigh_terms(*document) for document in documents]
        self.found = found = Counter(term for weights in weighed for term in weights)
        self.terms = sorted(term for term in found if _is_real(term, self.whole, found))
        numbers = {term: number for number, term in enumerate(self.terms)}
        cells = [
            (one, row, numbers[term]) for row, own in enumerate(weighed) for term, one in own.items() if term in numbers
        ]
        values, rows, columns = np.array(cells).reshape(-1, 3).T
        self.weights = csr_array((values, (rows.astype(int), columns.astype(int))), (len(weighed), len(self.terms)))

    def find_keywords(self, clusters: np.ndarray, sizes: np.ndarray, parents: np.ndarray) -> list[Wording]:
        """Each cluster's keywords, and the phrases that could name it.

        `clusters` has each document's cluster. The documents may be a sample: `sizes` counts each cluster's texts in
        full. `parents` has each cluster's parent, since a keyword must tell it from its siblings above all.
        """
        members, sampled = list_members(clusters), np.bincount(clusters)
        found, shares = members @ (self.weights > 0), csr_array(diags_array(1 / sampled) @ members @ self.weights)
        totals = csr_array(diags_array(sizes.astype(float)) @ shares)
        everywhere, keywords = totals.sum(axis=0), dict[int, Wording]()
        for parent in np.unique(parents):
            siblings = np.flatnonzero(parents == parent)
            among_siblings = totals[siblings].sum(axis=0)
            for cluster in siblings.tolist():
                (terms, inside), counts = _read_row(shares, cluster), _read_row(found, cluster)[1]
                own, others = inside * sizes[cluster], sizes[siblings].sum() - sizes[cluster]
                outside = (everywhere[terms] - own + 1) / max(1, sizes.sum() - sizes[cluster])
                if others:
                    outside = np.maximum(outside, (among_siblings[terms] - own) / others)
                scores = inside * np.log(inside / (outside + 0.002)) * (counts >= min(2, sampled[cluster]))
                telling = scores > 0
                usage = {
                    self.terms[number]: Usage(
                        share,
                        count / sampled[cluster],
                        other,
                        self.whole[self.terms[number]] / self.found[self.terms[number]],
                    )
                    for number, share, count, other in zip(
                        *(one[counts >= min(2, sampled[cluster])].tolist() for one in (terms, inside, counts, outside)),
                        strict=True,
                    )
                }
                chosen = self._choose(terms[telling], scores[telling], counts[telling])
                keywords[cluster] = Wording(chosen, self._list_names(usage, chosen))
        return [keywords[cluster] for cluster in range(len(sizes))]

    def _list_names(self, usage: dict[Term, Usage], keywords: tuple[str, ...]) -> tuple[str, ...]:
        """Where no phrase covers the topic, its first keywords say more."""
        ranked = rank_phrases(usage)
        phrases = tuple(_spell(term, self.spellings) for term in ranked)
        if not (ranked and keywords and is_too_narrow(ranked[0], usage)):
            return phrases
        first = keywords[:_LISTED_KEYWORDS]
        return (("、" if any(map(HAN_CHARACTER.search, first)) else ", ").join(first), *phrases)

    def _choose(self, numbers: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> tuple[str, ...]:
        terms = [self.terms[number] for number in numbers.tolist()]
        scores = scores * [_PHRASE_BONUS if len(term) > 1 else 1 for term in terms]
        found = {terms[one]: int(counts[one]) for one in np.argsort(-scores, kind="stable")[:_CANDIDATES]}
        return tuple(_spell(term, self.spellings) for term in _choose_varied(found))

    def _weigh_terms(self, headline: str, abstract: str) -> dict[Term, float]:
        weights: dict[Term, float] = {}
        alone: set[Term] = set()
        for text, weight in ((abstract, _ABSTRACT_WEIGHT if headline else 1), (headline, 1)):
            for run in split_runs(text, self.function_words):
                folded = tuple(map(fold_word, run))
                core = len(run) - is_generic(run[-1])
                alone.update((folded, folded[:core]))
                for start, end in find_terms(run):
                    term = folded[start:end]
                    # A longer term is only ever shown if it has stood alone.
                    if end - start in (1, core, len(run)):
                        self.spellings[term][tuple(run[start:end])] += 1
                    weights[term] = weight
        self.whole.update(alone)
        return weights


def name_cluster(wording: Wording, number: int, taken: Container[str] = ()) -> str:
    """The best phrase of `wording` whose `fold_phrase` is not `taken`. `number` is the cluster's."""
    names = (*wording.phrases, *wording.keywords) or (f"Cluster {number}",)
    return next(one for one in (*names, f"{names[0]} ({number})") if fold_phrase(one) not in taken)


def fold_phrase(phrase: str) -> str:
    """What `phrase` has in common with its words in another order, case or number."""
    return " ".join(sorted(fold_word(word).lower() for word in _NAME_WORD.findall(phrase)))


def _read_row(matrix: csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    matrix.sort_indices()
    span = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[span], matrix.data[span]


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


def _spell(term: Term, spellings: dict[Term, Counter[Term]]) -> str:
    """The commonest form, with each word in its usual case."""
    words = []
    for key, word in zip(term, spellings[term].most_common(1)[0][0], strict=True):
        forms = Counter({form: count for (form,), count in spellings[(key,)].items() if form.lower() == word.lower()})
        is_lower = forms[word.lower()] >= _LOWER_CASE_SHARE * forms.total()
        words.append(word.lower() if is_lower else forms.most_common(1)[0][0])
    return join_words(tuple(words))
