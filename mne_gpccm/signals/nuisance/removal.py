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
from .cycles import remove_cycles
from .design import Design
from .evoked import Evoked, laid_apart, within_reach
from .regression import regress_out
from .task import Task, in_task, task_design, task_events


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
    cycles: list[float]
    """Periods in s."""


class _Modelled(NamedTuple):
    design: Design
    names: set[str]


def remove_nuisance(
    series: Series,
    schedule: Schedule,
    task: Task,
    spacing: float,
    confounds: Confounds | None = None,
    *,
    cycles_of: Array | None = None,
) -> Cleaned:
    """Remove responses to events, and confounds; ``spacing`` is their resolution in s.

    The pairs of rows in ``cycles_of`` lose the strict cycles that they share as well.
    """
    events = task_events(schedule.events, task)
    evoked = Evoked.of(schedule, task) if series.epoched else None
    if evoked is None:
        design = task_design(series.times, series.sfreq, events, spacing)
        names = {label.name for label in events.names}
    else:
        design, names = _unlocked(series, schedule, task, evoked, spacing)
        names |= {label.name for own in evoked.kinds for label in schedule.events.names[own]}
    if schedule.baselined:
        logger.info("The epochs were baselined, so each is centred; baseline=None has more power.")

    def without_evoked(rows: Series) -> Series:
        return rows if evoked is None else evoked.subtracted(rows)

    if confounds is not None:
        named, short = (
            without_evoked(replace(series, data=rows)).data
            for rows in (confounds.named, confounds.short)
        )
        rows = np.vstack([named, short_components(short, series)])
        lagged = confound_design(series, rows, confounds.reach)
        design = Design.stacked([design, Design.of(lagged)])
    cleaned = regress_out(without_evoked(series), design, spacing)
    if series.epoched:
        cleaned = replace(cleaned, faults=_emptied(series, cleaned) | series.faults)
    periods: list[float] = []
    if cycles_of is not None and not series.epoched:
        cleaned, periods = remove_cycles(cleaned, cycles_of, spacing)
    if periods:
        listed = ", ".join(f"{period:g}" for period in periods)
        logger.info(f"Removed shared cycles with periods of {listed} s; task=None keeps them.")
    return Cleaned(cleaned, sorted(names), periods)


def _unlocked(
    series: Series, schedule: Schedule, task: Task, evoked: Evoked, spacing: float
) -> _Modelled:
    """Model the annotations around epochs, as far as mean responses do not hold them."""
    if not schedule.surroundings:
        return _Modelled(Design.stacked([]), set())
    onsets, events = laid_apart(schedule.surroundings)
    times = onsets.repeat(np.diff(series.edges)) + series.times
    events = within_reach(events.pick(in_task(events, task)), times)
    design = task_design(times, series.sfreq, events, spacing)
    design = evoked.remainder(design, len(onsets), series.edges[1])
    return _Modelled(design, {label.name for label in events.names})


def _emptied(before: Series, after: Series) -> dict[int, Fault]:
    """Find the series that were nothing but their mean response."""
    sizes = [np.abs(np.nan_to_num(series.data)).max(axis=1) for series in (after, before)]
    return {
        row: Fault(Cause.SAME_IN_EVERY_EPOCH, f"{before.names[row]} is the same in every epoch.")
        for row in np.flatnonzero(sizes[0] < 1e-12 * sizes[1]).tolist()
    }
