"""Without gradients, each core takes whole groups of texts, so none waits for one that another program keeps busy."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import torch


def share_out[Job](work: Callable[[Job], torch.Tensor], jobs: Sequence[Job]) -> list[torch.Tensor]:
    """What `work` gives for each of `jobs`, in order, on as many threads as torch uses, with no gradients."""
    threads, in_half, context = torch.get_num_threads(), torch.is_autocast_enabled("cpu"), copy_context()
    if threads == 1 or len(jobs) == 1:
        return list(map(work, jobs))

    def run(job: Job) -> torch.Tensor:
        # These settings belong to the thread that makes them.
        with torch.no_grad(), torch.autocast("cpu", enabled=in_half):
            return context.copy().run(work, job)

    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(run, jobs))
    finally:
        torch.set_num_threads(threads)
