"""The training loop. It yields progress, and knows nothing of evaluation or tracking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from stk_train.errors import UserError
from stk_train.hardware import Hardware
from stk_train.process import keeping_freed_memory
from stk_train.training.method import Method
from stk_train.training.schedule import Schedule

_MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Progress:
    step: int
    loss: float
    gradient_norm: float
    learning_rate: float


def check_batch_size(schedule: Schedule, hardware: Hardware) -> None:
    """Refuses a `schedule` whose batch has fewer than two pairs, or fewer than `hardware` has processes."""
    processes = hardware.accelerator.num_processes
    if schedule.batch_size < max(2, processes):
        raise UserError(
            f"A batch of {schedule.batch_size} is too small for {processes} processes. "
            "Raise train.batch_size, or train.max_length if the texts all begin alike."
        )


class Trainer:
    def __init__(
        self,
        encoder: torch.nn.Module,
        texts: Sequence[np.ndarray],
        method: Method,
        schedule: Schedule,
        hardware: Hardware,
    ) -> None:
        """The texts are tokenized, and `encoder(texts)` gives one vector for each."""
        self.encoder, self.texts, self.method, self.schedule, self.hardware = encoder, texts, method, schedule, hardware
        self._freeze_unused()
        self.trained = [weight for weight in encoder.parameters() if weight.requires_grad]
        if method.queue:
            method.queue.follow(encoder, hardware)
        optimizer = torch.optim.AdamW(self.trained, weight_decay=0.0, fused=True)
        self.prepared, self.optimizer = hardware.accelerator.prepare(encoder, optimizer)

    def train(self, after_step: int = 0) -> Iterator[Progress]:
        """Takes each of the schedule's steps that follow `after_step`, and yields its progress."""
        with keeping_freed_memory():
            for step in range(after_step + 1, self.schedule.total_steps + 1):
                yield self._take_step(step)

    def state_dict(self) -> dict[str, Any]:
        """The states to resume from: of the encoder, the optimiser, and any gradient scaler and momentum queue."""
        return {name: part.state_dict() for name, part in self._stateful_parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restores the `state` that `state_dict` gave. A part that it lacks is left as it is."""
        for name, part in self._stateful_parts().items():
            if name in state:
                part.load_state_dict(state[name])

    def _stateful_parts(self) -> dict[str, Any]:
        scaler, queue = self.hardware.accelerator.scaler, self.method.queue
        parts = {"encoder": self.encoder, "optimizer": self.optimizer, "scaler": scaler, "queue": queue}
        return {name: part for name, part in parts.items() if part is not None}

    def _take_step(self, step: int) -> Progress:
        accelerator = self.hardware.accelerator
        torch.manual_seed(self.schedule.dropout_seed(step, accelerator.process_index))
        # Embedding switches dropout off, and without it the two views are the same.
        if not self.encoder.training:
            self.prepared.train()
        # Every process draws all the pairs and views, so they do not depend on the number of processes.
        generator, anchors = self.schedule.generator(step), self.schedule.rows(step)
        rows = self.method.batch(anchors, generator)
        views = self.method.show(self.texts, rows, generator)
        if self.method.dropout_range:
            _set_dropout(self.encoder, generator.uniform(*self.method.dropout_range))
        mine = self.prepared([view for side in views for view in side[self.hardware.share]])
        vectors = self.hardware.gather(torch.stack(mine.chunk(len(rows)), dim=1), len(anchors))
        loss = self.method.loss(vectors.transpose(0, 1), rows)
        # Each process holds the gradient through its own rows. Their sum is exact, but the processes take a mean.
        accelerator.backward(loss * accelerator.num_processes)
        norm = accelerator.clip_grad_norm_(self.trained, _MAX_GRADIENT_NORM)
        learning_rate = self.schedule.learning_rate(step)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        if self.method.queue:
            self.method.queue.advance(views[0], rows[0])
        return Progress(step, loss.item(), norm.item(), learning_rate)

    def _freeze_unused(self) -> None:
        self.encoder.train()
        self.encoder(self.texts[:1]).sum().backward()
        for weight in self.encoder.parameters():
            # Several processes would wait for ever for the gradient of BERT's pooler.
            weight.requires_grad_(weight.grad is not None)
        self.encoder.zero_grad()


def _set_dropout(encoder: torch.nn.Module, rate: float) -> None:
    for module in encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = rate
        # ModernBERT's attention keeps its rate as a number.
        elif isinstance(getattr(module, "attention_dropout", None), float):
            vars(module)["attention_dropout"] = rate
