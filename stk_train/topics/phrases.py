"""What could name a topic: whole noun phrases that it uses, made of words that cover it and set it apart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stk_train.neighbours import scale_to_unit
from stk_train.topics.terms import HAN_CHARACTER, Term, find_stems, is_generic
from stk_train.topics.usage import Usage, weigh

_CANDIDATES = 40
_LEAST_WHOLE = 0.04
_SIBLING_WEIGHT, _COMMON_WEIGHT, _WORDING_WEIGHT = 0.3, 0.5, 0.5
# Well above this share of a topic, more use makes a phrase little better, or single words would always win.
_FAIR_USE = 0.1
_USE_POWER, _WHOLE_POWER, _COVER_POWER, _CENTRAL_POWER = 0.1, 0.35, 0.7, 4
# By the number of words: one says too little, unless the texts are brief too, and four are a title.
_LENGTH_WEIGHTS, _BRIEF_SINGLE_WEIGHT = (0.15, 1, 1, 0.8, 0.55), 0.6
_BRIEF_TERMS = 15
_CLAUSE_WEIGHT, _GERUND_WEIGHT, _PADDED_WEIGHT = 0.4, 0.7, 0.75
# A document is covered if it has this much of a phrase's stems, of which the rare ones count more.
_MOST_STEMS = 0.85
# An abstract also mentions parts and side matters, so it covers far less than a title.
_ABSTRACT_COVER = 0.3
# A participle or an adverb ends a clause, and no noun phrase.
_NO_NOUN = re.compile(r"..(?:[^e]ed|(?<!pp)(?<!mb)(?<!mi)(?<!ma)ly|ical|ous|[ai]ble(?<!able))$")


class Phrase(NamedTuple):
    """One term, as a name for one topic."""

    term: Term
    stems: frozenset[str]
    covered: np.ndarray
    """How well it covers each of the topic's documents, from 0 to 1, in any order and form of its words."""
    direction: np.ndarray | None
    """The unit vector from the corpus's centre to the topic's documents that use it."""
    score: float
    use: float
    """Its mean weight in the topic's documents, in just this wording."""
    cover: float
    """The mean of `covered`."""
    share: float
    """Of the topic's documents, those that it covers at all."""
    full_cover: float
    """Its cover if not even a common stem may be missing."""
    title_cover: float
    """Its cover if only headlines count."""
    title_use: float
    """The share of the topic's headlines that have just this wording."""
    held: float
    """The topic's share of all its uses in the corpus."""
    outside: float
    """Its mean weight in the documents of all other topics."""
    is_own: bool
    """Whether the topic uses it more than its siblings do."""


class Word(NamedTuple):
    """One that could be added to a topic's name."""

    key: str
    worth: float
    use: float
    has_stems: np.ndarray
    """For each of the topic's documents."""


class PhraseRanker:
    """Ranks the terms of some documents as names, for any topic among them."""

    def __init__(
        self, terms: Sequence[Term], weights: csr_array, whole: np.ndarray, vectors: np.ndarray | None
    ) -> None:
        """`weights` has the shape (documents, `terms`), and is 1 for a headline. `vectors` are the documents'.

        `whole` has the share of each term's uses in which it stands between function words or punctuation.
        """
        self.terms, self.weights = terms, weights
        self.vectors = None if vectors is None else vectors - vectors.mean(axis=0)
        self.is_brief = weights.nnz <= _BRIEF_TERMS * weights.shape[0]
        self.is_word = np.array([len(term) == 1 for term in terms], dtype=bool)
        self.stems = _index_stems(terms)
        anywhere, in_headline = ((one @ self.stems > 0).astype(float) for one in (weights, weights >= 1))
        self.stem_weights = csr_array((anywhere + in_headline) / 2)
        self.rarity = np.log(1 + weights.shape[0] / anywhere.sum(axis=0))
        is_fit = (whole >= _LEAST_WHOLE) & (np.bincount(weights.indices, minlength=len(terms)) > 1)
        self.forms = np.zeros(len(terms))
        self.forms[is_fit] = [_weigh_form(terms[one], self.is_brief) for one in np.flatnonzero(is_fit).tolist()]
        self.forms *= whole**_WHOLE_POWER

    def rank(self, rows: np.ndarray, terms: Usage, worth: np.ndarray) -> list[Phrase]:
        """The best names, best first, for the topic that has the documents `rows` and `terms` of this `worth`."""
        use = terms.weight
        meaning = worth + _WORDING_WEIGHT * _weigh_for_name(terms)
        scores = meaning * use ** (1 + _USE_POWER) / (use + _FAIR_USE) * self.forms[terms.columns]
        scores *= use > terms.outside
        best = np.argsort(-scores, kind="stable")[: min(_CANDIDATES, np.count_nonzero(scores))]
        columns = terms.columns[best]
        covered, fully = self._cover(rows, columns)
        uses = _read_block(self.weights, rows, columns)
        directions, central = self._locate(rows, uses)
        scores = scores[best] * covered.mean(axis=1) ** _COVER_POWER * central**_CENTRAL_POWER
        own = [self.terms[column] for column in columns]
        is_own = (use > terms.among_siblings)[best]
        covers = (one.mean(axis=1) for one in (covered, covered > 0, fully, covered == 1, uses.T == 1))
        numbers = (one.tolist() for one in (scores, use[best], *covers, terms.held[best], terms.outside[best], is_own))
        fields = own, map(find_stems, own), covered, directions, *numbers
        return sorted(map(Phrase._make, zip(*fields, strict=True)), key=lambda one: -one.score)

    def list_words(self, rows: np.ndarray, terms: Usage, worth: np.ndarray) -> list[Word]:
        """The single words that say most, best first, about the topic of `rows`, `terms` and `worth`, as in `rank`."""
        worth = worth * self.is_word[terms.columns]
        best = np.argsort(-worth, kind="stable")[: min(_CANDIDATES, np.count_nonzero(worth))]
        keys = [self.terms[column][0] for column in terms.columns[best]]
        has_stems = self._cover(rows, terms.columns[best])[1] > 0
        return list(map(Word, keys, worth[best].tolist(), terms.weight[best].tolist(), has_stems, strict=True))

    def find_worth(self, terms: Usage, stems: Usage) -> np.ndarray:
        """How much each of a topic's `terms` says about it, by the topic's use of their `stems`.

        A word that most of a topic has is worth something even if others have it too, as "liquefaction" is.
        """
        worth = np.zeros(self.stems.shape[1])
        worth[stems.columns] = _weigh_for_name(stems) + _COMMON_WEIGHT * stems.weight**2
        places, columns, sizes = _read_rows(self.stems, terms.columns)
        return np.bincount(places, sizes * worth[columns], len(terms.columns))

    def _cover(self, rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        """By most of each term's stems, and by all. Each has the shape (`columns`, `rows`)."""
        needed = np.unique(_read_rows(self.stems, columns)[1])
        parts = _read_block(self.stems, columns, needed) * self.rarity[needed]
        present, totals = _read_block(self.stem_weights, rows, needed).T, parts.sum(axis=1, keepdims=True)
        anywhere, in_headline = parts @ (present > 0), parts @ (present == 1)
        return [
            np.where(in_headline >= least, 1, _ABSTRACT_COVER * (anywhere >= least))
            for least in (_MOST_STEMS * totals, totals - 1e-9)
        ]

    def _locate(self, rows: np.ndarray, uses: np.ndarray) -> tuple[Sequence[np.ndarray | None], np.ndarray]:
        """Each term's direction, and its cosine with the topic's. That is low if only a corner of the topic uses it."""
        if self.vectors is None:
            return [None] * uses.shape[1], np.ones(uses.shape[1])
        vectors = self.vectors[rows]
        units = scale_to_unit(np.vstack([vectors.sum(axis=0), uses.T.astype(vectors.dtype) @ vectors]))
        return list(units[1:]), (units[1:] @ units[0]).clip(min=0.05)


def count_words(term: Term) -> int:
    """The length of `term` to a reader. Two Chinese characters make about a word, however they were segmented."""
    if HAN_CHARACTER.match(term[0]):
        return max(1, (sum(min(len(word), 5) for word in term) + 1) // 2 - (len(term) == 1 and len(term[0]) < 4))
    return len(term) - (len(term) > 2 and is_generic(term[-1]))


def is_clause(term: Term) -> bool:
    """Whether `term` starts like a verb with its object, as "removing sulfur" does."""
    return len(term) > 1 and term[0].endswith("ing")


def is_padded(term: Term) -> bool:
    """Whether `term` is one word and a generic one, as "storage system" is."""
    return len(term) == 2 and is_generic(term[1])


def weigh_length(term: Term, is_brief: bool = False) -> float:
    """The factor for the length of `term` in its score as a name, where `is_brief` texts are as short as queries."""
    length = min(count_words(term), len(_LENGTH_WEIGHTS))
    return _BRIEF_SINGLE_WEIGHT if is_brief and length == 1 else _LENGTH_WEIGHTS[length - 1]


def _weigh_for_name(usage: Usage) -> np.ndarray:
    """Unlike a keyword, a name keeps the words that its topic shares with its siblings, since it must stand alone."""
    apart, from_siblings = weigh(usage.weight, usage.outside), weigh(usage.weight, usage.among_siblings)
    return (1 - _SIBLING_WEIGHT) * apart + _SIBLING_WEIGHT * from_siblings


def _weigh_form(term: Term, is_brief: bool) -> float:
    if len(set(term)) < len(term) or _NO_NOUN.search(term[-1]) or is_generic(term[0]):
        return 0
    weight = weigh_length(term, is_brief)
    # A symbol such as Mn is no name for a topic.
    if len(term) == 1 and len(term[0]) < 3 and term[0].isascii():
        return weight / 10
    if is_clause(term) and not is_brief:
        return weight * _CLAUSE_WEIGHT
    if term[-1].endswith("ing"):
        return weight * _GERUND_WEIGHT
    return weight * _PADDED_WEIGHT if is_padded(term) else weight


def _index_stems(terms: Sequence[Term]) -> csr_array:
    """Of the shape (terms, stems). A Chinese character is half a word."""
    has_words, words = _index_parts(terms)
    has_stems, stems = _index_parts([sorted(find_stems((word,))) for word in words])
    sizes = np.array([0.5 if HAN_CHARACTER.match(stem) else 1 for stem in stems])
    return csr_array((has_words @ has_stems > 0) * sizes)


def _index_parts(wholes: Sequence[Sequence[str]]) -> tuple[csr_array, list[str]]:
    """A matrix of the shape (`wholes`, distinct parts), and those parts."""
    numbers: dict[str, int] = {}
    columns = np.array([numbers.setdefault(part, len(numbers)) for whole in wholes for part in whole], dtype=int)
    cells = np.ones(len(columns)), columns, np.cumsum([0, *map(len, wholes)])
    return csr_array(cells, (len(wholes), len(numbers))), list(numbers)


def _read_rows(matrix: csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's place in `rows`, column and value. For hundreds of small topics, scipy's indexing is too slow."""
    starts = matrix.indptr[rows]
    lengths = matrix.indptr[rows + 1] - starts
    places = np.arange(len(rows)).repeat(lengths)
    cells = np.arange(len(places)) + (starts + lengths - lengths.cumsum())[places]
    return places, matrix.indices[cells], matrix.data[cells]


def _read_block(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    places, own, values = _read_rows(matrix, rows)
    # Every other column lands in one at the end, which is cut off.
    targets, block = np.full(matrix.shape[1], len(columns)), np.zeros((len(rows), len(columns) + 1), np.float32)
    targets[columns] = np.arange(len(columns))
    block[places, targets[own]] = values
    return block[:, :-1]
