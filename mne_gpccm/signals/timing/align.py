"""Put two Raw recordings on one clock. A timing error would be read as a direction."""

from collections import Counter
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, TypedDict

import mne
import numpy as np

from ...core.checks import check_choice
from ...core.typing import Array
from .events import Events, join_edges, nearest_in, read_events
from .triggers import Match, match_triggers

REMEDY = (
    'Pass align="start" if the recordings began together, or align=<seconds>: the time '
    "on the EEG clock at which the fNIRS recording began."
)


class Alignment(TypedDict, total=False):
    """How one run's clocks were aligned, as a result records it."""

    by: str
    offset: float
    drift: float
    eeg_triggers: int
    nirs_triggers: int
    matched_triggers: int
    largest_residual: float
    eeg_epochs: int
    nirs_epochs: int
    matched_epochs: int


class Piece(NamedTuple):
    """A stretch that both recorded without a break; times are on the EEG clock."""

    start: float
    stop: float
    offset: float  # EEG time = offset + rate * fNIRS time
    rate: float
    nirs_samples: slice
    events: Events  # named (EEG name, fNIRS name)


class _Part(NamedTuple):
    start: float
    stop: float
    step: float
    events: Events


def align_raws(
    eeg: mne.io.BaseRaw, nirs: mne.io.BaseRaw, align: str | float
) -> tuple[list[Piece], list[Alignment]]:
    """Return the pieces that both recorded, and how each clock was found."""
    check_align(align)
    edges = [join_edges(raw) for raw in (eeg, nirs)]
    events = [read_events(raw) for raw in (eeg, nirs)]
    # Runs that were joined in both recordings each have a clock of their own.
    apart = len(edges[0]) == len(edges[1]) and isinstance(align, str)
    runs = [list(pairwise(own)) if apart else [(own[0], own[-1])] for own in edges]
    pieces, reports = [], []
    for spans in zip(*runs):
        first, second = map(_part, (eeg, nirs), events, spans)
        match, how = _clock(first, second, "start" if eeg is nirs else align)
        cut = _cut(first, second, match, edges, spans)
        if how == "triggers" and len(cut) > 1:
            _check_each_piece(cut, first.events.onsets[match.first])
        pieces += cut
        reports.append(_report(first, second, match, how))
    if not pieces:
        raise ValueError(
            f"The recordings do not overlap: the EEG lasts {eeg.times[-1]:g} s, and the "
            f"fNIRS, of {nirs.times[-1]:g} s, would begin at {reports[0]['offset']:g} s. "
            "Check align, and that they are of one session."
        )
    return pieces, reports


def check_align(align: Any) -> None:
    """Refuse anything but a name or a finite time."""
    if isinstance(align, bool) or not isinstance(align, Real) or not np.isfinite(float(align)):
        check_choice(align, "align (a time in s also serves)", ("auto", "start"))


def tolerance_for(*steps: float) -> float:
    """Allow each recorder to be a sample late, and some jitter on the line."""
    return sum(steps) + 0.06


def _part(raw: mne.io.BaseRaw, events: Events, span: tuple[int, int]) -> _Part:
    step = 1 / raw.info["sfreq"]
    start, stop = span[0] * step, span[1] * step
    inside = (events.onsets >= start - step / 2) & (events.onsets < stop - step / 2)
    return _Part(start, stop, step, events.pick(inside))


def _clock(first: _Part, second: _Part, align: str | float) -> tuple[Match, str]:
    together = first.start - second.start
    if align != "auto":
        return _told(first, second, together if align == "start" else float(align)), "given"
    tolerance = tolerance_for(first.step, second.step)
    lengths = [part.stop - part.start for part in (first, second)]
    as_long = abs(lengths[0] - lengths[1]) <= tolerance
    matches = match_triggers(first.events, second.events, tolerance)
    if len(matches) == 1:
        return matches[0], "triggers"
    told = _told(first, second, together)
    if as_long and matches and len(told.first) >= len(matches[0].first):
        return told, "same duration and triggers"
    if matches:
        offsets = ", ".join(f"{m.offset:.2f}" for m in matches[:5])
        raise ValueError(
            "The triggers are ambiguous: they are spaced so evenly that they match at "
            f"several offsets, such as {offsets} s. {REMEDY}"
        )
    counts = [len(part.events.onsets) for part in (first, second)]
    if as_long and (min(counts) == len(told.first) or min(counts) == 0):
        return told, "same duration"
    if as_long and min(counts) < 3 and counts[0] != counts[1]:
        return told, "same duration"
    found = "their triggers do not match" if min(counts) > 1 else "too few triggers"
    raise ValueError(
        f"Cannot align the recordings: {found} ({counts[0]} in the EEG, of "
        f"{lengths[0]:g} s; {counts[1]} in the fNIRS, of {lengths[1]:g} s). {REMEDY}"
    )


def _told(first: _Part, second: _Part, offset: float) -> Match:
    a, b = first.events.onsets, second.events.onsets + offset
    index, gaps = nearest_in(a, b)
    close = np.flatnonzero(np.abs(gaps) <= tolerance_for(first.step, second.step))
    return Match(offset, 1.0, index[close], close, np.abs(gaps[close]).max(initial=0))


def _cut(
    first: _Part, second: _Part, match: Match, edges: list[Array], spans: tuple
) -> list[Piece]:
    events = _merged(first.events, second.events, match)
    own = [e[(e >= span[0]) & (e <= span[1])] for e, span in zip(edges, spans)]
    pieces = []
    for a, b in pairwise(own[0]):
        for c, d in pairwise(own[1]):
            start = max(a * first.step, match.offset + match.rate * c * second.step)
            stop = min(b * first.step, match.offset + match.rate * d * second.step)
            if stop > start:
                pieces.append(Piece(start, stop, *match[:2], slice(c, d), events))
    return pieces


def _merged(first: Events, second: Events, match: Match) -> Events:
    """Name each event as both recorders do, and restore those that one of them lost."""
    twins = list(zip(first.names[match.first], second.names[match.second]))
    parts = []
    for side, (events, matched) in enumerate(zip((first, second), match[2:4])):
        usual = {twin[side]: twin for twin, _ in Counter(twins).most_common()[::-1]}
        names = np.empty(len(events.names), object)
        for k, name in enumerate(events.names):
            names[k] = usual.get(name, (name, name))
        for k, twin in zip(matched, twins):
            names[k] = twin
        parts.append(Events(events.onsets, events.durations.copy(), names))
    parts[0].durations[match.first] = np.maximum(
        first.durations[match.first], second.durations[match.second]
    )
    for name in set(twins):  # a restored event lasts as long as its kind does
        lasts = np.median([d for d, n in zip(*parts[0][1:]) if n == name])
        for part, matched in zip(parts, match[2:4]):
            lone = np.array([n == name for n in part.names]) & (part.durations == 0)
            lone[matched] = False
            part.durations[lone] = lasts
    only = parts[1].pick(np.setdiff1d(np.arange(len(second.onsets)), match.second))
    moved = only._replace(onsets=match.offset + match.rate * only.onsets)
    return Events.joined([parts[0], moved])


def _check_each_piece(pieces: list[Piece], matched: Array) -> None:
    for piece in pieces:
        if piece.stop - piece.start > 30 and not np.any(
            (matched >= piece.start) & (matched < piece.stop)
        ):
            raise ValueError(
                f"One recording was joined from several, and no trigger confirms the "
                f"alignment between {piece.start:g} and {piece.stop:g} s. Pass the runs "
                "as two lists of Raw, so that each is aligned alone."
            )


def _report(first: _Part, second: _Part, match: Match, how: str) -> Alignment:
    return {
        "by": how,
        "offset": match.offset,
        "drift": match.rate - 1,
        "eeg_triggers": len(first.events.onsets),
        "nirs_triggers": len(second.events.onsets),
        "matched_triggers": len(match.first),
        "largest_residual": float(match.residual),
    }
