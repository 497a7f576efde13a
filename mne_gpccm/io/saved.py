"""Open saved results."""

import io
from pathlib import Path

import numpy as np
from mne_connectivity import read_connectivity
from mne_connectivity.base import BaseConnectivity

from .recordings import File


def read_result(path: File) -> BaseConnectivity:
    """Open a saved result, just as it was before it was saved.

    :func:`mne_connectivity.read_connectivity` opens it too, but turns its ``indices`` into
    lists, which :func:`mne_connectivity.viz.plot_connectivity_circle` cannot take.

    Parameters
    ----------
    path : path-like
        A file from ``con.save`` or :func:`~mne_gpccm.study.run_study`.

    Returns
    -------
    Connectivity
        The result.
    """
    # From memory, so that no handle outlives the call and goes stale if the file is replaced.
    contents = io.BytesIO(Path(path).read_bytes())
    con = read_connectivity(contents)
    con.attrs["indices"] = tuple(np.array(con.indices, int).reshape(2, -1))
    return con
