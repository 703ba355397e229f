"""The verdicts in plain words, for a reader who did not start the run."""

from dataclasses import dataclass
from typing import Literal

from stk_train.report.summary import describe_agreement
from stk_train.results import Result

Tone = Literal["good", "unsure", "bad", "plain"]
# Hennig's rules of thumb for a Jaccard overlap.
_STABLE, _DISSOLVED = 0.75, 0.5


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    detail: str


def explain_verdicts(result: Result) -> list[Verdict]:
    verdicts = [_explain_structure(result), _explain_tuning(result), _explain_stability(result)]
    if result.agreement:
        detail = (
            f"Agreement runs up to 1 for a perfect match: {describe_agreement(result)}. ARI and AMI are 0 by chance."
        )
        verdicts.append(Verdict("plain", "The clusters were checked against your labels.", detail))
    return verdicts


def grade_stability(stability: float) -> tuple[Tone, str]:
    shown = round(stability, 2)
    return (
        ("good", "stable")
        if shown >= _STABLE
        else ("unsure", "shifting")
        if shown > _DISSOLVED
        else ("bad", "unstable")
    )


def _explain_structure(result: Result) -> Verdict:
    space = (result.checkpoints[0].scores or result.final).embeddings
    when = "The" if result.tuning == "not_trained" else "Before any tuning, the"
    detail = (
        f"{when} documents' separation into groups (the silhouette) is {space.silhouette.mean:.3f}, "
        f"where random data of the same shape scores {space.floor.mean:.3f}."
    )
    if result.structure_found:
        return Verdict("good", "There is structure above the noise floor.", detail)
    detail += " Chance can explain that, so do not read the clusters below as topics."
    return Verdict("bad", "No structure found above the noise floor.", detail)


def _explain_tuning(result: Result) -> Verdict:
    if result.tuning == "not_trained":
        source = "the model as it was given" if result.model else "the vectors that were given"
        return Verdict("plain", "No model was tuned.", f"The clusters come from {source}.")
    scores, kept = {one.step: one.scores for one in result.checkpoints if one.scores}, "The untuned model is used."
    if not (step := result.selected_step or result.best_trained_step):
        return Verdict("bad", "Tuning failed.", f"No trained checkpoint was usable. {kept}")
    change = f"The score that picks the model went from {scores[0].criterion} to {scores[step].criterion}"
    match result.tuning:
        case "helped":
            return Verdict("good", "Tuning helped.", f"{change}, by more than the spread over seeds.")
        case "within_spread":
            return Verdict("unsure", "Tuning did not clearly help.", f"{change}, which chance could explain.")
        case "map_only":
            return Verdict("unsure", "Tuning did not clearly help.", f"{change}, but not clearly further above noise.")
    if scores[step].criterion.mean > scores[0].criterion.mean:
        change += ", but with no topics to learn, that is no gain"
    return Verdict("unsure", "Tuning did not help.", f"{change}. {kept}")


def _explain_stability(result: Result) -> Verdict:
    stable = [grade_stability(one)[0] == "good" for one in result.cluster_stability]
    share = sum(size for size, one in zip(result.cluster_sizes, stable, strict=True) if one) / sum(result.cluster_sizes)
    headline = f"{sum(stable)} of {len(stable)} clusters {'is' if sum(stable) == 1 else 'are'} stable."
    detail = "A stable cluster comes out much the same from other random starts."
    if any(stable):
        detail += f" These hold {share:.0%} of the documents."
    if any(stable) and not result.structure_found:
        detail += " Noise can be cut the same way twice too, so this proves no topics."
    if not all(stable):
        detail += " The borders of the rest could as well be drawn elsewhere."
    return Verdict("good" if share >= _STABLE and result.structure_found else "unsure", headline, detail)
