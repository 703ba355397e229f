"""report.html: the verdicts, scores and pictures in one file that opens offline."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader

from stk_train.report import words
from stk_train.results import Result
from stk_train.runs import RunFolder, write_text


def write_page(folder: RunFolder, result: Result) -> None:
    template = Environment(loader=PackageLoader("stk_train.report", "."), autoescape=True).get_template("page.html")
    facts = [words.describe_corpus(result.corpus)]
    if result.coverage:
        facts.append(words.describe_coverage(result.coverage, cut_in_training=False))
    page = template.render(
        result=result,
        verdicts=words.state_verdicts(result),
        table=words.tabulate_scores(result),
        facts=facts,
        pictures={name: b64encode((folder / f"{name}.png").read_bytes()).decode() for name in ("map", "elbow")},
    )
    write_text(folder / "report.html", page)
