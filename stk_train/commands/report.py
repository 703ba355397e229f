"""`stk report`: a finished run's page and figures, drawn again."""

from stk_train.config.finished import Request
from stk_train.console import say
from stk_train.pipeline.finish import write_report
from stk_train.report.finished_run import read_finished_run


def redraw_report(request: Request) -> None:
    """Writes report.html and figures/ in the run that `request` names. Its tables are left as they are."""
    write_report(read_finished_run(request.run))
    say(f"Wrote report.html and figures/ in {request.run}")
