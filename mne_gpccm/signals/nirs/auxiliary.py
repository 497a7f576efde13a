"""The auxiliary channels of a SNIRF file, which MNE's reader leaves out."""

from os import PathLike
from pathlib import Path

import mne
import numpy as np

from ...core.typing import Array
from ..filters import butterworth


def add_snirf_aux(raw: mne.io.BaseRaw, fname: str | PathLike[str] | None = None) -> mne.io.BaseRaw:
    """Add a SNIRF file's auxiliary channels, such as breathing or acceleration.

    Name them in ``Preprocessing(confounds=...)`` to regress them out of both signals.

    Parameters
    ----------
    raw : mne.io.Raw
        Read from that file. It may since have been cropped or converted; it is not modified.
    fname : path-like | None
        The file. By default, the one from which ``raw`` was read.

    Returns
    -------
    mne.io.Raw
        A loaded copy with the auxiliary channels, of type ``misc``, after the others. They
        are NaN at times for which the file holds no value.
    """
    # mne_nirs.io.read_snirf_aux_data fails on the format's own sample, and ignores cropping.
    import h5py

    if not isinstance(raw, mne.io.BaseRaw):
        raise TypeError(f"Pass a Raw, got {type(raw).__name__}.")
    if len(raw.filenames) > 1:
        raise ValueError("This recording joins several files. Add the channels before joining.")
    path = fname or raw.filenames[0]
    if path is None or Path(path).suffix.lower() != ".snirf":
        raise ValueError(f"{path} is not a SNIRF file. Pass the path of the original as fname.")
    rows: dict[str, Array] = {}
    with h5py.File(path, "r") as file:
        nirs = file["nirs"]
        unit = (
            _text(nirs["metaDataTags/TimeUnit"][()]) if "TimeUnit" in nirs["metaDataTags"] else ""
        )
        second = 1000.0 if unit == "ms" else 1.0
        times = np.ravel(nirs["data1/time"])[0] / second + raw.first_time + raw.times
        for key in sorted((k for k in nirs if k.startswith("aux")), key=lambda k: (len(k), k)):
            aux = nirs[key]
            values = np.array(aux["dataTimeSeries"], float)
            values = values.reshape(len(values), -1).T
            stamps = np.ravel(aux["time"]).astype(float)
            if len(stamps) == 2 < values.shape[1]:  # a start and a step
                stamps = stamps[0] + stamps[1] * np.arange(values.shape[1])
            stamps += np.ravel(aux.get("timeOffset", 0.0))[0]
            name = _text(aux["name"][()]) or key
            name = f"{name} ({key})" if name in rows or name in raw.ch_names else name
            columns = _resampled(values, stamps / second, times, raw.info["sfreq"])
            for k, column in enumerate(columns, 1):
                rows[name if len(columns) == 1 else f"{name} {k}"] = column
    if not rows:
        raise ValueError(f"{path} holds no auxiliary channels.")
    info = mne.create_info(list(rows), raw.info["sfreq"], "misc")
    added = mne.io.RawArray(np.array(list(rows.values())), info, raw.first_samp, verbose=False)
    return raw.copy().load_data().add_channels([added], force_update_info=True)


def _text(value: Array | bytes) -> str:
    return bytes(np.ravel(value)[0]).decode()


def _resampled(values: Array, stamps: Array, times: Array, sfreq: float) -> list[Array]:
    rate = (len(stamps) - 1) / np.ptp(stamps)
    if rate > 1.5 * sfreq:
        values = butterworth(values, rate, None, 0.4 * sfreq)
    slack = 1 / min(rate, sfreq)
    outside = (times < stamps[0] - slack) | (times > stamps[-1] + slack)
    return [np.where(outside, np.nan, np.interp(times, stamps, row)) for row in values]
