"""What happens at each step. It follows from the seed, the step and the texts, so resuming needs no random state."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stk_train.config.training import TrainConfig
from stk_train.topics.kmeans import find_small_groups
from stk_train.training.views import LEAST_PARTED_TOKENS


class Pace(NamedTuple):
    """What `auto` stands for in a recipe's steps and learning rate."""

    steps: int
    rate: float


_FULL = Pace(160, 3e-4)
# More passes than this over a small corpus add little to search, and cost some grouping.
_SMALL_CORPUS_EPOCHS, _LEAST_STEPS = 6, 80
# A title has no second part to find. Steps on titles only wear away what the encoder knew.
_FOR_TITLES = _FULL._replace(steps=1)
# An encoder that already searches well gains all that it can from this. On news items and snippets, it needs more.
_BRIEF, _ABSTRACT_TOKENS = Pace(64, 1.5e-4), 64
# For a topic layer, each checkpoint embeds the whole corpus.
_AUTO_EVALUATIONS, _TOPIC_EVALUATIONS = 4, 2
# Scoring a small corpus costs about as much as a few steps on it.
_AUTO_STEPS_BETWEEN = 4


@dataclass(frozen=True)
class Schedule:
    config: TrainConfig
    size: int
    seed: int
    median_tokens: float = np.inf
    """Of the texts that are trained on."""
    groups: np.ndarray | None = None
    """Of the examples, if each batch is to keep to one, or to few that sort next to each other."""
    searches_well: bool = False
    """Whether the base model has been trained to search in abstracts of the corpus's language."""
    _order: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def batch_size(self) -> int:
        """The pairs in a step: train.batch_size, or all of them if there are fewer."""
        return min(self.config.batch_size, self.size)

    @property
    def steps_per_epoch(self) -> int:
        """The number of whole batches in one pass over the examples."""
        # The remainder is dropped, since filling it up would put a text beside itself. Each epoch drops other texts.
        return self.size // self.batch_size

    @property
    def has_parts(self) -> bool:
        """Whether most texts are long enough to be cut into two parts with no token in common."""
        return bool(self.median_tokens >= LEAST_PARTED_TOKENS)

    @property
    def pace(self) -> Pace:
        """The one that suits the model and the texts. It is brief only if the steps and the rate are both `auto`."""
        is_free = self.config.max_steps == self.config.learning_rate == "auto"
        if is_free and self.searches_well and self.median_tokens >= _ABSTRACT_TOKENS:
            return _BRIEF
        if not self.has_parts:
            return _FOR_TITLES
        return _FULL._replace(steps=min(_FULL.steps, max(_SMALL_CORPUS_EPOCHS * self.steps_per_epoch, _LEAST_STEPS)))

    @property
    def total_steps(self) -> int:
        """The steps of the whole run: train.max_steps if it is set, or else those of all the epochs."""
        if self.config.max_steps == "auto":
            return self.pace.steps
        return self.config.epochs * self.steps_per_epoch if self.config.max_steps is None else self.config.max_steps

    @property
    def scored_steps(self) -> frozenset[int]:
        """The steps after which a checkpoint is scored. They are evenly spaced, and end with the last."""
        count = self.config.evaluations
        if count == "auto":
            most = _TOPIC_EVALUATIONS if self.config.needs_topics else _AUTO_EVALUATIONS
            count = 1 if self.pace == _BRIEF else max(1, min(most, self.total_steps // _AUTO_STEPS_BETWEEN))
        count = min(count, self.total_steps)
        return frozenset(self.total_steps * index // count for index in range(1, count + 1))

    def among_neighbours(self, vectors: np.ndarray) -> Schedule:
        """The same schedule. If it is brief and trains on parts, its batches hold examples whose `vectors` are alike.

        Among random texts the subject gives a partner away, which teaches only an encoder that is weak at subjects.
        """
        if self.pace != _BRIEF or self.config.view != "parts":
            return self
        with threadpool_limits(1):
            return replace(self, groups=find_small_groups(normalize(vectors), self.steps_per_epoch, self.seed))

    def rows(self, step: int) -> np.ndarray:
        """The positions of the examples that `step` draws. Steps count from 1."""
        epoch, position = divmod(step - 1, self.steps_per_epoch)
        if epoch not in self._order:
            self._order.clear()
            self._order[epoch] = self._shuffle(np.random.default_rng([self.seed, epoch]))
        return self._order[epoch][position * self.batch_size : (position + 1) * self.batch_size]

    def learning_rate(self, step: int) -> float:
        """The rate at `step`, which counts from 1. It rises over any warm-up, and then falls linearly towards 0."""
        falling = (1 - (step - 1) / self.total_steps) / (1 - self.config.warmup)
        if (peak := self.config.learning_rate) == "auto":
            peak = self.pace.rate
        return peak * min(falling, step / max(1, self.config.warmup * self.total_steps), 1)

    def sum_rates(self, step: int) -> float:
        """The learning rates up to `step`, added up. With AdamW, that is about the farthest that a weight has moved."""
        return sum(map(self.learning_rate, range(1, step + 1)))

    def generator(self, step: int) -> np.random.Generator:
        """The random generator for the pairs and views of `step`."""
        return np.random.default_rng([self.seed, step, 7])

    def dropout_seed(self, step: int, process: int) -> int:
        """The seed for torch's dropout at `step`, on the process with the number `process`."""
        return int(np.random.SeedSequence([self.seed, step, process, 1]).generate_state(1)[0])

    def _shuffle(self, generator: np.random.Generator) -> np.ndarray:
        order = generator.permutation(self.size)
        if self.groups is None:
            return order
        order = order[: self.steps_per_epoch * self.batch_size]
        batches = order[np.argsort(self.groups[order], kind="stable")].reshape(-1, self.batch_size)
        return generator.permutation(batches).ravel()
