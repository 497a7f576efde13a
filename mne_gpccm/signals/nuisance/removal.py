"""The one pipeline that removes tasks and confounds, from Raw and Epochs alike."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from mne.utils import logger

from ...core.faults import Cause, Fault
from ...core.series import Series
from ...core.typing import Array
from ..timing.schedule import Schedule
from .confounds import confound_design, short_components
from .regression import regress_out
from .task import (
    Task,
    repeated_names,
    subtract_evoked,
    subtract_levels,
    task_design,
    task_events,
    unlocked_design,
)


class Confounds(NamedTuple):
    """Recorded common causes, on the clock of the series."""

    named: Array
    """Channels that the user named, shape (n_channels, n_times)."""
    short: Array
    """The haemoglobin of the short channels."""
    reach: float
    """How far they may lead or lag, in s."""


class Cleaned(NamedTuple):
    """Series without their nuisance, and what was taken out."""

    series: Series
    task: list[str]


def remove_nuisance(
    series: Series,
    schedule: Schedule,
    task: Task,
    spacing: float,
    confounds: Confounds | None = None,
) -> Cleaned:
    """Remove responses to events, and confounds; ``spacing`` is their resolution in s."""
    events, n_times = task_events(schedule.events, task), len(series.times)
    design = np.empty((0, n_times))
    if not series.epoched:
        design = task_design(series, events, spacing)
    elif len(events.onsets) and schedule.unlocked:
        design = unlocked_design(series, list(schedule.unlocked), schedule.baselined, spacing)
    if schedule.baselined:
        logger.info("The epochs were baselined, so each is centred; baseline=None has more power.")

    def without_evoked(rows: Series) -> Series:
        if not rows.epoched:
            return rows
        centred = subtract_levels(rows) if schedule.baselined else rows
        return subtract_evoked(centred, schedule.events.names, set(events.names))

    if confounds is not None:
        named, short = (
            without_evoked(replace(series, data=rows)).data
            for rows in (confounds.named, confounds.short)
        )
        rows = np.vstack([named, short_components(short, series)])
        design = np.vstack([design, confound_design(series, rows, confounds.reach)])
    cleaned = regress_out(without_evoked(series), design, spacing)
    if series.epoched:
        cleaned = replace(cleaned, faults=_emptied(series, cleaned) | series.faults)
    return Cleaned(cleaned, repeated_names(events))


def _emptied(before: Series, after: Series) -> dict[int, Fault]:
    """Find the series that were nothing but their mean response."""
    sizes = [np.abs(np.nan_to_num(series.data)).max(axis=1) for series in (after, before)]
    return {
        row: Fault(Cause.SAME_IN_EVERY_EPOCH, f"{before.names[row]} is the same in every epoch.")
        for row in np.flatnonzero(sizes[0] < 1e-12 * sizes[1]).tolist()
    }
