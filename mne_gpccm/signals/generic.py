"""Take any Raw, Epochs or array as series, at its own rate."""

from collections.abc import Sequence
from typing import Any

import mne
import numpy as np

from ..core.checks import check_positive, real_array
from ..core.faults import no_signal
from ..core.limits import check_series
from ..core.nodes import Node
from ..core.series import Series, edges_of
from ..core.typing import Array
from .containers import Signals
from .nuisance.removal import remove_nuisance
from .sensors.bad_spans import bad_samples
from .sensors.indices import index_pairs
from .timing.epochs import epoch_events, loaded, starts_at_zero, unlocked_events, without_overlap
from .timing.events import Events, join_edges, read_events
from .timing.schedule import Schedule


def any_signals(
    data: Any, indices: Any, sfreq: float, names: Sequence[str] | None, task: Any
) -> Signals:
    """Read the signals that the pairs use, and remove what is locked to events."""
    if isinstance(data, mne.io.BaseRaw | mne.BaseEpochs):
        if names is not None or sfreq not in (1.0, data.info["sfreq"]):
            raise ValueError("sfreq and names are for arrays: a Raw or Epochs has its own.")
        sfreq, names = data.info["sfreq"], data.ch_names
        stim = set(mne.pick_types(data.info, stim=True, exclude=()).tolist())
        pairs = index_pairs(indices, names, {names.index(n) for n in data.info["bads"]}, stim)
    else:
        check_positive(sfreq, "sfreq")
        data = _array(data)
        names = _names(names, data.shape[-2])
        pairs = index_pairs(indices, names, set(), set())
    picks, rows = np.unique(pairs, return_inverse=True)
    read = _from_raw if isinstance(data, mne.io.BaseRaw) else _from_epochs
    values, times, edges, events, baselined, unlocked = read(data, picks, sfreq)
    values[~np.isfinite(values)] = np.nan
    flat = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    values[flat] = np.nan
    epoched = read is _from_epochs and len(edges) > 2
    series = Series(
        values,
        tuple(Node(names[pick]) for pick in picks),
        float(sfreq),
        times,
        edges,
        edges[[0, -1]] if epoched else edges,
        np.ones(len(times), bool),
        epoched,
        faults={row: no_signal(names[picks[row]]) for row in np.flatnonzero(flat).tolist()},
    )
    schedule = Schedule(events, baselined and epoched, tuple(unlocked))
    cleaned = remove_nuisance(series, schedule, task, 2 / series.sfreq)
    return Signals(
        cleaned.series, rows.reshape(-1, 1, 2), events, {"names": list(names), "task": cleaned.task}
    )


def _from_raw(raw: mne.io.BaseRaw, picks: Array, sfreq: float) -> tuple:
    check_series(len(picks), raw.n_times)
    values = np.where(bad_samples(raw), np.nan, real_array(raw.get_data(picks), "data"))
    events = read_events(raw)
    return values, raw.times, join_edges(raw), _tagged(events), False, []


def _from_epochs(data: Any, picks: Array, sfreq: float) -> tuple:
    unlocked = []
    if isinstance(data, mne.BaseEpochs):
        check_series(len(picks), len(data.events) * len(data.times))
        epochs = loaded(data)
        rows, tmax = without_overlap(epochs, np.arange(len(epochs)))
        times = epochs.times[epochs.times <= tmax]
        values = epochs.get_data(picks, item=rows)[..., : len(times)]
        events, baselined = epoch_events(epochs).pick(rows), epochs.baseline is not None
        unlocked = [unlocked_events(epochs, rows)]
    else:
        check_series(len(picks), data.shape[0] * data.shape[2])
        values, times = data[:, picks], np.arange(data.shape[2]) / sfreq
        n = len(data) if len(data) > 1 else 0
        events, baselined = (Events(np.zeros(n), np.zeros(n), np.full(n, "epoch", object)), False)
    values = real_array(values, "data")
    return (
        values.swapaxes(0, 1).reshape(len(picks), -1),
        np.tile(times, len(values)),
        edges_of([len(times)] * len(values)),
        _tagged(events),
        baselined or starts_at_zero(np.where(np.isfinite(values[:4]), values[:4], 0)),
        unlocked,
    )


def _tagged(events: Events) -> Events:
    names = np.empty(len(events.names), object)
    for k, name in enumerate(events.names):
        names[k] = (name, *name.split("/"))
    return events._replace(names=names)


def _array(data: Any) -> Array:
    if isinstance(data, str | bytes) or not hasattr(data, "__len__"):
        raise TypeError(
            f"data must be a Raw, Epochs or an array, got {type(data).__name__}. Open files "
            "with MNE's readers; for derived signals, pass their to_raw()."
        )
    data = np.asanyarray(data)
    if data.ndim not in (2, 3) or not data.size:
        raise ValueError(
            "data must have shape (n_signals, n_times) or (n_epochs, n_signals, n_times), "
            f"got {data.shape}."
        )
    if data.shape[-2] > data.shape[-1] and (data.ndim == 2 or data.shape[-1] < 12):
        raise ValueError(
            f"data has {data.shape[-2]} signals of {data.shape[-1]} samples. Time must be "
            "the last axis: transpose it."
        )
    return data if data.ndim == 3 else data[None]


def _names(names: Sequence[str] | None, count: int) -> list[str]:
    given = [str(name) for name in (range(count) if names is None else names)]
    if len(given) != count or len(set(given)) != count:
        raise ValueError(f"names must be {count} different names, one a signal, got {given}.")
    return given
