"""A `datasets` dataset, from the Hub or from disk: a table for each split."""

from pathlib import Path

import datasets
from fsspec import url_to_fs

from stk_train.corpus.formats.arrow import BATCH_ROWS, read_batches
from stk_train.corpus.limits import check_size
from stk_train.corpus.records import Table
from stk_train.errors import UserError


def read_saved_dataset(folder: Path, split: str | None) -> list[Table]:
    """A table for each split of the dataset that was saved to `folder`, or only for `split` if that is given."""
    try:
        saved = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"this is not a readable dataset ({error}). Save it again with save_to_disk.") from None
    return _read_splits(saved if isinstance(saved, dict) else {"": saved}, split)


def read_hub_dataset(name: str, subset: str | None, split: str | None) -> list[Table]:
    """A table for each split of the Hub's dataset `name` in its configuration `subset`, or only for `split`."""
    try:
        builder = datasets.load_dataset_builder(name, subset)
        # A builder that was found in the cache has no files to fetch.
        if files := builder.config.data_files:
            chosen = {part: files[part] for part in _choose_splits(list(files), split)}
            sizes = (system.size(path) for part in chosen.values() for system, path in map(url_to_fs, part))
            check_size("the dataset", files=sum(map(len, chosen.values())))
            check_size("the dataset", size=sum(sizes))
            if len(chosen) < len(files):
                builder = datasets.load_dataset_builder(name, subset, data_files=chosen)
        builder.download_and_prepare(verification_mode="no_checks")
        splits = builder.as_dataset()
    except UserError:
        raise
    except Exception as error:
        # The Hub, its HTTP client and each file format raise errors of their own.
        raise UserError(
            f"this dataset cannot be loaded ({error}). Check data.dataset and data.subset, log in with "
            "`hf auth login` if it is private, or set HF_ENDPOINT to a mirror."
        ) from None
    return _read_splits(splits, split)


def _choose_splits(offered: list[str], split: str | None) -> list[str]:
    if split and split not in offered:
        raise UserError(f"there is no split {split!r}. Leave data.split out, or choose from: {', '.join(offered)}.")
    return [split] if split else offered


def _read_splits(splits: dict[str, datasets.Dataset], split: str | None) -> list[Table]:
    chosen = {str(part): splits[part] for part in _choose_splits(list(splits), split)}
    size = sum(dataset.data.nbytes for dataset in chosen.values())
    check_size("the dataset", size=size, records=sum(map(len, chosen.values())))
    tables = []
    for part, dataset in chosen.items():
        records = read_batches(dataset.with_format("arrow").iter(BATCH_ROWS))
        for column, feature in dataset.features.items():
            if isinstance(feature, datasets.ClassLabel):
                # A record with no class holds -1.
                classes = {str(number): name for number, name in enumerate(feature.names)}
                for record in records:
                    record[column] = classes.get(record[column], "")
        tables.append(Table(records, "dataset", part))
    return tables
