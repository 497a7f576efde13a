"""Threads for array work, with BLAS held to one thread each."""

import functools
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS before the controller looks)
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm

from .checks import check_integer

_controller = functools.cache(ThreadpoolController)


def serial_blas() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, which also keeps its rounding the same."""
    return _controller().limit(limits=1, user_api="blas")


def count_workers(n_jobs: int | None) -> int:
    """Read ``n_jobs`` as joblib does, except that None means every core."""
    cores = joblib.cpu_count()
    if n_jobs is None:
        return cores
    check_integer(n_jobs, "n_jobs", -cores)
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0. Use 1 for one core, or None for all.")
    return n_jobs if n_jobs > 0 else cores + 1 + n_jobs


def thread_map(
    work: Callable[[Any], Any], items: Sequence[Any], n_jobs: int | None, label: str
) -> list[Any]:
    """Map in order, with a progress bar once the work has taken two seconds."""
    quiet = not logging.getLogger("mne").isEnabledFor(logging.INFO)
    with serial_blas(), ThreadPoolExecutor(count_workers(n_jobs)) as pool:
        done = pool.map(work, items)
        return list(tqdm(done, label, len(items), leave=False, delay=2, disable=quiet))
