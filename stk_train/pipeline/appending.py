"""New records are put after a run's own, less those that it already has."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from stk_train.corpus.counting import duplicate_key
from stk_train.corpus.families import find_family_columns, group_texts, pair_by_columns
from stk_train.corpus.names import fold
from stk_train.records import UPDATE_COLUMN, Records
from stk_train.results import NONE, CorpusCounts


def list_keys(records: Records, vectors: np.ndarray | None) -> list[str | bytes]:
    """What tells the distinct texts of `records` apart: their `vectors` if those were given, or else their words."""
    if vectors is not None:
        return [row.tobytes() for row in vectors]
    return list(map(duplicate_key, records.list_texts(np.arange(len(records.weights)))))


def find_unseen(own: Records, new: Records, twins: np.ndarray) -> np.ndarray:
    """The rows of the `new` records that have text, and that a run's `own` do not have already.

    `twins` has, for each new distinct text, the run's own that equals it, or NONE.
    """
    own_ids, ids = ([name.casefold() for name in one.fields["id"].to_pylist()] for one in (own, new))
    text_of = {
        name: text for name, text in zip(own_ids, own.distinct_of.tolist(), strict=True) if name and text != NONE
    }
    twin_of = new.spread(twins, NONE).tolist()
    matches = [twin == text_of[name] for name, twin in zip(ids, twin_of, strict=True) if name in text_of]
    # Each export may number its rows from 1, and such ids identify nothing.
    if all(map(str.isdecimal, filter(None, ids))) and 2 * sum(matches) < len(matches):
        text_of = {}
    named, rows = set(text_of.values()), []
    for row in np.flatnonzero(new.has_text).tolist():
        # Under another id, the same text is another publication of the same invention.
        if ids[row] not in text_of and (twin_of[row] == NONE or (ids[row] and twin_of[row] in named)):
            rows.append(row)
    return np.array(rows, dtype=np.intp)


def append_records(
    own: Records, new: Records, rows: np.ndarray, twins: np.ndarray, family: str | None
) -> tuple[Records, np.ndarray]:
    """A run's `own` records and then the `new` ones in `rows`; and the new distinct texts, as positions in `new`.

    `twins` is as for `find_unseen`, and `family` is data.family. A new member joins the family that the run has.
    """
    size, texts = len(own.weights), new.distinct_of[rows]
    added = np.unique(texts[twins[texts] == NONE])
    positions = np.where(twins[texts] == NONE, size + added.searchsorted(texts), twins[texts])
    joined = replace(
        own,
        source=_join_sources(own, new, rows),
        fields=pa.concat_tables([own.fields, new.fields.take(rows).cast(own.fields.schema)]),
        distinct_of=np.concatenate([own.distinct_of, positions]),
        labels=None if own.labels is None else np.concatenate([own.labels, np.full(len(added), "")]),
        family_of=None,
    )
    everything = np.arange(size + len(added))
    listed = pair_by_columns(joined.source, find_family_columns(joined.source.column_names, family), joined.distinct_of)
    wording = [] if family == "off" else joined.list_texts(everything)
    families = group_texts(wording, joined.distinct_of[listed], len(everything))
    # An old text stands for its family as before. Among new ones the longest does, as in a run.
    wording = wording[size:] or [""] * len(added)
    order = np.r_[
        :size, size + np.array(sorted(range(len(added)), key=lambda row: (-len(wording[row]), wording[row])), dtype=int)
    ]
    first, leaders = order[np.unique(families[order], return_index=True)[1]], np.r_[own.leaders, everything[size:]]
    return replace(joined, family_of=np.concatenate([own.leaders, leaders[first[families[size:]]]])), added


def count_appended(own: CorpusCounts, new: CorpusCounts, records: Records) -> CorpusCounts:
    """The counts of the joined `records`, from the run's `own` and those of the `new` input."""
    total, distinct = len(records.has_text), len(records.weights)
    titles_only = (np.array(records.fields["abstract"].to_pylist(), dtype=object) == "") & records.has_text
    counts = {
        "records": total,
        "distinct": distinct,
        "duplicates": total - own.empty - distinct,
        "families": len(records.families),
        "listed_families": None,
        "titles_only": int(titles_only.sum()),
        "distinct_abstracts": len(set(records.fields["abstract"].to_pylist()) - {""}),
        "files": own.files + new.files,
        "skipped": own.skipped + new.skipped,
    }
    return own.model_copy(update=counts)


def _join_sources(own: Records, new: Records, rows: np.ndarray) -> pa.Table:
    """Names that differ only in letter case are one column, as they are between the files of a folder."""
    old = dict(zip(own.source.column_names, own.source.columns, strict=True))
    spellings, typed = {fold(name): name for name in old}, new.source.column_names
    columns: dict[str, pa.ChunkedArray] = {}
    for name in typed:
        usual = spellings.get(fold(name), name)
        columns[name if name in old or usual in typed or usual in columns else usual] = new.source[name].take(rows)
    earlier = (
        [int(cell) for cell in set(old[UPDATE_COLUMN].to_pylist()) if cell.isdecimal()] if UPDATE_COLUMN in old else []
    )
    columns[UPDATE_COLUMN] = pa.chunked_array([pa.repeat(str(max(earlier, default=0) + 1), len(rows))])
    blanks = [pa.chunked_array([pa.repeat("", size)]) for size in (len(own.has_text), len(rows))]
    parts = {name: (old.get(name, blanks[0]), columns.get(name, blanks[1])) for name in old | columns}
    return pa.table({name: pa.chunked_array([*one.chunks, *other.chunks]) for name, (one, other) in parts.items()})
