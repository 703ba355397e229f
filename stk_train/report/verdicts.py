"""The verdicts in plain words. The terminal, the page and the workbook all give these."""

from dataclasses import dataclass
from typing import Literal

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
        remedy = "Check that data.text names the right columns, or add more or longer documents."
        return Verdict("bad", f"Do not rely on these {k} clusters.", f"Chance alone could have made them. {remedy}")
    if result.weak_encoder:
        remedy = "Run recipe=domain with its default model.name and model.pooling, or with a stronger model."
        return Verdict("unsure", f"Use these {k} topics with care.", f"The encoder barely tells them apart. {remedy}")
    if result.cut_check and not result.cut_check.structure_found:
        remedy = f"These separate no better than chance. Try stk recluster with cluster.k={_get_tested(result).k}."
        return Verdict("unsure", f"The documents have topics, but {k} is the wrong number.", remedy)
    if untested := result.cluster_stability.count(None):
        headline = f"The documents have topics, and {untested} of these {k} came from your decisions or from an update."
        rest = f" Of the other {k - untested}, the stable ones are {stable}." if untested < k else ""
        return Verdict("plain", headline, f"Those are not tested, so read their typical documents.{rest}")
    if stable == k:
        return Verdict("good", f"These {k} topics hold up.", "Next, read each one's typical documents, and name it.")
    if not stable:
        remedy = "Try another cluster.k with stk recluster."
        return Verdict("unsure", "The documents have topics, but this cut is one of many.", remedy)
    headline = (
        f"{stable} of these {k} topics {'holds' if stable == 1 else 'hold'} up, with {share:.0%} of the documents."
    )
    remedy = f"Rely on those with a stability of {_STABLE} or more. Read the others as rough, or try another cluster.k."
    return Verdict("good" if share >= _STABLE else "unsure", headline, remedy)


def explain_verdicts(result: Result) -> list[Verdict]:
    """What `result` says of the structure, the training, the clusters' stability, and any labels."""
    verdicts = [_explain_structure(result), _explain_tuning(result), _explain_stability(result)]
    if result.agreement:
        scores = ", ".join(f"{name} {result.agreement[key]:.3f}" for key, name in AGREEMENTS.items())
        detail = f"Agreement runs up to 1 for a perfect match: {scores}. ARI and AMI are 0 by chance."
        verdicts.append(Verdict("plain", "The clusters were checked against your labels.", detail))
    return verdicts


def grade_stability(stability: float | None) -> tuple[Tone, str]:
    """The tone and the word for a topic's `stability`, which is None if no clustering made it."""
    if stability is None:
        return "plain", "not tested"
    if (shown := round(stability, 2)) >= _STABLE:
        return "good", "stable"
    return ("unsure", "shifting") if shown > _DISSOLVED else ("bad", "unstable")


def _get_tested(result: Result) -> Scores:
    return result.checkpoints[0].scores or result.final


def _explain_structure(result: Result) -> Verdict:
    tested, check = _get_tested(result), result.cut_check
    untuned, margin = (check.untuned, check.shuffled_margin) if check else (tested.embeddings, result.shuffled_margin)
    when = "The" if result.tuning == "not_trained" else "Before any training, the"
    at_k = "" if (k := check.k if check else tested.k) == result.k else f" at k = {k}"
    detail = (
        f"{when} documents' separation into groups (the silhouette){at_k} is {untuned.silhouette.mean:.3f}, "
        f"where random data of the same shape scores {untuned.floor.mean:.3f}."
    )
    if result.weak_encoder:
        detail += " Chance could explain that, but not how the texts share their words."
        return Verdict("unsure", "Structure found in the words, but the encoder barely sees it.", detail)
    if result.structure_found and check and not check.structure_found:
        headline = f"Structure found at k = {tested.k}, but not at k = {result.k}."
        return Verdict("unsure", headline, f"{detail} Chance can explain that.")
    if result.structure_found:
        return Verdict("good", "Structure found.", detail)
    if margin and margin > 0:
        detail += f" The same texts with their words shuffled score {margin:.3f} above random data too."
    return Verdict(
        "bad", "No structure found.", f"{detail} Chance can explain that, so do not read the clusters as topics."
    )


def _explain_tuning(result: Result) -> Verdict:
    if result.tuning == "not_trained":
        source = "the model as it was given" if result.model else "the vectors that were given"
        return Verdict("plain", "No model was trained.", f"The clusters come from {source}.")
    if not (step := result.best_trained_step):
        remedy = "Every trained checkpoint failed, so the untuned model is used. Try a lower train.learning_rate."
        return Verdict("bad", "Training did not help.", remedy)
    evidence, worse = (
        _weigh_checkpoint(result, step),
        result.comparison.list_tasks("worse") if result.comparison else (),
    )
    if result.tuning == "helped":
        harm = f", but made {worse[0]} worse" if worse else ""
        return Verdict(
            "unsure" if worse else "good", f"Training helped at {' and '.join(result.helped_at)}{harm}.", evidence
        )
    if result.tuning == "within_spread":
        return Verdict(
            "unsure", "Training made no clear difference.", f"{evidence} It is used, but chance could explain its win."
        )
    if result.selected_step:
        return Verdict(
            "bad", "Training did not help.", f"{evidence} It is used, since select.by={result.selected_by} chose it."
        )
    kept = f"The untuned model is used, and is in best/; step {step} is in best_trained/."
    if result.selected_by == "map_silhouette":
        kept = f"By the paper's score, step 0 wins. {kept}"
    elif not result.structure_found:
        kept = f"There are no topics to learn. {kept}"
    return Verdict("unsure", "Training did not help.", f"{evidence} {kept}")


def _weigh_checkpoint(result: Result, step: int) -> str:
    if not (comparison := result.comparison):
        scores = {one.step: one.scores.get_criterion(result.selected_by) for one in result.checkpoints if one.scores}
        change = f"the {CRITERIA[result.selected_by]} went from {scores[0]} to {scores[step]}"
        return f"At step {step}, {change}. Search was not measured."
    manners = {"better": "better than", "worse": "worse than", "no clear difference": "about as well as"}
    grouping, search = comparison.grouping, comparison.search
    return (
        f"On {comparison.texts} texts that it never saw, step {step} groups {manners[grouping.verdict]} the untuned "
        f"model, and searches {manners[search.verdict]} it: {search.tuned:.0%} of the texts are found from a part, "
        f"against {search.base:.0%}."
    )


def _count_stable(result: Result) -> tuple[int, float]:
    """The number of stable clusters, and their share of the records."""
    pairs = zip(result.cluster_sizes, result.cluster_stability, strict=True)
    sizes = [size for size, stability in pairs if grade_stability(stability)[0] == "good"]
    return len(sizes), sum(sizes) / sum(result.cluster_sizes)


def _explain_stability(result: Result) -> Verdict:
    stable, share = _count_stable(result)
    if not (tested := len(result.cluster_stability) - result.cluster_stability.count(None)):
        return Verdict("plain", "Stability was not tested.", "These topics were chosen, and not found by clustering.")
    headline = f"{stable} of {tested} clusters {'is' if stable == 1 else 'are'} stable."
    detail = "A stable cluster comes out much the same when the clustering is repeated."
    if stable:
        detail += f" These hold {share:.0%} of the documents."
    if stable and not result.structure_found:
        detail += " Noise can be cut the same way twice too, so this proves no topics."
    if stable < tested:
        detail += " The borders of the rest could as well be drawn elsewhere."
    if result.cluster_silhouette is not None:
        detail += f" The clusters' own silhouette, on the embeddings, is {result.cluster_silhouette:.3f}."
    return Verdict("good" if share >= _STABLE and result.structure_found else "unsure", headline, detail)
