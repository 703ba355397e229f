"""report.html: one file that opens offline. Its template, style and scripts are in templates/."""

from base64 import b64encode
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader

from stk_train.atomic import write_text
from stk_train.report import summary
from stk_train.report.accounting import describe_corpus
from stk_train.report.finished_run import FinishedRun, shorten
from stk_train.report.landscape import tabulate_movers
from stk_train.report.language import speaking, tr
from stk_train.report.page_data import gather_data
from stk_train.report.spreadsheet import iterate_rows
from stk_train.report.trends import count_incomplete, describe_dates
from stk_train.report.verdicts import explain_verdicts, give_answer, grade_stability

_LEADERS, _VALUE_CHARACTERS = 3, 60


def write_page(finished: FinishedRun) -> None:
    """Writes report.html in the folder of the `finished` run. It embeds the curves in figures/, which must exist."""
    result, folder, model = finished.result, finished.store.folder, Path(finished.result.model or "")
    curves = ["elbow", *(["loss", "criterion"] if result.tuning != "not_trained" else [])]
    template = _make_environment().get_template("page.html")
    with speaking(finished.language):
        page = template.render(
            finished=finished,
            result=result,
            trends=finished.trends,
            # A page that is handed on should not tell how its author's disk is laid out.
            model=model.name if model.is_absolute() else result.model,
            corpus=describe_corpus(result.corpus),
            answer=give_answer(result),
            verdicts=explain_verdicts(result),
            leaders=_list_leaders(finished),
            dates=finished.trends and describe_dates(result.corpus, finished.trends),
            incomplete=count_incomplete(result.corpus),
            movers=list(iterate_rows(tabulate_movers(finished.tree, finished.trends))) if finished.trends else [],
            families=finished.tree.count_families(finished.records, finished.tree.main),
            changes=finished.store.read_changes(),
            curves={name: b64encode((folder / f"figures/{name}.svg").read_bytes()).decode() for name in curves},
            data=gather_data(finished),
            d3=distribution("mpld3").locate_file("mpld3/js/d3.v5.min.js").read_text(),
            modules={"imports": _inline_modules()},
        )
    write_text(folder / "report.html", page)


@cache
def _make_environment() -> Environment:
    """It keeps the templates once they are compiled."""
    environment = Environment(
        loader=PackageLoader("stk_train.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"number": "{:,}".format, "percent": "{:.1%}".format}
    environment.globals |= {"tr": tr, "summary": summary, "grade_stability": grade_stability}
    return environment


def _inline_modules() -> dict[str, str]:
    """An import map that holds the scripts themselves, so that they stay modules in one file."""
    scripts = sorted(files("stk_train.report").joinpath("templates/scripts").iterdir(), key=lambda one: one.name)
    return {
        f"#{one.name.removesuffix('.js')}": f"data:text/javascript;base64,{b64encode(one.read_bytes()).decode()}"
        for one in scripts
        if one.name.endswith(".js")
    }


def _list_leaders(finished: FinishedRun) -> dict[int, dict[str, list[tuple[str, int]]]]:
    """For each cluster and breakdown, the values with the most families, and those counts."""
    leaders: dict[int, dict[str, list[tuple[str, int]]]] = {one.number: {} for one in finished.tree.clusters}
    for breakdown in finished.census.breakdowns:
        counts = finished.census.count(breakdown, finished.clusters).groupby("topic").head(_LEADERS)
        for topic, value, families, _ in counts.itertuples(index=False):
            leaders[topic].setdefault(breakdown.name, []).append((shorten(value, _VALUE_CHARACTERS), families))
    return leaders
