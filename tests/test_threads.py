"""Maps share their helpers."""

import multiprocessing
import threading
import time

import pytest

from mne_gpccm.core.threads import thread_map, together


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_maps_within_maps_keep_their_order_and_use_n_jobs_threads(n_jobs):
    seen = set()

    def square(x):
        seen.add(threading.get_ident())
        time.sleep(0.005)
        return x * x

    def squares(first):
        return thread_map(square, range(first, first + 12), n_jobs, "")

    low, high = together(lambda: squares(0), lambda: squares(12), n_jobs)
    assert low + high == [x * x for x in range(24)]
    assert len(seen) == n_jobs


def test_nothing_runs_on_after_an_error():
    begun, ended = [], []

    def work(k):
        if k == 0:
            time.sleep(0.02)
            raise KeyError(k)
        begun.append(k)
        time.sleep(0.1)
        ended.append(k)

    with pytest.raises(KeyError):
        thread_map(work, range(50), 2, "")
    assert begun == ended
    assert len(begun) < 25


def test_a_helpers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        together(lambda: time.sleep(0.02), lambda: 1 / 0, 2)


def meet():
    barrier = threading.Barrier(2, timeout=10)
    assert sorted(together(barrier.wait, barrier.wait, 2)) == [0, 1]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_has_helpers_too():
    meet()
    child = multiprocessing.get_context("fork").Process(target=meet)
    child.start()
    child.join()
    assert child.exitcode == 0
