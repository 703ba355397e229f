"""The forward pass: texts of similar length run together, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch.utils.checkpoint import checkpoint

from stk_train.encoder.fast.batching import ROW_MULTIPLE, Padded, Tensors, Tiled
from stk_train.encoder.fast.linear import weights_unchanged
from stk_train.encoder.fast.replay import Replayer
from stk_train.encoder.fast.threads import share_out
from stk_train.encoder.frozen import StateTable, find_stack, freeze_below, number_states, using_stack
from stk_train.encoder.path import choose_path
from stk_train.encoder.probe import take_probe
from stk_train.encoder.saved import save_model
from stk_train.encoder.tokens import Tokenizer
from stk_train.encoder.vocabulary import UsedRows
from stk_train.hardware import Hardware

# (tokens in a group, padding that costs as much as starting another group)
_CPU_GROUP = (2048, 128)
_GPU_GROUP = (131_072, 8192)
_MIN_GROUP_TOKENS = 256
# So few stay in the cache between the steps of a layer.
_INT8_GROUP_TOKENS = 768


class Encoder(torch.nn.Module):
    """Computes what SentenceTransformer.encode computes, with gradients. It takes the given model over."""

    def __init__(
        self, model: SentenceTransformer, hardware: Hardware, fast: type[Padded] | None = None, trains: bool = False
    ) -> None:
        """`fast` is the batching to try first, and `trains` says whether it must also give gradients."""
        super().__init__()
        self.device, self.activation_bytes = hardware.accelerator.device, hardware.activation_bytes
        self.model, self.config = model, model[0].auto_model.config.get_text_config()
        self.tokenize = Tokenizer(model)
        self.stack, self.frozen_layers, self.looks_up = find_stack(model[0].auto_model), 0, False
        self.frozen_stack = self.stack
        self.dropouts = [one for one in model.modules() if isinstance(one, torch.nn.Dropout)]
        self.may_replay = hardware.cuda_graphs
        self.replayer: Replayer | None = None
        self.group_tokens, self.group_padding = _CPU_GROUP if hardware.on_cpu else _GPU_GROUP
        self.path = choose_path(model, take_probe(model, self.tokenize), hardware, fast, trains)
        self.batching = self.path.batching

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
        if self.stack:
            self.frozen_stack = self.stack[0], self._lighten(self.stack[1][: self.frozen_layers])

    @contextmanager
    def inferring(self) -> Iterator[None]:
        """Inside it, the encoder has no dropout, and runs in int8 where it can. Its weights must not change."""
        transformer = self.eval().model[0].auto_model
        stack = find_stack(transformer)
        with using_stack(transformer, (stack[0], self._lighten(stack[1]))) if stack else nullcontext():
            yield

    @torch.no_grad()
    @weights_unchanged()
    def compute_states(self, framed: Sequence[np.ndarray]) -> torch.Tensor:
        """What the frozen layers make of each token of the `framed` rows, in the shape (tokens, hidden size).

        The rows must come longest first.
        """
        assert self.frozen_stack
        with using_stack(self.model[0].auto_model, self.frozen_stack):
            return self._infer(self.batching.run_tokens, framed)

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
        vectors = (
            self._differentiate(framed, lengths) if torch.is_grad_enabled() else self._infer(self.batching.run, framed)
        )
        return vectors.index_select(0, torch.from_numpy(order.argsort()).to(self.device, non_blocking=True))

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

    def _infer(self, run: Callable[[Tensors], torch.Tensor], framed: Sequence[np.ndarray]) -> torch.Tensor:
        def run_group(group: slice) -> torch.Tensor:
            return run(self.batching.load(framed[group]))

        lengths = [len(row) for row in framed]
        # Threads would draw their dropout in any order.
        if not self.path.on_threads or self._drops_out():
            return torch.cat([run_group(group) for group in self._group(lengths, self.group_tokens)])
        limit = _INT8_GROUP_TOKENS if self.path.quantiser else self.group_tokens
        most = min(limit, sum(lengths) // torch.get_num_threads() + lengths[0])
        return torch.cat(share_out(run_group, self._group(lengths, most)))

    def _differentiate(self, framed: Sequence[np.ndarray], lengths: np.ndarray) -> torch.Tensor:
        run: Callable[[Tensors], torch.Tensor] = self.batching.run
        if self.path.quantiser and self.frozen_layers and not self._drops_out():
            run, framed = partial(self._run_top, self.compute_states(framed)), number_states(lengths)
        groups, vectors = self._group(lengths.tolist(), self.group_tokens), []
        needed = [self._estimate_bytes(lengths[group]) for group in groups]
        for index, group in enumerate(groups):
            inputs = self.batching.load(framed[group])
            if sum(needed[index:]) > self.activation_bytes:
                # Gradient caching: the group is run again, with the same dropout, in the backward pass.
                vectors.append(checkpoint(run, inputs, use_reentrant=False))
            elif self.replayer and self.training and len(groups) == 1:
                vectors.append(self.replayer(inputs))
            else:
                vectors.append(run(inputs))
        return torch.cat(vectors)

    def _run_top(self, states: torch.Tensor, inputs: Tensors) -> torch.Tensor:
        with self.looking_up(states):
            return self.batching.run(inputs)

    def _drops_out(self) -> bool:
        # Encoders that are not BERT may keep their rates anywhere.
        return self.training and (not self.stack or any(one.p for one in self.dropouts))

    def _lighten(self, layers: torch.nn.ModuleList) -> torch.nn.ModuleList:
        return self.path.quantiser(layers) if self.path.quantiser else layers

    def _group(self, lengths: Sequence[int], max_tokens: int) -> list[slice]:
        """A group that is recomputed is held whole, so it must fit. Without gradients, only one layer is held."""
        held = self._estimate_bytes(np.array(lengths[:1]), None if torch.is_grad_enabled() else 1)
        fitting = max(self.activation_bytes / held * lengths[0], _MIN_GROUP_TOKENS) // ROW_MULTIPLE * ROW_MULTIPLE
        padding = self.group_padding if type(self.batching) is Padded else None
        return group_by_length(lengths, min(int(fitting), max_tokens), padding)

    def _estimate_bytes(self, lengths: np.ndarray, layers: int | None = None) -> int:
        """What a group's activations take in some layers; by default, in all that are trained."""
        layers = layers or self.config.num_hidden_layers - self.frozen_layers
        width, heads = self.config.hidden_size, self.config.num_attention_heads
        per_token = 8 * width + 2 * getattr(self.config, "intermediate_size", 4 * width)
        per_layer = lengths * (per_token + self.batching.attention_copies * heads * lengths)
        return (2 if self.path.in_half else 4) * layers * int(per_layer.sum())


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
