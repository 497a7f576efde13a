"""Moments of interaction as MNE annotations."""

import mne
import numpy as np

from ..core.series import stretches
from .containers import Result, get_settings, pair_names
from .schema import Settings


def to_annotations(
    con: Result, raw: mne.io.BaseRaw | None = None, *, threshold: float = 0.5
) -> mne.Annotations:
    """Turn moments of interaction into annotations named ``"seed → target"``.

    Parameters
    ----------
    con : TemporalConnectivity
        From :func:`interaction_moments`. Onsets count from the first sample of its
        recording (of the EEG, for derived signals), as ``raw.set_annotations`` expects.
    raw : mne.io.Raw | None
        That recording, if they are to be added to its own: ``raw.annotations + result``.
    threshold : float
        The probability above which a link is on.

    Returns
    -------
    mne.Annotations
        One per unbroken moment.
    """
    settings = moments_settings(con)
    times, step = np.asarray(con.times), 1 / settings["sfreq"]
    breaks = 1 + np.flatnonzero(np.diff(times) > 1.5 * step)
    onsets, durations, labels = [], [], []
    for (seed, target), values in zip(pair_names(con), con.xarray.values):
        for start, stop in stretches(values > threshold, breaks):
            onsets.append(times[start])
            durations.append((stop - start) * step)
            labels.append(f"{seed} → {target}")
    origin = None if raw is None else raw.annotations.orig_time
    first = 0 if raw is None else raw.first_time * (origin is not None)
    return mne.Annotations(np.add(onsets, first), durations, labels, origin)


def moments_settings(con: Result) -> Settings:
    """Return the settings of moments of interaction, and refuse any other result."""
    settings = get_settings(con)
    if settings["method"] != "moments":
        raise ValueError("Pass a result of interaction_moments; this one has no moments.")
    return settings
