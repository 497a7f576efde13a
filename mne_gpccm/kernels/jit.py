"""The one way in which loops are compiled."""

import functools
import logging
from typing import Any

import numba
from numba.core import event

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
kernel: Any = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"}
)


@functools.cache
def _announce() -> None:
    logging.getLogger("mne").info(
        "Compiling mne_gpccm's kernels. This takes some seconds, once: they are cached."
    )


class _Notice(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Notice())
