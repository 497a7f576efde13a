"""Match the rows of two Epochs, and see how single epochs were treated."""

import mne
import numpy as np

from ...core.typing import Array
from .align import tolerance_for
from .events import Events, annotated_events
from .triggers import match_triggers


def loaded(epochs: mne.BaseEpochs) -> mne.BaseEpochs:
    """Load a copy if need be: reading drops bad epochs from the object itself."""
    return epochs if epochs.preload else epochs.copy().load_data()


def epoch_events(epochs: mne.BaseEpochs) -> Events:
    """Return the epochs' events, a row each."""
    names = {code: name for name, code in epochs.event_id.items()}
    return Events(
        epochs.events[:, 0] / epochs.info["sfreq"],
        np.zeros(len(epochs.events)),
        np.array([names[code] for code in epochs.events[:, 2]], object),
    )


def unlocked_events(epochs: mne.BaseEpochs, rows: Array) -> tuple[Array, Events]:
    """Return when epochs of fixed length were cut, and the events that they ignore.

    Such epochs are a continuous recording, and their mean response holds none of its task.
    """
    samples, events = epochs.events[rows, 0], annotated_events(epochs)
    gaps = np.diff(samples)
    fixed = len(gaps) and gaps.min() > 0 and np.median(gaps) <= len(epochs.times) + 1
    fixed = fixed and np.median(np.abs(gaps - np.median(gaps))) <= 1
    chosen = np.full(len(events.onsets), bool(fixed and len(epochs.event_id) == 1))
    return samples / epochs.info["sfreq"], events.pick(chosen)


def match_epochs(eeg: mne.BaseEpochs, nirs: mne.BaseEpochs) -> tuple[Array, Array]:
    """Return the rows of each that belong to the same events, in order of time."""
    first, second = epoch_events(eeg), epoch_events(nirs)
    tolerance = tolerance_for(1 / eeg.info["sfreq"], 1 / nirs.info["sfreq"])
    _, *rows = np.intersect1d(eeg.selection, nirs.selection, return_indices=True)
    if len(eeg.drop_log) == len(nirs.drop_log) and _same_rhythm(
        first.onsets[rows[0]], second.onsets[rows[1]], tolerance
    ):
        return rows[0], rows[1]
    # A trigger that one recorder missed shifts every later entry of its selection.
    orders = [np.argsort(events.onsets) for events in (first, second)]
    matches = match_triggers(first.pick(orders[0]), second.pick(orders[1]), tolerance)
    if len(matches) != 1:
        raise ValueError(
            "Cannot tell which EEG and fNIRS epochs belong together: they come from "
            f"different lists of events, whose times match in {len(matches)} ways. "
            "Cut both from the same events, or pass the Raw recordings with condition=."
        )
    return orders[0][matches[0].first], orders[1][matches[0].second]


def without_overlap(epochs: mne.BaseEpochs, rows: Array) -> tuple[Array, float]:
    """Choose epochs and a last time so that no sample counts twice.

    Returns positions in ``rows``, and the time in s at which to end the epochs.
    """
    samples, n_times = epochs.events[rows, 0], len(epochs.times)
    gaps = np.diff(samples)
    # Event samples may be made up, or of another rate: believe only data that repeat.
    if not len(gaps) or not _repeats(epochs, rows[gaps.argmin() :][:2], gaps.min()):
        return np.arange(len(rows)), epochs.times[-1]
    length = max(gaps.min(), n_times // 2)
    keep = [0]
    for k in range(1, len(rows)):
        if samples[k] - samples[keep[-1]] >= length:
            keep.append(k)
    return np.array(keep), epochs.times[length - 1]


def starts_at_zero(data: Array) -> bool:
    """Detect a baseline in (n_epochs, n_channels, n_times): a start that sums to zero."""
    data = np.nan_to_num(data[:4])
    sums = np.abs(data.cumsum(axis=2)).max(axis=0)
    sizes = np.abs(data).cumsum(axis=2).min(axis=0)
    return bool(len(data) > 2 and np.any(sums < 1e-5 * sizes))


def _same_rhythm(first: Array, second: Array, tolerance: float) -> bool:
    """Compare intervals up to a factor, since resampling leaves event samples as is."""
    if len(first) < 2:
        return len(first) == 1
    a, b = np.diff(first), np.diff(second)
    scale = np.median(a[b != 0] / b[b != 0]) if b.any() else 1
    return bool(np.mean(np.abs(a - scale * b) <= 2 * tolerance * max(scale, 1)) >= 0.85)


def _repeats(epochs: mne.BaseEpochs, two: Array, gap: int) -> bool:
    if not 0 < gap < len(epochs.times) - 2:
        return False
    first, second = np.diff(np.nan_to_num(epochs.get_data("all", item=two)))
    tail, head = first[:, gap:], second[:, :-gap]
    return bool(np.abs(tail - head).sum() < 0.1 * np.abs(tail).sum())
