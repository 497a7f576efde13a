"""Pool the runs of one person, end to end."""

from typing import Any

import mne
import numpy as np

from ...core.series import Series, edges_of
from ..eeg.cleaning import clean_eeg
from ..options import Preprocessing
from .events import Events
from .schedule import Schedule
from .timeline import Timeline, epochs_timeline, raw_timeline


def paired_runs(eeg: Any, nirs: Any) -> list[tuple[Any, Any]]:
    """Return (EEG, fNIRS) by run, all of them Raw or all Epochs."""
    sides = [
        list(side) if isinstance(side, list | tuple) else [side]
        for side in (eeg, eeg if nirs is None else nirs)
    ]
    every = [*sides[0], *sides[1]]
    if not any(
        all(isinstance(r, kind) for r in every) for kind in (mne.io.BaseRaw, mne.BaseEpochs)
    ):
        raise TypeError(
            "Pass two Raw or two Epochs (or two lists of them, a run each), got "
            f"{sorted({type(r).__name__ for r in every})}. Open files with MNE's readers; "
            "directed_connectivity takes arrays."
        )
    if len(sides[0]) != len(sides[1]) or not every:
        raise ValueError(
            f"Got {len(sides[0])} EEG and {len(sides[1])} fNIRS runs. Pass one of each per run."
        )
    return list(zip(*sides))


def pooled_info(infos: list[mne.Info]) -> mne.Info:
    """Leave a channel that is bad in one run out of all."""
    if len(infos) == 1:
        return infos[0]
    if odd := {n for info in infos for n in set(info.ch_names) ^ set(infos[0].ch_names)}:
        raise ValueError(
            f"Channels {sorted(odd)} are not in every run. Drop them, or make the runs "
            "alike with mne.equalize_channels."
        )
    pooled = infos[0].copy()
    pooled["bads"] = sorted({name for info in infos for name in info["bads"]})
    return pooled


def passband(infos: list[mne.Info], options: Preprocessing) -> tuple[float, float]:
    """Return the frequencies that every run's EEG holds."""
    low = max(info["highpass"] for info in infos)
    high = min(min(info["lowpass"], info["sfreq"] / 2) for info in infos)
    return (max(low, 0.5), min(high, 50.0)) if options.clean_eeg else (low, high)


def timelines(runs: list[tuple], align: Any, options: Preprocessing) -> list[Timeline]:
    """Align each run, before any long cleaning."""
    aligns = align if isinstance(align, list | tuple) else [align] * len(runs)
    if len(aligns) != len(runs):
        raise ValueError(f"Give one align for all {len(runs)} runs, or one each.")
    lines = []
    for (eeg, nirs), own in zip(runs, aligns):
        if isinstance(eeg, mne.BaseEpochs):
            if options.clean_eeg:
                raise ValueError("clean_eeg needs Raw. Clean it first, then cut epochs.")
            lines.append(epochs_timeline(eeg, nirs, own, options))
            continue
        lines.append(raw_timeline(eeg, nirs, own, options))
        if options.clean_eeg:
            own = "start" if eeg is nirs else own
            lines[-1] = raw_timeline(clean_eeg(eeg, options.confounds), nirs, own, options)
    return lines


def joined(lines: list[Timeline], sfreq: float, epoched: bool) -> tuple[Series, Schedule]:
    """Lay runs end to end, as series that have no rows yet."""
    lengths = [int(n) for line in lines for n in np.diff(line.edges)]
    if epoched and len(set(lengths)) > 1:
        raise ValueError("The runs' epochs differ in length. Crop them to the same times.")
    starts = np.cumsum([0, *((line.times[-1] + 1 / sfreq) * (not epoched) for line in lines)])
    times = np.concatenate([line.times + start for line, start in zip(lines, starts)])
    parts = [line.events._replace(onsets=line.events.onsets + s) for line, s in zip(lines, starts)]
    events = Events(*map(np.concatenate, zip(*parts))) if epoched else Events.joined(parts)
    edges = edges_of(lengths)
    runs = edges_of([len(line.times) for line in lines]) if epoched else edges
    selected = np.ones(len(times), bool)
    series = Series(np.empty((0, len(times))), (), sfreq, times, edges, runs, selected, epoched)
    unlocked = tuple(line.unlocked for line in lines) if epoched else ()
    return series, Schedule(events, any(line.baselined for line in lines), unlocked)
