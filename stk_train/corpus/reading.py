"""Everything that the data settings name is read into tables. What is left out is listed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from stk_train.config.schema import DataConfig
from stk_train.corpus.fields import Columns
from stk_train.corpus.formats.recognise import read_file
from stk_train.corpus.hub_datasets import read_hub_dataset, read_saved_dataset
from stk_train.corpus.limits import check_size
from stk_train.corpus.names import header_names
from stk_train.corpus.records import Table, as_text
from stk_train.corpus.sources import Listing, naming
from stk_train.errors import UserError

SAMPLE = Path(__file__).parent / "sample" / "sample.jsonl"


@dataclass(frozen=True)
class Reading:
    name: str
    tables: list[Columns]
    skipped: list[str]
    is_one_file: bool


def read_input(config: DataConfig) -> Reading:
    if config.dataset:
        if config.path:
            raise UserError("data.path and data.dataset are both set. Give one; data.path=null clears a recipe's.")
        with naming(config.dataset):
            splits = read_hub_dataset(config.dataset, config.subset, config.split)
        reading = Reading(config.dataset, [Columns(replace(one, file=config.dataset)) for one in splits], [], False)
    else:
        listing = Listing(config.path or SAMPLE)
        if config.subset or (config.split and not any(isinstance(one.read, Path) for one in listing.sources)):
            raise UserError("data.subset and data.split choose from a dataset. Set data.dataset, or leave them out.")
        reading = Reading(as_text(listing.name), [], list(map(as_text, listing.skipped)), listing.is_one_file)
        for parts in _read_files(listing, config):
            # Sheets of notes and pivot tables hold no records.
            kept = [part for part in parts if part.has_text_column(config.text)] or parts
            reading.tables.extend(kept)
            reading.skipped.extend(f"{part.table.name} (no text column)" for part in parts if part not in kept)
    if not any(columns.table.records for columns in reading.tables):
        skipped = f" Skipped: {', '.join(reading.skipped[:10])}." if reading.skipped else ""
        raise UserError(f"{config.dataset or config.path} has no records.{skipped} Check that it is the right one.")
    return reading


def _read_files(listing: Listing, config: DataConfig) -> Iterator[list[Columns]]:
    names, records = header_names(config.text, config.label), 0
    for source in listing.sources:
        tables: list[Table]
        with naming(source.name):
            if isinstance(source.read, Path):
                tables = read_saved_dataset(source.read, config.split)
            else:
                tables = read_file(source.read(), PurePosixPath(source.name).suffix.lower(), names, config.encoding)
            records += sum(len(table.records) for table in tables)
            check_size("with this file, the corpus", records=records)
            parts = [Columns(replace(table, file=as_text(source.name))) for table in tables]
        yield parts
