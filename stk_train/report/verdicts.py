"""The verdicts in plain words. The terminal, the page and the workbook all give these."""

from dataclasses import dataclass
from typing import Literal

from stk_train.report.language import tr
from stk_train.results import Criterion, Result, Scores

Tone = Literal["good", "unsure", "bad", "plain"]
AGREEMENTS = {"accuracy": "accuracy", "nmi": "NMI", "ami": "AMI", "ari": "ARI"}
CRITERIA: dict[Criterion, str] = {
    "word_silhouette": "silhouette by shared words",
    "topic_silhouette": "silhouette in the topic space",
    "map_silhouette": "silhouette on the map",
}
# Hennig's rules of thumb for a Jaccard overlap.
_STABLE, _DISSOLVED = 0.75, 0.5


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    detail: str


def give_answer(result: Result) -> Verdict:
    """Whether to trust the clusters of `result`, and what to do next. It follows tests at their own k."""
    k, stable, share = result.k, *_count_stable(result)
    if not result.structure_found:
        remedy = tr("Check that data.text names the right columns, or add more or longer documents.")
        return Verdict(
            "bad", tr(t"Do not rely on these {k} clusters."), tr(t"Chance alone could have made them. {remedy}")
        )
    if result.weak_encoder:
        remedy = tr("Run recipe=domain with its default model.name and model.pooling, or with a stronger model.")
        return Verdict(
            "unsure", tr(t"Use these {k} topics with care."), tr(t"The encoder barely tells them apart. {remedy}")
        )
    if result.cut_check and not result.cut_check.structure_found:
        remedy = tr(t"These separate no better than chance. Try stk recluster with cluster.k={_get_tested(result).k}.")
        return Verdict("unsure", tr(t"The documents have topics, but {k} is the wrong number."), remedy)
    if untested := result.cluster_stability.count(None):
        headline = tr(t"The documents have topics, and {untested} of these {k} came from your decisions or an update.")
        rest = tr(t" Of the other {k - untested}, the stable ones are {stable}.") if untested < k else ""
        return Verdict("plain", headline, tr("Those are not tested, so read their typical documents.") + rest)
    if stable == k:
        return Verdict(
            "good", tr(t"These {k} topics hold up."), tr("Next, read each one's typical documents, and name it.")
        )
    if not stable:
        remedy = tr("Try another cluster.k with stk recluster.")
        return Verdict("unsure", tr("The documents have topics, but this cut is one of many."), remedy)
    headline = tr(t"{stable} of these {k} topics hold up, with {share:.0%} of the documents.")
    if stable == 1:
        headline = tr(t"1 of these {k} topics holds up, with {share:.0%} of the documents.")
    remedy = tr(t"Rely on those with a stability of {_STABLE} or more.")
    remedy += tr(" Read the others as rough, or try another cluster.k.")
    return Verdict("good" if share >= _STABLE else "unsure", headline, remedy)


def explain_verdicts(result: Result) -> list[Verdict]:
    """What `result` says of the structure, the training, the clusters' stability, and any labels."""
    verdicts = [_explain_structure(result), _explain_tuning(result), _explain_stability(result)]
    if result.agreement:
        scores = ", ".join(f"{tr(name)} {result.agreement[key]:.3f}" for key, name in AGREEMENTS.items())
        detail = tr(t"Agreement runs up to 1 for a perfect match: {scores}. ARI and AMI are 0 by chance.")
        verdicts.append(Verdict("plain", tr("The clusters were checked against your labels."), detail))
    return verdicts


def grade_stability(stability: float | None) -> tuple[Tone, str]:
    """The tone and the word for a topic's `stability`, which is None if no clustering made it."""
    if stability is None:
        return "plain", tr("not tested")
    if (shown := round(stability, 2)) >= _STABLE:
        return "good", tr("stable")
    return ("unsure", tr("shifting")) if shown > _DISSOLVED else ("bad", tr("unstable"))


def _get_tested(result: Result) -> Scores:
    return result.checkpoints[0].scores or result.final


def _explain_structure(result: Result) -> Verdict:
    tested, check = _get_tested(result), result.cut_check
    untuned, margin = (check.untuned, check.shuffled_margin) if check else (tested.embeddings, result.shuffled_margin)
    at_k = "" if (k := check.k if check else tested.k) == result.k else tr(t" at k = {k}")
    detail = tr(t"documents' separation into groups (the silhouette){at_k} is {untuned.silhouette.mean:.3f}")
    detail = tr(t"The {detail}") if result.tuning == "not_trained" else tr(t"Before any training, the {detail}")
    detail += tr(t", where random data of the same shape scores {untuned.floor.mean:.3f}.")
    if result.weak_encoder:
        detail += tr(" Chance could explain that, but not how the texts share their words.")
        return Verdict("unsure", tr("Structure found in the words, but the encoder barely sees it."), detail)
    if result.structure_found and check and not check.structure_found:
        headline = tr(t"Structure found at k = {tested.k}, but not at k = {result.k}.")
        return Verdict("unsure", headline, detail + tr(" Chance can explain that."))
    if result.structure_found:
        return Verdict("good", tr("Structure found."), detail)
    if margin and margin > 0:
        detail += tr(t" The same texts with their words shuffled score {margin:.3f} above random data too.")
    detail += tr(" Chance can explain that, so do not read the clusters as topics.")
    return Verdict("bad", tr("No structure found."), detail)


def _explain_tuning(result: Result) -> Verdict:
    if result.tuning == "not_trained":
        source = tr("the model as it was given") if result.model else tr("the vectors that were given")
        return Verdict("plain", tr("No model was trained."), tr(t"The clusters come from {source}."))
    no_help = tr("Training did not help.")
    if not (step := result.best_trained_step):
        remedy = tr("Every trained checkpoint failed, so the untuned model is used. Try a lower train.learning_rate.")
        return Verdict("bad", no_help, remedy)
    evidence, worse = _weigh_checkpoint(result, step), result.comparison and result.comparison.list_tasks("worse")
    if result.tuning == "helped":
        tasks, harm = (
            tr(" and ").join(map(tr, result.helped_at)),
            tr(t", but made {tr(worse[0])} worse") if worse else "",
        )
        return Verdict("unsure" if worse else "good", tr(t"Training helped at {tasks}{harm}."), evidence)
    if result.tuning == "within_spread":
        evidence += tr(" It is used, but chance could explain its win.")
        return Verdict("unsure", tr("Training made no clear difference."), evidence)
    if result.selected_step:
        return Verdict("bad", no_help, evidence + tr(t" It is used, since select.by={result.selected_by} chose it."))
    if result.selected_by == "map_silhouette":
        evidence += tr(" By the paper's score, step 0 wins.")
    elif not result.structure_found:
        evidence += tr(" There are no topics to learn.")
    evidence += tr(t" The untuned model is used, and is in best/; step {step} is in best_trained/.")
    return Verdict("unsure", no_help, evidence)


def _weigh_checkpoint(result: Result, step: int) -> str:
    if not (comparison := result.comparison):
        scores = {one.step: one.scores.get_criterion(result.selected_by) for one in result.checkpoints if one.scores}
        name = tr(CRITERIA[result.selected_by])
        return tr(t"At step {step}, the {name} went from {scores[0]} to {scores[step]}. Search was not measured.")
    manners = {"better": tr("better than"), "worse": tr("worse than"), "no clear difference": tr("about as well as")}
    grouping, search = comparison.grouping, comparison.search
    words = tr(t"On {comparison.texts} texts that it never saw, step {step} groups {manners[grouping.verdict]} ")
    words += tr(t"the untuned model, and searches {manners[search.verdict]} it: ")
    return words + tr(t"{search.tuned:.0%} of the texts are found from a part, against {search.base:.0%}.")


def _count_stable(result: Result) -> tuple[int, float]:
    """The number of stable clusters, and their share of the records."""
    pairs = zip(result.cluster_sizes, result.cluster_stability, strict=True)
    sizes = [size for size, stability in pairs if grade_stability(stability)[0] == "good"]
    return len(sizes), sum(sizes) / sum(result.cluster_sizes)


def _explain_stability(result: Result) -> Verdict:
    stable, share = _count_stable(result)
    if not (tested := len(result.cluster_stability) - result.cluster_stability.count(None)):
        detail = tr("These topics were chosen, and not found by clustering.")
        return Verdict("plain", tr("Stability was not tested."), detail)
    headline = (
        tr(t"1 of {tested} clusters is stable.") if stable == 1 else tr(t"{stable} of {tested} clusters are stable.")
    )
    detail = tr("A stable cluster comes out much the same when the clustering is repeated.")
    if stable:
        detail += tr(t" These hold {share:.0%} of the documents.")
    if stable and not result.structure_found:
        detail += tr(" Noise can be cut the same way twice too, so this proves no topics.")
    if stable < tested:
        detail += tr(" The borders of the rest could as well be drawn elsewhere.")
    if result.cluster_silhouette is not None:
        detail += tr(t" The clusters' own silhouette, on the embeddings, is {result.cluster_silhouette:.3f}.")
    return Verdict("good" if share >= _STABLE and result.structure_found else "unsure", headline, detail)
