"""The forward pass: texts of similar length run together, in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch.utils.checkpoint import checkpoint

from stk_train.console import say
from stk_train.encoder.fast.batching import ROW_MULTIPLE, Packed, Padded, Tensors, Tiled
from stk_train.encoder.fast.dropout import use_hashed_dropout
from stk_train.encoder.fast.linear import use_prepared_weights, weights_unchanged
from stk_train.encoder.fast.precision import keep_activations_in_half
from stk_train.encoder.fast.replay import Replayer
from stk_train.encoder.frozen import StateTable, find_stack, freeze_below, using_stack
from stk_train.encoder.probe import Probe, take_probe
from stk_train.encoder.saved import save_model
from stk_train.encoder.tokens import Tokenizer
from stk_train.encoder.vocabulary import UsedRows
from stk_train.errors import UserError
from stk_train.hardware import Hardware

# (tokens in a group, padding that costs as much as starting another group)
_CPU_GROUP = (2048, 128)
_GPU_GROUP = (131_072, 8192)
_MIN_GROUP_TOKENS = 256
_LEAST_ROUGH_COSINE = 0.98


class Encoder(torch.nn.Module):
    """Computes what SentenceTransformer.encode computes, with gradients. It takes the given model over."""

    def __init__(
        self, model: SentenceTransformer, hardware: Hardware, fast: type[Padded] | None = None, trains: bool = False
    ) -> None:
        """`fast` is the batching to try first; by default, the one for this device.

        The fast path is tried as it will run, with a backward pass if the encoder `trains`. If it fails, the stock
        model runs.
        """
        super().__init__()
        self.device, self.activation_bytes = hardware.accelerator.device, hardware.activation_bytes
        self.model, self.config = model, model[0].auto_model.config.get_text_config()
        self.tokenize = Tokenizer(model)
        self.stack, self.frozen_layers, self.looks_up = find_stack(model[0].auto_model), 0, False
        self.may_replay, self.in_half = hardware.cuda_graphs, False
        self.replayer: Replayer | None = None
        self.group_tokens, self.group_padding = _CPU_GROUP if hardware.on_cpu else _GPU_GROUP
        probe, stock_attention = take_probe(model, self.tokenize), self.config._attn_implementation
        stock, classes = Padded(model, probe.constants), {one: type(one) for one in model.modules()}
        model.to(self.device)
        if hardware.fast:
            try:
                self._speed_up(hardware, fast or (Packed if hardware.on_cpu else Tiled), probe, trains)
                return
            except Exception as error:
                say(f"The fast path fails here ({type(error).__name__}), so the slower, stock model runs.")
                for module, own in classes.items():
                    module.__class__ = own
                model[0].auto_model.set_attn_implementation(stock_attention)
        self.batching, self.in_half = stock, False
        if not self._agrees(probe):
            raise UserError("This model needs more input than its tokens. Set model.name to an encoder such as BERT.")

    def train_only_tokens(self, rows: Sequence[np.ndarray]) -> None:
        """Limits training of the vocabulary to the tokens in `rows` and in the frame, where the model allows that."""
        transformer = self.model[0].auto_model
        table = transformer.get_input_embeddings()
        # Some encoders scale their table, or read it from a second place.
        if type(table) is torch.nn.Embedding and hasattr(transformer, "embeddings"):
            used = np.flatnonzero(np.bincount(np.concatenate(rows)))
            transformer.set_input_embeddings(UsedRows(table, [*used, *self.tokenize.head, *self.tokenize.tail]))

    def train_only_top(self, layers: int) -> None:
        """Freezes all of the transformer but so many top `layers`."""
        self.frozen_layers = freeze_below(self.model[0].auto_model, layers)

    @torch.no_grad()
    @weights_unchanged()
    def compute_states(self, framed: Sequence[np.ndarray]) -> torch.Tensor:
        """What the frozen layers make of each token of the `framed` rows, in the shape (tokens, hidden size).

        The rows must come longest first.
        """
        assert self.stack
        groups = self._group([len(row) for row in framed])
        with using_stack(self.model[0].auto_model, (self.stack[0], self.stack[1][: self.frozen_layers])):
            inputs = (self._arrange(self.batching, framed[group], self.device) for group in groups)
            return torch.cat([self.batching.run_tokens(one) for one in inputs])

    @contextmanager
    def looking_up(self, states: torch.Tensor) -> Iterator[None]:
        """Inside it, a text is its framed tokens' rows in `states`, and only the trained layers run."""
        assert self.stack
        with using_stack(self.model[0].auto_model, (StateTable(states), self.stack[1][self.frozen_layers :])):
            self.looks_up = True
            try:
                yield
            finally:
                self.looks_up = False

    def start_replaying(self) -> None:
        """Has training passes replayed as CUDA graphs from now on, if that is asked for and the batching suits.

        Call it once the trained weights are settled.
        """
        # Pooling that leaves out a prompt waits for the device, which cannot be recorded.
        if self.may_replay and isinstance(self.batching, Tiled) and not self.tokenize.prompt:
            self.replayer = Replayer(self.batching)

    @weights_unchanged()
    def forward(self, rows: Sequence[np.ndarray]) -> torch.Tensor:
        """The vectors of the tokenized texts in `rows`, in their order and in the shape (texts, size)."""
        framed = rows if self.looks_up else self.tokenize.frame(rows)
        lengths = np.array([len(row) for row in framed])
        order = np.argsort(-lengths, kind="stable")
        lengths, framed = lengths[order], [framed[row] for row in order]
        groups = self._group(lengths.tolist())
        needed = [self._estimate_bytes(lengths[group]) for group in groups]
        vectors = []
        for index, group in enumerate(groups):
            inputs = self._arrange(self.batching, framed[group], self.device)
            if torch.is_grad_enabled() and sum(needed[index:]) > self.activation_bytes:
                # Gradient caching: the group is run again, with the same dropout, in the backward pass.
                vectors.append(checkpoint(self.batching.run, inputs, use_reentrant=False))
            elif self.replayer and torch.is_grad_enabled() and self.training and len(groups) == 1:
                vectors.append(self.replayer(inputs))
            else:
                vectors.append(self.batching.run(inputs))
        return torch.cat(vectors).index_select(0, torch.from_numpy(order.argsort()).to(self.device, non_blocking=True))

    def save(self, folder: Path, appended: Sequence[torch.nn.Module] = ()) -> None:
        """Writes a plain sentence-transformers model to `folder`, with the `appended` modules after its own."""
        transformer, own_modules = self.model[0].auto_model, len(self.model)
        table = transformer.get_input_embeddings()
        transformer.set_input_embeddings(table.merge() if isinstance(table, UsedRows) else table)
        for number, module in enumerate(appended, own_modules):
            self.model.add_module(str(number), module)
        save_model(self.model, folder)
        del self.model[own_modules:]
        transformer.set_input_embeddings(table)

    def _speed_up(self, hardware: Hardware, fast: type[Padded], probe: Probe, trains: bool) -> None:
        transformer, stock_attention = self.model[0].auto_model, self.config._attn_implementation
        # Other encoders ignore the attention hook or the positions, and would be wrong without any error.
        suits = self.stack is not None and not getattr(self.config, "is_decoder", False)
        for kind in (fast, Padded) if suits else (Padded,):
            self.batching = kind(self.model, probe.constants)
            transformer.set_attn_implementation(self.batching.attention or stock_attention)
            if self._agrees(probe):
                break
        if hardware.on_cpu:
            use_hashed_dropout(self.model)
        self.in_half = type(self.batching) is not Padded and hardware.accelerator.mixed_precision == "bf16"
        if self.in_half:
            keep_activations_in_half(self.model[0])
        if self.in_half and hardware.on_cpu:
            use_prepared_weights(self.model[0])
        with hardware.accelerator.autocast(), torch.random.fork_rng([]):
            if not self._agrees(probe, roughly=True):
                raise ArithmeticError
            if trains:
                self.model.train()
                vectors = self.batching.run(self._arrange(self.batching, probe.rows, self.device))
                first = next(
                    one for one in (self.stack[1][0] if self.stack else transformer).parameters() if one.requires_grad
                )
                torch.autograd.grad(vectors.sum(), first, allow_unused=True)
        self.model.eval()

    @torch.no_grad()
    def _agrees(self, probe: Probe, roughly: bool = False) -> bool:
        """Whether the batching gives the stock model's vectors, exactly or within the rounding of bf16."""
        self.model.eval()
        actual = self.batching.run(self._arrange(self.batching, probe.rows, self.device)).float().cpu()
        if actual.shape != probe.vectors.shape:
            return False
        if roughly:
            return bool(torch.cosine_similarity(actual, probe.vectors).min() > _LEAST_ROUGH_COSINE)
        return torch.allclose(actual, probe.vectors, atol=1e-4)

    def _group(self, lengths: Sequence[int]) -> list[slice]:
        """A group that is recomputed is held whole, so it must fit. Without gradients, only one layer is held."""
        held = self._estimate_bytes(np.array(lengths[:1]), None if torch.is_grad_enabled() else 1)
        fitting = max(self.activation_bytes / held * lengths[0], _MIN_GROUP_TOKENS) // ROW_MULTIPLE * ROW_MULTIPLE
        padding = self.group_padding if type(self.batching) is Padded else None
        return group_by_length(lengths, min(int(fitting), self.group_tokens), padding)

    @staticmethod
    def _arrange(batching: Padded, rows: Sequence[np.ndarray], device: torch.device) -> Tensors:
        return {
            name: torch.from_numpy(one).to(device, non_blocking=True) for name, one in batching.arrange(rows).items()
        }

    def _estimate_bytes(self, lengths: np.ndarray, layers: int | None = None) -> int:
        """What a group's activations take in some layers; by default, in all that are trained."""
        layers = layers or self.config.num_hidden_layers - self.frozen_layers
        width, heads = self.config.hidden_size, self.config.num_attention_heads
        per_token = 8 * width + 2 * getattr(self.config, "intermediate_size", 4 * width)
        per_layer = lengths * (per_token + self.batching.attention_copies * heads * lengths)
        return (2 if self.in_half else 4) * layers * int(per_layer.sum())


def group_by_length(descending_lengths: Sequence[int], max_tokens: int, max_padding: int | None) -> list[slice]:
    """Slices that cut rows of `descending_lengths` into groups within `max_tokens` and `max_padding` tokens.

    A longer row is a group of its own. `max_padding` is None where the rows are not padded.
    """
    groups, start, tokens, padding = [], 0, 0, 0
    for row, length in enumerate(descending_lengths):
        tokens += length
        padding += descending_lengths[start] - length
        if row > start and (tokens > max_tokens or (max_padding is not None and padding > max_padding)):
            groups.append(slice(start, row))
            start, tokens, padding = row, length, 0
    return [*groups, slice(start, len(descending_lengths))]
