"""Threads for array work, with BLAS held to one thread each."""

import functools
import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS before the controller looks)
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from .checks import check_integer

Item = TypeVar("Item")
Done = TypeVar("Done")
Other = TypeVar("Other")
VALUES_IN_CACHE = 2**17
_cores = functools.cache(joblib.cpu_count)
_controller = functools.cache(ThreadpoolController)


def serial_blas() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, which also keeps its rounding the same."""
    return _controller().limit(limits=1, user_api="blas")


def count_workers(n_jobs: int | None) -> int:
    """Read ``n_jobs`` as joblib does, except that None means every core."""
    cores = _cores()
    if n_jobs is None:
        return cores
    check_integer(n_jobs, "n_jobs", -cores)
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0. Use 1 for one core, or None for all.")
    return n_jobs if n_jobs > 0 else cores + 1 + n_jobs


@functools.cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Keep threads for each process, since a fork inherits none."""
    return ThreadPoolExecutor(count, "mne_gpccm")


def thread_map(
    work: Callable[[Item], Done], items: Sequence[Item], n_jobs: int | None, label: str
) -> list[Done]:
    """Map in order, with a progress bar once the work has taken two seconds.

    The caller takes the first item, and any that no helper has begun. Maps within maps have the
    same helpers, so that there are never more than ``n_jobs`` threads at work.
    """
    quiet = not (label and logging.getLogger("mne").isEnabledFor(logging.INFO))
    count, offered, done = count_workers(n_jobs) - 1, {}, {}
    with serial_blas():
        try:
            for k in range(1, len(items) if count else 0):
                offered[k] = _helpers(count, os.getpid()).submit(work, items[k])
            for k in tqdm(range(len(items)), label, leave=False, delay=2, disable=quiet):
                if k not in offered or offered[k].cancel():
                    done[k] = work(items[k])
            return [done[k] if k in done else offered[k].result() for k in range(len(items))]
        finally:
            wait([future for future in offered.values() if not future.cancel()])


def together(
    main: Callable[[], Done], side: Callable[[], Other], n_jobs: int | None
) -> tuple[Done, Other]:
    """Let a job of many short steps, which threads cannot share, run beside one that they can."""
    jobs: list[Callable[[], Any]] = [main, side]
    first, second = thread_map(lambda job: job(), jobs, n_jobs, "")
    return first, second


def map_rows(
    work: Callable[[slice], Done], n_rows: int, width: int, n_jobs: int | None, label: str
) -> list[Done]:
    """Map over slices of rows that fit in the cache. The slices do not depend on ``n_jobs``."""
    # An even number keeps two threads busy to the end, wherever the work is worth a second one.
    count = 2 * -(-n_rows // max(2 * VALUES_IN_CACHE // width, 2))
    count = min(count if 2 * n_rows * width > VALUES_IN_CACHE else 1, n_rows)
    edges = [n_rows * k // count for k in range(count + 1)]
    return thread_map(work, [slice(*ends) for ends in pairwise(edges)], n_jobs, label)
