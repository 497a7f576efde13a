"""Extract one run's band power, haemoglobin and other channels on its common clock."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ..core.faults import Fault
from ..core.series import covered
from ..core.threads import together
from ..core.timescale import Timescale
from ..core.typing import Array
from .eeg.artefacts import BLINK_BAND, MUSCLE_BAND
from .eeg.reading import Spectra, read_power, spectrogram_of
from .filters import blank_dropouts, blank_zeros
from .nirs.pulse import pulse_series
from .nirs.reading import Trace, read_haemoglobin
from .nuisance.movement import find_bursts, find_jumps, recovered, widened
from .nuisance.muscle import find_muscle, muscle_bands
from .options import Bands, Preprocessing
from .sensors.inventory import Inventory
from .sensors.optodes import HAEMOGLOBIN
from .settings import Mask
from .sources import Source
from .timing.timeline import Timeline

HELD = 600.0  # s at one value, which even a saturation in whole percents seldom lasts


class Request(NamedTuple):
    """What to extract from every run."""

    channels: Inventory
    electrodes: list[str]
    """The good electrodes, then any other channels that the pairs name."""
    bands: Bands
    passband: tuple[float, float]
    """The frequencies that the EEG holds, in Hz."""
    options: Preprocessing
    timescale: Timescale
    unmixed: bool
    """Whether seeds are to be sources."""


class Extract(NamedTuple):
    """Series with NaN wherever they must not be used."""

    power: Array
    """Shape (n_electrodes, n_bands, n_times)."""
    muscle: Array
    """By electrode, the samples that hold a burst of muscle activity."""
    blink_power: Array
    """By electrode and then by EOG channel, before any burst is masked."""
    muscle_power: Array
    """By electrode, likewise."""
    confounds: Array
    pulse: Array
    targets: dict[Trace, Array]
    """Haemoglobin; and channels that are tested as they are, which have no chromophore."""
    masks: dict[Mask, Array]
    """By cause and sample, the share of channels that are masked."""
    faults: dict[str, Fault]
    """By site."""
    couplings: dict[str, float]
    """By site, where it could be measured."""
    spectra: list[Spectra]
    """By run."""

    @classmethod
    def joined(cls, runs: Sequence[Self]) -> Self:
        """Lay runs end to end. A site's scalp coupling is its mean over them."""
        first = runs[0]
        if len(runs) == 1:
            return first
        arrays = ("power", "muscle", "blink_power", "muscle_power", "confounds", "pulse")
        return cls(
            **{name: np.concatenate([getattr(r, name) for r in runs], axis=-1) for name in arrays},
            targets={own: np.hstack([run.targets[own] for run in runs]) for own in first.targets},
            masks={cause: np.hstack([run.masks[cause] for run in runs]) for cause in Mask},
            faults={name: fault for run in runs for name, fault in run.faults.items()},
            couplings={
                name: float(np.mean([r.couplings[name] for r in runs if name in r.couplings]))
                for run in runs
                for name in run.couplings
            },
            spectra=[own for run in runs for own in run.spectra],
        )


def extract_run(line: Timeline, request: Request, share: float, n_jobs: int | None) -> Extract:
    """Read both recordings a little at a time, and mask what is bad in either.

    ``share`` is this run's share of the person's data.
    """
    channels, options, edges = request.channels, request.options, line.edges
    pace = options.sfreq * request.timescale.unit
    reach = max(round(options.power_window * options.sfreq / 2), 1)
    annotated = _annotated(line.eeg, options.power_window / 2)
    annotated |= _annotated(line.nirs, 0.5 / options.sfreq)
    eeg, bands = line.eeg, list(request.bands.values())
    sites = {name: channels.sites[name] for name in channels.long + channels.short}
    read_eeg = partial(
        read_power,
        spectrogram_of(eeg, request.electrodes, options.power_window, n_jobs),
        len(request.electrodes),
        [*bands, *muscle_bands(request.passband[1]), BLINK_BAND, (0, eeg.info["sfreq"] / 2)],
        max(MUSCLE_BAND[1], *(high for _, high in bands)),
        reach,
        share,
        request.unmixed,
    )
    (power, spectra), (traces, targets, couplings, faults) = together(
        read_eeg, partial(read_haemoglobin, line.nirs, sites, options, n_jobs), n_jobs
    )
    # A window beside a dropout holds some of it.
    power.mT[widened(np.isnan(power[:, -1]) & ~annotated, round(pace), edges) | annotated] = np.nan
    high, total = power[:, len(bands) : -2], power[:, -1]
    blink_power, muscle_power = power[:, -2].copy(), high[:, :2].sum(axis=1)
    if channels.eog:
        eog = spectrogram_of(eeg, channels.eog, options.power_window, n_jobs).power([BLINK_BAND])
        blink_power = np.vstack([blink_power, eog[0][:, 0]])

    traces += [Trace(name, None) for name in channels.targets]
    targets = np.vstack(
        [targets, *(_channel(line, name, options, HELD) for name in channels.targets)]
    )
    targets[:, annotated] = np.nan
    movement, muscle = np.zeros(len(annotated)), np.zeros(total.shape, bool)
    good = np.isin(request.electrodes, channels.electrodes) & ~np.isnan(total).all(axis=1)
    if options.mask_movement:
        # The same channels judge the head, whichever pairs and chromophores are asked for.
        long = np.array([_is_voter(trace, channels) for trace in traces])
        long &= ~np.isnan(targets).all(axis=1)
        bursts = find_bursts(total, high.sum(axis=1), good, pace, edges)
        masked = find_jumps(targets, long, pace, edges) | bursts.whole_head
        settled = recovered(np.where(masked, np.nan, targets), pace, edges)
        movement = np.maximum(
            _share(bursts.by_electrode[good], total[good]),
            _share(np.isnan(settled[long]), targets[long]),
        )
        targets, power.mT[bursts.by_electrode] = settled, np.nan
        muscle = find_muscle(total, high, good, reach, edges) & np.isfinite(total)
    confounds = [_channel(line, name, options, np.inf) for name in options.confounds]
    pulse = np.empty((0, len(annotated)))
    if len(channels.long) == 1 and options.regress_global:
        pulse = pulse_series(line.nirs, sites[channels.long[0]].channels[0], options.nirs_band)
    bridged = muscle[: len(channels.electrodes)].mean(axis=0)
    return Extract(
        power[:, : len(bands)],
        muscle,
        blink_power,
        muscle_power,
        np.where(annotated, np.nan, np.reshape(confounds, (-1, len(annotated)))),
        pulse,
        dict(zip(traces, targets)),
        {Mask.ANNOTATED: annotated, Mask.MOVEMENT: movement, Mask.MUSCLE: bridged},
        faults,
        {name: value for name, (value, _) in couplings.items() if np.isfinite(value)},
        [spectra],
    )


def _is_voter(trace: Trace, channels: Inventory) -> bool:
    if trace.chromophore not in HAEMOGLOBIN:
        return trace.chromophore is None
    channel = channels.sites[trace.site].channel_of(str(trace.chromophore))
    return channel not in channels.nirs["bads"] and trace.site in channels.long


def _share(masked: Array, before: Array) -> Array:
    had = np.isfinite(before)
    return np.sum(masked & had, axis=0) / np.maximum(had.sum(axis=0), 1)


def _channel(line: Timeline, name: str, options: Preprocessing, held: float) -> Array:
    """Read a channel of either recording as it is, less its dropouts."""
    source = line.nirs if name in line.nirs.info.ch_names else line.eeg
    data = np.array(source.read([name], 0, len(source.bad)), float)
    blank_dropouts(data, int(min(held * source.info["sfreq"], data.shape[1])))
    blank_zeros(data)
    return source.on_clock(data, options.nirs_band)[0]


def _annotated(source: Source, reach: float) -> Array:
    """Mark the ticks within ``reach`` seconds of a BAD span."""
    times = np.concatenate(source.times)
    change = np.flatnonzero(np.diff(source.bad, prepend=False, append=False))
    spans = change.reshape(-1, 2) / source.info["sfreq"] + np.array([-reach, reach])
    order = np.argsort(times, kind="stable")
    marks = np.empty(len(times), bool)
    marks[order] = covered(times[order].searchsorted(spans), len(times))
    return marks
