"""The records of a corpus as a finished run keeps them, and their link to its distinct texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stk_train.results import NONE

UPDATE_COLUMN = "added_by_update"


@dataclass(frozen=True)
class Records:
    source: pa.Table
    """The input's own columns; none where only vectors were given."""
    fields: pa.Table
    """Title, abstract, keywords, year and id, as cleaned; readable_title and readable_abstract."""
    distinct_of: np.ndarray
    labels: np.ndarray | None
    """For each distinct text, the label that it is scored against, or ""."""
    shared: frozenset[int] = frozenset()
    """Hashes of the clauses in the passages that were left out. New records must lose them too."""
    family_of: np.ndarray | None = None
    """For each distinct text, the one that stands for its family. None if each stands alone."""

    @cached_property
    def leaders(self) -> np.ndarray:
        """For each distinct text, the one that stands for it, which may be itself."""
        return np.arange(len(self.weights)) if self.family_of is None else self.family_of

    @cached_property
    def families(self) -> np.ndarray:
        """The distinct texts that stand for the families."""
        return np.unique(self.leaders)

    @cached_property
    def has_text(self) -> np.ndarray:
        """For each record, whether it has any text."""
        return self.distinct_of != NONE

    @cached_property
    def weights(self) -> np.ndarray:
        """How many records each distinct text has."""
        return np.bincount(self.distinct_of[self.has_text])

    @cached_property
    def first_rows(self) -> np.ndarray:
        """Each distinct text's first record."""
        positions, rows = np.unique(self.distinct_of, return_index=True)
        return rows[positions != NONE]

    @cached_property
    def added(self) -> np.ndarray:
        """The distinct texts that updates have added."""
        if UPDATE_COLUMN not in self.source.column_names:
            return np.empty(0, dtype=np.intp)
        return np.flatnonzero(list(map(bool, self.source[UPDATE_COLUMN].take(self.first_rows).to_pylist())))

    def list_field(self, name: str, rows: np.ndarray | Sequence[int]) -> list[str]:
        """The field `name` of the records in `rows`."""
        return self.fields[name].take(np.asarray(rows, dtype=int)).to_pylist()

    def list_texts(self, texts: np.ndarray) -> list[str]:
        """The title, keywords and abstract of each of the distinct `texts`, as one string."""
        fields = (self.list_field(name, self.first_rows[texts]) for name in ("title", "keywords", "abstract"))
        return [" ".join(filter(None, parts)) for parts in zip(*fields, strict=True)]

    def spread(self, values: np.ndarray, missing: float) -> np.ndarray:
        """Gives each record its distinct text's row of `values`, and an empty record `missing`."""
        spread = np.full((len(self.distinct_of), *values.shape[1:]), missing, dtype=values.dtype)
        spread[self.has_text] = values[self.distinct_of[self.has_text]]
        return spread
