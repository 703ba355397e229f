"""`stk fetch`. Each page is added to a journal as it arrives, so no request is paid for twice."""

import json
import os
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stk_train.config.fetch import FetchConfig
from stk_train.console import progress, say
from stk_train.errors import UserError
from stk_train.fetch.openalex import FIRST_CURSOR, Page, Works, describe_search
from stk_train.jsonl import check_jsonl_target, write_jsonl


class Journal:
    """A line for the search, then a line for each page."""

    def __init__(self, path: Path, search: dict[str, str]) -> None:
        self.path, self.search = path, search
        self.records: dict[str, dict[str, Any]] = {}
        self.cursor: str | None = FIRST_CURSOR
        self.matches = 0
        self._cursors, self._whole_bytes = {FIRST_CURSOR}, 0
        if path.exists():
            self._resume()

    def add(self, page: Page) -> None:
        """Appends `page` to the file, takes in its records, and moves the cursor on."""
        lines = [asdict(page)] if self._whole_bytes else [self.search, asdict(page)]
        with self.path.open("ab") as file:
            # A kill can leave half a line.
            file.truncate(self._whole_bytes)
            self._whole_bytes += file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
            file.flush()
            os.fsync(file.fileno())
        self._take(page)

    def _take(self, page: Page) -> None:
        # The index changes between requests, so a work can come twice.
        self.records |= {record["id"]: record for record in page.records}
        self.matches = page.matches
        self.cursor = page.next_cursor if page.records and page.next_cursor not in self._cursors else None
        self._cursors.add(self.cursor or FIRST_CURSOR)

    def _resume(self) -> None:
        with self.path.open("rb") as file:
            for line in (line for line in file if line.endswith(b"\n")):
                try:
                    if self._whole_bytes:
                        self._take(Page(**json.loads(line)))
                    elif (earlier := json.loads(line)) != self.search:
                        raise UserError(f"{self.path} holds part of another search: {earlier}. Choose another out.")
                except ValueError, TypeError, KeyError:
                    raise UserError(f"{self.path} is damaged. Delete it to start again.") from None
                self._whole_bytes += len(line)


def fetch_corpus(config: FetchConfig) -> None:
    """Downloads the works that `config` searches for to its .jsonl file. An interrupted download is resumed."""
    out = config.target
    check_jsonl_target(out)
    if out.exists():
        raise UserError(f"{out} exists, and would be lost. Choose another out, or delete it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    journal = Journal(out.with_name(f"{out.name}.fetching"), describe_search(config))
    if journal.records:
        say(f"Resuming after {len(journal.records):,} records.")
    _fetch_pages(Works(config), journal, config.limit)
    records = list(journal.records.values())[: config.limit]
    if records:
        write_jsonl(out, records)
    journal.path.unlink()
    if not records:
        raise UserError("No work with an abstract matches. Use fewer words, or widen years and language.")
    say(f"Wrote {len(records):,} of {journal.matches:,} matching works to {out}")
    say(f"Next: stk train recipe=hydrogen data.path={shlex.quote(str(out))}")


def _fetch_pages(works: Works, journal: Journal, limit: int) -> None:
    with progress("Fetching", limit, "record", done=min(limit, len(journal.records))) as bar:
        while journal.cursor and len(journal.records) < limit:
            try:
                journal.add(works.fetch_page(journal.cursor))
            except UserError as error:
                if not (held := len(journal.records)):
                    raise
                raise UserError(
                    f"{error}\n{held:,} records are kept in {journal.path}. "
                    f"The same command resumes; with limit={held} it writes them as they are."
                ) from None
            bar.total = min(limit, journal.matches)
            bar.update(min(limit, len(journal.records)) - bar.n)
