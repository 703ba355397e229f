"""What a run has learnt so far."""

from pydantic import Field

from stk_train.config.schema import Recipe
from stk_train.results import Checkpoint, Elbow, KCurve, Value
from stk_train.scoring.collapse import Extent
from stk_train.scoring.selection import HeldBackScores, Selection
from stk_train.scoring.structure import Structure


class History(Value):
    """With the trainer's state, it is all that a resumed run needs."""

    step: int = 0
    checkpoints: tuple[Checkpoint, ...] = ()
    held_back: dict[int, HeldBackScores] = Field(default_factory=dict)
    curve: Elbow | KCurve | None = None
    shuffled_margin: float | None = None
    weak_encoder: bool = False
    finer_structure: bool = False
    untuned: Extent | None = None
    diverged: bool = False
    metrics_bytes: int = 0

    def select(self, recipe: Recipe) -> Selection:
        """The choice among the checkpoints so far, by the rule of `recipe`. Step 0 must have been scored."""
        untuned = self.checkpoints[0].scores
        assert untuned
        # Training can squeeze noise into groups, so the untuned model is the witness.
        structure = Structure(self.shuffled_margin, self.finer_structure, self.weak_encoder)
        structure_found = structure.is_found(untuned.embeddings)
        uses_labels = recipe.train.pairs == "classmates"
        return Selection(self.checkpoints, self.held_back, recipe.select.by, structure_found, uses_labels)
