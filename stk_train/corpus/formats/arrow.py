"""Parquet files, and the Arrow tables that datasets are made of."""

from collections.abc import Iterable

import pyarrow as pa
from pyarrow import parquet

from stk_train.corpus.formats.nested import flatten
from stk_train.corpus.limits import check_size
from stk_train.corpus.records import Record
from stk_train.errors import UserError

BATCH_ROWS = 1000


def read_parquet(content: bytes) -> list[Record]:
    """A record for each row of the Parquet file whose bytes are `content`."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        check_size("the table", size=size, records=file.metadata.num_rows)
        return read_batches(file.iter_batches(BATCH_ROWS))
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"this is not a readable Parquet file ({error}). Download or save it again.") from None


def read_batches(batches: Iterable[pa.RecordBatch | pa.Table]) -> list[Record]:
    """A record for each row of the Arrow `batches`, with nested values flattened. Too much data is refused."""
    records, size = [], 0
    for batch in batches:
        # Parquet stores a repeated value once, so a file's own figure can be far too low.
        size += batch.nbytes
        check_size("the table", size=size)
        records += flatten(batch.to_pylist())
    return records
