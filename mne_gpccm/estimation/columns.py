"""Gather the estimates of every pair and window as a result's columns."""

import numpy as np

from ..core.limits import check_tests
from ..core.rows import Rows
from ..core.trials import Trials
from ..core.typing import Array, Columns
from ..inference.windows import Windows
from .estimates import Links, estimate
from .trials import trial_correlation, trial_sizes


def estimate_columns(rows: Rows, links: Links, wanted: Array, windows: Windows) -> Columns:
    """Estimate the ``wanted`` of shape (n_pairs, n_windows); the others are NaN."""
    # One estimate shows what the columns are, even if none is wanted.
    jobs = list(windows.each(wanted)) or [(0, np.zeros(1, int), windows.selections[0])]
    columns: Columns = {}
    for window, which, selected in jobs:
        for name, values in estimate(rows, links, which, selected).items():
            if name not in columns:
                columns[name] = np.full(wanted.shape + values.shape[1:], np.nan, values.dtype)
            kept = wanted[which, window]
            columns[name][which[kept], window] = values[kept]
    return columns


def trial_columns(
    rows: Rows, links: Links, trials: Trials | None, wanted: Array, windows: Windows
) -> Columns:
    """Size the trials that any window holds, and correlate those of each."""
    columns = {
        name: np.full(wanted.shape, np.nan) for name in ("trial_correlation", "trial_p_value")
    }
    if trials is None:
        return columns
    series = rows.series
    check_tests(len(wanted), 2 * len(trials.names))
    moved = links.recorded != links.pairs[:, 0]
    sizes = trial_sizes(
        series, np.c_[links.recorded, links.pairs[:, 1]], np.unique(links.recorded[moved]), trials
    )
    starts = np.clip(
        trials.samples + 1, series.edges[trials.segments], series.edges[trials.segments + 1] - 1
    )
    for window, which, selected in windows.each(wanted):
        own = selected[starts]
        eeg, nirs = (size[which][:, own] for size in sizes.values())
        found = trial_correlation(eeg, nirs, trials.kinds[own])
        found["trial_p_value"] = np.minimum(
            found["trial_p_value"] / links.selection.prior[which], 1
        )
        for name, values in found.items():
            columns[name][which, window] = values
    known = wanted.any(axis=1, keepdims=True) & np.max(
        [own[starts] for own in windows.selections], axis=0
    )
    return columns | {
        name: np.where(known, size, np.nan).astype("f4") for name, size in sizes.items()
    }
