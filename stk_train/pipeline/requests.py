"""What the commands that start from a finished run do."""

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.errors import UserError
from stk_train.pipeline.assigning import assign
from stk_train.pipeline.delivery import write_report
from stk_train.pipeline.reclustering import recluster
from stk_train.report.findings import read_findings
from stk_train.report.spreadsheet import write_csv
from stk_train.report.workbook import write_workbook


def answer(request: Request) -> None:
    if request.command == "recluster":
        recluster(request)
    elif request.command == "assign":
        _write_assignments(request)
    else:
        write_report(read_findings(request.run))
        say(f"Wrote report.html and figures/ in {request.run}")


def _write_assignments(request: Request) -> None:
    out = request.out
    if not out or out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError("Name the .csv or .xlsx file to write, such as out=assigned.csv.")
    if out.exists():
        raise UserError(f"out={out} exists, and would be lost. Name a new file, or delete that one.")
    (write_csv if out.suffix.lower() == ".csv" else write_workbook)(out, assign(request))
    say(f"Wrote {out}")
