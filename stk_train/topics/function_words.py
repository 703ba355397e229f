"""The function words of whichever further languages some texts are in."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from stk_train.word_breaks import MARKS, space_words

_WORD = re.compile(rf"(?:[^\W\d_]|[{MARKS}]){{2,}}")
_PROBES, _PROBED_CHARACTERS = 500, 300
# One language's function word is another's term, so a list counts only if it fits enough of the texts well.
_LEAST_WORD_SHARE, _LEAST_WORDS, _LEAST_TEXT_SHARE = 0.15, 2, 0.02


def find_function_words(texts: Sequence[str]) -> frozenset[str]:
    """The lower-case function words of the languages in `texts`, other than English and Chinese."""
    probes, votes = texts[:: 1 + len(texts) // _PROBES], Counter[str]()
    for text in probes:
        words = set(_WORD.findall(space_words(text[:_PROBED_CHARACTERS]).lower()))
        hits = Counter(language for word in words for language in _index_languages().get(word, ()))
        least = max(_LEAST_WORDS, _LEAST_WORD_SHARE * len(words), len(words & ENGLISH_STOP_WORDS))
        votes.update(language for language, count in hits.most_common(1) if count >= least)
    present = [language for language, count in votes.items() if count >= _LEAST_TEXT_SHARE * len(probes)]
    return frozenset(stopwordsiso.stopwords(present))


@cache
def _index_languages() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for language in sorted(stopwordsiso.langs() - {"en", "zh", "ja"}):
        for word in stopwordsiso.stopwords(language) - ENGLISH_STOP_WORDS:
            languages[word].append(language)
    return languages
