"""The languages that a corpus is written in."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from stk_train.han import HAN

Language = Literal["chinese", "english", "multilingual"]

_UNITS: dict[Language, re.Pattern[str]] = {
    "chinese": re.compile(rf"[{HAN}]"),
    "english": re.compile(r"[A-Za-z]+"),
    "multilingual": re.compile(rf"[^\W\d_A-Za-z{HAN}]"),
}
_KANA = re.compile(r"[\u3041-\u3096]")
# Frequent in German, French, Spanish, Portuguese, Italian and Dutch, and not English words.
_OTHER_LATIN = re.compile(r"\b(?:und|der|eine[rs]?|zur|les|des|une|dans|pour|los|una|para|uma|della|che|het|een)\b")
_PROBED_TEXTS, _PROBED_CHARACTERS = 2000, 300
_SURE = 0.8
_LEAST_SHARE, _LEAST_TEXTS = 0.02, 8
# Technical Chinese and English are often taken for these.
_LOOK_ALIKES = {"wuu", "yue", "pcm", "la", "zxx"}


def detect_language(texts: Sequence[str]) -> Language:
    """Chinese or English if nearly all of a sample of `texts` are in it, and otherwise multilingual."""
    probe = texts[:: max(1, len(texts) // _PROBED_TEXTS)]
    votes = Counter(classify(text[:500]) for text in probe)
    # Chinese BERT reads some English, but English BERT reads no Chinese.
    if votes["chinese"] >= 0.9 * len(probe):
        return "chinese"
    return "english" if votes["english"] >= 0.97 * len(probe) else "multilingual"


def tell_languages_apart(texts: Sequence[str]) -> np.ndarray | None:
    """For each of `texts`, its language's ISO 639 code, among those that 2% of them have. None if there is only one."""
    probe = [
        texts[row][:_PROBED_CHARACTERS] for row in np.random.default_rng(0).permutation(len(texts))[:_PROBED_TEXTS]
    ]
    # The script settles this much, and the identifier takes seconds to load.
    if np.mean([classify(text) != "chinese" for text in probe]) < _LEAST_SHARE:
        return None
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([one for one in identifier.labels if one not in _LOOK_ALIKES])
    counts = Counter(language for language, chance in map(identifier.classify, probe) if chance >= _SURE)
    common = [language for language, count in counts.items() if count >= max(_LEAST_TEXTS, _LEAST_SHARE * len(probe))]
    if len(common) < 2:
        return None
    identifier.set_languages(common)
    return np.array([identifier.classify(text[:_PROBED_CHARACTERS])[0] for text in texts])


def find_main_language(cells: Sequence[str]) -> tuple[Language, float]:
    """The language that most of a sample of a column's `cells` are in, and the share of them that are."""
    probe = cells[:: max(1, len(cells) // 100)]
    votes = Counter(classify(cell[:100]) for cell in probe)
    language = max(_UNITS, key=votes.__getitem__)
    return language, votes[language] / max(1, len(probe))


def classify(text: str) -> Language:
    """The language of `text`, told by its script and a few common words. Any third language is "multilingual"."""
    if len(_KANA.findall(text)) >= 2 or len(set(_OTHER_LATIN.findall(text))) >= 2:
        return "multilingual"
    return max(_UNITS, key=lambda language: len(_UNITS[language].findall(text)))
