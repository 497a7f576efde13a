"""See two Raw or two Epochs alike: segments on a common clock, and where to read them."""

from typing import NamedTuple

import mne
import numpy as np

from ...core.limits import check_series
from ...core.series import edges_of
from ...core.typing import Array
from ..options import Preprocessing
from ..sensors.channels import OPTICAL_TYPES, channels_of
from ..sources import Source, epochs_source, raw_source
from .align import Alignment, align_raws
from .clock import Align, as_clock
from .epochs import (
    amid,
    epoch_events,
    joint_surroundings,
    loaded,
    match_epochs,
    starts_at_zero,
    without_overlap,
)
from .events import Events
from .labels import twin_labels
from .schedule import Surroundings


class Timeline(NamedTuple):
    """One run of both recordings."""

    eeg: Source
    nirs: Source
    times: Array
    edges: Array
    events: Events  # for epochs, one each
    baselined: bool
    alignment: list[Alignment]
    surroundings: Surroundings | None = None  # for epochs


def raw_timeline(
    eeg: mne.io.BaseRaw, nirs: mne.io.BaseRaw, align: Align, options: Preprocessing
) -> Timeline:
    """Tick wherever both recorded, with room for a whole window of band power."""
    pieces, events, alignment = align_raws(eeg, nirs, align)
    ticks = [_ticks(piece.start, piece.stop, options) for piece in pieces]
    pieces = [piece for piece, times in zip(pieces, ticks) if len(times)]
    ticks = [times for times in ticks if len(times)]
    _check_ticks(ticks, options)
    times = np.concatenate(ticks)
    rate = eeg.info["sfreq"]
    return Timeline(
        raw_source(
            eeg, [slice(round(p.start * rate), round(p.stop * rate)) for p in pieces], ticks
        ),
        raw_source(
            nirs,
            [piece.nirs_samples for piece in pieces],
            [(t - piece.offset) / piece.rate for piece, t in zip(pieces, ticks)],
        ),
        times,
        edges_of([len(t) for t in ticks]),
        _near(events, times),
        False,
        alignment,
    )


def epochs_timeline(
    eeg: mne.BaseEpochs, nirs: mne.BaseEpochs, align: Align, options: Preprocessing
) -> Timeline:
    """Tick through the epochs that both kept, over the times that both hold."""
    as_clock(align)
    if not isinstance(align, str):
        raise ValueError("Epochs are aligned by their events. Leave align as it is.")
    same = eeg is nirs
    eeg = loaded(eeg)
    nirs = eeg if same else loaded(nirs)
    rows = match_epochs(eeg, nirs)
    kept, tmax = without_overlap(eeg, rows[0])
    rows = rows[0][kept], rows[1][kept]
    stop = min(tmax + 1 / eeg.info["sfreq"], nirs.tmax + 1 / nirs.info["sfreq"])
    ticks = _ticks(max(eeg.tmin, nirs.tmin), stop, options)
    _check_ticks([ticks] if len(ticks) else [], options)
    first, second = epoch_events(eeg).pick(rows[0]), epoch_events(nirs).pick(rows[1])
    surroundings = joint_surroundings(eeg, nirs, first.onsets, second.onsets)
    events = first._replace(names=twin_labels(list(zip(first.names, second.names))))
    optical = nirs.get_data(channels_of(nirs.info, OPTICAL_TYPES), item=rows[1][:4])
    report = Alignment(
        by="events", eeg_epochs=len(eeg), nirs_epochs=len(nirs), matched_epochs=len(kept)
    )
    return Timeline(
        epochs_source(eeg, rows[0], ticks),
        epochs_source(nirs, rows[1], ticks),
        np.tile(ticks, len(kept)),
        edges_of([len(ticks)] * len(kept)),
        amid(events, surroundings),
        nirs.baseline is not None or starts_at_zero(optical),
        [report],
        surroundings,
    )


def _near(events: Events, times: Array) -> Events:
    """Keep the events whose responses can reach the ticks."""
    return events.pick(
        (events.onsets + events.durations > times[0] - 30) & (events.onsets < times[-1])
    )


def _ticks(start: float, stop: float, options: Preprocessing) -> Array:
    half, rate = options.power_window / 2, options.sfreq
    check_series(1, int((stop - start) * rate))
    first = np.ceil((start + half) * rate - 1e-3)
    return np.arange(first, np.floor((stop - half) * rate + 1e-3) + 1) / rate


def _check_ticks(ticks: list[Array], options: Preprocessing) -> None:
    if not ticks:
        raise ValueError(
            "Too little data: the recordings, or epochs, overlap for less than one window "
            f"of band power ({options.power_window:g} s). A test needs 160 s in all, in "
            "stretches of 20 s or more."
        )
