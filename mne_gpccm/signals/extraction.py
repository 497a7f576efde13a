"""Extract one run's band power, haemoglobin and confounds on its common clock."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ..core.faults import Fault
from ..core.series import covered
from ..core.typing import Array
from .eeg.bandpower import band_power
from .nirs.reading import Trace, read_haemoglobin
from .nuisance.movement import find_bursts, find_jumps, recovered, widened
from .nuisance.muscle import find_muscle, muscle_bands
from .options import Bands, Preprocessing
from .sensors.inventory import Inventory
from .sources import Source
from .timing.timeline import Timeline


class Request(NamedTuple):
    """What to extract from every run."""

    channels: Inventory
    electrodes: list[str]
    """The good electrodes, then any other channels that the pairs name."""
    bands: Bands
    lowpass: float
    """The highest frequency that the EEG holds, in Hz."""
    options: Preprocessing


class Extract(NamedTuple):
    """Series with NaN wherever they must not be used."""

    power: dict[str, Array]
    """By electrode, shape (n_bands, n_times)."""
    muscle: dict[str, Array]
    """By electrode, the samples that hold a burst of muscle activity."""
    optical: dict[Trace, Array]
    confounds: Array
    faults: dict[str, Fault]
    """By site."""
    couplings: dict[str, float]
    """By site, where it could be measured."""
    annotated: Array
    """The samples that either recording marks as bad for all of its channels."""
    movement: Array
    """By sample, the share of channels that are masked for movement."""

    @classmethod
    def joined(cls, runs: Sequence[Self]) -> Self:
        """Lay runs end to end. A site's scalp coupling is its mean over them."""
        first = runs[0]
        if len(runs) == 1:
            return first
        return cls(
            {name: np.hstack([run.power[name] for run in runs]) for name in first.power},
            {name: np.hstack([run.muscle[name] for run in runs]) for name in first.muscle},
            {trace: np.hstack([run.optical[trace] for run in runs]) for trace in first.optical},
            np.hstack([run.confounds for run in runs]),
            {name: fault for run in runs for name, fault in run.faults.items()},
            {
                name: float(np.mean([r.couplings[name] for r in runs if name in r.couplings]))
                for run in runs
                for name in run.couplings
            },
            np.hstack([run.annotated for run in runs]),
            np.hstack([run.movement for run in runs]),
        )


def extract_run(line: Timeline, request: Request, n_jobs: int | None) -> Extract:
    """Read both recordings a little at a time, and mask what is bad in either."""
    channels, options, edges = request.channels, request.options, line.edges
    annotated = _annotated(line.eeg, options.power_window / 2)
    annotated |= _annotated(line.nirs, 0.5 / options.sfreq)
    power = _power(line, request, annotated, n_jobs)
    high, total = power[:, len(request.bands) : -1], power[:, -1]
    sites = {name: channels.sites[name] for name in channels.long + channels.short}
    traces, optical, couplings, faults = read_haemoglobin(line.nirs, sites, options, n_jobs)
    optical[:, annotated] = np.nan
    movement, muscle = np.zeros(len(annotated)), np.zeros(total.shape, bool)
    if options.mask_movement:
        # The same channels judge the head, whichever pairs and chromophores are asked for.
        good = np.isin(request.electrodes, channels.electrodes) & ~np.isnan(total).all(axis=1)
        long = np.array([_is_voter(trace, channels) for trace in traces])
        long &= ~np.isnan(optical).all(axis=1)
        bursts = find_bursts(total, high.sum(axis=1), good, options.sfreq, edges)
        masked = find_jumps(optical, long, options.sfreq, edges) | bursts.whole_head
        settled = recovered(np.where(masked, np.nan, optical), options.sfreq, edges)
        movement = np.maximum(
            _share(bursts.by_electrode[good], total[good]),
            _share(np.isnan(settled[long]), optical[long]),
        )
        optical, power.mT[bursts.by_electrode] = settled, np.nan
        reach = max(round(options.power_window * options.sfreq / 2), 1)
        muscle = find_muscle(total, high, good, reach, edges) & np.isfinite(total)
    confounds = [_confound(line, name, options) for name in options.confounds]
    return Extract(
        dict(zip(request.electrodes, power[:, : len(request.bands)])),
        dict(zip(request.electrodes, muscle)),
        dict(zip(traces, optical)),
        np.where(annotated, np.nan, np.reshape(confounds, (-1, len(annotated)))),
        faults,
        {name: value for name, (value, _) in couplings.items() if np.isfinite(value)},
        annotated,
        movement,
    )


def _power(line: Timeline, request: Request, annotated: Array, n_jobs: int | None) -> Array:
    """Return the power in the bands, then in those of muscle, and then in all."""
    eeg, sfreq = line.eeg, line.eeg.info["sfreq"]
    power = band_power(
        partial(eeg.read, request.electrodes),
        (len(request.electrodes), len(eeg.bad)),
        sfreq,
        np.concatenate(eeg.times),
        request.options.power_window,
        [*request.bands.values(), *muscle_bands(request.lowpass), (0, sfreq / 2)],
        n_jobs,
    )
    # A window beside a dropout holds some of it.
    lacking = widened(np.isnan(power[:, -1]) & ~annotated, round(request.options.sfreq), line.edges)
    power.mT[lacking | annotated] = np.nan
    return power


def _is_voter(trace: Trace, channels: Inventory) -> bool:
    channel = channels.sites[trace.site].channel_of(trace.chromophore)
    good = trace.chromophore != "hbt" and channel not in channels.nirs["bads"]
    return good and trace.site in channels.long


def _share(masked: Array, before: Array) -> Array:
    had = np.isfinite(before)
    return np.sum(masked & had, axis=0) / np.maximum(had.sum(axis=0), 1)


def _confound(line: Timeline, name: str, options: Preprocessing) -> Array:
    source = line.nirs if name in line.nirs.info.ch_names else line.eeg
    data = source.read([name], 0, len(source.bad))
    return source.on_clock(np.where(np.isfinite(data), data, np.nan), options.nirs_band)[0]


def _annotated(source: Source, reach: float) -> Array:
    """Mark the ticks within ``reach`` seconds of a BAD span."""
    times = np.concatenate(source.times)
    change = np.flatnonzero(np.diff(source.bad, prepend=False, append=False))
    spans = change.reshape(-1, 2) / source.info["sfreq"] + np.array([-reach, reach])
    order = np.argsort(times, kind="stable")
    marks = np.empty(len(times), bool)
    marks[order] = covered(times[order].searchsorted(spans), len(times))
    return marks
