"""Whether two models differ by more than the choice of held-back texts and seeds could explain."""

import numpy as np

from stk_train.results import Change

_RESAMPLES = 2000
# A bootstrap of fewer texts gives intervals that are far too narrow.
_MIN_TEXTS = 20


def measure_change(base: np.ndarray, tuned: np.ndarray, least: float, confidence: float = 0.95) -> Change:
    """Compares two models' scores, each of the shape (seeds, texts), by a bootstrap over texts and seeds.

    The texts are drawn once for both models. The result is "better" or "worse" only if the interval of this
    `confidence` leaves out zero, and the difference exceeds `least`.
    """
    texts, generator = base.shape[1], np.random.default_rng(0)
    if not texts:
        return Change(base=0, tuned=0, low=0, high=0, verdict="no clear difference")

    def draw_weights(size: int) -> np.ndarray:
        return generator.multinomial(size, np.full(size, 1 / size), _RESAMPLES) / size

    weights = draw_weights(texts)
    before, after = ((weights @ scores.T * draw_weights(len(scores))).sum(axis=1) for scores in (base, tuned))
    low, high = np.quantile(after - before, [(1 - confidence) / 2, (1 + confidence) / 2])
    gain = tuned.mean() - base.mean()
    is_clear = texts >= _MIN_TEXTS and abs(gain) > least and (low > 0 or high < 0)
    verdict = "no clear difference" if not is_clear else "better" if gain > 0 else "worse"
    return Change(base=base.mean(), tuned=tuned.mean(), low=low, high=high, verdict=verdict)
