"""Devices, precision, threads, and what several processes exchange."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.state import AcceleratorState, is_initialized
from accelerate.utils import broadcast_object_list
from torch.utils.checkpoint import checkpoint

from stk_train.config.schema import HardwareConfig
from stk_train.console import say
from stk_train.errors import UserError

# The other processes wait while the main one scores a checkpoint.
_COLLECTIVE_TIMEOUT = timedelta(hours=3)


@dataclass(frozen=True)
class Hardware:
    accelerator: Accelerator
    activation_bytes: float
    cuda_graphs: bool
    fast: bool
    int8: bool
    """Whether passes that need no gradient may run in 8-bit integers."""

    @property
    def on_cpu(self) -> bool:
        """Whether the device is a CPU."""
        return self.accelerator.device.type == "cpu"

    def describe(self) -> str:
        """The device, the precision and the numbers of processes and threads, in one line."""
        precision = self.accelerator.mixed_precision.replace("no", "fp32") + " and int8" * self.int8
        return (
            f"{self.accelerator.device.type}, {precision}, processes: {self.accelerator.num_processes}, "
            f"threads in each: {torch.get_num_threads()}"
        )

    @property
    def share(self) -> slice:
        """This process's part of any sequence."""
        return slice(self.accelerator.process_index, None, self.accelerator.num_processes)

    def gather(self, mine: torch.Tensor, total: int) -> torch.Tensor:
        """All `total` rows in order, from each process's share, `mine`. Gradients reach this process's rows only."""
        if self.accelerator.num_processes == 1:
            return mine
        # A sum over zeros needs no padding when the shares differ in size.
        rows = mine.new_zeros((total, *mine.shape[1:]))
        rows[self.share] = mine.detach()
        self.add_up(rows)
        rows[self.share] = mine
        return rows

    def add_up(self, values: torch.Tensor) -> None:
        """Replaces the values with their sum over the processes."""
        if self.accelerator.num_processes > 1:
            torch.distributed.all_reduce(values)

    def check_same(self, facts: dict[str, object]) -> None:
        """Refuses to go on if this process differs from the main one in any of the named `facts`."""
        expected = self.on_main(lambda: facts)
        if differing := [name for name in facts if facts[name] != expected.get(name)]:
            raise UserError(
                f"This machine differs from the first in: {', '.join(differing)}. "
                "Give every machine the same command and the same files."
            )

    def on_main[T](self, work: Callable[[], T]) -> T:
        """Calls `work` on the main process, and gives every process its result. If it fails, every process ends."""
        if not self.accelerator.is_main_process:
            outcome, error = broadcast_object_list([None, None])
            # The launcher stops all processes when the first one ends, so each must be able to name the cause.
            if error:
                raise error
            return outcome
        try:
            outcome = work()
        except Exception as failure:
            fixable = isinstance(failure, UserError | OSError)
            broadcast_object_list([None, UserError(str(failure)) if fixable else RuntimeError(repr(failure))])
            raise
        broadcast_object_list([outcome, None])
        return outcome


def start_hardware(config: HardwareConfig) -> Hardware:
    """Connects the launched processes, sets their precision and threads by `config`, and gives their Hardware."""
    on_cpu = _needs_cpu(config.device)
    launched = int(os.environ.get("WORLD_SIZE", "1"))
    group = InitProcessGroupKwargs(backend="gloo" if on_cpu else "nccl", timeout=_COLLECTIVE_TIMEOUT)
    accelerator = Accelerator(
        # Without cpu=True, processes on a machine with no GPU never connect, and each believes it is alone.
        cpu=on_cpu,
        mixed_precision=_choose_precision(config, on_cpu),
        kwargs_handlers=[group] if launched > 1 else [],
    )
    if launched != accelerator.num_processes:
        raise UserError("The launched processes did not connect. On a CPU, set ACCELERATE_USE_CPU=true.")
    torch.set_num_threads(config.count_threads())
    if config.activation_gb != "auto":
        activation_bytes = config.activation_gb * 1e9
    elif accelerator.device.type == "cuda":
        activation_bytes = torch.cuda.get_device_properties(accelerator.device).total_memory / 2
    else:
        activation_bytes = 4e9
    graphs = config.cuda_graphs and accelerator.device.type == "cuda"
    # A precision that the user has named holds for every pass.
    is_free = config.precision == "auto" and _read_launched_precision() == "no"
    int8 = is_free and on_cpu and config.fast and bool(torch.cpu.get_capabilities().get("avx2"))
    return Hardware(accelerator, activation_bytes, graphs, config.fast, int8)


def _needs_cpu(asked: str) -> bool:
    """accelerate takes any device that torch can see, whether or not it works."""
    if asked == "cpu" or (asked == "auto" and os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"):
        return True
    found = torch.accelerator.current_accelerator(check_available=True)
    if asked != "auto" and (not found or found.type != asked):
        raise UserError(f"hardware.device={asked}, but torch finds no such device. Use hardware.device=auto.")
    if not found or not (failure := _try_device(torch.device(found.type, int(os.environ.get("LOCAL_RANK", "0"))))):
        return not found
    words = f"A trial step on the {found.type} device failed ({failure})."
    remedy = "Install a build of torch for this device from pytorch.org."
    if asked != "auto":
        raise UserError(f"{words} {remedy} Or use hardware.device=cpu.")
    say(f"{words} The CPU is used. {remedy}")
    return True


def _try_device(device: torch.device) -> str | None:
    """What goes wrong in attention with dropout, which a run also repeats for its gradients and runs without any."""
    attend = partial(torch.nn.functional.scaled_dot_product_attention, dropout_p=0.5)
    try:
        keys = torch.ones((1, 1, 8, 8), device=device)
        values = torch.eye(8, device=device).reshape(keys.shape).requires_grad_()
        with torch.no_grad():
            attend(keys, keys, values)
        weights = checkpoint(attend, keys, keys, values, use_reentrant=False)
        weights.sum().backward()
        assert values.grad is not None
        is_repeated = torch.allclose(values.grad[..., 0], weights.sum(dim=-2), atol=0.01)
    except (RuntimeError, NotImplementedError) as error:
        return str(error).partition("\n")[0][:200]
    return None if is_repeated else "it draws other dropout when a pass is repeated"


def _choose_precision(config: HardwareConfig, on_cpu: bool) -> str:
    if config.precision != "auto":
        return config.precision.replace("fp32", "no")
    if is_initialized():
        # accelerate allows a process one precision, and a notebook may have chosen it.
        return AcceleratorState().mixed_precision
    if (launched := _read_launched_precision()) != "no":
        return launched
    if on_cpu:
        capabilities = torch.cpu.get_capabilities()
        fast = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    else:
        fast = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16" if fast else "no"


def _read_launched_precision() -> str:
    """The launcher exports "no" unless it is told otherwise, so only another value is the user's choice."""
    return os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
