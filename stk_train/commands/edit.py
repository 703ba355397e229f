"""`stk edit`: an analyst's decisions on a finished run's topics, made in a run folder of their own."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from stk_train.config.edits import parse_edits
from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.corpus.fields import require_column
from stk_train.corpus.formats.text import decode
from stk_train.corpus.years import read_year
from stk_train.errors import UserError
from stk_train.pipeline.derived import Derived, derive_run, read_corpus
from stk_train.pipeline.edits import EditMaker
from stk_train.report.finished_run import FinishedRun, read_finished_run
from stk_train.report.summary import summarise_changes
from stk_train.topics.editing import TreeEditor

_MAX_BYTES = 10_000_000


def edit(request: Request) -> Path:
    """Makes the edits in the file that `request` names, and gives the new folder. The run's own is left as it is."""
    run, path = read_finished_run(request.run), request.edits
    if column := request.settings.data.year:
        run = _take_years(run, column)
    text = _read_text(path) if path else ""
    edits = parse_edits(text, path.name) if path else []

    def make() -> Derived:
        corpus, changes = read_corpus(run, request.settings.hardware.count_threads()), run.store.read_changes()
        if not path:
            return Derived(corpus, run.tree, run.result, changes, run.points)
        editor = TreeEditor(run.tree, run.tree.assignment.labels, run.records, corpus.vectors)
        maker = EditMaker(editor)
        for line, one in edits:
            try:
                changes.append(maker.make(one))
            except UserError as error:
                raise UserError(f"{path.name}, line {line}: {error}") from None
        tree = editor.finish(corpus.find_others(request.settings.hardware.count_threads()))
        return Derived(corpus, tree, corpus.describe_changed(run.result, tree), changes, run.points, text)

    folder = derive_run(request, run, "edited", {"edits": hashlib.sha256(text.encode()).hexdigest()}, make)
    say(summarise_changes(read_finished_run(folder.root), since=len(run.store.read_changes())))
    return folder.root


def _take_years(run: FinishedRun, name: str) -> FinishedRun:
    source, fields, counts = run.records.source, run.records.fields, run.result.corpus
    column = require_column(source.column_names, name, "data.year")
    if not any(years := list(map(read_year, source[column].to_pylist()))):
        raise UserError(f"data.year: no cell of {column!r} has a year of four digits. Choose another column.")
    fields = fields.set_column(fields.column_names.index("year"), "year", pa.array(years))
    files = tuple(one.model_copy(update={"fields": one.fields | {"year": (column,)}}) for one in counts.files)
    result = run.result.model_copy(update={"corpus": counts.model_copy(update={"files": files})})
    return replace(run, records=replace(run.records, fields=fields), result=result)


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise UserError(f"edits: there is no file {path}. Check its name.")
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"edits: {path} is over {_MAX_BYTES // 10**6} MB. Check that it is the edits file.")
    try:
        return decode(path.read_bytes(), None)[0].removeprefix("\ufeff")
    except UserError:
        raise UserError(f"edits: {path} is not readable text. Save it as UTF-8.") from None
