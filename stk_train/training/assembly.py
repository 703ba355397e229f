"""A recipe's train settings become a method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stk_train.config.training import TrainConfig
from stk_train.training import losses, pairs, views
from stk_train.training.method import Batch, Loss, Method, View
from stk_train.training.momentum import MomentumQueue

_UDA_COPIES = 3


@dataclass
class Supplies:
    """What some methods need beside the texts."""

    classes: np.ndarray | None = None
    pair_rows: np.ndarray | None = None
    paraphrases: np.ndarray | None = None
    mask_token: int | None = None
    leads: Sequence[int] | None = None
    """The tokens in each text's title or first sentence."""
    whitening: np.ndarray | None = None
    """The loss sees the vectors through this matrix, as the topic layer will pass them on."""


def make_method(config: TrainConfig, length: int, supplies: Supplies | None = None) -> Method:
    """The method that `config` describes, for views of at most `length` tokens, with what it needs from `supplies`."""
    supplies, sides = supplies or Supplies(), _list_sides(config)
    reworded = [side for side, kind in enumerate(sides) if kind == "paraphrase"]
    queue = MomentumQueue(config.queue_size, config.momentum) if config.queue_size else None
    return Method(
        batch=_make_batch(config, supplies),
        views=tuple(_make_view(config, length, side, kind, supplies) for side, kind in enumerate(sides)),
        loss=_make_loss(config, supplies, queue),
        reword=None if supplies.paraphrases is None else pairs.reword_sides(supplies.paraphrases, reworded),
        cut=None if supplies.leads is None else views.cut_into_parts(supplies.leads),
        queue=queue,
        dropout_range=None if config.min_dropout is None else (config.min_dropout, config.dropout),
    )


def _list_sides(config: TrainConfig) -> list[str]:
    """How each side is augmented. UDA leaves the pair alone, and adds a side of texts and their altered copies."""
    plain, altered = (3, _UDA_COPIES) if config.uda_weight else (0, 3 if config.negative else 2)
    kinds = ["paraphrase", "mask"] if config.augment == "both" else [config.augment]
    return ["none"] * plain + [kinds[turn % len(kinds)] for turn in range(altered)]


def _make_batch(config: TrainConfig, supplies: Supplies) -> Batch:
    match config.pairs:
        case "given":
            assert supplies.pair_rows is not None
            return pairs.pair_as_given(supplies.pair_rows)
        case "classmates":
            assert supplies.classes is not None
            source = pairs.pair_with_classmates(supplies.classes)
            return pairs.add_own_rows(source, 1 + _UDA_COPIES) if config.uda_weight else source
    return pairs.pair_with_itself


def _make_view(config: TrainConfig, length: int, side: int, kind: str, supplies: Supplies) -> View:
    view = views.view_start(length)
    if kind == "mask":
        assert supplies.mask_token is not None
        view = views.add_masking(view, config.mask_rate, supplies.mask_token)
    if side == 1 and config.position_rate:
        view = views.add_position_swaps(view, config.position_rate)
    if side == 1 and config.repeat_rate:
        view = views.add_repetition(view, config.repeat_rate)
    return view


def _make_loss(config: TrainConfig, supplies: Supplies, queue: MomentumQueue | None) -> Loss:
    temperature, classes = config.temperature, supplies.classes

    def contrast(vectors: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        if config.loss == "nt_xent":
            return losses.nt_xent(vectors[0], vectors[1], temperature)
        if config.pairs == "given":
            excluded = pairs.find_false_negatives(rows)
            return losses.info_nce(vectors[0], vectors[1:].flatten(0, 1), temperature, _send(excluded, vectors))
        if queue:
            # In a small corpus, a text is often still in the queue when its turn comes again.
            excluded = np.pad(rows[0][:, None] == queue.rows, ((0, 0), (rows.shape[1], 0)))
            candidates = torch.cat([vectors[1], queue.vectors])
            return losses.info_nce(vectors[0], candidates, temperature, _send(excluded, vectors))
        return losses.info_nce(vectors[0], vectors[1], temperature)

    def compute_loss(vectors: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        if supplies.whitening is not None:
            vectors = vectors @ _send(supplies.whitening, vectors)
        loss = contrast(vectors, rows)
        if config.r_drop_weight:
            loss = loss + config.r_drop_weight * losses.r_drop(vectors[0], vectors[1], temperature)
        if config.uda_weight:
            assert classes is not None
            labelled, known = vectors[:2].flatten(0, 1), _send(classes[rows[:2].ravel()], vectors)
            loss = loss + config.uda_weight * losses.uda(labelled, known, vectors[2], vectors[3:], temperature)
        return loss

    return compute_loss


def _send(values: np.ndarray, beside: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(values).to(beside.device, non_blocking=True)
