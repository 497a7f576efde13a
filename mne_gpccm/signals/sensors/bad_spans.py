"""The samples that a recording's annotations mark as bad."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import mne
import numpy as np

from ...core.series import covered
from ...core.typing import Array


class BadSpans(NamedTuple):
    """Spans as (start, stop) samples, in arrays of shape (n_spans, 2)."""

    shared: Array
    """Those that hold for every channel."""
    by_channel: dict[str, Array]
    """Those of annotations that name their channels."""

    def mask(self, channels: Sequence[str], start: int, stop: int) -> Array:
        """Mark the bad samples from ``start`` up to ``stop``, with a row per channel."""
        bad = np.tile(covered(self.shared - start, stop - start), (len(channels), 1))
        for row, name in zip(bad, channels):
            if name in self.by_channel:
                row |= covered(self.by_channel[name] - start, stop - start)
        return bad

    def blanked(self, data: Array, channels: Sequence[str], start: int) -> Array:
        """Return samples that begin at ``start``, with NaN in place of the bad ones."""
        if not len(self.shared) and self.by_channel.keys().isdisjoint(channels):
            return data
        return np.where(self.mask(channels, start, start + data.shape[1]), np.nan, data)


def bad_samples(raw: mne.io.BaseRaw, channels: Sequence[str] | None = None) -> Array:
    """Mark every sample that a BAD annotation touches.

    With ``channels`` the shape is (n_channels, n_times), and an annotation that names its
    channels holds for those alone. Without, it is (n_times,), for the spans that hold for all.
    """
    spans = raw_bad_spans(raw)
    if channels is None:
        return covered(spans.shared, raw.n_times)
    return spans.mask(channels, 0, raw.n_times)


def raw_bad_spans(raw: mne.io.BaseRaw) -> BadSpans:
    """Read the BAD annotations of a Raw."""
    marks = raw.annotations
    bad = _is_bad(marks)
    spans = _samples(marks.onset[bad] - raw.first_time, marks.duration[bad], raw.info["sfreq"])
    return _by_channel(spans, marks.ch_names[bad], raw.ch_names)


def epochs_bad_spans(epochs: mne.BaseEpochs, rows: Array) -> BadSpans:
    """Read the BAD annotations inside some rows of Epochs, as if joined end to end."""
    marks = epochs.annotations
    if marks is None or not _is_bad(marks).any():
        return BadSpans(np.empty((0, 2), int), {})
    marks = marks[_is_bad(marks)]
    # MNE places annotations in epochs without their channels, so these go along as extras.
    extras = [{"row": row} for row in range(len(marks))]
    numbered = mne.Annotations(marks.onset, marks.duration, "BAD", marks.orig_time, extras=extras)
    inside = copy.copy(epochs).set_annotations(numbered).get_annotations_per_epoch(with_extras=True)
    found = [
        (place, onset - epochs.tmin, duration, extra["row"])
        for place, row in enumerate(rows)
        for onset, duration, _, extra in inside[row]
    ]
    places, onsets, durations, sources = np.reshape(found, (-1, 4)).T
    n_times = len(epochs.times)
    spans = _samples(onsets, durations, epochs.info["sfreq"]).clip(0, n_times)
    spans += n_times * places.astype(int)[:, None]
    return _by_channel(spans, marks.ch_names[sources.astype(int)], epochs.ch_names)


def _is_bad(marks: mne.Annotations) -> Array:
    # BrainVision files keep an annotation as a marker of the type Comment.
    names = [str(name).removeprefix("Comment/") for name in marks.description]
    return np.array([n.lower().startswith("bad") and n != "BAD boundary" for n in names], bool)


def _samples(onsets: Array, durations: Array, sfreq: float) -> Array:
    first = np.floor(onsets * sfreq + 0.01)
    last = np.ceil((onsets + np.nan_to_num(durations)) * sfreq - 0.01)
    return np.c_[first, last + 1].astype(int)


def _by_channel(spans: Array, named: Array, channels: list[str]) -> BadSpans:
    shared = np.array([not names or set(names) >= set(channels) for names in named], bool)
    rows: dict[str, list[int]] = {}
    for row in np.flatnonzero(~shared).tolist():
        for name in named[row]:
            rows.setdefault(name, []).append(row)
    return BadSpans(spans[shared], {name: spans[own] for name, own in rows.items()})
