"""Independent runs share the cores, one thread each, so a result does not depend on how many cores there are."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
from sklearn import config_context
from threadpoolctl import ThreadpoolController, threadpool_limits

from stk_train.console import hiding_progress, progress

# Each run holds a few copies of the vectors.
_MAX_WORKERS = 20
_DISTANCE_CHUNK_MB = 32


def run_all[Job, Outcome](
    description: str, work: Callable[[Job], Outcome], jobs: Sequence[Job], threads: int
) -> list[Outcome]:
    """What `work` gives for each of `jobs`, in order, on up to so many `threads`. `description` names the bar."""
    libraries = ThreadpoolController()

    def run(job: Job) -> Outcome:
        # OpenMP's limit and scikit-learn's settings belong to the calling thread.
        with libraries.limit(limits=1, user_api="openmp"), config_context(working_memory=_DISTANCE_CHUNK_MB):
            return work(job)

    outcomes = []
    with (
        libraries.limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(min(threads, _MAX_WORKERS)) as pool,
        progress(description, len(jobs), "run") as bar,
    ):
        for outcome in pool.map(run, jobs):
            outcomes.append(outcome)
            bar.update()
    return outcomes


@contextmanager
def beside[Outcome](work: Callable[[], Outcome], at_once: bool) -> Iterator[Callable[[], Outcome]]:
    """Yields a function that gives the outcome of `work`, which starts `at_once` on a thread, or else when asked for.

    Steps that run in Python use one core, and other work can then have the rest.
    """
    # BLAS has one limit for the whole process, so neither side may lift it for the other.
    with threadpool_limits(1, "blas"):
        if not at_once:
            yield cache(work)
            return
        pool = ThreadPoolExecutor(1)
        future = pool.submit(hiding_progress()(work))
        # An error in the body is reported without waiting for the work.
        pool.shutdown(wait=False)
        yield future.result
        future.result()


def list_seeds(seed: int, count: int) -> list[int]:
    """So many independent seeds, which follow from `seed`. A longer list begins with a shorter one."""
    return np.random.SeedSequence(seed).generate_state(count).tolist()
