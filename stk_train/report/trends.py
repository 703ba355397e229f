"""Each cluster's records by year, and whether its share of the corpus grows."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from stk_train.report.language import tr
from stk_train.results import NONE, CorpusCounts

_STRAY_SHARE, _STRAY_YEARS = 0.01, 3
# The chance that a corpus with no trends shows one, in any of its clusters.
_FALSE_ALARM = 0.01
_MIN_RATIO, _TELLING_COUNT = 1.2, 20
_FILING = re.compile("filing|filed|priorit|application|申请|申請|优先权|優先|出願|출원", re.IGNORECASE)


@dataclass(frozen=True)
class Trends:
    years: tuple[str, ...]
    """A few stray years at either end are pooled, as "≤1990"."""
    counts: np.ndarray
    """Clusters by years."""
    recent: int
    """The position of the first year of the later half of the records."""

    @property
    def shares(self) -> np.ndarray:
        """Each cluster's share of the earlier records, and of the later ones. An unfinished year does not skew it."""
        halves = self.halves
        return halves / halves.sum(axis=0)

    @property
    def yearly_shares(self) -> np.ndarray:
        """Each cluster's share of each year. A year with too few to tell has 0."""
        totals = self.counts.sum(axis=0)
        return self.counts / totals.clip(min=1) * (totals >= min(_TELLING_COUNT, np.median(totals)))

    @property
    def directions(self) -> list[str]:
        """For each cluster, whether its share of the records is "rising" or "falling", or has "no clear trend"."""
        halves, (before, after) = self.halves, self.shares.T
        pooled = halves.sum(axis=1) / halves.sum()
        errors = -ndtri(_FALSE_ALARM / 2 / np.count_nonzero(pooled))
        margin = errors * np.sqrt(pooled * (1 - pooled) * (1 / halves.sum(axis=0)).sum())
        rising = after > np.maximum(before + margin, before * _MIN_RATIO)
        falling = before > np.maximum(after + margin, after * _MIN_RATIO)
        return np.select([rising, falling], ["rising", "falling"], "no clear trend").tolist()

    @property
    def halves(self) -> np.ndarray:
        """Each cluster's count in the earlier years, and in the later ones."""
        return np.add.reduceat(self.counts, [0, self.recent], axis=1)


def count_trends(years: np.ndarray, clusters: np.ndarray, k: int) -> Trends | None:
    """The records of each of `k` clusters by year, from each record's entry in `years`, or NONE, and in `clusters`.

    None unless the records have at least two different years.
    """
    years = years[dated := years != NONE]
    if len(set(years.tolist())) < 2:
        return None
    low, high = np.quantile(years, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
    first = years.min() if years.min() >= low - _STRAY_YEARS else low - 1
    last = years.max() if years.max() <= high + _STRAY_YEARS else high + 1
    counts = np.zeros((k, last - first + 1), dtype=int)
    np.add.at(counts, (clusters[dated], years.clip(first, last) - first), 1)
    labels = [str(year) for year in range(first, last + 1)]
    labels[0] = "≤" * int(years.min() < first) + labels[0]
    labels[-1] = "≥" * int(years.max() > last) + labels[-1]
    recent = 1 + int(np.abs(counts.sum(axis=0).cumsum()[:-1] - len(years) / 2).argmin())
    return Trends(tuple(labels), counts, recent)


def list_date_columns(counts: CorpusCounts) -> list[str]:
    """The column that gave the years, for each kind of file in the `counts` of a corpus."""
    return list(dict.fromkeys(file.fields["year"][0] for file in counts.files if file.fields.get("year")))


def count_incomplete(counts: CorpusCounts) -> int:
    """How many of the last years in a corpus with these `counts` are still filling up.

    A patent is published 18 months after it is filed, so a filing date lags a year more than a publication date.
    """
    return 1 + any(_FILING.search(column.partition("\n")[0]) for column in list_date_columns(counts))


def describe_dates(counts: CorpusCounts, trends: Trends) -> str:
    """Which date the `trends` of a corpus with these `counts` use, and which years are incomplete."""
    # A heading may go on to explain itself on a second line.
    columns = ", ".join(column.splitlines()[0] for column in list_date_columns(counts) if column)
    last = trends.years[-count_incomplete(counts) :]
    words = tr(t"Years are from {columns} (see data.year), and a family counts in its earliest. ")
    if len(last) > 1:
        return words + tr(
            t"{last[0]} and {last[1]} are incomplete, since patents are published 18 months after filing."
        )
    return words + tr(t"{last[0]} is incomplete, since an export ends within its last year.")
