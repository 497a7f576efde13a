"""Model what is locked to events: a common cause that reaches signals at different delays."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...core.checks import check_choice
from ...core.series import Series
from ...core.typing import Array
from ..timing.events import Events
from .regression import MAX_REGRESSORS

Task = str | Collection[str] | None
MIN_REPEATS = 3
LEAD, TAIL, LONGEST = 3.0, 30.0, 90.0  # s


def event_names(events: Events) -> list[str]:
    """List every name that an event goes by; events are named by tuples."""
    return sorted({name for names in events.names for name in names})


def task_events(events: Events, task: Task) -> Events:
    """Keep the events that ``task`` asks for."""
    if isinstance(task, str) and task == "auto":
        return events
    wanted = [] if task is None else [task] if isinstance(task, str) else task
    if not isinstance(wanted, Collection):
        raise TypeError(f'task must be "auto", None or event names, got {task!r}.')
    for name in wanted:
        check_choice(name, "task event", event_names(events))
    return events.pick(np.array([not set(n).isdisjoint(wanted) for n in events.names], bool))


def repeated_names(events: Events) -> list[str]:
    """List the events that occur often enough, alone or pooled, to be regressed out."""
    names = list(events.names)
    kinds = [kind for kind in _kinds(names) if sum(n in kind for n in names) >= MIN_REPEATS]
    return sorted({name[0] for kind in kinds for name in kind})


def task_design(series: Series, events: Events, spacing: float) -> Array:
    """Give each repeated kind of event a response of free shape, knots ``spacing`` apart."""
    to_next = np.diff(events.onsets, append=np.inf)
    responses: list[tuple[Array, float]] = []
    rows: list[Array] = [np.empty((0, len(series.times)))]
    for kind in _kinds(list(events.names)):
        own = np.array([name in kind for name in events.names], bool)
        if own.sum() < MIN_REPEATS:
            continue
        onsets, durations, _ = events.pick(own)
        if np.ptp(durations) > spacing or durations.max() > TAIL:
            responses += [(onsets, TAIL), (onsets + durations, TAIL)]
            begun, ended = (
                np.sort(t).searchsorted(series.times) for t in (onsets, onsets + durations)
            )
            rows.append((begun - ended)[None])
        else:
            # A marker without a duration may begin a task of any length.
            pause = min(np.median(to_next[own][:-1]), LONGEST)
            responses.append((onsets, max(durations.max() + TAIL, pause)))
    budget = min(MAX_REGRESSORS, len(series.times) / series.sfreq / spacing / 4)
    needed = sum(length + LEAD for _, length in responses)
    if needed > budget * spacing and len(responses) > 2:
        # Too many kinds for fine shapes: they share one, and differ coarsely.
        budget /= 2
        fine = max(spacing, (TAIL + LEAD) / budget)
        rows.append(_tents(series.times, events.onsets, TAIL, fine))
    spacing = max(spacing, needed / budget)
    rows += [_tents(series.times, *response, spacing) for response in responses]
    return np.vstack(rows)


def unlocked_design(
    series: Series, runs: list[tuple[Array, Events]], centred: bool, spacing: float
) -> Array:
    """Model events that epochs are not locked to; a run is (its epochs' onsets, its events).

    The rows lose what the series have lost, or regression would bring it back into both.
    """
    starts = 1e7 * np.arange(len(runs))  # s, so that no response reaches another run
    onsets = np.concatenate([start + own for start, (own, _) in zip(starts, runs)])
    events = Events.joined(
        [e._replace(onsets=start + e.onsets) for start, (_, e) in zip(starts, runs)]
    )
    times = onsets.repeat(np.diff(series.edges)) + series.times
    design = replace(series, data=task_design(replace(series, times=times), events, spacing))
    epochs = _by_epoch(subtract_levels(design) if centred else design)
    rows = (epochs - epochs.mean(axis=1, keepdims=True)).reshape(design.data.shape)
    # An event that is locked after all leaves only the rounding of its onsets.
    return rows[rows.std(axis=1) > 0.3 * design.data.std(axis=1)]


def subtract_evoked(series: Series, names: Array, wanted: Collection) -> Series:
    """Subtract the wanted conditions' mean responses; ``names`` is by epoch."""
    epochs = _by_epoch(series).copy()
    n_means = 0
    for kind in _kinds([name for name in names if name in wanted]):
        own = np.array([name in kind for name in names], bool)
        if own.sum() >= MIN_REPEATS:
            seen = np.isfinite(epochs[:, own]).sum(axis=1, keepdims=True)
            total = np.nansum(epochs[:, own], axis=1, keepdims=True)
            epochs[:, own] -= total / np.where(seen > 1, seen, np.nan)
            n_means += 1
    data = epochs.reshape(series.data.shape)
    return replace(series, data=data, leverage=series.leverage + n_means / len(names))


def subtract_levels(series: Series) -> Series:
    """Centre each epoch.

    A baseline taken from an epoch's start carries that time into all later ones, which
    is a direction. It cannot be undone, but centring leaves no trace of it.
    """
    epochs = _by_epoch(series)
    seen = np.maximum(np.isfinite(epochs).sum(axis=2, keepdims=True), 1)
    epochs = epochs - np.nansum(epochs, axis=2, keepdims=True) / seen
    return replace(series, data=epochs.reshape(series.data.shape))


def _kinds(names: list) -> list[set]:
    """Give each repeated name a response of its own, and pool the rare ones."""
    counts = Counter(names)
    rare = {name for name, count in counts.items() if count < MIN_REPEATS}
    return [*({name} for name in counts if name not in rare), rare]


def _by_epoch(series: Series) -> Array:
    return series.data.reshape(len(series.data), len(series.edges) - 1, series.edges[1])


def _tents(times: Array, onsets: Array, length: float, spacing: float) -> Array:
    n_knots = int(np.ceil((length + LEAD) / spacing)) + 1
    design = np.zeros((n_knots + 1, len(times)))
    for onset in onsets - LEAD:
        inside = np.arange(*times.searchsorted([onset, onset + (n_knots - 1) * spacing]))
        knot, part = np.divmod((times[inside] - onset) / spacing, 1)
        design[knot.astype(int), inside] += 1 - part
        design[knot.astype(int) + 1, inside] += part
    return design[1:-2]  # a response starts and ends at zero
