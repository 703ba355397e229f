"""English and Chinese function words, and a text without them."""

import re

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
lazy import rjieba

from stk_train.han import HAN

# scikit-learn's list has these, but in technical text they carry meaning.
_MEANINGFUL = (
    "amount back bill bottom call co con de detail empty fill find fire front full interest mill mine move name part "
    "side system thick thin top"
)
_CHINESE = (
    "的 地 得 了 着 过 是 在 和 与 及 或 而 且 并 但 也 都 就 还 又 再 很 更 最 把 被 将 对 从 向 于 以 为 由 "
    "之 其 该 此 这 那 所 等 个 有 中 可 能 会 要 则 即 若 如 因 我 你 他 她 它 吗 呢 吧 啊 "
    "我们 你们 他们 它们 这个 那个 这些 那些 这种 一个 一种 一些 所述 上述 其中 以及 或者 并且 而且 但是 然而 "
    "因为 所以 因此 由于 如果 虽然 从而 进而 对于 关于 通过 根据 可以 能够 已经 同时 然后 之间 以上 以下"
)
_STOP_WORDS = (ENGLISH_STOP_WORDS - set(_MEANINGFUL.split())) | set(_CHINESE.split())
# A hyphenated term or a name with a dot or digit is one word.
_WORD = re.compile(rf"([{HAN}]+)|[^\W{HAN}]+(?:[-'’./][^\W{HAN}]+)*")


def remove_stop_words(text: str) -> str:
    """`text` without its English and Chinese function words. A text that has no other words stays whole."""
    kept = " ".join(_WORD.sub(_keep_content, text).split())
    return kept if _WORD.search(kept) else text


def _keep_content(match: re.Match[str]) -> str:
    if match[1]:
        return "".join(word for word in rjieba.cut(match[1]) if word not in _STOP_WORDS)
    # NO is a gas, and IT a field.
    is_acronym = len(match[0]) > 1 and match[0].isupper()
    return "" if match[0].lower() in _STOP_WORDS and not is_acronym else match[0]
