"""Events, bad spans and joins of a Raw, in seconds from its first sample."""

from typing import Any, NamedTuple

import mne
import numpy as np

from ...core.typing import Array

MAX_STIM_EVENTS = 20_000


class Events(NamedTuple):
    """Events in order of onset."""

    onsets: Array
    durations: Array
    names: Array

    def pick(self, which: Array) -> "Events":
        """Keep some of them."""
        return Events(*(field[which] for field in self))

    @staticmethod
    def joined(parts: "list[Events]") -> "Events":
        """Merge lists of events."""
        onsets, durations, names = (np.concatenate(field) for field in zip(*parts))
        return Events(onsets, durations, names).pick(np.argsort(onsets, kind="stable"))


def read_events(raw: mne.io.BaseRaw) -> Events:
    """Collect annotations that mark no bad span or join, and stim channels' pulses."""
    events = annotated_events(raw)
    for pick in mne.pick_types(raw.info, stim=True, exclude="bads"):
        codes = np.nan_to_num(raw.get_data([pick])[0])
        rises = 1 + np.flatnonzero((codes[1:] != codes[:-1]) & (codes[1:] > 0))
        if len(rises) > MAX_STIM_EVENTS:  # an analogue line, not a list of events
            continue
        names = np.array([f"{code:g}" for code in codes[rises]], object)
        pulses = Events(rises / raw.info["sfreq"], np.zeros(len(rises)), names)
        # A reader may give one trigger both as an annotation and as a pulse.
        gaps = np.abs(nearest_in(events.onsets, pulses.onsets)[1])
        events = Events.joined([events, pulses.pick(gaps > 1.5 / raw.info["sfreq"])])
    return events


def annotated_events(recording: Any) -> Events:
    """Return the annotations of a Raw, or of Epochs, that mark no bad span or join."""
    marks = _annotations(recording)
    return marks.pick(~_starts(marks.names, "bad", "edge", "new segment"))


def join_edges(raw: mne.io.BaseRaw) -> Array:
    """Return the first sample of each piece that was recorded in one go, then the end."""
    marks = _annotations(raw)
    joins = _starts(marks.names, "edge", "bad boundary", "new segment", "boundary")
    samples = np.round(marks.onsets[joins] * raw.info["sfreq"]).astype(int)
    inside = samples[(samples > 1) & (samples < raw.n_times - 1)]
    return np.unique(np.r_[0, inside, raw.n_times])


def nearest_in(ordered: Array, times: Array) -> tuple[Array, Array]:
    """For each time, find the nearest of the ordered times, and that minus it."""
    if not len(ordered):
        return np.zeros(len(times), int), np.full(len(times), np.inf)
    index = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, times)
    return index, ordered[index] - times


def _annotations(recording: Any) -> Events:
    marks = recording.annotations or mne.Annotations([], [], [])
    first = recording.first_time if isinstance(recording, mne.io.BaseRaw) else 0
    # BrainVision files keep an annotation as a marker of the type Comment.
    names = np.array([str(name).removeprefix("Comment/") for name in marks.description], object)
    return Events(marks.onset - first, np.nan_to_num(marks.duration), names)


def _starts(names: Array, *prefixes: str) -> Array:
    return np.array([name.lower().startswith(prefixes) for name in names], bool)
