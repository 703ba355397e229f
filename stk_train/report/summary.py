"""What a run tells its user, in the terminal and on the page alike."""

import shlex

from stk_train.report.accounting import describe_families
from stk_train.report.language import tr
from stk_train.report.verdicts import AGREEMENTS, CRITERIA, explain_verdicts, give_answer
from stk_train.results import Coverage, Criterion, Elbow, Result, Scores
lazy from stk_train.report.finished_run import FinishedRun
lazy from stk_train.topics.tree import TopicTree

_LISTED = 30
_SPACES = {
    "map": "KMeans on the map: silhouette (the paper's score)",
    "embeddings": "KMeans on the embeddings: silhouette",
}


def describe_coverage(coverage: Coverage, cut_in_training: bool) -> str:
    """Two sentences on how many texts are cut and how many tokens are unknown, from a corpus's `coverage`.

    With `cut_in_training`, they also give the share that training cuts.
    """
    words = tr(t"{coverage.cut_share:.0%} of the texts are cut at {coverage.max_length} tokens (model.max_length)")
    if cut_in_training:
        words += f", and {coverage.train_cut_share:.0%} at {coverage.train_length} for training (train.max_length)"
    return words + tr(t". The model cannot read {coverage.unknown_share:.1%} of the tokens.")


def describe_scores(scores: Scores) -> str:
    """A checkpoint's `scores` in one line."""
    name: Criterion = "topic_silhouette" if scores.topic_silhouette else "word_silhouette"
    return (
        f"search {scores.search:.1%}, {CRITERIA[name]} {scores.get_criterion(name)}, "
        f"on the map {scores.map.silhouette} (floor {scores.map.floor.mean:.3f}), "
        f"on the embeddings {scores.embeddings.silhouette} (floor {scores.embeddings.floor.mean:.3f})"
    )


def list_largest(tree: TopicTree) -> str:
    """The largest clusters of `tree` as a table, and the sizes of its levels."""
    clusters, lines = sorted(tree.clusters, key=lambda one: -one.size), []
    for one in clusters[:_LISTED]:
        stability = "" if one.stability is None else f"{one.stability:.2f}"
        lines.append(f"{one.number:>7}  {one.size:>7,}  {stability:>9}  {one.name}")
    if len(clusters) > _LISTED:
        lines.append(f"and {len(clusters) - _LISTED} more")
    if len(tree.levels) > 1:
        sizes = ", ".join(f"{len(tree.list_topics(depth))} in topic_{depth + 1}" for depth in range(len(tree.levels)))
        lines.append(f"These clusters are topic_{tree.main + 1} of a tree. Its topics, broad to fine: {sizes}.")
    return "\n".join(["", "cluster  records  stability  name", *lines])


def explain_map(result: Result) -> list[str]:
    """A line of explanation if `result` found structure but its map does not clear the noise floor, or else none."""
    margin = result.final.map.margin
    if not result.structure_found or margin.mean > margin.std:
        return []
    words = tr("The map's silhouette does not clear its floor, as t-SNE cuts noise into blobs too.")
    return [words + tr(" Go by the embeddings'.")]


def list_failures(result: Result) -> list[str]:
    """A sentence for each checkpoint of `result` that failed."""
    return [tr(t"Step {one.step} failed: {one.failure}.") for one in result.checkpoints if one.failure]


def state_k(result: Result) -> str:
    """A sentence on the number of clusters in `result`, and how firmly the data suggest it."""
    curve = result.curve
    if result.edited:
        return tr(t"There are {result.k} clusters now. The data first suggested k = {curve.k}.")
    if result.k != curve.k:
        return tr(t"k = {result.k} was asked for; the data suggest k = {curve.k}.")
    if isinstance(curve, Elbow):
        if curve.is_sharp:
            return tr(t"The elbow curve bends sharply at k = {curve.k}.")
        return tr(t"The elbow curve has no sharp bend, so k = {curve.k} is a rough guide.")
    return tr(t"k = {curve.k} fits best; the runners-up are {', '.join(map(str, curve.runners_up)) or 'none'}.")


def tabulate_scores(result: Result) -> list[list[str]]:
    """The scores of `result` before and after any training, as a header row and then a row for each score."""
    scored = {one.step: one.scores for one in result.checkpoints if one.scores}
    columns = {}
    if result.tuning != "not_trained":
        columns[tr("before (step 0)")] = scored[0]
        if result.best_trained_step:
            columns[tr(t"after (step {result.best_trained_step})")] = scored[result.best_trained_step]
    if not columns or (result.final.texts, result.k) != (scored[0].texts, scored[0].k):
        columns[tr(t"final (step {result.selected_step})") if columns else tr("score")] = result.final
    rows = [
        ["", *columns],
        [tr("texts scored"), *(f"{one.texts:,}" for one in columns.values())],
        [tr("clusters, k"), *(str(one.k) for one in columns.values())],
    ]
    if result.tuning != "not_trained" and not result.comparison and scored[0].topic_silhouette:
        rows.append([CRITERIA["topic_silhouette"], *(str(one.topic_silhouette or "") for one in columns.values())])
    for name, title in _SPACES.items():
        spaces = [getattr(one, name) for one in columns.values()]
        rows.append([tr(title), *(str(space.silhouette) for space in spaces)])
        rows.append([tr("  noise floor"), *(str(space.floor) for space in spaces)])
        for key, agreement in AGREEMENTS.items():
            if any(key in space.agreement for space in spaces):
                rows.append([f"  {tr(agreement)}", *(str(space.agreement.get(key, "")) for space in spaces)])
    return rows


def tabulate_comparison(result: Result) -> list[list[str]]:
    """The base model against the best trained checkpoint of `result`, under a header row. Empty if there is none."""
    if not (comparison := result.comparison):
        return []
    untuned = result.checkpoints[0].scores
    measure = CRITERIA["topic_silhouette" if untuned and untuned.topic_silhouette else "word_silhouette"]
    rows = [
        [
            tr(t"on {comparison.texts} held-back texts"),
            tr("base"),
            tr(t"tuned (step {comparison.step})"),
            tr("change (95% interval)"),
            tr("verdict"),
        ]
    ]
    for title, change, form in (
        (tr(t"grouping: {tr(measure)}"), comparison.grouping, ".3f"),
        (tr("search: a part finds the rest"), comparison.search, ".1%"),
    ):
        interval = f"{change.tuned - change.base:+{form}} ({change.low:+{form}} to {change.high:+{form}})"
        rows.append([title, f"{change.base:{form}}", f"{change.tuned:{form}}", interval, tr(change.verdict)])
    return rows


def summarise(result: Result, folder: str) -> str:
    """What a command prints last: the answer, tables and verdicts of `result`, and the files in its `folder`."""
    tables = [_align(rows) for rows in (tabulate_scores(result), tabulate_comparison(result)) if rows]
    lines = [f"{one.headline} {one.detail}" for one in explain_verdicts(result)]
    lines += [*list_failures(result), *explain_map(result), *describe_families(result.corpus)]
    if result.tuning in ("within_spread", "did_not_help") and result.selected_by != "topic_silhouette":
        lines.append("Of the label-free recipes, recipe=domain usually does best.")
    if result.structure_found and result.k == result.curve.k and not result.edited:
        other = next(iter(getattr(result.curve, "runners_up", ())), 2 * result.k)
        command = shlex.join(["stk", "recluster", f"run.dir={folder}", f"cluster.k={other}"])
        lines.append(f"{state_k(result)} To try another: {command}")
    files = "report.html, clusters.xlsx, clusters.csv, figures/, result.json" + (", best/" if result.model else "")
    answer = give_answer(result)
    return "\n" + "\n\n".join(
        [f"{answer.headline} {answer.detail}", *tables, "\n".join([*lines, f"Files in {folder}: {files}"])]
    )


def summarise_changes(finished: FinishedRun, since: int) -> str:
    """What `edit` and `update` print last: the changes to the `finished` run after the first `since`, and its files."""
    files = f"Files in {finished.store.folder.root}: report.html, clusters.xlsx, clusters.csv, figures/"
    return "\n".join(["", *finished.store.read_changes()[since:], files])


def _align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
