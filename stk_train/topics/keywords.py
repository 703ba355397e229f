"""Each cluster's distinctive terms: those that many of its documents have, and few of the others'."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log

from stk_train.topics.terms import HAN_CHARACTER, Term, find_terms, fold_word, is_generic, join_words, split_runs

_KEYWORDS, _NAME_TERMS = 10, 3
_CANDIDATES = 300
_ABSTRACT_WEIGHT = 0.5
_PHRASE_BONUS = 1.6
# A phrase that hardly ever stands alone is a fragment, such as "exchange membrane" or 交换膜.
_MIN_WHOLE_SHARE = 0.12
# A term gives way to a longer one that accounts for this much of it.
_ABSORBED_SHARE = 0.6
# Below this share, lower case is a slip, as in lng. Above it, capitals come from titles.
_LOWER_CASE_SHARE = 0.2


@dataclass
class _Counts:
    """Of one cluster. Every count is of documents."""

    size: int = 0
    weighted: Counter[Term] = field(default_factory=Counter)
    found: Counter[Term] = field(default_factory=Counter)


def find_keywords(clusters: Sequence[Sequence[tuple[str, str]]], sizes: Sequence[int]) -> list[tuple[str, ...]]:
    """A document is its headline (title and keywords) and its abstract. `sizes` counts the unsampled clusters."""
    whole: Counter[Term] = Counter()
    spellings: dict[Term, Counter[Term]] = defaultdict(Counter)
    counted = [_count_terms(documents, whole, spellings) for documents in clusters]
    found: Counter[Term] = Counter()
    everywhere: dict[Term, float] = defaultdict(float)
    for counts, size in zip(counted, sizes, strict=True):
        found.update(counts.found)
        for term, count in counts.weighted.items():
            everywhere[term] += count / counts.size * size

    keywords = []
    for counts, size in zip(counted, sizes, strict=True):
        scores, others = {}, max(1, sum(sizes) - size)
        for term, count in counts.weighted.items():
            if counts.found[term] < min(2, counts.size) or not _is_real(term, whole, found):
                continue
            inside = count / counts.size
            outside = (everywhere[term] - inside * size + 1) / others + 0.002
            if inside > outside:
                scores[term] = inside * log(inside / outside) * (_PHRASE_BONUS if len(term) > 1 else 1)
        ranked = sorted(scores, key=lambda term: (-scores[term], term))[:_CANDIDATES]
        keywords.append(tuple(_spell(term, spellings) for term in _choose_varied(ranked, counts.found)))
    return keywords


def name_cluster(keywords: Sequence[str], number: int) -> str:
    """The best keywords that do not repeat each other."""
    chosen: list[str] = []
    for keyword in keywords:
        if not any(_split_parts(keyword) & _split_parts(other) for other in chosen):
            chosen.append(keyword)
    separator = "、" if any(map(HAN_CHARACTER.search, chosen[:_NAME_TERMS])) else ", "
    return separator.join(chosen[:_NAME_TERMS]) or f"Cluster {number}"


def _count_terms(
    documents: Sequence[tuple[str, str]], whole: Counter[Term], spellings: dict[Term, Counter[Term]]
) -> _Counts:
    counts = _Counts(len(documents))
    for headline, abstract in documents:
        weights: dict[Term, float] = {}
        alone: set[Term] = set()
        for text, weight in ((abstract, _ABSTRACT_WEIGHT if headline else 1), (headline, 1)):
            for run in split_runs(text):
                folded = tuple(map(fold_word, run))
                core = len(run) - is_generic(run[-1])
                alone.update((folded, folded[:core]))
                for start, end in find_terms(run):
                    term = folded[start:end]
                    # A longer term is only ever shown if it has stood alone.
                    if end - start in (1, core, len(run)):
                        spellings[term][tuple(run[start:end])] += 1
                    weights[term] = weight
        counts.weighted.update(weights)
        counts.found.update(weights.keys())
        whole.update(alone)
    return counts


def _is_real(term: Term, whole: Counter[Term], found: Counter[Term]) -> bool:
    """A phrase often stands alone, or is where one of its words mostly occurs, as "rare earth" is."""
    if len(term) == 1 or whole[term] >= _MIN_WHOLE_SHARE * found[term]:
        return True
    return whole[term] > 1 and any(found[term] >= _ABSORBED_SHARE * found[(word,)] > 0 for word in term)


def _choose_varied(ranked: list[Term], found: Counter[Term]) -> list[Term]:
    chosen: list[Term] = []
    for term in ranked:
        longer = (one for one in ranked if _contains(one, term) and found[one] >= _ABSORBED_SHARE * found[term])
        term = max(longer, key=len)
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


def _split_parts(keyword: str) -> set[str]:
    if HAN_CHARACTER.search(keyword):
        return {keyword[start : start + 2] for start in range(len(keyword) - 1)}
    return {fold_word(word).lower()[:6] for word in keyword.split()}
