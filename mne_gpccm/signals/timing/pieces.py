"""Cut two recordings into the pieces in which their clocks are known."""

from itertools import pairwise
from typing import NamedTuple

import mne
import numpy as np

from ...core.typing import Array
from .events import Events, read_breaks, read_events
from .fitting import Match, all_pairs
from .triggers import is_shared


class Piece(NamedTuple):
    """A stretch that both recorded without a break; times are on the EEG clock."""

    start: float
    stop: float
    offset: float  # EEG time = offset + rate * fNIRS time
    rate: float
    nirs_samples: slice


class Run(NamedTuple):
    """A recording, or one of the runs that it was joined from.

    Its own time starts at zero, and goes on through breaks whose length is known.
    """

    step: float
    edges: Array
    """The first sample of each unbroken segment, then the end."""
    lengths: Array
    """The time that is missing between segments; NaN where it is not known."""
    concatenated: Array
    events: Events
    """In the file's time."""

    @staticmethod
    def of(raw: mne.io.BaseRaw) -> "Run":
        """Take a whole recording."""
        breaks = read_breaks(raw)
        edges = np.r_[0, breaks.samples, raw.n_times]
        return Run(1 / raw.info["sfreq"], edges, *breaks[1:], read_events(raw))

    @property
    def shifts(self) -> Array:
        """By segment, the run's time less the file's."""
        return np.r_[0, np.nan_to_num(self.lengths).cumsum()] - self.edges[0] * self.step

    @property
    def duration(self) -> float:
        """The run's time at its end."""
        return float(self.edges[-1] * self.step + self.shifts[-1])

    @property
    def open_breaks(self) -> Array:
        """The run's times at the breaks of unknown length."""
        return (self.edges[1:-1] * self.step + self.shifts[:-1])[np.isnan(self.lengths)]

    @property
    def triggers(self) -> Events:
        """The events in the run's time."""
        segments = ((self.edges[1:-1] - 0.5) * self.step).searchsorted(self.events.onsets)
        return self.events.shifted(self.shifts[segments])

    def in_file(self, times: Array) -> Array:
        """Turn the run's times into the file's; one inside a break falls on the break."""
        stops = self.edges[1:] * self.step
        segments = (self.edges[1:-1] * self.step + self.shifts[1:]).searchsorted(times, "right")
        return np.minimum(times - self.shifts[segments], np.r_[stops[:-1], np.inf][segments])

    def split(self) -> "list[Run]":
        """Cut at the breaks of unknown length."""
        runs = []
        cuts = [0, *(1 + np.flatnonzero(np.isnan(self.lengths))), len(self.edges) - 1]
        for low, high in pairwise(cuts):
            start, stop = self.events.onsets.searchsorted(
                (self.edges[[low, high]] - 0.5) * self.step
            )
            inner, events = slice(low, high - 1), self.events.pick(slice(start, stop))
            edges = self.edges[low : high + 1]
            runs.append(
                Run(self.step, edges, self.lengths[inner], self.concatenated[inner], events)
            )
        return runs


class Reach(NamedTuple):
    """How far a match holds, as (start, stop) in each run's own time."""

    match: Match
    eeg: tuple[float, float] = (-np.inf, np.inf)
    nirs: tuple[float, float] = (-np.inf, np.inf)


def reaches(eeg: Run, nirs: Run, matches: list[Match]) -> list[Reach]:
    """Carry each match past its outer triggers for as long as nothing speaks against it.

    Samples were lost somewhere between two matches. A marked break says where; without
    one, all that lies between their triggers is in doubt.
    """
    triggers = eeg.triggers, nirs.triggers
    breaks = eeg.open_breaks, nirs.open_breaks
    missed = [_missed(*own) for own in zip(triggers, all_pairs(matches))]
    onsets = triggers[0].onsets, triggers[1].onsets
    matches = [part for match in matches for part in _confirmed(match, *onsets, missed)]
    spans = [np.array([onsets[0][m.first[[0, -1]]], onsets[1][m.second[[0, -1]]]]) for m in matches]
    ends = np.array([[-np.inf, np.inf]] * 2)
    found = []
    for k, (match, span) in enumerate(zip(matches, spans)):
        before = spans[k - 1][:, 1] if k else ends[:, 0]
        after = spans[k + 1][:, 0] if k + 1 < len(spans) else ends[:, 1]
        starts = -_limits(-span[:, 0], -before, [-b for b in breaks], [-m for m in missed])
        stops = _limits(span[:, 1], after, list(breaks), missed)
        found.append(Reach(match, (starts[0], stops[0]), (starts[1], stops[1])))
    return found


def cut(eeg: Run, nirs: Run, reached: list[Reach]) -> list[Piece]:
    """Cut at every break of either recording, and give times as the files have them."""
    pieces: list[Piece] = []
    eeg_segments = list(zip(pairwise(eeg.edges * eeg.step), eeg.shifts))
    nirs_segments = list(zip(pairwise(nirs.edges), nirs.shifts))
    for match, eeg_span, nirs_span in reached:
        for (eeg_start, eeg_stop), eeg_shift in eeg_segments:
            for samples, nirs_shift in nirs_segments:
                span = (np.array(nirs_span) - nirs_shift) / nirs.step
                low, high = np.clip(span, *samples).round().astype(int).tolist()
                offset = float(match.mapped(nirs_shift) - eeg_shift)
                start = max(eeg_start, eeg_span[0] - eeg_shift, pieces[-1].stop if pieces else 0)
                start = max(start, offset + match.rate * low * nirs.step)
                stop = min(
                    eeg_stop, eeg_span[1] - eeg_shift, offset + match.rate * high * nirs.step
                )
                if stop > start:
                    pieces.append(Piece(start, stop, offset, match.rate, slice(low, high)))
    return pieces


def _missed(triggers: Events, matched: Array) -> Array:
    """Return the times of the triggers that should have had a match, and have none."""
    missed = is_shared(triggers.names, matched)
    missed[matched] = False
    # Cropping moves the onset of an event that is under way to the first sample.
    missed &= triggers.onsets > 1e-3
    return triggers.onsets[missed]


def _confirmed(match: Match, first: Array, second: Array, missed: list[Array]) -> list[Match]:
    """Split a match where the triggers of both recordings fail to meet for a while.

    One or two pairs that lie beyond such misses may be luck, and are dropped.
    """
    between = np.minimum(
        np.diff(missed[0].searchsorted(first[match.first])),
        np.diff(missed[1].searchsorted(second[match.second])),
    )
    places = np.arange(1, match.size)
    outer = (places == 1) | (places == match.size - 1)
    parts = np.split(np.arange(match.size), places[between > np.where(outer, 0, 1)])
    parts = [part for part in parts if len(part) > 2] or [np.arange(match.size)]
    return [match._replace(first=match.first[part], second=match.second[part]) for part in parts]


def _limits(last: Array, following: Array, breaks: list[Array], missed: list[Array]) -> Array:
    """Find, for each recording, how far a match holds after its last trigger."""

    def earliest(times: list[Array]) -> Array:
        between = (t[(t > low) & (t <= high)] for t, low, high in zip(times, last, following))
        return np.array([own.min(initial=np.inf) for own in between])

    marked = earliest(breaks)
    # Triggers that both recordings have, but that do not meet, show a loss as well.
    if (earliest(missed) < marked).all():
        return last
    if np.isfinite(marked).any():
        return np.minimum(marked, following)
    return last if np.isfinite(following).all() else following
