"""Take any Raw, Epochs, table or array as series, at its own rate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

import mne
import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import check_positive, real_array
from ..core.faults import no_signal
from ..core.limits import check_series
from ..core.nodes import Node
from ..core.series import Series, edges_of
from ..core.typing import Array, Recording
from .containers import Signals
from .nuisance.removal import remove_nuisance
from .nuisance.task import Task
from .sensors.indices import Given, Indices, given_rows, index_pairs
from .settings import SignalSettings
from .sources import epochs_source, raw_source
from .timing.epochs import (
    amid,
    epoch_events,
    loaded,
    starts_at_zero,
    surroundings_of,
    without_overlap,
)
from .timing.events import Events, join_edges, read_events
from .timing.labels import labelled
from .timing.schedule import Schedule

if TYPE_CHECKING:
    import pandas as pd


class _Read(NamedTuple):
    """Signals joined end to end, shape (n_signals, n_times), and their events."""

    values: Array
    times: Array
    edges: Array
    schedule: Schedule
    epoched: bool = False


def any_signals(
    data: Recording | ArrayLike,
    indices: Indices | None,
    sfreq: float,
    names: Sequence[str] | None,
    task: Task,
    given: Given = None,
    *,
    keep_cycles: bool = False,
) -> Signals:
    """Read the signals that the pairs use or are given, and remove tasks and shared cycles."""
    if isinstance(data, Recording):
        if names is not None or sfreq not in (1.0, data.info["sfreq"]):
            raise ValueError("sfreq and names are for arrays: a Raw or Epochs has its own.")
        sfreq, names = data.info["sfreq"], list(data.ch_names)
        stim = set(mne.pick_types(data.info, stim=True, exclude=()).tolist())
        bad = {names.index(name) for name in data.info["bads"]}
        pairs, others = index_pairs(indices, names, bad, stim), given_rows(given, names, bad, stim)
        picks = np.union1d(np.ravel(pairs), others)
        reader = _from_raw if isinstance(data, mne.io.BaseRaw) else _from_epochs
        read = reader(data, [names[pick] for pick in picks])
    else:
        check_positive(sfreq, "sfreq")
        if _is_table(data):
            names = list(data.columns) if names is None else names
            data = _columns(data)
        array = _array(data)
        names = _names(names, array.shape[1])
        pairs, others = index_pairs(indices, names), given_rows(given, names)
        picks = np.union1d(np.ravel(pairs), others)
        read = _from_array(array, picks, sfreq)
    series = _series(read, [names[pick] for pick in picks], float(sfreq))
    rows = picks.searchsorted(pairs)
    cycles_of = None if task is None or keep_cycles else rows
    cleaned = remove_nuisance(series, read.schedule, task, 2 / series.sfreq, cycles_of=cycles_of)
    settings = SignalSettings(names=list(names), task=cleaned.task, cycles=cleaned.cycles)
    events, given_series = read.schedule.events, tuple(picks.searchsorted(others).tolist())
    return Signals(cleaned.series, rows[:, None], events, settings, given=given_series)


def _series(read: _Read, names: list[str], sfreq: float) -> Series:
    values = np.where(np.isfinite(read.values), read.values, np.nan)
    flat = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    values[flat] = np.nan
    return Series(
        values,
        tuple(map(Node, names)),
        sfreq,
        read.times,
        read.edges,
        read.edges[[0, -1]] if read.epoched else read.edges,
        np.ones(len(read.times), bool),
        read.epoched,
        faults={row: no_signal(names[row]) for row in np.flatnonzero(flat).tolist()},
    )


def _from_raw(raw: mne.io.BaseRaw, channels: list[str]) -> _Read:
    check_series(len(channels), raw.n_times)
    values = real_array(raw_source(raw, [], []).read(channels, 0, raw.n_times), "data")
    return _Read(values, raw.times, join_edges(raw), Schedule(labelled(read_events(raw))))


def _from_epochs(epochs: mne.BaseEpochs, channels: list[str]) -> _Read:
    check_series(len(channels), len(epochs.events) * len(epochs.times))
    epochs = loaded(epochs)
    rows, tmax = without_overlap(epochs, np.arange(len(epochs)))
    times = epochs.times[epochs.times <= tmax]
    values = epochs_source(epochs, rows, times[:0]).read(channels, 0, len(rows) * len(epochs.times))
    values = values.reshape(len(channels), len(rows), -1)[..., : len(times)].swapaxes(0, 1)
    events = labelled(epoch_events(epochs).pick(rows))
    around = surroundings_of(epochs, events.onsets)
    if len(rows) == 1:  # one epoch is a continuous recording
        return _joined(values, times, Schedule(around.events.shifted(-events.onsets[0])))
    schedule = Schedule(amid(events, around), epochs.baseline is not None, (around,))
    return _joined(values, times, schedule)


def _from_array(array: Array, picks: Array, sfreq: float) -> _Read:
    check_series(len(picks), array.shape[0] * array.shape[2])
    n = len(array) if len(array) > 1 else 0
    events = labelled(Events(np.zeros(n), np.zeros(n), np.full(n, "epoch", object)))
    return _joined(array[:, picks], np.arange(array.shape[2]) / sfreq, Schedule(events))


def _joined(epochs: Array, times: Array, schedule: Schedule) -> _Read:
    """Lay values of shape (n_epochs, n_signals, n_times) end to end."""
    epochs = real_array(epochs, "data")
    if starts_at_zero(np.where(np.isfinite(epochs[:4]), epochs[:4], 0)):
        schedule = schedule._replace(baselined=True)
    return _Read(
        epochs.swapaxes(0, 1).reshape(epochs.shape[1], -1),
        np.tile(times, len(epochs)),
        edges_of([len(times)] * len(epochs)),
        schedule,
        len(epochs) > 1,
    )


def _is_table(data: object) -> "TypeGuard[pd.DataFrame]":
    """Recognise a DataFrame without importing pandas, which is slow."""
    return hasattr(data, "columns") and hasattr(data, "iloc")


def _columns(table: "pd.DataFrame") -> Array:
    """Return a table's columns as rows, with missing values as NaN."""
    if other := [name for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]:
        raise TypeError(
            f"The columns {other} do not hold real numbers. Drop them, or make the time the "
            "table's index with set_index."
        )
    if table.index.dtype.kind in "mM" and len(table) > 2:
        steps = np.diff(table.index.values).astype(float)
        # Months, and days on which clocks change, differ a little.
        if np.any(np.abs(steps - np.median(steps)) >= 0.5 * np.median(steps)):
            raise ValueError(
                "The table's times are not in even steps forward. Sort it with sort_index, "
                "and give missing times a row of NaN with asfreq."
            )
    if len(table) < len(table.columns):
        raise ValueError(
            f"The table has {len(table.columns)} columns and {len(table)} rows. It needs a "
            "column for each signal and a row for each time: transpose it."
        )
    return table.to_numpy(float, na_value=np.nan).T


def _array(data: object) -> Array:
    """Return an array of shape (n_epochs, n_signals, n_times)."""
    if isinstance(data, list | tuple) and any(isinstance(item, Recording) for item in data):
        raise TypeError(
            "data must be one Raw or Epochs, not a list of them. For an EEG and an fNIRS, "
            "call neurovascular_connectivity(eeg, nirs). Otherwise join channels that share "
            "a clock with add_channels, or runs with mne.concatenate_raws."
        )
    if isinstance(data, str | bytes) or not hasattr(data, "__len__"):
        raise TypeError(
            f"data must be a Raw, Epochs, DataFrame or array, got {type(data).__name__}. Open "
            "files with MNE's readers; for NeurovascularSignals, pass their to_raw()."
        )
    array = np.asanyarray(data)
    if array.ndim not in (2, 3) or not array.size:
        raise ValueError(
            "data must have shape (n_signals, n_times) or (n_epochs, n_signals, n_times), "
            f"got {array.shape}."
        )
    if array.shape[-2] > array.shape[-1] and (array.ndim == 2 or array.shape[-1] < 12):
        raise ValueError(
            f"data has {array.shape[-2]} signals of {array.shape[-1]} samples. Time must be "
            "the last axis: transpose it."
        )
    return array if array.ndim == 3 else array[None]


def _names(names: Sequence[str] | None, count: int) -> list[str]:
    given = [str(name) for name in (range(count) if names is None else names)]
    if len(given) != count or len(set(given)) != count:
        raise ValueError(f"names must be {count} different names, one a signal, got {given}.")
    return given
