"""How much input is accepted. All of it is held in memory."""

from stk_train.errors import UserError

MAX_BYTES = 2 * 1024**3
MAX_FILES = 20_000
MAX_RECORDS = 5_000_000
MAX_COLUMNS = 1000


def check_size(what: str, size: int = 0, records: int = 0, files: int = 0) -> None:
    """Refuses an input whose `size` in bytes, `records` or `files` are over the limit. `what` names it to the user."""
    for amount, limit, words in (
        (size, MAX_BYTES, f"{MAX_BYTES >> 30} GB, unpacked"),
        (records, MAX_RECORDS, f"{MAX_RECORDS:,} records"),
        (files, MAX_FILES, f"{MAX_FILES:,} files"),
    ):
        if amount > limit:
            raise UserError(f"{what} is over the limit of {words}. Take a part of it, or drop unneeded columns.")


def check_columns(count: int) -> None:
    """Refuses a table with `count` columns, if that is too many."""
    if count > MAX_COLUMNS:
        raise UserError(f"the records have over {MAX_COLUMNS:,} columns. Drop those that are not needed.")
