"""Which checkpoint wins, and what the scores allow a run to claim. No label is read here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from stk_train.results import Change, Checkpoint, Comparison, Criterion, Task, Tuning, Value
from stk_train.scoring.resampling import measure_change

# Where every text moves the same way, a difference can be certain and still too small to matter.
_LEAST_GROUPING, _LEAST_SEARCH = 0.005, 0.02
# Picking the likelier of two checkpoints needs less proof than a claim does: about one standard error.
_TIE_CONFIDENCE = 0.7


class HeldBackScores(Value):
    """One checkpoint's score for each held-back text."""

    grouping: tuple[tuple[float, ...], ...]
    """Silhouettes in the reference space, with a row for each seed."""
    search: tuple[bool, ...]


@dataclass(frozen=True)
class Selection:
    checkpoints: Sequence[Checkpoint]
    held_back: Mapping[int, HeldBackScores]
    """By step, for the checkpoints that did not fail."""
    by: Criterion
    structure_found: bool
    uses_labels: bool = False
    """Labels ask for one grouping, whatever that costs in search."""

    @cached_property
    def best_trained(self) -> int | None:
        """The best step after 0, or None if there is none. A step that has lost once never wins later."""
        steps = [one.step for one in self.checkpoints if one.step and one.scores]
        return reduce(self._prefer, steps) if steps else None

    @cached_property
    def winner(self) -> int:
        """The step whose model the run delivers."""
        if not (step := self.best_trained):
            return 0
        # A model that has learnt a topic space made of noise is no better, so only search can earn it the win.
        if self.by != "map_silhouette" and not self.structure_found:
            return step if self._compare_search(0, step).verdict == "better" else 0
        return self._prefer(0, step)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The best trained checkpoint against the base model, if there is one."""
        if not (step := self.best_trained):
            return None
        before, after = (np.array(self.held_back[one].grouping) for one in (0, step))
        grouping = measure_change(before, after, _LEAST_GROUPING)
        if grouping.verdict == "better" and not self.structure_found:
            grouping = grouping.model_copy(update={"verdict": "no clear difference"})
        return Comparison(step=step, texts=before.shape[1], grouping=grouping, search=self._compare_search(0, step))

    @property
    def helped_at(self) -> tuple[Task, ...]:
        """The tasks at which the delivered model is clearly better than the base."""
        return self.comparison.list_tasks("better") if self.comparison and self.winner else ()

    @property
    def verdict(self) -> Tuning:
        """What the run may say of its training."""
        if len(self.checkpoints) == 1:
            return "not_trained"
        if self.helped_at:
            return "helped"
        is_worse = not self.comparison or self.comparison.list_tasks("worse")
        return "did_not_help" if is_worse or not self.winner else "within_spread"

    def _prefer(self, earlier: int, later: int) -> int:
        if self.by == "map_silhouette":
            on_map = {one.step: one.scores.map.silhouette.mean for one in self.checkpoints if one.scores}
            return max(earlier, later, key=on_map.__getitem__)
        fit = [
            step for step in (earlier, later) if self.uses_labels or self._compare_search(0, step).verdict != "worse"
        ]
        if len(fit) == 1:
            return fit[0]
        before, after = (np.array(self.held_back[step].grouping) for step in (earlier, later))
        grouping = measure_change(before, after, _LEAST_GROUPING / 2, _TIE_CONFIDENCE)
        if self.structure_found and grouping.verdict != "no clear difference":
            return later if grouping.verdict == "better" else earlier
        means = {earlier: grouping.base, later: grouping.tuned}
        return max(earlier, later, key=lambda step: (sum(self.held_back[step].search), means[step]))

    def _compare_search(self, base: int, tuned: int) -> Change:
        before, after = (np.array([self.held_back[step].search], dtype=float) for step in (base, tuned))
        return measure_change(before, after, _LEAST_SEARCH)
