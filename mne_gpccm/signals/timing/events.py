"""Events and breaks of a recording, in seconds from its first sample."""

from typing import NamedTuple

import mne
import numpy as np

from ...core.typing import Array
from .stim import stim_codes

MARKER = 2.0  # s; an event up to this long marks where something begins
COMBINED_STIM = ("STI101", "STI 014")  # these hold the other stim channels as bits
CONCATENATED = "bad boundary"
BREAKS = (CONCATENATED, "edge boundary", "edge", "boundary", "new segment")


class Events(NamedTuple):
    """Events in order of onset. Names are text as read, and a ``Label`` each after that."""

    onsets: Array
    durations: Array
    names: Array

    def pick(self, which: Array | slice) -> "Events":
        """Keep some of them."""
        return Events(*(field[which] for field in self))

    def shifted(self, seconds: float | Array) -> "Events":
        """Move them later."""
        return self._replace(onsets=self.onsets + seconds)

    @staticmethod
    def joined(parts: "list[Events]") -> "Events":
        """Merge lists of events."""
        onsets, durations, names = (np.concatenate(field) for field in zip(*parts))
        return Events(onsets, durations, names).pick(np.argsort(onsets, kind="stable"))


class Breaks(NamedTuple):
    """Where a recording is marked as paused, cut or joined."""

    samples: Array
    """The first sample after each break."""
    lengths: Array
    """The time that is missing there, in s; NaN where the file does not say."""
    concatenated: Array
    """Whether :func:`mne.concatenate_raws` made it."""


def read_events(raw: mne.io.BaseRaw) -> Events:
    """Collect annotations that mark no bad span or break, and stim channels' codes."""
    events, sfreq = annotated_events(raw), raw.info["sfreq"]
    picks = mne.pick_types(raw.info, stim=True, exclude="bads").tolist()
    for pick in [pick for pick in picks if raw.ch_names[pick] in COMBINED_STIM][:1] or picks:
        codes = stim_codes(raw.get_data([pick])[0], sfreq)
        names = np.array([f"{value:.15g}" for value in codes.values], object)
        # A reader may give one trigger both as an annotation and as a pulse.
        twins, gaps = nearest_in(events.onsets, codes.onsets)
        known = np.abs(gaps) <= 1.5 / sfreq
        np.maximum.at(events.durations, twins[known], codes.durations[known])
        events = Events.joined([events, Events(codes.onsets, codes.durations, names).pick(~known)])
    return events


def annotated_events(recording: mne.io.BaseRaw | mne.BaseEpochs) -> Events:
    """Return the annotations that mark no bad span or break."""
    marks = _annotations(recording)
    bad = np.array([name.lower().startswith("bad") for name in marks.names], bool)
    return marks.pick(~bad & ~_among(marks.names, BREAKS))


def read_breaks(raw: mne.io.BaseRaw) -> Breaks:
    """Find the breaks, with the length that EEGLAB keeps as a boundary's duration."""
    marks, sfreq = _annotations(raw), raw.info["sfreq"]
    # EEGLAB marks the point halfway between two samples.
    places = np.floor(marks.onsets * sfreq + 0.51).astype(int)
    inside = _among(marks.names, BREAKS) & (places > 1) & (places < raw.n_times - 1)
    marks, (samples, which) = marks.pick(inside), np.unique(places[inside], return_inverse=True)
    # BrainVision gives every marker one sample, and MNE cuts durations at the data's end.
    stated = (marks.durations * sfreq > 1.5) & (
        marks.onsets + marks.durations < (raw.n_times - 1) / sfreq
    )
    lengths = np.full(len(samples), np.nan)
    np.fmax.at(lengths, which[stated], marks.durations[stated])
    concatenated = np.isin(np.arange(len(samples)), which[_among(marks.names, (CONCATENATED,))])
    return Breaks(samples, lengths, concatenated)


def join_edges(raw: mne.io.BaseRaw) -> Array:
    """Return the first sample of each piece that was recorded in one go, then the end."""
    return np.r_[0, read_breaks(raw).samples, raw.n_times]


def nearest_in(ordered: Array, times: Array) -> tuple[Array, Array]:
    """For each time, find the nearest of the ordered times, and that minus it."""
    if not len(ordered):
        return np.zeros(np.shape(times), int), np.full(np.shape(times), np.inf)
    index = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, times)
    return index, ordered[index] - times


def _annotations(recording: mne.io.BaseRaw | mne.BaseEpochs) -> Events:
    marks = recording.annotations or mne.Annotations([], [], [])
    first = recording.first_time if isinstance(recording, mne.io.BaseRaw) else 0
    # BrainVision files keep an annotation as a marker of the type Comment.
    names = np.array([str(name).removeprefix("Comment/") for name in marks.description], object)
    return Events(marks.onset - first, np.nan_to_num(marks.duration), names)


def _among(names: Array, choices: tuple[str, ...]) -> Array:
    """Compare whole names, since a task may be called "edge_detection"."""
    plain = (name.lower().replace("_", " ").strip() for name in names)
    return np.array(
        [("new segment" if n.startswith("new segment/") else n) in choices for n in plain], bool
    )
