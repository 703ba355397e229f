"""What a run has learnt so far."""

from stk_train.results import Checkpoint, Elbow, KCurve, Value
from stk_train.scoring.selection import Extent


class History(Value):
    """What a run has learnt so far. With the trainer's state, it is all that a resumed run needs."""

    step: int = 0
    checkpoints: tuple[Checkpoint, ...] = ()
    curve: Elbow | KCurve | None = None
    shuffled_margin: float | None = None
    untuned: Extent | None = None
    diverged: bool = False
    metrics_bytes: int = 0
