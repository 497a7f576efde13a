"""Apply the projectors that a recording holds but has not applied, as MNE's analyses do."""

from collections.abc import Callable

import mne
import numpy as np
from scipy import linalg

from ...core.typing import Array

Reader = Callable[[list[str], int, int], Array]
"""Gives the samples of some channels, from a start up to a stop."""


def projected(read: Reader, info: mne.Info) -> Reader:
    """Wrap a reader, so that it gives what it would after ``apply_proj``."""
    if all(projector["active"] for projector in info["projs"]):
        return read
    # A projector is linear, so MNE's own can be read off unit inputs.
    identity = np.eye(len(info.ch_names))
    probe = mne.io.RawArray(identity.copy(), info, verbose=False).apply_proj(verbose=False)
    removed = identity - probe.get_data()
    touched = np.flatnonzero(removed.diagonal() > 1e-12)
    if not len(touched):
        return read
    basis = linalg.orth(removed[np.ix_(touched, touched)], rcond=1e-3)
    inputs = [info.ch_names[k] for k in touched]

    def read_projected(channels: list[str], start: int, stop: int) -> Array:
        if set(channels).isdisjoint(inputs):
            return read(channels, start, stop)
        rows = {name: k for k, name in enumerate(dict.fromkeys([*inputs, *channels]))}
        data = np.array(read(list(rows), start, stop), float)
        _project_out(data[: len(inputs)], basis)
        return data[[rows[name] for name in channels]]

    return read_projected


def _project_out(data: Array, basis: Array) -> None:
    """Work in place. A channel counts as bad during its gaps, which thus reach no other."""
    good = np.isfinite(data)
    changes = np.flatnonzero((good[:, 1:] != good[:, :-1]).any(axis=0)) + 1
    for start, part in zip([0, *changes], np.split(data, changes, axis=1)):
        rows = np.flatnonzero(good[:, start])
        if len(rows) == len(data):
            part -= basis @ (basis.T @ part)
        elif len(rows):
            part[rows] -= basis[rows] @ (np.linalg.pinv(basis[rows], 1e-2) @ part[rows])
