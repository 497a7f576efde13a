"""Open a person's recordings, with their sidecars if they lie in a BIDS dataset."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import mne

from .extras import import_extra

File: TypeAlias = str | PathLike[str]
Runs: TypeAlias = mne.io.BaseRaw | list[mne.io.BaseRaw]
# The formats that BIDS allows for raw data, less those that only accompany a header.
BIDS_FORMATS = {"eeg": (".vhdr", ".edf", ".bdf", ".set"), "nirs": (".snirf",)}


def read_recordings(
    eeg: File | Sequence[File], nirs: File | Sequence[File] | None = None
) -> tuple[Runs, Runs | None]:
    """Open an EEG and an fNIRS recording, as :func:`~mne_gpccm.study.run_study` does.

    A file of a BIDS dataset is read by :func:`mne_bids.read_raw_bids`, so that its bad
    channels, events and positions count. Any other is read by :func:`mne.io.read_raw`.

    Parameters
    ----------
    eeg, nirs : path-like | list of path-like
        A file each, or a list of runs each. A file with both kinds of channel goes alone.

    Returns
    -------
    eeg, nirs : Raw | list of Raw
        Ready for :func:`~mne_gpccm.neurovascular_connectivity`.
    """
    return _read_runs(eeg), None if nirs is None else _read_runs(nirs)


def _read_runs(files: File | Sequence[File]) -> Runs:
    if isinstance(files, str | PathLike):
        return _read_file(files)
    return [_read_file(file) for file in files]


def _read_file(file: File) -> mne.io.BaseRaw:
    path = Path(file).absolute()
    if not _is_bids(path):
        return mne.io.read_raw(path)
    mne_bids = import_extra("mne_bids", "bids")
    return mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(path, check=False))


def _is_bids(path: Path) -> bool:
    datatype = path.parent.name
    return (
        path.suffix.lower() in BIDS_FORMATS.get(datatype, ())
        and path.stem.startswith("sub-")
        and path.stem.endswith(f"_{datatype}")
        and any(folder.name.startswith("sub-") for folder in path.parents[1:3])
    )
