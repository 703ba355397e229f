"""What the landscape counts: each record's family, year, applicants and so on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from stk_train.corpus.breakdowns import APPLICANT, Breakdown
from stk_train.records import Records
from stk_train.results import NONE


@dataclass(frozen=True)
class Census:
    records: Records
    breakdowns: list[Breakdown]

    @property
    def holders(self) -> Breakdown | None:
        """The applicants, or else the institutions, if the records have either."""
        return next((one for one in self.breakdowns if one.name in (APPLICANT, "institution")), None)

    @cached_property
    def families(self) -> np.ndarray:
        """Each record's family, numbered from 1 in the order of the rows. NONE for a record with no text."""
        numbers = np.full(len(self.records.has_text), NONE)
        leaders = self.records.spread(self.records.leaders, NONE)[self.records.has_text]
        numbers[self.records.has_text] = pd.factorize(leaders)[0] + 1
        return numbers

    @cached_property
    def years(self) -> np.ndarray:
        """Each record's year, or NONE."""
        return np.array([int(cell or NONE) for cell in self.records.fields["year"].to_pylist()])

    @cached_property
    def family_years(self) -> np.ndarray:
        """For each record, the earliest year in its family, or NONE."""
        years = pd.Series(self.years).where((self.years != NONE) & self.records.has_text)
        return years.groupby(self.families).transform("min").fillna(NONE).to_numpy(dtype=int)

    def count(self, breakdown: Breakdown, topics: np.ndarray) -> pd.DataFrame:
        """The families and records of each topic and value of `breakdown`, with the most families first in a topic.

        `topics` has each record's topic, or NONE. A family counts for every value that any of its records has.
        """
        table = pd.DataFrame({"topic": topics, "value": breakdown.values, "family": self.families})
        groups = table[topics != NONE].explode("value").groupby(["topic", "value"])["family"]
        counts = groups.agg(families="nunique", records="size").reset_index()
        return counts.sort_values(["topic", "families", "records", "value"], ascending=[True, False, False, True])

    def tabulate(self) -> dict[str, pa.Array]:
        """The columns by which every count can be had again by filtering the records."""
        numbers = {"family_number": self.families}
        if (self.years != NONE).any():
            numbers |= {"record_year": self.years, "family_year": self.family_years}
        columns = {name: pa.array(one, mask=one == NONE) for name, one in numbers.items()}
        for one in self.breakdowns:
            columns[f"by_{one.name.replace(' ', '_')}"] = pa.array(list(map("; ".join, one.values)), pa.string())
        return columns
