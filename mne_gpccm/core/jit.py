"""The one way in which loops are compiled."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import numba
from numba.core import event

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
FAST = {"contract", "reassoc", "nsz"}
LANES = 32  # values that a compiled loop takes at once; what is left over goes far slower
COORDINATES = 5  # of states, that one pass takes together; fewer are padded with zeros


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile a function at its first call, and cache it if any folder can be written."""
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", fastmath=FAST, no_cfunc_wrapper=True
    )
    with contextlib.suppress(RuntimeError):  # numba has found no such folder
        compiled.enable_caching()
    return compiled


@functools.cache
def _announce() -> None:
    logging.getLogger("mne").info(
        "Compiling mne_gpccm's kernels. This takes some seconds, once if they can be cached."
    )


class _Notice(event.Listener):
    def on_start(self, event: event.Event) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("mne_gpccm"):
            _announce()

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
