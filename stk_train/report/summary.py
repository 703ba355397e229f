"""What a run tells its user, in the terminal and on the page alike."""

import shlex

from stk_train.results import CorpusCounts, Coverage, Elbow, Result, Scores

_AGREEMENTS = {"accuracy": "accuracy", "nmi": "NMI", "ami": "AMI", "ari": "ARI"}


def describe_corpus(counts: CorpusCounts) -> str:
    columns = f" (text: {', '.join(counts.columns)})" if counts.columns else ""
    if len({file.columns for file in counts.files if file.records}) > 1:
        columns = ""
    if counts.encoding not in (None, "utf_8"):
        columns = f" as {counts.encoding}{columns}"
    words = (
        f"Read {counts.records:,} records from {counts.file}{columns}: {counts.distinct:,} distinct, "
        f"{counts.duplicates:,} duplicate, {counts.empty:,} empty."
    )
    if counts.files:
        words += f" Titles only: {counts.titles_only:,}."
        repeated = counts.records - counts.empty - counts.titles_only - counts.distinct_abstracts
        if repeated > counts.duplicates:
            words += f" Abstracts: {counts.distinct_abstracts:,} distinct, {repeated:,} repeated."
    return f"{words} Chemical equations removed: {counts.equations:,}." if counts.columns else words


def describe_coverage(coverage: Coverage, cut_in_training: bool) -> str:
    words = f"{coverage.cut_share:.0%} of the texts are cut at {coverage.max_length} tokens (model.max_length)"
    if cut_in_training:
        words += f", and {coverage.train_cut_share:.0%} at {coverage.train_length} for training (train.max_length)"
    return f"{words}. The model cannot read {coverage.unknown_share:.1%} of the tokens."


def describe_scores(scores: Scores) -> str:
    in_topics = f"in the topic space {scores.topic_silhouette}, " if scores.topic_silhouette else ""
    return (
        f"{in_topics}on the map {scores.map.silhouette} (floor {scores.map.floor.mean:.3f}), "
        f"on the embeddings {scores.embeddings.silhouette} (floor {scores.embeddings.floor.mean:.3f})"
    )


def state_verdicts(result: Result, folder: str) -> list[str]:
    verdicts = [_state_structure(result), *explain_map(result)]
    if result.structure_found and result.k == result.curve.k:
        other = next(iter(getattr(result.curve, "runners_up", ())), 2 * result.k)
        command = shlex.join(["stk", "recluster", f"run.dir={folder}", f"cluster.k={other}"])
        verdicts.append(f"{state_k(result)} To try another: {command}")
    if result.agreement:
        verdicts.append(f"clusters.csv against the labels: {describe_agreement(result)}.")
    if result.tuning != "not_trained":
        verdicts.append(_state_tuning(result))
    return verdicts + list_failures(result)


def explain_map(result: Result) -> list[str]:
    """For scores on the map that seem to contradict the verdict."""
    margin = result.final.map.margin
    if not result.structure_found or margin.mean > margin.std:
        return []
    return ["The map's silhouette does not clear its floor, as t-SNE cuts noise into blobs too. Go by the embeddings'."]


def list_failures(result: Result) -> list[str]:
    return [f"Step {one.step} failed: {one.failure}." for one in result.checkpoints if one.failure]


def describe_agreement(result: Result) -> str:
    return ", ".join(f"{name} {result.agreement[key]:.3f}" for key, name in _AGREEMENTS.items())


def state_k(result: Result) -> str:
    curve = result.curve
    if result.k != curve.k:
        return f"k = {result.k} was asked for; the data suggest k = {curve.k}."
    if isinstance(curve, Elbow):
        if curve.is_sharp:
            return f"The elbow curve bends sharply at k = {curve.k}."
        return f"The elbow curve has no sharp bend, so k = {curve.k} is a rough guide."
    return f"k = {curve.k} fits best; the runners-up are {', '.join(map(str, curve.runners_up)) or 'none'}."


def tabulate_scores(result: Result) -> list[list[str]]:
    """A header row, then a row for each score."""
    scored = {one.step: one.scores for one in result.checkpoints if one.scores}
    columns = {}
    if result.tuning != "not_trained":
        columns["before (step 0)"] = scored[0]
        if result.best_trained_step:
            columns[f"after (step {result.best_trained_step})"] = scored[result.best_trained_step]
    if not columns or (result.final.texts, result.k) != (scored[0].texts, scored[0].k):
        columns[f"final (step {result.selected_step})" if columns else "score"] = result.final
    rows = [
        ["", *columns],
        ["texts scored", *(f"{one.texts:,}" for one in columns.values())],
        ["clusters, k", *(str(one.k) for one in columns.values())],
    ]
    if scored[0].topic_silhouette:
        rows.append(["silhouette in the topic space", *(str(one.topic_silhouette or "") for one in columns.values())])
    for title in ("map", "embeddings"):
        spaces = [getattr(one, title) for one in columns.values()]
        rows.append([f"silhouette on the {title}", *(str(space.silhouette) for space in spaces)])
        rows.append(["  noise floor", *(str(space.floor) for space in spaces)])
        for key, name in _AGREEMENTS.items():
            if any(key in space.agreement for space in spaces):
                rows.append([f"  {name}", *(str(space.agreement.get(key, "")) for space in spaces)])
    return rows


def summarise(result: Result, folder: str) -> str:
    rows = tabulate_scores(result)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    files = "report.html, clusters.xlsx, clusters.csv, figures/, result.json" + (", best/" if result.model else "")
    return "\n".join(["", *table, "", *state_verdicts(result, folder), f"Files in {folder}: {files}"])


def _state_structure(result: Result) -> str:
    untuned = result.checkpoints[0].scores or result.final
    space, which = untuned.embeddings, "embeddings" if result.tuning == "not_trained" else "untuned embeddings"
    if untuned.k != result.k:
        which += f" at k = {untuned.k}"
    comparison = f"on the {which}, the silhouette is {space.silhouette.mean:.3f}"
    comparison += f" and noise scores {space.floor.mean:.3f}"
    if result.shuffled_margin is not None:
        comparison += f"; shuffled words beat noise by {max(0, result.shuffled_margin):.3f}"
    if result.structure_found:
        return f"Structure found: {comparison}."
    return f"No structure found: {comparison}. Do not read these clusters as topics."


def _state_tuning(result: Result) -> str:
    if result.checkpoints[0].scores and result.checkpoints[0].scores.topic_silhouette:
        return _state_gain(result, "wins" if result.structure_found else "stands, as there are no topics to learn")
    advice = "" if result.tuning == "helped" else " Of the label-free recipes, recipe=domain usually does best."
    return _state_gain(result, "wins on the map") + advice


def _state_gain(result: Result, how_untuned_won: str) -> str:
    step = result.selected_step
    match result.tuning:
        case "helped":
            return f"Training helped: step {step} beats the untuned model by more than the spread over seeds."
        case "within_spread":
            return f"Training did not clearly help: step {step} wins, but by no more than chance could explain."
        case "map_only":
            return (
                f"Training did not clearly help: step {step} wins on the map, "
                "but does not stand clearly further above both noise floors than step 0."
            )
    kept = (
        f"The best trained checkpoint (step {result.best_trained_step}) is in best_trained/."
        if result.best_trained_step
        else "Every trained checkpoint failed; try a lower train.learning_rate."
    )
    return f"Training did not help: the untuned model (step 0) {how_untuned_won}, and is in best/. {kept}"
