"""Everything that the data settings name is read into tables. What is left out is listed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from stk_train.config.schema import DataConfig
from stk_train.corpus.fields import Columns
from stk_train.corpus.formats.documents import LINES, MARKDOWN, are_documents, join_lines
from stk_train.corpus.formats.nested import rebuild_abstracts
from stk_train.corpus.formats.recognise import UnknownXmlError, read_file
from stk_train.corpus.hub_datasets import read_hub_dataset, read_saved_dataset
from stk_train.corpus.limits import check_size
from stk_train.corpus.names import header_names
from stk_train.corpus.records import Table, as_text
from stk_train.corpus.sheets import explain_skipped_sheets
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
    """The tables that the data settings in `config` name, and the files and sheets that were left out."""
    if config.dataset:
        if config.path:
            raise UserError("data.path and data.dataset are both set. Give one; data.path=null clears a recipe's.")
        with naming(config.dataset):
            splits = read_hub_dataset(config.dataset, config.subset, config.split)
        tables = [_sort_columns(replace(split, file=config.dataset), config) for split in splits]
        reading = Reading(config.dataset, tables, [], False)
    else:
        listing = Listing(config.path or SAMPLE)
        if config.subset or (config.split and not any(isinstance(one.read, Path) for one in listing.sources)):
            raise UserError("data.subset and data.split choose from a dataset. Set data.dataset, or leave them out.")
        reading = Reading(as_text(listing.name), [], list(map(as_text, listing.skipped)), listing.is_one_file)
        files = list(_read_files(listing, config, reading.skipped))
        for file in _settle_documents(files, config, reading.skipped):
            _add_sheets([_sort_columns(table, config) for table in file], reading)
    if not any(columns.table.records for columns in reading.tables):
        skipped = f" Skipped: {', '.join(reading.skipped[:10])}." if reading.skipped else ""
        raise UserError(f"{config.dataset or config.path} has no records.{skipped} Check that it is the right one.")
    return reading


def _read_files(listing: Listing, config: DataConfig, skipped: list[str]) -> Iterator[list[Table]]:
    names, records = header_names(config.text, config.label), 0
    for source in listing.sources:
        name = as_text(source.name)
        with naming(source.name):
            try:
                if isinstance(source.read, Path):
                    tables = read_saved_dataset(source.read, config.split)
                else:
                    tables = read_file(source.read(), PurePosixPath(name).suffix.lower(), names, config.encoding)
            except UnknownXmlError:
                if listing.is_one_file:
                    raise
                skipped.append(f"{name} (not a kind of XML that is read)")
                continue
            records += sum(len(table.records) for table in tables)
            check_size("with this file, the corpus", records=records)
        yield [replace(table, file=name) for table in tables]


def _settle_documents(files: list[list[Table]], config: DataConfig, skipped: list[str]) -> Iterator[list[Table]]:
    """Whether a text file is a list, a document or a note shows only beside the other files."""
    plain = [file[0] for file in files if file and file[0].format == LINES]
    markdown = [file[0] for file in files if file and file[0].format == MARKDOWN]
    as_documents = are_documents(plain, beside=len(markdown)) if config.record == "auto" else config.record == "file"
    documents = len(markdown) + len(plain) * as_documents
    for file in files:
        if file and file[0].format == MARKDOWN and config.record != "file" and 2 * documents <= len(files):
            skipped.append(f"{file[0].file} (notes beside exports)")
        else:
            yield [join_lines(table) if as_documents and table.format == LINES else table for table in file]


def _sort_columns(table: Table, config: DataConfig) -> Columns:
    with naming(table.name):
        return Columns(rebuild_abstracts(table), config)


def _add_sheets(sheets: list[Columns], reading: Reading) -> None:
    for sheet, reason in zip(sheets, explain_skipped_sheets(sheets), strict=True):
        if reason:
            reading.skipped.append(f"{sheet.table.name} ({reason})")
        else:
            reading.tables.append(sheet)
